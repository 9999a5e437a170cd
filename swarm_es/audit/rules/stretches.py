"""Stretches: runs of a file's pieces that are long enough to be weighed, and to be read alone."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from swarm_es.colony.arrays import Bools, Floats, Ints

SHORTEST, USUAL = 90, 120

Ranges = Mapping[int, Sequence[tuple[int, int]]]
"""By file, first and last lines."""


class Stretches(NamedTuple):
    """An entry of each array for each stretch."""

    file: Ints
    first: Ints
    last: Ints
    log_eta: Floats
    matches: Bools
    """It has the words of a specific objective."""
    seams: Mapping[int, Sequence[int]]
    """By file, in order, the lines at which a definition starts."""

    @property
    def sizes(self) -> Ints:
        return self.last - self.first + 1

    def split_at(self, ranges: Ranges) -> "Stretches":
        """Cut further, so that no range begins or ends within a stretch."""
        cuts = {file: {at for a, b in each for at in (a, b + 1)} for file, each in ranges.items()}
        rows = [
            (stretch, start, end - 1)
            for stretch, (file, a, b) in enumerate(np.column_stack(self[:3]).tolist())
            for start, end in pairwise([a, *sorted(at for at in cuts.get(file, ()) if a < at <= b), b + 1])
        ]
        whole, first, last = np.array(rows, dtype=np.int64).T
        return Stretches(self.file[whole], first, last, self.log_eta[whole], self.matches[whole], self.seams)

    def overlaps(self, ranges: Ranges) -> Ints:
        """For each stretch, how many of the ranges share a line with it. The stretches are in order."""
        counts = np.zeros(len(self.file), dtype=np.int64)
        for file, each in ranges.items():
            own = slice(*self.file.searchsorted([file, file + 1]))
            for first, last in each:
                counts[own] += (self.first[own] <= last) & (first <= self.last[own])
        return counts


def runs_of(ends: Sequence[int]) -> list[tuple[int, int]]:
    """From the last line of each piece of a file."""
    starts = [0]
    for end in ends:
        if end - starts[-1] >= USUAL and ends[-1] - end >= SHORTEST:
            starts.append(end)
    return [(start + 1, end) for start, end in pairwise([*starts, *ends[-1:]])]
