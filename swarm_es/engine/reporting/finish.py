"""The end of a search: the analyst's turn, the report files, and completion."""

from itertools import chain

from swarm_es.disk.layout import ANALYSIS
from swarm_es.domain.events import ReportWritten, ResultLate, UsageReported
from swarm_es.domain.prompts import analyst
from swarm_es.engine import lifecycle
from swarm_es.engine.reporting import report, report_files
from swarm_es.engine.reporting.book import Book
from swarm_es.engine.transaction import Transaction

_NEWS = (ResultLate, UsageReported)
"""What may still happen to a completed session, and shows in its report, besides a change of the ledger."""


def has_analysis(tx: Transaction) -> bool:
    return report_files.analysts_text(tx.layout, tx.state, tx.journal.history()) is not None


def analyst_prompt(tx: Transaction) -> str:
    book = Book(tx.state, tx.journal.history(), tx.staged)
    text = report.to_markdown(tx.journal, book, report.build(tx.journal, book)).rpartition("<!--")[0]
    return analyst.analyst_prompt(
        tx.state, text, None if tx.journal.is_runner else tx.layout.output(ANALYSIS)
    )


def revise(tx: Transaction) -> None:
    """Writes the report files of a completed session again, if something has outdated them."""
    if tx.state.phase == "completed" and not _is_current(tx):
        finish(tx)


def _is_current(tx: Transaction) -> bool:
    """Whether the last report on the log came after all that it would show."""
    state = tx.state
    if state.report_seq <= max(state.closed[-1].closed_seq if state.closed else 0, state.ledger.seq):
        return False
    logged = tx.journal.history().of_type(*_NEWS, first=state.report_seq)
    return not any(isinstance(event, _NEWS) for event in chain(tx.staged, logged))


def finish(tx: Transaction) -> None:
    """Completes the session unless it is completed, and sees that its report files are there."""
    state = tx.state
    if state.phase != "completed":
        lifecycle.attempt(tx, "complete")
    is_current = _is_current(tx)
    if not is_current:
        tx.emit(ReportWritten(analysis=report_files.analysts_text(tx.layout, state, tx.journal.history())))
    tx.commit()
    only_missing = is_current and has_analysis(tx)
    report.write_files(tx.journal, only_missing=only_missing)
