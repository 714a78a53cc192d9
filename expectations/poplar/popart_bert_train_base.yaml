# This file has not been run against that report. The ceilings are PopLiner's own figures for it,
# and Headroom's solver may land on either side of them.
#
# The report is in graphcore/popliner, under tests/reports/, stored with Git LFS. Set
# POPLINER_REPORTS to the folder that holds popart_bert_train_base/.
# PopLiner's bottleneck is tile 632. Headroom searches every tile, so that is not expected here.
description: PopLiner's public report of BERT-base training in PopART
tags: [poplar]
compiler: poplar
requires:
  env: [POPLINER_REPORTS]
report: ${POPLINER_REPORTS}/popart_bert_train_base
# The model is compiled for one IPU in order to be split, so it does not fit. With stages, what
# must fit is each stage.
stages:
  devices: 16
expect:
  # Operations inside a layer. PopLiner's test enforces these.
  accuracy.layers.missed_compute: 78.57%
  accuracy.layers.missed_exchanges: 86.79%
  accuracy.layers.missed_steps: 63.57%
  accuracy.layers.kernel_code_error: 88.42%
  accuracy.layers.kernel_state_error: 82.21%
  accuracy.layers.exchange_code_error: 98.86%
  accuracy.layers.control_code_error: 65.34%
  accuracy.layers.peak_error: 17.45%
  # All operations. PopLiner lists these, but does not enforce them.
  accuracy.missed_compute: 0.55%
  accuracy.missed_exchanges: 0%
  accuracy.missed_steps: 1.0%
  accuracy.kernel_code_error: 0.8%
  accuracy.kernel_state_error: 4.72%
  accuracy.exchange_code_error: 6.46%
  accuracy.control_code_error: 5.16%
  accuracy.peak_error: 10.76%
