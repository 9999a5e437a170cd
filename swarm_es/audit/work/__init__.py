"""The goal `findings`, as the engine calls it."""
