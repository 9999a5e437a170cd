"""The part of the pheromone graph that is worth drawing: the best path, then the strongest edges."""

import heapq
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain, pairwise

from swarm_es.domain.documents import shorten
from swarm_es.domain.records import Record
from swarm_es.domain.search.pheromone import edge_ends, edge_key
from swarm_es.domain.state import State
from swarm_es.projections.escaping import one_line
from swarm_es.projections.view import limits

_END, _FILE_NAME, _MARK, _MAX_MARKS = 18, 24, 10, 2


class Graph(Record, frozen=True, kw_only=True):
    seats: list[tuple[str, float | None, str] | None]
    """Places round a ring: a node's name, its pheromone once it has been walked, and its label."""
    edges: list[tuple[int, int, float]]
    """Between seats."""
    n_walked_edges: int
    default: float


class Ring:
    """A node keeps its seat for as long as it is drawn, so that stepping does not shuffle the picture."""

    def __init__(self, n_nodes: int, max_edges: int) -> None:
        self._seats: list[int | None] = list(range(min(n_nodes, limits.NODES)))
        self._max_edges = max_edges

    def draw(self, state: State) -> Graph:
        pheromone, best = state.pheromone, state.best.trail.path if state.best else ()
        strongest = heapq.nlargest(self._max_edges, pheromone.edges, key=pheromone.edges.__getitem__)
        keys = dict.fromkeys([*(edge_key(a, b) for a, b in pairwise(best)), *strongest])
        if len(state.space.nodes) > len(self._seats):
            self._reseat(chain([best[: len(self._seats)]], map(edge_ends, keys)))
        seat_of = {node: seat for seat, node in enumerate(self._seats)}
        edges = [
            (seat_of[a], seat_of[b], _rounded(pheromone.edges[key]))
            for key, (a, b) in zip(keys, map(edge_ends, keys), strict=True)
            if a in seat_of and b in seat_of and key in pheromone.edges
        ]
        return Graph(
            seats=self._labelled(state),
            edges=edges[: self._max_edges],
            n_walked_edges=len(pheromone.edges),
            default=pheromone.default,
        )

    def _labelled(self, state: State) -> list[tuple[str, float | None, str] | None]:
        names = {node: one_line(state.space.nodes[node]) for node in self._seats if node is not None}
        short, taus = _labels(list(names.values())), state.pheromone.nodes
        return [
            None
            if node is None
            else (names[node], _rounded(taus[node]) if node in taus else None, short[names[node]])
            for node in self._seats
        ]

    def _reseat(self, groups: Iterable[tuple[int, ...]]) -> None:
        """Takes each group of nodes whole, while there is room."""
        wanted: dict[int, None] = {}
        for group in groups:
            if len(wanted.keys() | set(group)) <= len(self._seats):
                wanted |= dict.fromkeys(group)
        newcomers = [node for node in wanted if node not in self._seats]
        self._seats = [node if node in wanted else None for node in self._seats]
        # Neighbours would hide the edge between them, so newcomers are dealt round the ring in strides.
        order = sorted(range(len(self._seats)), key=lambda seat: seat % 7)
        free = [seat for seat in order if self._seats[seat] is None]
        for seat, node in zip(free, newcomers, strict=False):
            self._seats[seat] = node


def _rounded(tau: float) -> float:
    return float(f"{tau:.5g}")


def _labels(names: Sequence[str]) -> dict[str, str]:
    """The end of each name, which says most, after the words that set it apart from others that end so.

    Whatever is left out inside a label is marked ….
    """
    found = {
        name: _label(name, marks)
        for alike in _grouped((_end(name), name) for name in names).values()
        for name, marks in _marks(alike, _MAX_MARKS).items()
    }
    seen: Counter[str] = Counter()
    for name, label in found.items():
        seen[label] += 1
        found[name] = label if seen[label] == 1 else f"{label} ({seen[label]})"
    return found


def _end(name: str) -> str:
    if len(name) <= _END:
        return name
    last = name.rpartition("/")[2]
    return last if 0 < len(last) <= _FILE_NAME else f"…{name[1 - _END :]}"


def _words(name: str) -> list[tuple[str, str]]:
    """Those before its end, each with the slash or space that follows it."""
    return re.findall(r"([^/\s]*)([/\s]?)", name.removesuffix(_end(name).removeprefix("…")))


def _label(name: str, marks: Sequence[int]) -> str:
    if not marks:
        return _end(name)
    words = list(enumerate(_words(name)))[marks[0] :]
    start = "".join(shorten(word, _MARK if number in marks else 1) + gap for number, (word, gap) in words)
    return re.sub(r"(…[/\s]?)+", r"\1", start + _end(name))


def _marks(names: Sequence[str], most: int) -> dict[str, list[int]]:
    """For each name, the number of the first word in which these differ, and so on among those that share it."""
    columns = enumerate(zip(*map(_words, names), strict=False))
    number, words = next(((number, words) for number, words in columns if len(set(words)) > 1), (0, ()))
    if not words or not most:
        return {name: [] for name in names}
    return {
        name: [number, *further]
        for alike in _grouped(zip(map("".join, words), names, strict=True)).values()
        for name, further in _marks(alike, most - 1).items()
    }


def _grouped(pairs: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    groups = defaultdict(list)
    for key, name in pairs:
        groups[key].append(name)
    return groups
