"""Choosing how each role is run."""

from collections.abc import Sequence
from concurrent.futures import Executor

from swarm_es.agents import Adapter, Command
from swarm_es.domain.errors import InvalidInput
from swarm_es.runner import calls, processes, programs
from swarm_es.runner.jobs import Launcher

Worker = calls.Call | Adapter | str | Sequence[str]
"""A callable, an agent's adapter, or a command as one text or as words."""


def choose(
    workers: dict[str, Worker | None], executor: Executor | None, scheduler: str | None
) -> dict[str, Launcher]:
    """Ants and agents go to the executor or the cluster. A scorer or analyst of the user's own stays here."""
    if not workers["ant"] or (scheduler and (executor or callable(workers["ant"]))):
        message = "A run needs an ant. A scheduler takes a command or an agent, and no executor beside it."
        raise InvalidInput("invalid_usage", message, ("run", "--help"))
    given = {role: w if callable(w) else programs.to_adapter(w) for role, w in workers.items() if w}
    away = {
        role: worker
        for role, worker in given.items()
        if (executor or scheduler)
        and (role == "ant" or not (callable(worker) or isinstance(worker, Command)))
    }
    chosen = _local({role: worker for role, worker in given.items() if role not in away})
    if executor:
        return chosen | {role: calls.ExecutorLauncher(worker, executor) for role, worker in away.items()}
    if scheduler:
        from swarm_es.runner import cluster

        sent = {role: worker for role, worker in away.items() if isinstance(worker, Adapter)}
        return chosen | {role: cluster.ClusterLauncher(worker, scheduler) for role, worker in sent.items()}
    return chosen


def _local(workers: dict[str, calls.Call | Adapter]) -> dict[str, Launcher]:
    from swarm_es.runner.event_loops import AsyncLauncher, EventLoop

    def launcher(worker: calls.Call | Adapter) -> Launcher:
        if isinstance(worker, Adapter):
            programs.check(worker)
            return processes.ProcessLauncher(worker)
        return AsyncLauncher(worker, loop) if calls.is_async(worker) else calls.ThreadLauncher(worker)

    loop = EventLoop()
    return {role: launcher(worker) for role, worker in workers.items()}
