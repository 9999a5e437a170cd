"""Drives ants, scorers and analysts: processes, callables, or commands on a cluster."""
