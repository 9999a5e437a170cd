"""Findings in full: the ledger, with the details that only the log holds."""

from collections.abc import Iterable, Sequence
from copy import deepcopy
from itertools import chain

from msgspec.structs import replace

from swarm_es.domain.events import Event, ResultAccepted, ResultLate
from swarm_es.domain.findings import filing, views
from swarm_es.domain.findings.events import LedgerEvent
from swarm_es.domain.findings.fold import fold
from swarm_es.domain.findings.ledger import Entry, Ledger
from swarm_es.domain.findings.records import CheckedReport
from swarm_es.domain.findings.replies import Finding
from swarm_es.domain.state import State
from swarm_es.log.history import History

MAX_REPORTS_LOADED = 10
"""For each finding. Further ones are listed without their detail."""


def load_reports(
    ledger: Ledger, numbers: Sequence[int], history: History, later: Iterable[Event] = ()
) -> dict[int, CheckedReport]:
    """Some of the ledger's reports in full. `later` are events that are not in the history."""
    mentions = [ledger.reports[number] for number in numbers]
    seqs = [seq for one in mentions for seq in (one.logged[0], one.spot_seq) if 0 < seq <= history.head.seq]
    return views.reports_in(ledger, numbers, chain(history.at(seqs), later))


class LoadedSession:
    """A session's state, its history and its findings.

    Results from before the ledger existed, or from an import, are filed here as it opens. They are not checked,
    since their code may have changed.
    """

    def __init__(self, state: State, history: History, staged: Sequence[Event] = ()) -> None:
        self.state, self.history, self.ledger, self._staged = state, history, state.ledger, staged
        self.unrecorded: list[LedgerEvent] = []
        """The events that filed those results."""
        answered = {trail.ant_id for closed in state.scored for trail in closed.trails} | state.results.keys()
        answered |= set(state.left_behind_as("late"))
        if answered - self.ledger.checked:
            self.ledger = deepcopy(self.ledger)
            self._file_old_results()

    def _file_old_results(self) -> None:
        for received in self.history.of_type(ResultAccepted, ResultLate):
            if received.ant_id not in self.ledger.checked:
                for event in filing.file_result(self.ledger, received.ant_id, received.result.body, None):
                    self.unrecorded.append(replace(event, seq=self.state.seq + len(self.unrecorded) + 1))
                    fold(self.ledger, self.unrecorded[-1])

    def reports(self, entries: Iterable[Entry]) -> dict[int, CheckedReport]:
        numbers = [number for entry in entries for number in entry.reports[:MAX_REPORTS_LOADED]]
        return load_reports(self.ledger, numbers, self.history, [*self._staged, *self.unrecorded])

    def findings(self, entries: Sequence[Entry]) -> tuple[Finding, ...]:
        reports = self.reports(entries)
        return tuple(views.finding(self.ledger, entry, reports) for entry in entries)
