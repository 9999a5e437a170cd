"""Aims a round of ants: the rule proposes paths, and the model picks among them."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.random import Generator

from swarm_es.colony import candidates
from swarm_es.colony.arrays import NONE, Floats, Ints, as_paths, as_table, best_first, find
from swarm_es.colony.model import Forecast, Model, WalkHistory
from swarm_es.colony.rule import Rule
from swarm_es.colony.terrain import NodePrior, Terrain
from swarm_es.domain.config import Aco
from swarm_es.domain.search.pheromone import Pheromone
from swarm_es.domain.search.space import Space, Suggestion, Walk, Walked

REFINING, EXPLORING, SCOUTING = "refining an elite", "exploring", "scouting unvisited nodes"
MATCHING = "scouting files that match the objective"

TRAINING_PATHS = 250
WAVE = 20  # ants aimed from one set of candidates: this bounds the memory of a large round
N_ELITES, N_TOP_ELITES = 12, 3
N_PROMISING, MIN_NEW, MAX_NEW = 60, 60, 1000  # the visited and other nodes of a wave's pool
# A path's merit is its forecast plus `daring` standard deviations. Ants take these values in turn.
DARING, SCOUT_DARING = (1, 4, 2, 5, 2), (5, 50, 50)
PARENT_DARING, N_PARENTS = (1, 3, 6, 50), 20
FULL_LENGTH_PATHS = 25  # shorter paths are tried only after this many, so a tiny run sees the most nodes
TRUST, LOOSE_TRUST = 0.9, 0.6
VAST = 50  # with more unvisited nodes than this, a scout's own choice is as welcome as ours
MIN_SHARE, MAX_SHARE = 0.2, 0.8
UNVISITED_SHARE = 0.6
STALL_SHARE = 0.2  # added for each round without a gain, after the first
MIN_STALL_PATHS = 5  # smaller rounds are counted together
REAL_GAIN = 0.3  # in standard deviations of the scores
N_ALTERNATIVES = 3
DECIMALS = 4


def suggest(
    space: Space,
    pheromone: Pheromone,
    walks: Sequence[Walk],
    aco: Aco,
    n_ants: int,
    seed: Sequence[int],
    prior: NodePrior | None = None,
) -> list[Suggestion]:
    """A path for each ant. `walks` are oldest first."""
    plan = _Round(
        space,
        prior or NodePrior.flat(len(space.nodes)),
        pheromone,
        WalkHistory(walks),
        aco,
        np.random.default_rng(seed),
    )
    waves = [min(WAVE, n_ants - first) for first in range(0, n_ants, WAVE)]
    return [suggestion for size in waves for suggestion in plan.wave(size, n_ants)]


class _Round:
    def __init__(
        self,
        space: Space,
        prior: NodePrior,
        pheromone: Pheromone,
        history: WalkHistory,
        aco: Aco,
        rng: Generator,
    ) -> None:
        self.pheromone, self.history, self.aco, self.rng = pheromone, history, aco, rng
        self.terrain = Terrain(space, prior, history.steps, is_steered=aco.beta > 0)
        self.matches = prior.matches & (aco.beta > 0)
        self.model = Model(space.nodes, history, TRAINING_PATHS)
        best = [history.paths[i] for i in best_first(history.scores)[:N_ELITES].tolist()]
        self.elites = as_table(best, self.terrain.length)
        visited = np.unique(history.steps)
        ranked = visited[best_first(self.model.of_nodes(visited).optimistic)]
        self.promising = np.append(ranked[:N_PROMISING], np.setdiff1d(self.elites, NONE))
        self.staleness = dict.fromkeys(history.paths, 1)
        """A path is suggested again only when no fresher one is found: 1 if walked, 2 more per ant now."""
        self.ends = {path[-1] for path in history.paths}

    def wave(self, n_ants: int, round_size: int) -> Iterator[Suggestion]:
        terrain = self.terrain
        n_scouts = count_scouts(n_ants, round_size, terrain, self.history)
        pool = terrain.pool(self.promising, min(max(n_ants * terrain.length, MIN_NEW), MAX_NEW), self.rng)
        rule = Rule(pool, terrain, self.model, self.pheromone, self.aco)
        options = self._options(rule, n_scouts)
        table, bonus = rule.in_space(options), rule.bonus(options)
        paths, forecast = as_paths(table), Forecast(self.model, table)
        for ant in range(n_ants):
            novelty = (~terrain.visited[table] & (table != NONE)).sum(axis=1)
            if ant < n_scouts and novelty.any():
                pick, why = int(novelty.argmax()), SCOUTING
            else:
                turns, turn = (SCOUT_DARING, ant) if ant < n_scouts else (DARING, ant - n_scouts)
                merit = forecast.mean + bonus + turns[turn % len(turns)] * forecast.deviation
                pick = self._best_fresh(paths, merit, wants_new_end=ant < n_scouts)
                why = REFINING if self._resembles_an_elite(table[pick]) else EXPLORING
            path = paths[pick]
            trust = LOOSE_TRUST if why == SCOUTING and terrain.n_unvisited > VAST else TRUST
            why = MATCHING if why == SCOUTING and self.matches[path[0]] else why
            yield Suggestion(path=path, why=why, hints=hints(rule, options[pick, : len(path)], trust))
            forecast.expect(pick)
            terrain.visit(path)
            self.staleness[path] = self.staleness.get(path, 0) + 2
            self.ends.add(path[-1])

    def _best_fresh(self, paths: list[Walked], merit: Floats, *, wants_new_end: bool) -> int:
        """A node that was visited may never have ended a path, and on some tasks only the end counts."""
        staleness = np.array([self.staleness.get(path, 0) for path in paths], dtype=np.float64)
        if wants_new_end:
            staleness += [0.5 * (path[-1] in self.ends) for path in paths]
        return int(np.where(staleness == staleness.min(), merit, -np.inf).argmax())

    def _options(self, rule: Rule, n_scouts: int) -> Ints:
        """Scouts' paths come first, and so win ties."""
        n_scouts = n_scouts if rule.new.any() else 0
        scouting = candidates.scouting_paths(rule, n_scouts, self.terrain.length, self.rng)
        may_shorten = len(self.history.paths) >= FULL_LENGTH_PATHS
        first = candidates.first_generation(rule, find(rule.nodes, self.elites), may_shorten, self.rng)
        if not self.history.paths:
            return np.vstack([scouting, first])
        forecast = Forecast(self.model, rule.in_space(first))
        merits = forecast.mean + rule.bonus(first) + np.outer(PARENT_DARING, forecast.deviation)
        best = best_first(merits)[:, :N_PARENTS].T.ravel()
        return np.vstack(
            [scouting, first[np.unique(best)], candidates.offspring(rule, first[best], self.rng)]
        )

    def _resembles_an_elite(self, path: Ints) -> bool:
        """More than half of its nodes are on one of the best paths."""
        nodes = path[path != NONE]
        shared = np.isin(self.elites[:N_TOP_ELITES], nodes).sum(axis=1)
        return bool((2 * shared > len(nodes)).any())


def count_scouts(n_ants: int, round_size: int, terrain: Terrain, history: WalkHistory) -> int:
    """Scouts take unvisited nodes while there are any, and then the paths that the model knows least."""
    if not history.paths:
        # With nothing to go on all ants scout, but some are left to follow the user's weights.
        return min(n_ants - 1, math.ceil(UNVISITED_SHARE * n_ants)) if terrain.is_weighted else n_ants
    to_cover = math.ceil(terrain.n_unvisited / terrain.length)
    scouts = max(MIN_SHARE * n_ants, min(to_cover, UNVISITED_SHARE * n_ants))
    # When refining stops paying, the model may be wrong about the task. Covering ground needs no model.
    stalls = max(_paths_since_a_gain(history) // max(MIN_STALL_PATHS, round_size) - 1, 0)
    return min(round(min(scouts + stalls * STALL_SHARE * n_ants, MAX_SHARE * n_ants)), n_ants - 1)


def _paths_since_a_gain(history: WalkHistory) -> int:
    scores = history.scores
    return len(scores) - 1 - int(np.argmax(scores >= scores.max() - REAL_GAIN * scores.std()))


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
