"""An audit's history: its passes, what the mapper last chose, and what people decided."""

from collections import Counter

from msgspec import Struct

from swarm_es.domain.documents import listing
from swarm_es.domain.events import Event
from swarm_es.domain.findings import events as f
from swarm_es.domain.findings.records import count_lines
from swarm_es.domain.state import State
from swarm_es.domain.work.cost import total
from swarm_es.projections.timeline import ranges
from swarm_es.projections.view import limits
from swarm_es.projections.view.rows import milliseconds


class Pass(Struct, kw_only=True):
    number: int
    seq: int
    at: int
    commit: str = ""
    lines_read: int = 0
    n_new: int = 0
    dollars: str = ""


class Choice(Struct, kw_only=True):
    mapper: str
    in_pass: int
    parts: list[str]


class Decision(Struct, kw_only=True):
    finding: str
    at: int
    author: str
    what: str
    reason: str


class Past(Struct, kw_only=True):
    """What a session did before its first recorded pass counts as pass 1, as it does for `audit`."""

    passes: list[Pass] = []
    choice: Choice | None = None
    decisions: list[Decision] = []

    def take(self, state: State, event: Event) -> None:
        """`state` is just before the event."""
        if not self.passes:
            self.passes.append(Pass(number=1, seq=event.seq, at=milliseconds(event)))
        match event:
            case f.PassBegan() if event.number > self.passes[-1].number:
                self._sum_up(state)
                self.passes.append(Pass(number=event.number, seq=event.seq, at=milliseconds(event)))
            case f.ResultChecked():
                self.passes[-1].lines_read += sum(map(count_lines, event.read.values()))
            case f.MapRecorded() if event.parts:
                parts = [limits.line(listing(ranges(part))) for part in event.parts]
                self.choice = Choice(mapper=event.worker, in_pass=self.passes[-1].number, parts=parts)
            case f.Decided():
                self.decisions.append(_decision(event))
            case f.DecisionsUndone():  # Those that still hold are recorded again.
                self.decisions = [one for one in self.decisions if one.finding != event.finding]
        if isinstance(event, f.PassBegan):
            self.passes[-1].commit = limits.line(state.ledger.commit or "")

    def _sum_up(self, state: State) -> None:
        bills = [bill for bills in state.budgeted_bills.values() for bill in bills]
        self.passes[-1].dollars = total(bills).dollars if bills else ""

    def finish(self, state: State) -> None:
        self._sum_up(state)
        new = Counter(entry.first_pass or 1 for entry in state.ledger.entries.values() if entry.is_new)
        for one in self.passes:
            one.n_new = new[one.number]
        if not state.ledger.last_pass:
            self.passes = []


def _decision(event: f.Decided) -> Decision:
    return Decision(
        finding=event.finding,
        at=milliseconds(event),
        author=limits.line(event.author or event.actor),
        what=event.what,
        reason=limits.lines(event.reason),
    )
