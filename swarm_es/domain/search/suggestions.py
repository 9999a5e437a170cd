"""What the colony is told, and what it answers."""

from msgspec import Struct

from swarm_es.domain.search.space import Walked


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
