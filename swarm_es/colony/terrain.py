"""The task space as arrays, and the bounded part of it that one wave of ants considers."""

from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from swarm_es.colony.arrays import Bools, Floats, Ints, weighted_order
from swarm_es.domain.search.space import Space, Walked

MAX_SUGGESTED_LENGTH = 1000
SIBLING_REACH = 12
PRIOR_SHARPNESS = 50.0  # scouts keep closely to the order of the prior

ETA_POWER = 0.5
"""eta is this power of a text's expected yield, so that eta^beta is the yield at the default beta."""


class NodePrior(NamedTuple):
    """What the files say of the nodes, before any score is known."""

    log_eta: Floats
    """0 for a usual node."""
    matches: Bools
    """It has the words of a specific objective."""
    gone: Bools
    """Its file no longer exists."""

    @classmethod
    def flat(cls, n_nodes: int) -> "NodePrior":
        return cls(np.zeros(n_nodes), np.zeros(n_nodes, dtype=bool), np.zeros(n_nodes, dtype=bool))


class Terrain:
    def __init__(self, space: Space, prior: NodePrior, steps: Ints, *, is_steered: bool) -> None:
        """Unless `is_steered`, neither the prior nor the user's weights count."""
        self.n_nodes = len(space.nodes)
        self.length = min(space.max_path_length, MAX_SUGGESTED_LENGTH)
        self._gone, self.visited = prior.gone, prior.gone.copy()
        self.visited[steps] = True
        self.n_unvisited = self.n_nodes - int(np.count_nonzero(self.visited))
        self.log_weights = prior.log_eta * is_steered
        """How much each node is favoured before any score is known."""
        self.is_weighted = is_steered and bool(space.weights)
        if self.is_weighted:
            self.log_weights[list(space.weights)] += np.log(list(space.weights.values()))

        self.moves: tuple[Ints, Ints] | None = None
        """(from, to), sorted; None when any move is allowed."""
        starts = [node for node in space.starts or () if not prior.gone[node]]
        self.starts = np.array(starts, dtype=np.int64) if starts else None
        """Sorted; None for anywhere."""
        if space.moves is not None:
            a, b = np.fromiter(chain.from_iterable(space.moves), dtype=np.int64).reshape(-1, 2).T
            a, b = np.divmod(np.sort((a * self.n_nodes + b)[a != b]), self.n_nodes)
            self.moves = a, b

    def visit(self, path: Walked) -> None:
        """Counts a suggestion as walked, so that the rest of the round goes elsewhere."""
        self.n_unvisited -= len(path) - int(self.visited[list(path)].sum())
        self.visited[list(path)] = True

    def pool(self, promising: Ints, n_new: int, rng: Generator) -> Ints:
        """The promising nodes, with about `n_new` others that a path could join them to. Sorted."""
        if self.n_nodes <= len(promising) + 2 * n_new:
            return np.flatnonzero(~self._gone)
        parts = [promising, self._unvisited(n_new, rng), self._heaviest(n_new, rng)]
        # Discovered names are sorted, so the files of a folder have neighbouring numbers.
        near = promising[: n_new // 8, None] + rng.integers(-SIBLING_REACH, SIBLING_REACH + 1, 4)
        parts.append(near.ravel() % self.n_nodes)
        if self.starts is not None:
            parts.append(rng.permutation(self.starts)[: n_new // 2])
        if self.moves is not None:
            parts += self._reachable(np.concatenate(parts), rng)
        pool = np.unique(np.concatenate(parts))
        return np.extract(~self._gone[pool], pool)

    def _unvisited(self, count: int, rng: Generator) -> Ints:
        """Topped up with visited nodes, so that there are always enough for a whole path."""
        shuffled = rng.permutation(np.flatnonzero(~self._gone))
        return shuffled[np.argsort(self.visited[shuffled], kind="stable")[:count]]

    def _heaviest(self, count: int, rng: Generator) -> Ints:
        """By weight, with visited ones yielding to the rest of a long list."""
        weighted = np.flatnonzero(self.log_weights)
        drawn = weighted[weighted_order(PRIOR_SHARPNESS * self.log_weights[weighted], rng)]
        return np.append(drawn[: count // 8], drawn[~self.visited[drawn]][:count])

    def _reachable(self, nodes: Ints, rng: Generator) -> list[Ints]:
        """A sample of a large sparse graph is all dead ends: add where random walks lead."""
        a, b = self.moves or (nodes[:0], nodes[:0])
        walkers = max(len(nodes) * 2 // self.length, 4)
        origins = np.unique(a) if self.starts is None else np.intersect1d(a, self.starts)
        if not len(origins):
            return []
        here = np.append(nodes[:walkers], rng.choice(origins, walkers))
        reached = [here]
        for _ in range(self.length - 1):
            here = here[np.isin(here, a)]
            here = b[rng.integers(a.searchsorted(here), a.searchsorted(here, side="right"))]
            reached.append(here)
        return reached
