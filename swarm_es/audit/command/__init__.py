"""`audit` and `findings`."""
