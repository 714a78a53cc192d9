"""What Headroom does inside a build's Python, whatever the framework: it counts the script's
steps, ends the script, and keeps its doubts. This folder is on the path of every Python of a build,
so importing it does next to nothing.
"""
