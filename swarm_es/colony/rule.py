"""The colony's transition rule, `p ~ tau^alpha * eta^beta`, over a pool of nodes.

Nodes are numbered by their place in the pool. Everything is a logarithm, so no power overflows.
"""

import numpy as np

from swarm_es.colony.arrays import NONE, Bools, Floats, Ints, distinct, find, matches
from swarm_es.colony.chance import Chance
from swarm_es.colony.model import Model
from swarm_es.colony.terrain import Terrain
from swarm_es.domain.config import Aco
from swarm_es.domain.pheromone import NODE_BITS, Pheromone

OPTIMISM = 1.0  # deviations added to a node's estimate
MAX_Z = 3.0
ETA_SLOPE = 0.5
MOVE_SLOPE = 1.0
INSIST = 1e6  # outweighs any tau^alpha * eta^beta


def promise(model: Model, nodes: Ints) -> Floats:
    mean, variance = model.of_nodes(nodes)
    return mean + OPTIMISM * np.sqrt(variance)


class Rule:
    def __init__(self, nodes: Ints, terrain: Terrain, model: Model, pheromone: Pheromone, aco: Aco) -> None:
        self.nodes = nodes
        self.new = ~terrain.visited[nodes]
        self.complete = terrain.moves is None
        value = promise(model, nodes)
        spread = max(value.std(), 0.05)
        self.favour = aco.beta * terrain.log_weights(nodes)
        """The user's part of eta^beta."""
        self.appeal = self.favour + aco.beta * ETA_SLOPE * np.minimum((value - value.mean()) / spread, MAX_Z)
        """eta^beta of each node."""

        # Only moves that differ from the rest are listed: the allowed ones, or else the walked ones.
        edges = np.fromiter(pheromone.edges, dtype=np.int64)
        order = edges.argsort()
        edges, tau = edges[order], np.fromiter(pheromone.edges.values(), dtype=np.float64)[order]
        low, high = np.divmod(edges, 1 << NODE_BITS)
        a, b = terrain.moves or (np.append(low, high), np.append(high, low))
        a, b = find(nodes, a), find(nodes, b)
        self._from, self._to = np.divmod(
            distinct((a * len(nodes) + b)[(a != NONE) & (b != NONE)]), len(nodes)
        )
        a, b = nodes[self._from], nodes[self._to]
        tau = np.append(tau, pheromone.default)[find(edges, np.minimum(a, b) << NODE_BITS | np.maximum(a, b))]
        self._extra = aco.alpha * (np.log(tau) - np.log(pheromone.default))
        self._extra += (
            aco.beta * MOVE_SLOPE * ETA_SLOPE * np.clip(model.of_moves(a, b) / spread, -MAX_Z, MAX_Z)
        )

        node_tau = np.array([pheromone.nodes.get(node, aco.tau_init) for node in nodes.tolist()])
        self.may_start = self._may_start(terrain)
        self._opening = np.where(self.may_start, aco.alpha * np.log(node_tau) + self.appeal, -np.inf)

    def _may_start(self, terrain: Terrain) -> Bools:
        allowed = np.ones(len(self.nodes), dtype=bool)
        if terrain.starts is not None:
            allowed = find(terrain.starts, self.nodes) != NONE
        if self.complete or terrain.length == 1:
            return allowed
        can_leave = allowed & (find(self._from, np.arange(len(self.nodes))) != NONE)
        return can_leave if can_leave.any() else allowed

    def onward(self, here: Ints) -> Floats:
        """The weight of each move, a row for each node in `here`."""
        weights = np.tile(self.appeal if self.complete else self.appeal - np.inf, (len(here), 1))
        row, move = matches(self._from, here)
        weights[row, self._to[move]] = self.appeal[self._to[move]] + self._extra[move]
        return weights

    def build(self, plans: Ints, lengths: Ints, scouting: Bools, sharpness: Floats, chance: Chance) -> Ints:
        """Valid paths, hop by hop: the planned node where that is allowed, else one drawn by the rule."""
        paths = np.full(plans.shape, NONE)
        rows = np.arange(len(plans))
        # A planned node is kept for its place, unless nothing else is left. The spare column takes NONE.
        bias = np.zeros((len(plans), len(self.nodes) + 1))
        bias[scouting, :-1] = INSIST * self.new
        bias[rows[:, None], plans] = -INSIST
        for place in range(plans.shape[1]):
            rows = rows[lengths[rows] > place]
            weights = self.onward(paths[rows, place - 1]) if place else self._opening
            weights = weights * sharpness[rows, None] + bias[rows, :-1]
            step = plans[rows, place]
            draw = (step == NONE) | (weights[np.arange(len(rows)), step] == -np.inf)
            step[draw] = NONE
            draw[draw] = weights[draw].max(axis=1) > -np.inf
            step[draw] = chance.one_per_row(weights[draw])
            paths[rows, place] = step
            bias[rows, step] = -np.inf
            rows = rows[step != NONE]
            if not len(rows):
                break
        return paths
