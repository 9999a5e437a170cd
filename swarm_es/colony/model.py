"""What the walks say about nodes, moves and whole paths, in units of `Model.unit`."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain

import numpy as np

from swarm_es.colony.arrays import NONE, Floats, Ints, as_table, best_first, find, sums
from swarm_es.colony.features import Features, kind_of, of_moves
from swarm_es.colony.regression import CONSTANT_VARIANCE, Gaussians, regress
from swarm_es.domain.search.space import Walk, Walked

# A fit handles up to (paths squared) * (their length) pairs of features.
MAX_PAIRS = 1_000_000
USUAL_LENGTH = 5  # the priors are stated for paths of this length
MIN_SPREAD = 1e-6  # scores closer than this are equal, and rounding errors are not blown up


class WalkHistory:
    def __init__(self, walks: Sequence[Walk]) -> None:
        scores: defaultdict[Walked, list[float]] = defaultdict(list)
        for walk in walks:
            scores[walk.path].append(walk.score)
        self.paths = list(scores)
        self.scores = np.array([sum(each) / len(each) for each in scores.values()])
        self.repeats = np.array([len(each) for each in scores.values()], dtype=np.int64)
        self.steps = np.fromiter(chain.from_iterable(walk.path for walk in walks), dtype=np.int64)
        self.longest = max(map(len, self.paths), default=1)

    def training_set(self, limit: int) -> Ints:
        """Which paths to learn from: all, or else the best ones and the newest in equal parts."""
        limit = min(limit, max(8, int((MAX_PAIRS / self.longest) ** 0.5)))
        priority = np.arange(len(self.paths), dtype=np.float64)
        priority[best_first(self.scores)[: limit // 2]] = np.inf
        return np.sort(best_first(priority)[:limit])


class Model:
    def __init__(self, names: Sequence[str], history: WalkHistory, limit: int) -> None:
        self.trained_on = history.training_set(limit)
        paths = as_table([history.paths[i] for i in self.trained_on.tolist()], history.longest)
        scores = history.scores[self.trained_on]
        self.centre, self.unit = 0.0, 1.0
        if len(scores):
            length = max((paths != NONE).sum() / len(paths), USUAL_LENGTH)
            self.centre = float(scores.mean())
            self.unit = float(max(scores.std(), MIN_SPREAD) * (USUAL_LENGTH / length) ** 0.5)
        self.features = Features(names)
        self.design = self.features.of_paths(paths)
        self.fit = regress(self.design, (scores - self.centre) / self.unit, history.repeats[self.trained_on])

    def of_nodes(self, nodes: Ints) -> Gaussians:
        """A node's own weight and its folder's."""
        return self._total(self.features.of_nodes(nodes))

    def of_moves(self, a: Ints, b: Ints) -> Floats:
        """What a move adds, against one that was never walked."""
        features = of_moves(a, b)
        return self._total(features).mean - sum(self.fit.unseen.mean[kind_of(each)] for each in features)

    def look_up(self, features: Ints, seen: Floats, unseen: Floats) -> Floats:
        columns = find(self.design.features, features)
        return np.where(columns == NONE, unseen[kind_of(features)], np.append(seen, 0)[columns])

    def _total(self, features: list[Ints]) -> Gaussians:
        table, (weights, unseen, *_) = np.array(features), self.fit
        return Gaussians(
            self.look_up(table, weights.mean, unseen.mean).sum(axis=0),
            self.look_up(table, weights.variance, unseen.variance).sum(axis=0),
        )


class Forecast:
    """The joint belief about the values of some paths."""

    def __init__(self, model: Model, paths: Ints) -> None:
        fit, walked, n = model.fit, model.design, len(paths)
        self._design = features, row, column, count = model.features.of_paths(paths)
        self._noise = fit.noise
        self._prior = model.look_up(features, fit.stand_in_variance, fit.unseen.variance)
        weights = model.look_up(features, fit.weights.mean, fit.unseen.mean)
        self.mean = fit.constant + sums(row, weights[column] * count, n)

        # Covariance with the walked paths comes from the features that both sides have.
        shared = features[find(walked.features, features) != NONE]
        ours, theirs = np.zeros((n, len(shared) + 1)), np.zeros((len(shared) + 1, len(fit.precision)))
        ours[row, find(shared, features)[column]] = count * self._prior[column]
        theirs[find(shared, walked.features)[walked.column], walked.row] = walked.times
        self._with_walked = ours[:, :-1] @ theirs[:-1] + CONSTANT_VARIANCE
        self._explained = self._with_walked @ fit.precision
        self.variance = sums(row, self._prior[column] * count**2, n) + CONSTANT_VARIANCE
        self.variance -= (self._explained * self._with_walked).sum(axis=1)
        self._expected: list[Floats] = []

    @property
    def deviation(self) -> Floats:
        deviation: Floats = np.sqrt(self.variance.clip(min=0))
        return deviation

    def expect(self, path: int) -> None:
        """Shrinks the variances as this path's score will, so that the next ant asks something else."""
        features, row, column, count = self._design
        own = sums(column[row == path], count[row == path], len(features)) * self._prior
        covariance = sums(row, own[column] * count, len(self.mean)) + CONSTANT_VARIANCE
        covariance -= self._explained @ self._with_walked[path]
        for earlier in self._expected:
            covariance -= earlier * earlier[path]
        self._expected.append(covariance / np.sqrt(max(covariance[path], 0) + self._noise))
        self.variance -= self._expected[-1] ** 2
