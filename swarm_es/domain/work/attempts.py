"""Handing work out, as attempts of a runner or as leases, and what came of it and what it cost."""

from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from numbers import Real
from typing import Any, Literal

from swarm_es.domain import documents
from swarm_es.domain.errors import InvalidInput
from swarm_es.domain.events import (
    AntsLeased,
    AttemptEnded,
    AttemptStarted,
    RoleRequested,
    UsageReported,
    WorkersKilled,
)
from swarm_es.domain.prompts import retry_note
from swarm_es.domain.records import AttemptKind, Ending, Phase, Record
from swarm_es.domain.state import State, Worker
from swarm_es.domain.work.agent_output import find_document
from swarm_es.domain.work.budget import spent_budget
from swarm_es.domain.work.cost import Bill
from swarm_es.domain.work.results import claimed_tokens, is_ant_id, was_dispatched
from swarm_es.domain.work.workers import AntStatus, Liveness, most_failed, role_of, roll_call, worker_name

Trouble = Literal["passing", "limit", "setup", "cap", "lost"]
_MAX_TRACEBACK_CHARS = 20_000
Respawn = bool | Sequence[str]
"""True for the overdue and the failed; or ants by name, which may still be under lease."""


class Outcome(Record, frozen=True, kw_only=True):
    """A worker's answer, and what it cost. A cost that is None is unknown, which is not the same as 0."""

    answer: Any = None
    """Text, or a document."""
    tokens: int | None = None
    usd: float | None = None
    at_least: bool = False
    """The cost is only a lower bound."""
    model: str | None = None
    session_id: str | None = None
    """The agent's own."""
    error: str | None = None
    """The cause, if something went wrong."""
    trouble: Trouble | None = None
    """The kind of error, unless it is a plain failure. `lost` means that nobody saw the attempt end."""
    wait_seconds: float | None = None
    """How long the provider asked us to wait, or until its limit resets."""
    traceback: str | None = None
    """Of the exception, if a Python worker raised one."""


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
    wanted: list[AntStatus] = ["to_start"]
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


def to_amount(value: object) -> float | None:
    """A figure that makes no sense is unknown: it must not cost the answer that came with it."""
    return float(value) if isinstance(value, Real) and 0 <= float(value) < 1e15 else None


def tokens_of(attempt: AttemptStarted, outcome: Outcome) -> int | None:
    """An ant's own claim comes with its result. A scorer's is in its answer."""
    if (measured := to_amount(outcome.tokens)) is not None:
        return round(measured)
    if role_of(attempt.worker) not in ("scorer", "mapper"):
        return None
    return claimed_tokens(find_document(outcome.answer, lambda found: "cost_tokens" in found)) or None


def is_a_worker(state: State, name: str) -> bool:
    iterations = range(1, state.iteration + 1)
    firsts = (worker_name(role, number) for number in iterations for role in ("scorer", "analyst"))
    return was_dispatched(state, name) or (bool(name) and name in state.bills) or name in firsts


def meant_by(state: State, name: str) -> str:
    """To a coordinator, `scorer-K` is the latest scorer of iteration K."""
    return next((other for other in reversed(state.bills) if f"{other}-".startswith(f"{name}-")), name)


def report_usage(state: State, worker: str, tokens: int | None, usd: float | None) -> UsageReported | None:
    if not is_a_worker(state, worker):
        naming = "Workers are called ANT-1-2, scorer-1 or analyst-3."
        raise InvalidInput("no_such_ant", f"No worker {documents.brief(worker)} was started. {naming}")
    if any(given is not None and to_amount(given) is None for given in (tokens, usd)):
        raise InvalidInput("invalid_usage", f"The cost of {worker} must be a number, and not negative.")
    if tokens is None and usd is None:
        return None
    return UsageReported(
        worker=meant_by(state, worker), tokens=None if tokens is None else round(tokens), usd=to_amount(usd)
    )


def own_claim(state: State, worker: str, answer: object) -> UsageReported | None:
    """The `cost_tokens` of a coordinator's scorer or mapper, unless the coordinator has given a figure."""
    tokens = claimed_tokens(answer)
    bill = (state.bills.get(worker) or [Bill()])[-1]
    is_news = tokens and not bill.attempt and bill.tokens is None
    return UsageReported(worker=worker, tokens=tokens, usd=None) if is_news else None
