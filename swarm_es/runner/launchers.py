"""Choosing how each role is run."""

from collections.abc import Sequence
from concurrent.futures import Executor

from swarm_es.domain.errors import InvalidInput
from swarm_es.runner import calls, processes
from swarm_es.runner.jobs import Launcher

Worker = calls.Call | str | Sequence[str]
"""A callable, or a command as one text or as words."""


def choose(
    workers: dict[str, Worker | None], executor: Executor | None, scheduler: str | None
) -> dict[str, Launcher]:
    """Only ants go to an executor or a cluster. Scorers and analysts run beside the log."""
    loop, ant = calls.EventLoop(), workers["ant"]
    if ant is None or (scheduler and (executor or callable(ant))):
        message = "A run needs an ant. A scheduler takes a command, and no executor beside it."
        raise InvalidInput("invalid_usage", message, ("run", "--help"))
    beside = {role: _local(worker, loop) for role in ("scorer", "analyst") if (worker := workers[role])}
    if executor:
        sent = ant if callable(ant) else processes.to_words(ant, must_exist_here=False)
        return beside | {"ant": calls.ExecutorLauncher(sent, executor)}
    if scheduler and not callable(ant):
        from swarm_es.runner.cluster import ClusterLauncher

        return beside | {"ant": ClusterLauncher(processes.to_words(ant, must_exist_here=False), scheduler)}
    return beside | {"ant": _local(ant, loop)}


def _local(worker: Worker, loop: calls.EventLoop) -> Launcher:
    if not callable(worker):
        return processes.ProcessLauncher(processes.to_words(worker, must_exist_here=True))
    return calls.AsyncLauncher(worker, loop) if calls.is_async(worker) else calls.ThreadLauncher(worker)
