# `headroom run` checks this file. `headroom accept` records an intended change.
compiler: torch
target: gpu-h100-1
build:
  command: python train.py
expect:  # `within` is against the baseline; `max` is a budget that accepting cannot move
  memory.allocated: {within: 1%, max: 210 MiB}  # 167.1 MiB now
  memory.growth: {within: 4 KiB}  # 1.0 MiB now; it rises if each step leaves something behind
  graph.kernels: {within: 30}  # 17 now
  graph.breaks: {within: 0}  # 0 now; memory falls if it rises, and that is no gain
  collectives.calls: {within: 1%}  # 0 now
  collectives.bytes: {within: 1%}  # 0 B now
  work.syncs: {within: 8}  # 1 now; it rises if the host waits for the device more often
  build.compiles: {within: 0}  # 0 now; it rises if a function is compiled again
  build.doubts: {within: 0}  # 1 now; it rises if there is more that Headroom cannot know
