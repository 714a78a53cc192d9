format_version: 1
report: report
expect:
  memory.allocated: {within: 0}
