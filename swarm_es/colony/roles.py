"""How a wave of ants is split between covering new ground and improving on what is known."""

import math

import numpy as np

from swarm_es.colony.history import History
from swarm_es.colony.terrain import Terrain

MIN_SHARE, MAX_SHARE = 0.2, 0.8
UNVISITED_SHARE = 0.6
STALL_SHARE = 0.2  # added for each round without a gain, after the first
MIN_STALL_PATHS = 5  # smaller rounds are counted together
REAL_GAIN = 0.3  # in standard deviations of the scores


def count_scouts(n_ants: int, round_size: int, terrain: Terrain, history: History) -> int:
    """Scouts take unvisited nodes while there are any, and then the paths that the model knows least."""
    if not history.paths:
        # With nothing to go on all ants scout, but some are left to follow the user's weights.
        return min(n_ants - 1, math.ceil(UNVISITED_SHARE * n_ants)) if terrain.is_weighted else n_ants
    to_cover = math.ceil(terrain.n_unvisited / terrain.length)
    scouts = max(MIN_SHARE * n_ants, min(to_cover, UNVISITED_SHARE * n_ants))
    # When refining stops paying, the model may be wrong about the task. Covering ground needs no model.
    stalls = max(_paths_since_a_gain(history) // max(MIN_STALL_PATHS, round_size) - 1, 0)
    return min(round(min(scouts + stalls * STALL_SHARE * n_ants, MAX_SHARE * n_ants)), n_ants - 1)


def _paths_since_a_gain(history: History) -> int:
    scores = history.scores
    return len(scores) - 1 - int(np.argmax(scores >= scores.max() - REAL_GAIN * scores.std()))
