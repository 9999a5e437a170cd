"""Two simulated ants. No language model is involved."""

from dataclasses import dataclass, field

import numpy as np

from tests.benchmarks.search_tasks import LENGTH

MAX_TRUST = 0.9  # no hint binds a judging ant
SKILL = 0.5  # how a judging ant's view of a node correlates with its value


@dataclass(frozen=True)
class Job:
    """A suggested path with the hint mass on each hop, or a start with hints for the first hop."""

    path: tuple[int, ...]
    trust: tuple[float, ...] = (MAX_TRUST,) * (LENGTH - 1)
    first_hop: dict[int, float] = field(default_factory=dict)
    open_ended: bool = False


class Obedient:
    """Follows a suggested path, and otherwise draws by the hints."""

    def __init__(self, task, rng):
        self.task, self.rng = task, rng

    def walk(self, job):
        path = self.choose(job)
        return path[: self.rng.integers(2, LENGTH + 1)] if self.task.stops_early else path

    def choose(self, job):
        return self.wander(job, 1.0) if job.open_ended else job.path

    def wander(self, job, view):
        """Moves without a hint share the remaining mass, which is the reading kindest to hints."""
        path = [job.path[0]]
        for hop in range((self.task.random_length(self.rng) if job.open_ended else len(job.path)) - 1):
            moves = self.task.open_moves(path)
            if not moves.any():
                break
            hint = job.first_hop if hop == 0 else {}
            if not job.open_ended and moves[job.path[hop + 1]]:
                hint = {job.path[hop + 1]: min(job.trust[hop], MAX_TRUST)}
            weights = moves * max(1 - sum(hint.values()), 1e-9) / max(moves.sum() - len(hint), 1)
            weights[list(hint)] = list(hint.values())
            running = (weights * moves * view).cumsum()
            path.append(int(running.searchsorted(self.rng.random() * running[-1], side="right")))
        return tuple(path)


class Judging(Obedient):
    """Weighs the hints against its own noisy view of the nodes."""

    def __init__(self, task, rng):
        super().__init__(task, rng)
        self.ranks = task.node_ranks()

    def choose(self, job):
        error = (self.task.bias + self.rng.normal(size=len(self.ranks))) * ((1 - SKILL**2) / 2) ** 0.5
        return self.wander(job, np.exp(1.5 * (SKILL * self.ranks + error)))


ANTS = {"obedient": Obedient, "judging": Judging}
