"""Edge preferences: the suggested hop, and where else the rule would go from the same node."""

import numpy as np

from swarm_es.colony.arrays import Ints
from swarm_es.colony.rule import Rule

N_ALTERNATIVES = 3
DECIMALS = 4


def hints(rule: Rule, path: Ints, trust: float) -> tuple[tuple[int, int, float], ...]:
    """The moves from each node sum to 1. The suggested one gets `trust`, or all if it is the only one."""
    weights = rule.onward(path[:-1])
    # No alternative leads back to the path so far, or is the suggested hop itself.
    weights[:, path] = np.where(np.tri(len(path) - 1, len(path), 1, dtype=bool), -np.inf, weights[:, path])
    others = np.argsort(-weights, axis=1, kind="stable")[:, :N_ALTERNATIVES]
    weights = np.take_along_axis(weights, others, axis=1)
    shares = np.exp(weights - weights[:, :1].clip(min=-1e300))
    shares = ((1 - trust) * shares / shares.sum(axis=1, keepdims=True).clip(min=1)).round(DECIMALS)
    nodes = rule.nodes[path].tolist()
    found = []
    for hop, (targets, chances) in enumerate(zip(rule.nodes[others].tolist(), shares.tolist(), strict=True)):
        rest = [(nodes[hop], to, chance) for to, chance in zip(targets, chances, strict=True) if chance]
        found += [(nodes[hop], nodes[hop + 1], round(1.0 - sum(chances), DECIMALS)), *rest]
    return tuple(found)
