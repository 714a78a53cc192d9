description: An operator benchmark that really runs, timed by its own clock
tags: [nightly]
compiler: none
build:
  command: python models/softmax.py --rows 1024 --repeats 50
  env: {JAX_PLATFORMS: cpu}
  timeout: 5m
  runs: 2
measure:
  seconds: {pattern: 'seconds: (\S+)', skip: 1, reduce: median}  # the first batch compiles
performance:
  seconds: log.seconds
  repeats: 50
  output: f32[1024,1024]
expect:
  # A floor that only a collapse would break, since machines differ. `headroom history` finds the
  # smaller changes.
  perf.bandwidth: 0.02 GiB/s
