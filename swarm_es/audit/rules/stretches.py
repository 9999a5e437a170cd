"""Stretches: runs of a file's pieces that are long enough to be weighed, and to be read alone."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from swarm_es.colony.arrays import Bools, Floats, Ints

SHORTEST, USUAL = 90, 120
_FILE = 1 << 32
"""A line's place in the whole tree is its number, plus this many times the number of its file."""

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
        """Cut further, so that no range begins or ends within a stretch. The stretches are in order."""
        (starts, ends), (firsts, lasts) = self._places(), _places_of(ranges)
        cuts = np.unique(np.concatenate([starts, firsts, lasts + 1, ends + 1]))
        whole = starts.searchsorted(cuts[:-1], side="right") - 1
        is_within = (whole >= 0) & (cuts[:-1] <= ends[whole])
        whole, first, last = whole[is_within], cuts[:-1][is_within] % _FILE, (cuts[1:][is_within] - 1) % _FILE
        return Stretches(self.file[whole], first, last, self.log_eta[whole], self.matches[whole], self.seams)

    def overlaps(self, ranges: Ranges) -> Ints:
        """For each stretch, how many of the ranges share a line with it."""
        (starts, ends), (firsts, lasts) = self._places(), _places_of(ranges)
        return np.asarray(
            np.sort(firsts).searchsorted(ends, side="right") - np.sort(lasts).searchsorted(starts)
        )

    def _places(self) -> tuple[Ints, Ints]:
        return self.file * _FILE + self.first, self.file * _FILE + self.last


def _places_of(ranges: Ranges) -> tuple[Ints, Ints]:
    places = [file * _FILE + line for file, each in ranges.items() for lines in each for line in lines]
    firsts, lasts = np.array(places, dtype=np.int64).reshape(-1, 2).T
    return firsts, lasts


def runs_of(ends: Sequence[int]) -> list[tuple[int, int]]:
    """From the last line of each piece of a file."""
    starts = [0]
    for end in ends:
        if end - starts[-1] >= USUAL and ends[-1] - end >= SHORTEST:
            starts.append(end)
    return [(start + 1, end) for start, end in pairwise([*starts, *ends[-1:]])]
