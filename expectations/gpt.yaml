description: One training step of a small GPT, with and without donating its weights
tags: [pr]
compiler: xla
build:
  command: python models/gpt.py --donate {donate}
  env: {JAX_PLATFORMS: cpu}
  timeout: 5m
select: jit_train_step
capacity: 160 MiB
matrix:
  donate: [on, off]
expect:
  memory.allocated: {max: 144 MiB, within: 1%}
  memory.category.temp: {within: 64 KiB}
  memory.category.constant: 1 KiB  # a captured array would show here
  graph.kernels: {within: 5%}
  accuracy.missed_compute: 0%
  accuracy.missed_exchanges: 0%
  accuracy.kernel_code_error: 1%
  accuracy.peak_error: 2%
  accuracy.layers.peak_error: 15%  # the embedding, the head and the loss are in no layer
overrides:
  - when: {donate: on}
    expect:
      memory.aliased: {min: 42 MiB}
compare:
  - name: donation-saves-memory
    metric: memory.allocated
    smaller: {donate: on}
    larger: {donate: off}
    by: 5%
