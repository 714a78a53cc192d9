# Written by `headroom accept`. Commit this file; change it by accepting again.
format_version: 2
cases:
  train-llama:
    gpu-h100-1:
      module: process
      compiler_version: torch 2.16.0+cu132
      metrics:
        build.doubts: 1
        graph.breaks: 0
        graph.kernels: 2317
        memory.allocated: 47008590336
        memory.growth: 0
        memory.headroom: 35646275584
        work.syncs: 3
