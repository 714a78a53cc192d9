description: >
  A real regression. The scheduler that became XLA's default on the CPU starts 36 independent
  histograms together, and so needs 18 times the temporary memory.
tags: [pr]
compiler: xla
build:
  command: python models/histograms.py
  env: {JAX_PLATFORMS: cpu}
  options:
    xla_cpu_enable_concurrency_optimized_scheduler: '{concurrent}'
  timeout: 5m
matrix:
  concurrent: [false, true]
expect:
  memory.category.temp: {within: 1%}
  accuracy.peak_error: 2%
overrides:
  - when: {concurrent: false}
    expect:
      memory.category.temp: 1 MiB
compare:
  - name: memory-order-needs-less
    metric: memory.category.temp
    smaller: {concurrent: false}
    larger: {concurrent: true}
    by: 90%
