description: A scanned model's training step, with its batch sharded over four devices
tags: [pr]
compiler: xla
build:
  command: python models/scanned.py
  env: {JAX_PLATFORMS: cpu}
  options: {xla_force_host_platform_device_count: 4}
  timeout: 5m
expect:
  memory.allocated: {max: 56 MiB, within: 1%}  # one device's share
  graph.collectives: {min: 1, within: 0}
  accuracy.missed_compute: 0%
  accuracy.missed_exchanges: 0%
  accuracy.peak_error: 2%
