"""The report's ranking of nodes."""

from collections.abc import Sequence

import numpy as np

from swarm_es.colony.arrays import NONE, Ints, as_table, best_first, sums
from swarm_es.colony.model import Forecast, Model, WalkHistory
from swarm_es.colony.regression import Gaussians
from swarm_es.domain.search.space import NodeEstimate, Space, Walk

TRAINING_PATHS = 400
STEPS_AT_ONCE = 2000
USUAL_SPREAD = 0.1


def estimate_nodes(space: Space, walks: Sequence[Walk]) -> list[NodeEstimate]:
    """Every visited node, best first."""
    if not walks:
        return []
    history = WalkHistory(walks)
    model = Model(space.nodes, history, TRAINING_PATHS)
    nodes, visits = np.unique(history.steps, return_counts=True)
    mean, variance = _with_untrained_paths(model, history, nodes)
    value = (mean - mean.mean()) * model.unit
    # A few scores that happen to agree do not make anything certain.
    uncertainty = np.sqrt(variance) * np.hypot(model.unit, USUAL_SPREAD / len(walks))
    return [
        NodeEstimate(
            node=space.nodes[nodes[i]],
            value=float(value[i]),
            uncertainty=float(uncertainty[i]),
            visits=int(visits[i]),
        )
        for i in best_first(value).tolist()
    ]


def _with_untrained_paths(model: Model, history: WalkHistory, nodes: Ints) -> Gaussians:
    """Paths beyond the training set still count: each is one more noisy reading of its nodes."""
    mean, variance = model.of_nodes(nodes)
    pull, grip = np.zeros(len(nodes)), 1 / variance
    untrained = np.delete(np.arange(len(history.paths)), model.trained_on)
    at_once = max(STEPS_AT_ONCE // history.longest, 1)
    for first in range(0, len(untrained), at_once):
        batch = untrained[first : first + at_once]
        paths = as_table([history.paths[i] for i in batch.tolist()], history.longest)
        forecast = Forecast(model, paths)
        error = (history.scores[batch] - model.centre) / model.unit - forecast.mean
        weight = 1 / (forecast.deviation**2 + model.fit.noise / history.repeats[batch])
        row, place = np.nonzero(paths != NONE)
        node = nodes.searchsorted(paths[row, place])
        pull += sums(node, (error * weight)[row], len(nodes))
        grip += sums(node, weight[row], len(nodes))
    return Gaussians(mean + pull / grip, 1 / grip)
