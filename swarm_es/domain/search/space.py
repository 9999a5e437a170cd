"""The graph that ants walk, and the paths through it. People name its nodes; the colony numbers them."""

import unicodedata
from collections.abc import Iterable
from functools import cached_property
from itertools import count

from msgspec import Struct

from swarm_es.domain.config import TaskSpace

Walked = tuple[int, ...]


class Space:
    """A validated task space. Look-up tables are built on first use: most commands need none."""

    def __init__(self, settings: TaskSpace, discovered: tuple[str, ...] = ()) -> None:
        """`discovered` only ever grows, as files are added or renamed, so a node keeps its number."""
        self.settings = settings
        self.nodes = settings.nodes + discovered
        self.max_path_length = min(settings.max_path_length, len(self.nodes))

    @cached_property
    def index(self) -> dict[str, int]:
        return dict(zip(self.nodes, count()))

    @cached_property
    def _index_by_plain_spelling(self) -> dict[str, int | None]:
        table: dict[str, int | None] = {}
        for number, name in enumerate(self.nodes):
            spelling = _plain_spelling(name)
            table[spelling] = None if spelling in table else number
        return table

    def find(self, name: str) -> int | None:
        """The node that a name means, also when it is a path spelt for another platform."""
        number = self.index.get(name)
        return self._index_by_plain_spelling.get(_plain_spelling(name)) if number is None else number

    def number(self, name: str) -> int:
        number = self.find(name)
        if number is None:
            raise KeyError(name)
        return number

    def names(self, path: Iterable[int]) -> tuple[str, ...]:
        return tuple(self.nodes[node] for node in path)

    @cached_property
    def starts(self) -> Walked | None:
        """Where a suggestion may begin; None for anywhere."""
        names = self.settings.start_nodes
        return None if isinstance(names, str) else tuple(sorted(set(map(self.number, names))))

    @cached_property
    def moves(self) -> frozenset[tuple[int, int]] | None:
        """Every allowed (from, to); None when any move is."""
        if isinstance(self.settings.edges, str):
            return None
        pairs = [(self.number(a), self.number(b)) for a, b in self.settings.edges]
        return frozenset(pairs if self.settings.directed else pairs + [(b, a) for a, b in pairs])

    @cached_property
    def weights(self) -> dict[int, float]:
        """The user's prior weights. Nodes that are not listed weigh 1."""
        return {self.number(name): weight for name, weight in self.settings.heuristic.items()}

    @cached_property
    def n_edges(self) -> int:
        """Edges carry pheromone whichever way they are walked, so a pair counts once."""
        if self.moves is None:
            return len(self.nodes) * (len(self.nodes) - 1) // 2
        return sum(a < b or (b, a) not in self.moves for a, b in self.moves)


def _plain_spelling(name: str) -> str:
    return unicodedata.normalize("NFC", name.strip()).replace("\\", "/").removeprefix("./")


class Walk(Struct, frozen=True):
    """A path that an ant really took, and its score."""

    path: Walked
    score: float


class Suggestion(Struct, frozen=True, kw_only=True):
    path: Walked
    why: str
    hints: tuple[tuple[int, int, float], ...]
    """(from, to, probability): each hop of the path, and the next best few moves from the same node."""


class NodeEstimate(Struct, frozen=True, kw_only=True):
    node: str
    value: float
    """What having this node adds to a path's score, against an average node."""
    uncertainty: float
    """One standard deviation of `value`."""
    visits: int
