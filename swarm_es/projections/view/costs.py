"""What each ant, scorer and analyst cost, attempt by attempt."""

from bisect import insort
from collections.abc import Iterable, Sequence
from itertools import chain
from operator import attrgetter

from msgspec import Struct

from swarm_es.domain.documents import listing
from swarm_es.domain.events import AttemptEnded, AttemptStarted
from swarm_es.domain.records import Record
from swarm_es.domain.state import State
from swarm_es.domain.work.cost import Bill, Cost, total
from swarm_es.projections.view import limits
from swarm_es.projections.view.rows import milliseconds


class Line(Struct, kw_only=True):
    name: str
    status: str = ""
    duration: int | None = None
    """In milliseconds."""
    model: str
    tokens: str
    dollars: str
    attempts: Sequence["Line"] = ()
    """If there were several."""


class Costs(Record, frozen=True, kw_only=True):
    total: Line
    workers: list[Line]
    """The dearest first."""


def build(state: State, events: Iterable[AttemptStarted | AttemptEnded]) -> Costs | None:
    if not state.bills:
        return None
    started: dict[tuple[str, int], int] = {}
    ended: dict[tuple[str, int], tuple[str, int]] = {}
    for event in events:
        key = event.worker, event.number
        if isinstance(event, AttemptStarted):
            started[key] = milliseconds(event)
        else:
            ended[key] = event.ending, max(milliseconds(event) - started[key], 0)

    listed = {worker: list(bills) for worker, bills in state.bills.items()}
    for worker, number in ended:
        bills = listed.setdefault(worker, [])
        if all(bill.attempt != number for bill in bills):  # It was turned away, so it has no bill.
            insort(bills, Bill(attempt=number, tokens=0, usd=0), key=attrgetter("attempt"))
    costs = {worker: total(state.bills.get(worker, ())) for worker, bills in listed.items() if bills}

    def attempt(worker: str, bill: Bill) -> Line:
        line = _line(f"attempt {bill.attempt}" if bill.attempt else "by a coordinator", [bill], total([bill]))
        line.status, line.duration = ended.get((worker, bill.attempt), ("running" * bill.is_open, None))
        return line

    def summed(worker: str) -> Line:
        line = _line(worker or "unattributed", listed[worker], costs[worker])
        attempts = [attempt(worker, bill) for bill in listed[worker]]
        durations = [each.duration for each in attempts if each.duration is not None]
        line.status, line.duration = attempts[-1].status, sum(durations) if durations else None
        line.attempts = attempts if len(attempts) > 1 else ()
        return line

    dearest_first = sorted(
        costs, key=lambda worker: (-(costs[worker].usd or 0), -(costs[worker].tokens or 0))
    )
    return Costs(
        total=_line("Total", chain.from_iterable(state.bills.values()), state.cost),
        workers=list(map(summed, dearest_first)),
    )


def _line(name: str, bills: Iterable[Bill], cost: Cost) -> Line:
    models = dict.fromkeys(bill.model for bill in bills if bill.model)
    return Line(
        name=name, model=limits.line(listing(models, 3)), tokens=cost.token_count, dollars=cost.dollars
    )
