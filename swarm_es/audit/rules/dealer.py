"""Deals out the stretches of the highest `tau^alpha * eta^beta`, neighbours together.

A stretch is a run of a file's pieces that is long enough to be weighed, and to be read alone. Pheromone lies where
the findings are.
"""

import math
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from swarm_es.colony.arrays import Bools, Floats, Ints, best_first, sums
from swarm_es.colony.terrain import ETA_POWER
from swarm_es.domain.config import Aco

SHORTEST, USUAL = 90, 120
_FILE = 1 << 32
"""A line's place in the whole tree is its number, plus this many times the number of its file."""

Ranges = Mapping[int, Sequence[tuple[int, int]]]
"""By file, first and last lines."""
FILE_DOUBT, FOLDER_DOUBT = 1.5, 4.0  # the prior is worth this many findings
IMPORTED = 1.3
LEAD, LEAD_STRETCHES, AMONG_THE_BEST = 4.0, 3, 0.95
REASONS = (
    "following a lead",
    "reading near earlier findings",
    "reading what matches the objective",
    "reading the most promising of what is unread",
    "reading again where most may be left",
)
# Weights are logarithms, and these add to them.
CHANCE = 0.03  # the scale of each file's luck
EACH_READING = math.log(0.15)  # what a reader leaves for the next, who tends to see the same things
SAME_FILE, SAME_FOLDER = 4.0, 2.0  # these decide who reads a stretch, not whether it is read
NOTABLE = math.log(1.1)  # less pheromone than this is not given as a reason
SPARE_SHARE = 0.07  # of its lines, an ant may leave this much unused so that no stretch is cut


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


class Clues(NamedTuple):
    """What the ants have reported, by file."""

    found: Mapping[int, float]
    """Open findings, each by how far it is believed."""
    imported: Sequence[int]
    """The files that those with findings draw on."""
    leads: Sequence[int]


class Scent(NamedTuple):
    log_tau: Floats
    is_lead: Bools


def scent(stretches: Stretches, times_read: Ints, folders: Ints, clues: Clues) -> Scent:
    """tau is how much more a stretch's file and folder have yielded than their eta promised."""
    rate = np.exp((stretches.log_eta - stretches.log_eta.max()) / ETA_POWER)
    found = np.zeros(len(folders))
    found[list(clues.found)] = list(clues.found.values())
    seen = sums(stretches.file, rate * stretches.sizes * (times_read > 0), len(folders))
    expected = seen * found.sum() / max(seen.sum(), 1e-300)

    in_folder, expected_in_folder = (sums(folders, each, len(folders))[folders] for each in (found, expected))
    tau = (FOLDER_DOUBT + in_folder) / (FOLDER_DOUBT + expected_in_folder)
    tau *= (FILE_DOUBT + found) / (FILE_DOUBT + expected * tau)
    tau[list(clues.imported)] *= IMPORTED
    log_tau = np.log(tau)[stretches.file]

    # An ant that gives a lead knows more than the prior does. A lead is spent once its stretches are read.
    is_lead, best = np.zeros(len(rate), dtype=bool), np.quantile(stretches.log_eta, AMONG_THE_BEST)
    for file in clues.leads:
        own = np.flatnonzero(stretches.file == file)
        is_lead[own[best_first(rate[own])[:LEAD_STRETCHES]]] = True
    is_lead &= times_read == 0
    log_tau += is_lead * (np.log(LEAD) + (best - stretches.log_eta).clip(min=0) / ETA_POWER)
    return Scent(log_tau, is_lead)


class Known(NamedTuple):
    read: Ranges
    """A range is listed once for each time that it was read."""
    clues: Clues


class Share(NamedTuple):
    ranges: list[tuple[int, int, int]]
    """File, first line and last line. A file's ranges are together and in order."""
    why: str
    because_of: int
    """The file that `why` is about."""


class Dealer:
    """All that is unread goes before any second reading."""

    def __init__(
        self, stretches: Stretches, folders: Ints, known: Known, aco: Aco, seed: Sequence[int]
    ) -> None:
        """`folders` numbers the folder of each file."""
        stretches = stretches.split_at(known.read)
        times = stretches.overlaps(known.read)
        log_tau, is_lead = scent(stretches, times, folders, known.clues)
        luck = CHANCE * np.random.default_rng(seed).gumbel(size=len(folders))[stretches.file]
        reasons = [
            (aco.alpha > 0) & is_lead,
            aco.alpha * log_tau > NOTABLE,
            (aco.beta > 0) & stretches.matches,
            np.ones_like(is_lead),
        ]
        self._seams, self._folders = stretches.seams, folders
        self._weight: Floats = aco.alpha * log_tau + aco.beta * stretches.log_eta + luck
        # A row for each stretch. The names below are views of its columns.
        self._set_table(np.column_stack([*stretches[:3], times, np.argmax(reasons, axis=0)]))

    def _set_table(self, table: Ints) -> None:
        self._table = np.asfortranarray(table)
        self._file, self._first, self._last, self._times, self._reason = self._table.T

    @property
    def _sizes(self) -> Ints:
        return np.asarray(self._last - self._first + 1)

    def deal(self, n_lines: int, n_ants: int, ants_left: int) -> Share:
        """One ant's share of what the next `n_ants` will read. Both counts include it."""
        picks = self._pick(n_lines, n_ants, self._spare_lines(n_lines, ants_left))
        share = self._share(picks)
        self._times[picks] += 1
        return share

    def _spare_lines(self, n_lines: int, ants_left: int) -> int:
        """When the ants that are left can read all that is unread, no more of them are spent than it takes."""
        unread = int(self._sizes[self._times == 0].sum())
        needed, spare = math.ceil(unread / n_lines), int(SPARE_SHARE * n_lines)
        return min(spare, (needed * n_lines - unread) // needed) if 0 < needed <= ants_left else spare

    def _pick(self, n_lines: int, n_ants: int, spare: int) -> list[int]:
        weight, is_unread = self._weight + EACH_READING * self._times, self._times == 0
        order = best_first(weight)
        order = order[is_unread[order]] if is_unread.any() else order
        pool = order[: self._sizes[order].cumsum().searchsorted(n_ants * n_lines) + 1]
        weight, sizes, files = weight[pool], self._sizes[pool], self._file[pool]
        free: Bools = np.ones(len(pool), dtype=bool)
        picks: list[int] = []
        nearness, room = np.zeros(len(pool)), n_lines
        while room and free.any():
            fitting = free & (sizes <= room)
            if not fitting.any() and room <= spare:
                break
            best = int(
                np.where(fitting if fitting.any() and picks else free, weight + nearness, -np.inf).argmax()
            )
            picks.append(int(pool[best]))
            if sizes[best] > room:
                self._shorten(picks[-1], room, spare)
                break
            free[best], room = False, room - int(sizes[best])
            same_folder = self._folders[files] == self._folders[files[best]]
            nearness = np.maximum(
                nearness, np.where(files == files[best], SAME_FILE, SAME_FOLDER * same_folder)
            )
        return picks

    def _shorten(self, stretch: int, room: int, spare: int) -> None:
        """Cuts it to fit, at a definition if that leaves few lines unused. The rest is a new stretch."""
        first = int(self._first[stretch])
        limit = first + room
        seams = [
            at for at in self._seams[int(self._file[stretch])] if max(first, limit - spare - 1) < at <= limit
        ]
        self._set_table(np.vstack([self._table, self._table[stretch]]))
        self._weight = np.append(self._weight, self._weight[stretch])
        self._first[-1] = max(seams, default=limit)
        self._last[stretch] = self._first[-1] - 1

    def _share(self, picks: list[int]) -> Share:
        by_file: dict[int, list[tuple[int, int]]] = {}
        for file, first, last in self._table[picks, :3].tolist():
            by_file.setdefault(file, []).append((first, last))
        ranges: list[tuple[int, int, int]] = []
        for file, own in by_file.items():
            for first, last in sorted(own):
                if ranges and ranges[-1][::2] == (file, first - 1):
                    first = ranges.pop()[1]
                ranges.append((file, first, last))
        reasons = np.where(self._times[picks] == 0, self._reason[picks], len(REASONS) - 1)
        return Share(ranges, REASONS[reasons.min()], int(self._file[picks[reasons.argmin()]]))
