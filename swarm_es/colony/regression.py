"""Bayesian linear regression with heavy-tailed priors, by expectation propagation (EP).

A few features hold most of the value, which a Gaussian prior would smear over their neighbours on
the same path. So each weight's prior is a mixture of small and large effects. EP finds, for each
weight, the Gaussian stand-in that best mimics that mixture given all the others. With those the
regression is solved in kernel form, at a cost that depends on the paths and not on the nodes.
"""

from typing import NamedTuple

import numpy as np

from swarm_es.colony.arrays import Floats, Ints, matches, sums
from swarm_es.colony.features import KINDS, Design, kind_of

# The sizes that an effect can have, in standard deviations of the scores. The first is "none".
EFFECT_MEAN = np.array([0.0, 0.15, 0.6, 1.6, -0.6, 0.0])
EFFECT_VARIANCE = np.array([0.02, 0.15, 0.3, 0.8, 0.4, 0.4]) ** 2
# How often each kind of feature has each size, before any ant has walked.
SHARES = np.array(
    [
        [0.30, 0.40, 0.20, 0.09, 0.01, 0.0],  # NODE
        [0.38, 0.43, 0.125, 0.02, 0.045, 0.0],  # FOLDER
        [0.92, 0.06, 0.01, 0.008, 0.002, 0.0],  # EDGE
        [0.78, 0.16, 0.04, 0.018, 0.002, 0.0],  # MOVE
        [0.93, 0.04, 0.015, 0.01, 0.005, 0.0],  # FIRST
        [0.93, 0.04, 0.015, 0.01, 0.005, 0.0],  # LAST
        [0.5, 0.0, 0.0, 0.0, 0.0, 0.5],  # LENGTH
        [0.5, 0.0, 0.0, 0.0, 0.0, 0.5],  # STEP
    ]
)
SHARES_WEIGHT = 0.6  # how firmly the table above is held, in well-measured features
NOISE, NOISE_WEIGHT = 0.25, 10.0  # the variance of a score around its path's value; worth this many scores
MAX_BOOST = 1000.0
CONSTANT_VARIANCE = 25.0
KIND_SWEEPS, KIND_STEP = 4, 2.0  # steps are lengthened, as there is time for only a few
SWEEPS, DAMPING = 4, 0.7
MAX_STAND_IN = 1.5  # a weight that is either tiny or huge would ask for an infinite variance


class Gaussians(NamedTuple):
    mean: Floats
    variance: Floats

    @property
    def deviation(self) -> Floats:
        return np.sqrt(self.variance)

    @property
    def optimistic(self) -> Floats:
        return self.mean + self.deviation


class Fit(NamedTuple):
    weights: Gaussians
    """The posterior of each feature of the design."""
    unseen: Gaussians
    """By kind: the prior of a feature that no walked path has."""
    stand_in_variance: Floats
    precision: Floats
    """The inverse covariance of the scores."""
    constant: float
    noise: float


class _Solution(NamedTuple):
    precision: Floats
    constant: float
    pull: Floats
    """How hard the unexplained part of the scores pulls on each weight."""
    grip: Floats
    """How much the scores say about each weight: the variance that `pull` should have."""
    noise: float
    """A better guess at the noise."""


class _Solver:
    """The regression under Gaussian priors."""

    def __init__(self, design: Design, scores: Floats, repeats: Ints) -> None:
        self.design, self.scores, self.repeats = design, scores, repeats
        _, row, column, times = design
        i, j = matches(column, column)  # two paths covary through each feature that they share
        self.pairs = row[i] * len(scores) + row[j], column[i], times[i] * times[j]

    def solve(self, prior: Gaussians, noise: float) -> _Solution:
        features, row, column, times = self.design
        pair_cell, pair_column, pair_times = self.pairs
        n = len(self.scores)
        covariance = sums(pair_cell, prior.variance[pair_column] * pair_times, n * n).reshape(n, n)
        covariance += CONSTANT_VARIANCE + np.diag(noise / self.repeats)
        precision = np.asarray(np.linalg.inv(covariance), dtype=np.float64)
        residual = self.scores - sums(row, prior.mean[column] * times, n)
        offset = float(residual.sum()) / max(n, 1)
        surprise = precision @ (residual - offset)
        grip = sums(pair_column, precision.ravel()[pair_cell] * pair_times, len(features))
        misfit = noise**2 * (surprise**2 / self.repeats).sum()
        freedom = noise * (precision.diagonal() / self.repeats).sum()
        return _Solution(
            precision=precision,
            constant=offset + CONSTANT_VARIANCE * float(surprise.sum()),
            pull=sums(column, surprise[row] * times, len(features)),
            grip=grip.clip(min=1e-9),
            noise=float((misfit + NOISE_WEIGHT * NOISE) / (freedom + NOISE_WEIGHT)),
        )


def regress(design: Design, scores: Floats, repeats: Ints) -> Fit:
    """Learns first which kinds of feature matter on this task, and then which features."""
    solver, kinds = _Solver(design, scores, repeats), kind_of(design.features)
    shares, noise = _learn_shares(solver, kinds)
    mean, variance = (moment[kinds] for moment in _prior(shares))
    solved = solver.solve(Gaussians(mean, variance), noise)
    for _ in range(SWEEPS if len(scores) else 0):
        # What the scores alone say of each weight, with its own stand-in taken out.
        evidence = Gaussians(mean + solved.pull / solved.grip, (1 / solved.grip - variance).clip(min=1e-6))
        wanted = _stand_in(_weigh(evidence, shares[kinds].T), evidence)
        mean = mean + DAMPING * (wanted.mean - mean)
        variance = variance + DAMPING * (wanted.variance - variance)
        noise = solved.noise
        solved = solver.solve(Gaussians(mean, variance), noise)
    weights = Gaussians(mean + variance * solved.pull, (variance - variance**2 * solved.grip).clip(min=1e-12))
    return Fit(weights, _prior(shares), variance, solved.precision, solved.constant, noise)


def _learn_shares(solver: _Solver, kinds: Ints) -> tuple[Floats, float]:
    """Effects become more common in a kind that is pulled harder than its prior expects (MacKay's rule)."""
    shares, noise, boost = SHARES, NOISE, np.ones(len(KINDS))
    for _ in range(KIND_SWEEPS if len(kinds) else 0):
        prior = Gaussians(*(moment[kinds] for moment in _prior(shares)))
        solved = solver.solve(prior, noise)
        seen = sums(kinds, prior.variance * solved.pull**2, len(KINDS))
        expected = sums(kinds, prior.variance * solved.grip, len(KINDS))
        # The root of `boost` is a weak spring back to the table.
        boost *= ((seen + SHARES_WEIGHT) / (expected + SHARES_WEIGHT * boost**0.25)) ** KIND_STEP
        boost = boost.clip(1 / MAX_BOOST, MAX_BOOST)
        shares = np.hstack([SHARES[:, :1], SHARES[:, 1:] * boost[:, None]])
        shares, noise = shares / shares.sum(axis=1, keepdims=True), solved.noise
    return shares, noise


def _prior(shares: Floats) -> Gaussians:
    mean = shares @ EFFECT_MEAN
    return Gaussians(mean, shares @ (EFFECT_VARIANCE + EFFECT_MEAN**2) - mean**2)


def _weigh(evidence: Gaussians, shares: Floats) -> Gaussians:
    """Each weight's moments under its mixture. `shares` has a row for each size."""
    size_mean, size_variance = EFFECT_MEAN[:, None], EFFECT_VARIANCE[:, None]
    gap, spread = evidence.mean - size_mean, evidence.variance + size_variance
    sizes = shares * np.exp(np.maximum(-0.5 * gap**2 / spread, -600)) / np.sqrt(spread)
    sizes /= sizes.sum(axis=0)
    gain = size_variance / spread
    means = size_mean + gain * gap
    mean = (sizes * means).sum(axis=0)
    return Gaussians(mean, (sizes * (gain * evidence.variance + (means - mean) ** 2)).sum(axis=0))


def _stand_in(belief: Gaussians, evidence: Gaussians) -> Gaussians:
    """The Gaussian prior that turns this evidence into this belief."""
    variance = 1 / np.maximum(1 / belief.variance - 1 / evidence.variance, 1 / MAX_STAND_IN)
    return Gaussians(belief.mean + variance * (belief.mean - evidence.mean) / evidence.variance, variance)
