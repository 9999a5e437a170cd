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

# The sizes that an effect can have, in standard deviations of the scores.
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
SHARES_WEIGHT = 50.0  # the table above counts as much as this many features seen
NOISE, NOISE_WEIGHT = 0.2, 10.0  # likewise for the variance of a score around its path's value
CONSTANT_VARIANCE = 25.0
SWEEPS = 5
DAMPING = 0.7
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


def regress(design: Design, scores: Floats, repeats: Ints) -> Fit:
    """Each sweep solves the regression, then revises the noise, the shares and the stand-ins."""
    features, row, column, count = design
    n, kinds = len(scores), kind_of(features)
    i, j = matches(column, column)  # two paths covary through each feature that they share
    pair_cell, pair_column, pair_count = row[i] * n + row[j], column[i], count[i] * count[j]
    is_kind = np.equal.outer(kinds, KINDS).astype(np.float64)
    shares, noise = SHARES, NOISE
    mean, variance = (moment[kinds] for moment in _prior(shares))
    for sweep in range(SWEEPS + 1):
        covariance = sums(pair_cell, variance[pair_column] * pair_count, n * n).reshape(n, n)
        covariance += CONSTANT_VARIANCE + np.diag(noise / repeats)
        precision = np.asarray(np.linalg.inv(covariance), dtype=np.float64)
        residual = scores - sums(row, mean[column] * count, n)
        offset = float(residual.sum()) / max(n, 1)
        surprise = precision @ (residual - offset)
        pull = sums(column, surprise[row] * count, len(features))
        grip = sums(pair_column, precision.ravel()[pair_cell] * pair_count, len(features)).clip(min=1e-9)
        if sweep == SWEEPS or not n:
            break
        # What the scores alone say of each weight, with its own stand-in taken out.
        evidence = Gaussians(mean + pull / grip, (1 / grip - variance).clip(min=1e-6))
        belief, sizes = _weigh(evidence, shares[kinds].T)
        shares = (sizes @ is_kind).T + SHARES_WEIGHT * SHARES
        shares /= shares.sum(axis=1, keepdims=True)
        misfit, freedom = (
            (surprise**2 / repeats).sum() * noise**2,
            (precision.diagonal() / repeats).sum() * noise,
        )
        noise = float((misfit + NOISE_WEIGHT * NOISE) / (freedom + NOISE_WEIGHT))
        wanted = _stand_in(belief, evidence)
        mean, variance = (
            mean + DAMPING * (wanted.mean - mean),
            variance + DAMPING * (wanted.variance - variance),
        )
    weights = Gaussians(mean + variance * pull, (variance - variance**2 * grip).clip(min=1e-12))
    constant = offset + CONSTANT_VARIANCE * float(surprise.sum())
    return Fit(weights, _prior(shares), variance, precision, constant, noise)


def _prior(shares: Floats) -> Gaussians:
    mean = shares @ EFFECT_MEAN
    return Gaussians(mean, shares @ (EFFECT_VARIANCE + EFFECT_MEAN**2) - mean**2)


def _weigh(evidence: Gaussians, shares: Floats) -> tuple[Gaussians, Floats]:
    """Each weight's moments under its mixture, and the chance of each size (sizes by features)."""
    size_mean, size_variance = EFFECT_MEAN[:, None], EFFECT_VARIANCE[:, None]
    gap, spread = evidence.mean - size_mean, evidence.variance + size_variance
    sizes = shares * np.exp(np.maximum(-0.5 * gap**2 / spread, -600)) / np.sqrt(spread)
    sizes /= sizes.sum(axis=0)
    gain = size_variance / spread
    means = size_mean + gain * gap
    mean = (sizes * means).sum(axis=0)
    return Gaussians(mean, (sizes * (gain * evidence.variance + (means - mean) ** 2)).sum(axis=0)), sizes


def _stand_in(belief: Gaussians, evidence: Gaussians) -> Gaussians:
    """The Gaussian prior that turns this evidence into this belief."""
    variance = 1 / np.maximum(1 / belief.variance - 1 / evidence.variance, 1 / MAX_STAND_IN)
    return Gaussians(belief.mean + variance * (belief.mean - evidence.mean) / evidence.variance, variance)
