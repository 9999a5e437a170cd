"""Gathering every source of evidence about one session."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import NamedTuple, Protocol

from swarm_es.disk import attempt_files, files, platform
from swarm_es.disk.layout import Layout
from swarm_es.domain import documents
from swarm_es.domain.documents import brief
from swarm_es.domain.lifecycle.health import RUN_LIFECYCLES, Activity, Observation, own_signs
from swarm_es.domain.records import HealthSign, Record
from swarm_es.domain.state import State
from swarm_es.domain.work.workers import Liveness
from swarm_es.observe.json_files import JsonFile, modified_at, read_json_file
from swarm_es.observe.result_files import waiting_on_disk


class Broker(Protocol):
    """Tells a session of agents that others have started, through `live_agents(session_folder)`."""

    def live_agents(self, session: str) -> Iterable[str]:
        """The names of the agents now working for the session in this folder. Raise if you cannot tell."""


def ask(broker: Broker, item: str, layout: Layout) -> list[HealthSign]:
    try:
        agents = [documents.text(str(agent)) for agent in broker.live_agents(layout.session)]
    except Exception as error:
        detail = documents.text(f"it cannot be read: {type(error).__name__}: {error}")
        stamp = documents.digest(detail)
        return [HealthSign(item=item, kind="unreadable", detail=detail, stamp=stamp, may_hide_workers=True)]
    return [
        HealthSign(item=f"{item}:{agent}", kind="live", detail="it is working", stamp="live")
        for agent in agents
    ]


class Run(Record, frozen=True, kw_only=True):
    run_id: str | None = None
    status: str | None = None
    signs: tuple[HealthSign, ...] = ()


def read_run(layout: Layout, expected_id: str | None, *, must_exist: bool = False) -> Run:
    source = read_json_file(layout.run_file, "run.json") if layout.run_file else JsonFile(item="run.json")
    if source.document is None:
        if source.problem or must_exist:
            return Run(signs=(source.unreadable(source.problem or "is gone"),))
        return Run()
    run_id, status = source.document.get("run_id"), source.document.get("status")
    if not (isinstance(run_id, str) and run_id):
        return Run(signs=(source.unreadable("names no run_id"),))
    if expected_id not in (None, run_id):
        detail = f"run.json is of run {run_id}, but this session is of {expected_id}"
        return Run(run_id=run_id, signs=(HealthSign(item="run.json", kind="conflict", detail=detail),))
    if not isinstance(status, str) or status not in RUN_LIFECYCLES:
        return Run(run_id=run_id, signs=(source.unreadable(f"has an unknown status, {brief(status)}"),))
    return Run(run_id=run_id, status=status)


class Outside(NamedTuple):
    """Signs of work by anyone but our own ants, and its times."""

    signs: list[HealthSign]
    activity: list[Activity]


def liveness(layout: Layout, state: State, now: datetime, caller_is_runner: bool) -> Liveness:
    """A lock dies with its holder, so neither a reboot nor a reused pid can fool this."""
    held = frozenset(
        attempt.worker
        for attempt in state.running_attempts()
        if attempt.kind == "process"
        and not caller_is_runner  # It watches its own.
        and attempt_files.is_running(layout.attempt_stem(attempt.worker, attempt.number))
    )
    runner_alive = caller_is_runner or platform.is_held(layout.runner_lock)
    return Liveness(now=now, runner_alive=runner_alive, caller_is_runner=caller_is_runner, held=held)


def observe(layout: Layout, state: State, seen: Liveness, outside: Outside) -> Observation:
    """With a log there is always a work event, so the lower levels of activity never decide."""
    run = read_run(layout, state.run_id, must_exist=state.identity.has_run_file)
    signs, activity = outside
    # A result on disk is work done at the time of its file, and ends its ant's lease.
    arrived = _delivered(layout, state, seen)
    activity += [Activity(source=f"the result of {name}", at=at) for name, at in arrived.items() if at]
    own = [sign for sign in own_signs(state, seen) if not (sign.item in arrived and sign.stamp)]
    return Observation(
        session_status=state.lifecycle,
        run_status=run.status,
        signs=(*run.signs, *own, *signs),
        activity=((Activity(source="the log", at=state.activity_at), *activity),),
        delivered=tuple(arrived),
    )


def _delivered(layout: Layout, state: State, seen: Liveness) -> dict[str, datetime | None]:
    """The ants whose valid result lies on disk, though no writer has taken it up, and since when."""
    if all(ant.result for ant in state.ants.values()):
        return {}
    return {event.ant_id: modified_at(path) for event, path in waiting_on_disk(layout, state, seen)}


def outside_work(layout: Layout, broker: Broker | None, reported: Sequence[Outside]) -> Outside:
    """Adds the caller's broker and other tools' tasks to what plugins have reported."""
    signs = [sign for outside in reported for sign in outside.signs]
    signs += ask(broker, "broker", layout) if broker else []
    activity = [one for outside in reported for one in outside.activity]
    for task in _tasks(layout):
        activity += task.activity()
        if task.problem:
            signs.append(task.unreadable(may_hide_workers=True))
        elif task.document is not None and (status := task.document.get("status")) not in ("done", "closed"):
            detail = f"its status is {brief(status)}"
            signs.append(HealthSign(item=task.item, kind="live", detail=detail, stamp=task.stamp))
    return Outside(signs, activity)


def _tasks(layout: Layout) -> list[JsonFile]:
    try:
        names = sorted(
            f"tasks/{name}" for name in files.names_in(layout.path("tasks")) if name.endswith(".json")
        )
    except OSError as error:
        problem = f"cannot be listed: {error.strerror}"
        return [JsonFile(item="tasks", problem=problem, stamp=f"errno {error.errno}")]
    return [read_json_file(layout.path(name), name) for name in names]
