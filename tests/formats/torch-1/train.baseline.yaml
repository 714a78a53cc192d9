# Written by `headroom accept`. Commit this file; change it by accepting again.
format_version: 2
cases:
  train:
    gpu-h100-1:
      module: process
      compiler_version: torch 2.16.0+cu132
      metrics:
        build.compiles: 0
        build.doubts: 1
        collectives.bytes: 0
        collectives.calls: 0
        graph.breaks: 0
        graph.kernels: 17
        memory.allocated: 175165952
        memory.growth: 1048576
        work.syncs: 1
