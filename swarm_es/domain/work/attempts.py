"""Handing work out: attempts that a runner starts, and leases for those that others start."""

from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta

from swarm_es.domain import documents
from swarm_es.domain.errors import InvalidInput
from swarm_es.domain.events import (
    AntsLeased,
    AttemptEnded,
    AttemptStarted,
    RoleRequested,
    RunnerStarted,
    WorkersKilled,
)
from swarm_es.domain.prompts.parts import retry_note
from swarm_es.domain.records import AttemptKind, Ending, Phase
from swarm_es.domain.state import State, Worker
from swarm_es.domain.work.budget import spent_budget
from swarm_es.domain.work.outcome import Outcome
from swarm_es.domain.work.results import is_ant_id
from swarm_es.domain.work.usage import to_amount, tokens_of
from swarm_es.domain.work.workers import (
    Liveness,
    Standing,
    most_failed,
    role_of,
    roll_call,
)

_MAX_TRACEBACK_CHARS = 20_000
Respawn = bool | Sequence[str]
"""True for the overdue and the failed; or ants by name, which may still be under lease."""


def starting(state: State, name: str, kind: AttemptKind, scores_version: str | None) -> AttemptStarted:
    worker = state.workers.get(name, Worker())
    note = retry_note(worker.last_failure) if worker.last_failure else ""
    return AttemptStarted(
        worker=name, number=worker.attempts + 1, kind=kind, note=note, scores_version=scores_version
    )


def ending(
    attempt: AttemptStarted, outcome: Outcome, problem: str | None, scores_version: str | None
) -> AttemptEnded:
    """`problem` is what is wrong with its answer. A usable one counts however the process ended."""
    how: Ending = (outcome.trouble or "failed") if problem or outcome.trouble == "limit" else "done"
    return AttemptEnded(
        worker=attempt.worker,
        number=attempt.number,
        ending=how,
        reason="" if how == "done" else documents.text(outcome.error or problem or ""),
        tokens=tokens_of(attempt, outcome),
        usd=to_amount(outcome.usd),
        at_least=bool(outcome.at_least),
        model=outcome.model and documents.text(str(outcome.model)),
        session_id=outcome.session_id and documents.text(str(outcome.session_id)),
        wait_seconds=to_amount(outcome.wait_seconds),
        scores_version=scores_version,
        traceback=outcome.traceback and documents.text(outcome.traceback[-_MAX_TRACEBACK_CHARS:]),
    )


def killing(state: State, reason: str) -> WorkersKilled:
    """Leases end only with the session: until then, their ants would be started a second time."""
    leases = tuple(name for name, ant in state.ants.items() if ant.lease and state.is_terminal)
    workers = tuple(attempt.worker for attempt in state.running_attempts())
    return WorkersKilled(workers=workers, leases=leases, reason=reason)


def taking_over(has_scorer: bool) -> RunnerStarted:
    return RunnerStarted(has_scorer=has_scorer)


def scores_file_is_tainted(state: State, scores_version: str | None) -> bool:
    """Whether the scores file was written while one of the runner's ants ran, and so verifies nothing."""
    running = [attempt for attempt in state.running_attempts() if is_ant_id(attempt.worker)]
    tainted = state.round is not None and state.round.tainted_scores == scores_version
    return tainted or any(attempt.scores_version != scores_version for attempt in running)


def lease(state: State, ants: Iterable[str], now: datetime, *, respawn: bool = False) -> AntsLeased | None:
    names, until = tuple(ants), now + timedelta(seconds=state.config.lifecycle.lease_seconds)
    return AntsLeased(ants=names, until=until, respawn=respawn) if names else None


def hand_to_runner(state: State, again: Iterable[str], actor: str) -> AntsLeased | None:
    """What this same operator was just granted by `resume`, and has not started, is meant for the runner too."""
    granted = (
        name
        for name, ant in state.ants.items()
        if ant.lease and ant.lease.unclaimed and ant.lease.holder == actor
    )
    names = tuple(dict.fromkeys([*again, *granted]))
    return AntsLeased(ants=names, until=None, respawn=True) if names else None


def request(state: State, worker: str) -> RoleRequested | None:
    return None if worker in state.requested else RoleRequested(role=role_of(worker), worker=worker)


def named_ants(state: State, respawn: Respawn) -> list[str]:
    named = [] if isinstance(respawn, bool) else [respawn] if isinstance(respawn, str) else list(respawn)
    if strangers := [name for name in named if name not in state.ants]:
        raise InvalidInput("no_such_ant", f"Not of the open iteration: {documents.listing(strangers)}.")
    return named


def to_start_again(state: State, seen: Liveness, resumed_from: Phase, respawn: Respawn) -> list[str]:
    roll = roll_call(state, seen)
    wanted: list[Standing] = ["to_start"]
    if respawn is True or resumed_from == "stale_candidate":
        wanted += ["overdue", "failed"]
    elif resumed_from == "paused" and state.driven_by_runner and most_failed(roll):
        wanted.append("failed")  # That is why it paused, so resuming means trying them again.
    by_name = {
        name
        for name in named_ants(state, respawn)
        if roll.get(name, "done") != "done" and name not in seen.held
    }
    return [] if spent_budget(state) else [name for name in roll if roll[name] in wanted or name in by_name]
