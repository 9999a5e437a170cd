"""Deals what is left to the measures: the stretches of the highest `tau^alpha * eta^beta`, neighbours together."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from swarm_es.audit.rules.scent import Clues, scent
from swarm_es.audit.rules.stretches import Ranges, Stretches
from swarm_es.colony.arrays import Bools, Floats, Ints, best_first
from swarm_es.domain.config import Aco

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
