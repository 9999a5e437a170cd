"""The colony and its rivals. Each has `ask`, for a round of jobs, and `tell`, for their walks and scores."""

from itertools import pairwise

import numpy as np

from swarm_es import Session
from tests.benchmarks.search_ants import ANTS, Job
from tests.benchmarks.search_tasks import LENGTH

N_ANTS = 5


class Colony:
    """swarm_es with its default settings, through the public API."""

    def __init__(self, task, seed, folder):
        self.names, self.numbers = task.names, {name: i for i, name in enumerate(task.names)}
        space = {"nodes": task.names, "max_path_length": LENGTH}
        if task.allowed is not None:
            edges = [[task.names[a], task.names[b]] for a, b in np.argwhere(task.allowed)]
            space |= {"edges": edges, "directed": True}
        swarm = {"n_ants": N_ANTS, "seed": seed, "max_iterations": 10_000}
        self.session = Session.create(folder, {"swarm": swarm, "task_space": space})

    def ask(self):
        self.assignments = self.session.select().assignments
        return [
            Job(
                tuple(self.numbers[name] for name in each.suggested_path),
                tuple(each.edge_preferences[f"{a}::{b}"] for a, b in pairwise(each.suggested_path)),
            )
            for each in self.assignments
        ]

    def tell(self, paths, scores):
        ants = [each.ant_id for each in self.assignments]
        for ant, path, score in zip(ants, paths, scores, strict=True):
            names = [self.names[node] for node in path]
            self.session.submit({"ant_id": ant, "path": names, "self_score": score, "self_confidence": 1})
        self.session.update(scores=dict(zip(ants, scores, strict=True)))


class RandomPaths:
    def __init__(self, task, seed, folder):
        self.task, self.rng = task, np.random.default_rng([1, seed])

    def ask(self):
        return [Job(self.task.random_path(self.rng)) for _ in range(N_ANTS)]

    def tell(self, paths, scores):
        pass


class Incumbent:
    """The rule of maestro-flow's `aco.py` at its defaults: a random start, and its 8 strongest edges."""

    def __init__(self, task, seed, folder):
        self.rng = np.random.default_rng([2, seed])
        self.tau = 1 - np.eye(len(task.names))
        self.best = ((), -1.0)

    def ask(self):
        jobs = []
        for start in self.rng.integers(len(self.tau), size=N_ANTS).tolist():
            shares = self.tau[start] / self.tau[start].sum()
            strongest = np.argsort(-shares, kind="stable")[:8].tolist()
            jobs.append(Job((start,), first_hop={to: shares[to] for to in strongest}, open_ended=True))
        return jobs

    def tell(self, paths, scores):
        walks = list(zip(paths, scores, strict=True))
        self.best = max([self.best, *walks], key=lambda walk: walk[1])
        self.tau = np.maximum(0.8 * self.tau, 0.01)
        for path, score in [*walks, self.best]:
            for a, b in pairwise(path):
                self.tau[[a, b], [b, a]] += score
        self.tau = np.minimum(self.tau, 10)
        np.fill_diagonal(self.tau, 0)


class Tpe:
    """Optuna's TPE with a categorical parameter for each place. It is told the path really walked."""

    def __init__(self, task, seed, folder):
        import optuna

        optuna.logging.set_verbosity(optuna.logging.ERROR)
        self.optuna, self.task, self.rng = optuna, task, np.random.default_rng([3, seed])
        sampler = optuna.samplers.TPESampler(seed=seed, multivariate=False, constant_liar=False)
        self.study = optuna.create_study(direction="maximize", sampler=sampler)
        nodes = optuna.distributions.CategoricalDistribution(range(len(task.names)))
        self.places = {f"place{i}": nodes for i in range(LENGTH)}

    def ask(self):
        trials = [self.study.ask(self.places) for _ in range(N_ANTS)]
        for trial in trials:
            self.study.tell(trial, state=self.optuna.trial.TrialState.FAIL)
        return [Job(self._without_repeats(trial.params.values())) for trial in trials]

    def _without_repeats(self, nodes):
        path = []
        for node in nodes:
            path.append(
                int(self.rng.choice(np.flatnonzero(self.task.open_moves(path)))) if node in path else node
            )
        return tuple(path)

    def tell(self, paths, scores):
        for path, score in zip(paths, scores, strict=True):
            params = dict(zip(self.places, path, strict=True))
            self.study.add_trial(
                self.optuna.create_trial(params=params, distributions=self.places, value=score)
            )


POLICIES = {"swarm_es": Colony, "Optuna TPE": Tpe, "incumbent": Incumbent, "random": RandomPaths}


def search(task, policy, ant_model, seed, n_ants, folder):
    """The top-scoring path so far, after each round."""
    rng = np.random.default_rng([0, seed])
    ant, searcher = ANTS[ant_model](task, rng), POLICIES[policy](task, seed, folder)
    best, bests = ((), -1.0), []
    for _ in range(n_ants // N_ANTS):
        paths = [ant.walk(job) for job in searcher.ask()]
        scores = [task.score(path, rng) for path in paths]
        searcher.tell(paths, scores)
        best = max([best, *zip(paths, scores, strict=True)], key=lambda walk: walk[1])
        bests.append(best[0])
    return bests
