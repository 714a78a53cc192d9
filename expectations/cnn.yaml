description: One training step of a CNN, cut into two stages that are then compiled
tags: [pr]
compiler: xla
build:
  command: python models/cnn.py
  env: {JAX_PLATFORMS: cpu}
  timeout: 5m
stages:
  devices: 2
  command: python models/cnn.py --first {first_layer} --last {last_layer}
expect:
  memory.allocated: {max: 192 MiB, within: 1%}
  memory.aliased: {min: 57 MiB}
  accuracy.missed_compute: 0%
  accuracy.peak_error: 2%
  accuracy.layers.peak_error: 2%
  stages.max_tile: 100 MiB
  stages.max_error: 10%
