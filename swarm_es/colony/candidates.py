"""The paths that a wave of ants chooses from. Each starts as a plan, whose gaps the rule fills."""

import numpy as np

from swarm_es.colony.arrays import NONE, Ints
from swarm_es.colony.chance import Chance
from swarm_es.colony.rule import Rule

N_FREE = 60
N_VARIED = 140
N_ROAMING = 40
ELITE_DECAY = 0.25
GAPS = (0.1, 0.3, 0.5)
CROSSING = (0.0, 0.0, 0.3, 0.6)
SHARPNESS = (0.5, 1.0, 1.5)
SHIFTED, REVERSED = 0.4, 0.2
SHORTENED = 0.05


def candidates(rule: Rule, elites: Ints, n_scouts: int, may_shorten: bool, chance: Chance) -> Ints:
    """Scouts' paths come first. `elites` are the best walked paths, best first."""
    width = elites.shape[1]
    scouts = _scouting_plans(rule, n_scouts, width, chance)
    varied = _varied(elites, chance) if len(elites) else elites
    plans = np.vstack([scouts, varied, np.full((N_FREE, width), NONE)])
    scouting = np.arange(len(plans)) < len(scouts)
    lengths = np.full(len(plans), width)
    if may_shorten and width > 2:
        shortened = ~scouting & (chance.uniform(len(plans)) < SHORTENED)
        like_an_elite = (elites != NONE).sum(axis=1)[_ranks(len(elites), len(plans), chance)]
        lengths = np.where(scouting | (chance.uniform(len(plans)) < 0.3), width, like_an_elite.clip(min=2))
        lengths[shortened] = 2 + chance.below(width - 2, int(shortened.sum()))
    return rule.build(plans, lengths, scouting, chance.among(SHARPNESS, len(plans)), chance)


def _scouting_plans(rule: Rule, n_scouts: int, width: int, chance: Chance) -> Ints:
    """Deals out the unvisited nodes, each to one scout. On an edge list scouts must find their own way."""
    if not rule.complete:
        return np.full((N_ROAMING + 4 * n_scouts if n_scouts else 0, width), NONE)
    order = chance.order(rule.appeal)
    new = order[rule.new[order]]
    plans = np.full((n_scouts, width), NONE)
    first = 0 if rule.may_start.all() else 1
    if first:
        starts = new[rule.may_start[new]][:n_scouts]
        plans[: len(starts), 0] = starts
        new = new[(new[:, None] != starts).all(axis=1)]
    places = plans[:, first:]
    places.flat[: min(len(new), places.size)] = new[: places.size]
    return plans


def _ranks(n_elites: int, count: int, chance: Chance) -> Ints:
    ranks: Ints = (np.log(chance.uniform(count)) / np.log(1 - ELITE_DECAY)).astype(np.int64) % n_elites
    return ranks


def _varied(elites: Ints, chance: Chance) -> Ints:
    """Elites that are turned, shifted, crossed with one another and given gaps."""
    width = elites.shape[1]
    places = np.tile(np.arange(width), (2 * N_VARIED, 1))
    places = np.where(chance.uniform(len(places), 1) < REVERSED, width - 1 - places, places)
    places += chance.below(width, len(places), 1) * (chance.uniform(len(places), 1) < SHIFTED)
    ours, theirs = np.split(elites[_ranks(len(elites), len(places), chance)[:, None], places % width], 2)
    plans = np.where(chance.uniform(*ours.shape) < chance.among(CROSSING, N_VARIED, 1), theirs, ours)
    gaps = chance.among(GAPS, N_VARIED, 1) ** max(1, np.log(width) / np.log(5))  # rarer in long paths
    return np.where(chance.uniform(*plans.shape) < gaps, NONE, plans)
