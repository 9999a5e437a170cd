"""Seeded random arrays. `numpy.random` takes longer to import than a round takes to plan."""

import math
from collections.abc import Sequence
from random import Random

import numpy as np

from swarm_es.colony.arrays import NONE, Floats, Ints, best_first


class Chance:
    def __init__(self, seed: Sequence[int]) -> None:
        self._source = Random(sum(part << 64 * place for place, part in enumerate(seed)))

    def uniform(self, *shape: int) -> Floats:
        """Strictly between 0 and 1, so logarithms are finite."""
        bits = np.frombuffer(self._source.randbytes(4 * math.prod(shape)), dtype="<u4")
        return (bits.reshape(shape).astype(np.float64) + 0.5) / 2**32

    def below(self, limit: int | Ints, *shape: int) -> Ints:
        return (self.uniform(*shape) * limit).astype(np.int64)

    def among(self, values: Sequence[float], *shape: int) -> Floats:
        return np.array(values, dtype=np.float64)[self.below(len(values), *shape)]

    def order(self, log_weights: Floats) -> Ints:
        """All indices, as if drawn by weight without replacement (the Gumbel trick)."""
        return best_first(log_weights - np.log(-np.log(self.uniform(len(log_weights)))))

    def some(self, values: Ints, count: int) -> Ints:
        """Up to `count` of the values, each at most once."""
        if len(values) <= count:
            return values
        return values[self._source.sample(range(len(values)), count)]

    def one_per_row(self, log_weights: Floats) -> Ints:
        """A column for each row, drawn by weight. NONE for a row whose weights are all zero."""
        top = log_weights.max(axis=1, keepdims=True)
        running = np.exp(log_weights - np.where(top > -np.inf, top, 0)).cumsum(axis=1)
        drawn = (running >= self.uniform(len(running), 1) * running[:, -1:]).argmax(axis=1)
        return np.where(running[:, -1] > 0, drawn, NONE)
