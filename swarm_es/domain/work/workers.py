"""Who is done, who is working and who must be started again."""

from datetime import datetime
from typing import Literal, cast

from swarm_es.domain.events import AttemptStarted
from swarm_es.domain.records import Record, Role
from swarm_es.domain.state import State

MAX_FAILURES = 2

AntStatus = Literal["done", "running", "queued", "overdue", "failed", "to_start"]


class Liveness(Record, frozen=True, kw_only=True):
    """What the locks say, at one moment."""

    now: datetime
    runner_alive: bool = False
    caller_is_runner: bool = False
    held: frozenset[str] = frozenset()
    """The workers whose latest attempt still holds its lock."""


def worker_name(role: Role, iteration: int, number: int = 1) -> str:
    """Of any worker but an ant. An iteration's first of a role has no number."""
    return f"{role}-{iteration}" + (f"-{number}" if number > 1 else "")


def role_of(worker: str) -> Role:
    return cast(Role, worker.partition("-")[0].lower())


def is_alive(state: State, attempt: AttemptStarted, seen: Liveness) -> bool:
    """A live runner answers for its attempts. One on a cluster has no lock to show, so it gets a lease."""
    if seen.runner_alive or attempt.worker in seen.held:
        return True
    age = (seen.now - attempt.at).total_seconds()
    return attempt.kind == "cluster" and age < state.config.lifecycle.lease_seconds


def has_failed(state: State, name: str) -> bool:
    return name in state.workers and state.workers[name].failures >= MAX_FAILURES


def ant_status(state: State, name: str, seen: Liveness) -> AntStatus:
    ant, worker = state.ants[name], state.workers.get(name)
    if ant.result:
        return "done"
    if worker and worker.running:
        if is_alive(state, worker.running, seen):
            return "running"
        return "overdue" if worker.running.kind == "cluster" else "to_start"
    if ant.lease:
        return "running" if ant.lease.until > seen.now else "overdue"
    if ant.rejected or has_failed(state, name):
        return "failed"
    return "queued" if seen.runner_alive else "to_start"


def roll_call(state: State, seen: Liveness) -> dict[str, AntStatus]:
    return {name: ant_status(state, name, seen) for name, ant in state.ants.items() if not ant.is_withdrawn}


def ants_in(roll: dict[str, AntStatus], *statuses: AntStatus) -> list[str]:
    return [name for name, found in roll.items() if found in statuses]


def most_failed(roll: dict[str, AntStatus]) -> bool:
    return 2 * len(ants_in(roll, "failed")) > len(roll)
