"""Reading what a worker has used, from its adapter, its own answer or its coordinator."""

from numbers import Real

from swarm_es.domain import documents
from swarm_es.domain.errors import InvalidInput
from swarm_es.domain.events import (
    AttemptStarted,
    UsageReported,
)
from swarm_es.domain.state import State
from swarm_es.domain.work.agent_output import find_document
from swarm_es.domain.work.cost import Bill
from swarm_es.domain.work.outcome import Outcome
from swarm_es.domain.work.results import claimed_tokens, was_dispatched
from swarm_es.domain.work.workers import (
    role_of,
    worker_name,
)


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
