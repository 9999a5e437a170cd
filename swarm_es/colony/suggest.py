"""Aims a round of ants: the rule proposes paths, and the model picks among them."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from swarm_es.colony.arrays import NONE, Ints, as_paths, as_table, best_first, distinct, find
from swarm_es.colony.candidates import candidates
from swarm_es.colony.chance import Chance
from swarm_es.colony.hints import hints
from swarm_es.colony.history import History
from swarm_es.colony.model import Forecast, Model
from swarm_es.colony.rule import Rule, promise
from swarm_es.colony.terrain import Terrain
from swarm_es.domain.config import Aco
from swarm_es.domain.pheromone import Pheromone
from swarm_es.domain.search import Suggestion, Walk
from swarm_es.domain.space import Space

REFINING, EXPLORING, SCOUTING = "refining an elite", "exploring", "scouting unvisited nodes"

TRAINING_PATHS = 250
WAVE = 20  # ants aimed from one set of candidates: this bounds the memory of a large round
N_ELITES = 12
N_PROMISING = 60
N_NEW = 40
SCOUT_SHARE = 0.4
DARING = (0.5, 2.0, 3.0, 3.0, 3.0)  # deviations added to a path's forecast, for each ant in turn
FAVOUR = 0.1
FULL_LENGTH_PATHS = 15


def suggest(
    space: Space, pheromone: Pheromone, walks: Sequence[Walk], aco: Aco, n_ants: int, seed: Sequence[int]
) -> list[Suggestion]:
    """A path for each ant. `walks` are oldest first."""
    aim = _Round(space, pheromone, walks, aco, Chance(seed))
    waves = [min(WAVE, n_ants - first) for first in range(0, n_ants, WAVE)]
    return [suggestion for size in waves for suggestion in aim.wave(size)]


class _Round:
    def __init__(
        self, space: Space, pheromone: Pheromone, walks: Sequence[Walk], aco: Aco, chance: Chance
    ) -> None:
        self.pheromone, self.aco, self.chance = pheromone, aco, chance
        self.history = history = History(walks)
        self.terrain = Terrain(space, history.steps)
        self.model = Model(space.nodes, history, TRAINING_PATHS)
        best = [history.paths[i] for i in best_first(history.scores)[:N_ELITES].tolist()]
        self.elites = as_table(best, self.terrain.length)
        visited = distinct(history.steps)
        ranked = visited[best_first(promise(self.model, visited))]
        self.promising = np.append(ranked[:N_PROMISING], distinct(self.elites))
        self.staleness = dict.fromkeys(history.paths, 1)
        """A path is suggested again only when no fresher one is found: 1 if walked, 2 more per ant now."""

    def wave(self, n_ants: int) -> Iterator[Suggestion]:
        terrain = self.terrain
        n_scouts = self._n_scouts(n_ants)
        n_new = max(N_NEW, min(n_ants * terrain.length, max(1000, terrain.length)))
        nodes = terrain.pool(self.promising, n_new, self.chance)
        rule = Rule(nodes, terrain, self.model, self.pheromone, self.aco)
        may_shorten = len(self.history.paths) >= FULL_LENGTH_PATHS
        local = candidates(rule, find(nodes, self.elites), n_scouts, may_shorten, self.chance)
        table = np.append(nodes, NONE)[local]
        paths, forecast = as_paths(table), Forecast(self.model, table)
        favour = FAVOUR * np.append(rule.favour - np.sort(rule.favour)[len(nodes) // 2], 0)[local].sum(axis=1)
        for ant in range(n_ants):
            staleness = np.array([self.staleness.get(path, 0) for path in paths])
            novelty = (~terrain.visited[table] & (table != NONE)).sum(axis=1)
            if ant < n_scouts and novelty.any():
                pick, why = int(novelty.argmax()), SCOUTING
            else:
                daring = DARING[(ant - n_scouts) % len(DARING)]
                merit = forecast.mean + daring * forecast.deviation + favour
                pick = int(np.where(staleness == staleness.min(), merit, -np.inf).argmax())
                why = REFINING if self._resembles_an_elite(table[pick]) else EXPLORING
            path = paths[pick]
            forecast.expect(pick)
            terrain.visited[list(path)] = True
            self.staleness[path] = self.staleness.get(path, 0) + 2
            yield Suggestion(path=path, why=why, hints=hints(rule, local[pick, : len(path)]))

    def _n_scouts(self, n_ants: int) -> int:
        unvisited = self.terrain.n_nodes - np.count_nonzero(self.terrain.visited)
        share = SCOUT_SHARE if self.history.paths else 1.0
        return min(math.ceil(unvisited / max(self.terrain.length - 1, 1)), round(share * n_ants))

    def _resembles_an_elite(self, path: Ints) -> bool:
        nodes = distinct(path)
        return bool((2 * (find(nodes, self.elites[:3]) != NONE).sum(axis=1) > len(nodes)).any())
