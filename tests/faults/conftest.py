import sys

# The simulation names descriptors through /proc, and the limits rest on Linux's rlimits.
collect_ignore_glob = [] if sys.platform == "linux" else ["test_*.py"]
