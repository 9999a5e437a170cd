"""All of the goal `findings`: `rules` decide, `work` does their I/O, and `command` is `audit` itself."""
