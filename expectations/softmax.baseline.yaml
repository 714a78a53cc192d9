# Written by `headroom accept`. Commit this file; change it by accepting again.
format_version: 1
cases:
  softmax:
    none:
      metrics: {}
