"""Durable bytes: the hash-chained log, its snapshots, the archive and the folder layout."""
