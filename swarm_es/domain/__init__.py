"""The rules of a swarm. Nothing here reads a clock, a file or a random source."""
