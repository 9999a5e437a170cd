"""What is owed, what has moved, and who is to read or judge what. No I/O."""
