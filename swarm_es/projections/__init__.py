"""Files that are made from the log, and can always be made again."""
