description: A BERT-style encoder for inference, cut into three stages that are then compiled
tags: [pr]
compiler: xla
build:
  command: python models/bert.py
  env: {JAX_PLATFORMS: cpu}
  timeout: 5m
stages:
  devices: 3
  command: python models/bert.py --first {first_layer} --last {last_layer}
expect:
  memory.allocated: {max: 64 MiB, within: 1%}
  memory.category.temp: {within: 64 KiB}
  accuracy.missed_compute: 0%
  accuracy.peak_error: 2%
  accuracy.layers.peak_error: 15%  # the embeddings are in no layer
  stages.max_tile: 24 MiB
  stages.max_error: 3%
