"""The one way through (journal, transaction), and a module for each use of it."""
