"""The end of a search: the analyst's turn, the report, its two files, and completion."""

from collections.abc import Sequence
from itertools import chain

from msgspec.structs import replace

from swarm_es.disk import files
from swarm_es.disk.layout import ANALYSIS, REPORT, Layout
from swarm_es.domain import prompts, views
from swarm_es.domain.documents import counted
from swarm_es.domain.events import AttemptStarted, ReportWritten, ResultLate, UsageReported
from swarm_es.domain.findings.ledger import Entry
from swarm_es.domain.findings.views import tally
from swarm_es.domain.replies import Report
from swarm_es.domain.state import State
from swarm_es.domain.work.results import is_ant_id
from swarm_es.engine import lifecycle, report_files
from swarm_es.engine.goal import goal_of
from swarm_es.engine.journal import Journal
from swarm_es.engine.loaded import LoadedSession
from swarm_es.engine.source import Source
from swarm_es.engine.transaction import Transaction
from swarm_es.log.history import History
from swarm_es.source.globs import node_files

MAX_FINDINGS_LISTED = 300
_NEWS = (ResultLate, UsageReported)
"""What may still happen to a completed session, and shows in its report, besides a change of the ledger."""


def report(journal: Journal, markdown: bool) -> Report:
    state, history = journal.read_state()
    loaded = LoadedSession(state, history)
    built = build(journal, loaded)
    if not markdown:
        return built
    text = to_markdown(journal, loaded, built)
    if state.phase != "archived" and report_files.analysts_text(journal.layout, state, history) is None:
        report_files.write(journal.layout, ANALYSIS, text.encode())
    return replace(built, markdown=text)


def after_run(journal: Journal, since: int, was_completed: bool) -> Report:
    """The report, and what this call of `run` added to it: an old answer must not look new."""
    state, history = journal.read_state()
    loaded = LoadedSession(state, history)
    ants = ants_started(history, since)
    warnings = []
    if was_completed and not ants:
        warnings = [f"No ant ran: this session was completed before.{_changes_since(journal.layout, state)}"]
    path = journal.layout.output(ANALYSIS)
    return replace(
        build(journal, loaded),
        command="run",
        findings_path=path,
        ants_run=len(ants),
        warnings=tuple(warnings),
    )


def ants_started(history: History, since: int) -> set[str]:
    started = history.of_type(AttemptStarted, first=since + 1)
    return {event.worker for event in started if is_ant_id(event.worker)}


def build(journal: Journal, loaded: LoadedSession) -> Report:
    state, ledger = loaded.state, loaded.ledger
    common = Report(
        run_id=state.run_id,
        state=state.phase,
        goal=state.config.swarm.goal,
        findings=loaded.findings(ledger.open()[:MAX_FINDINGS_LISTED]),
        tally=tally(ledger),
        unsupported_evidence=dict(ledger.not_found),
        iterations_completed=len(state.closed),
        stop_reason=views.stop_reason(state),
        total_tokens_used=state.tokens,
        cost=state.cost,
        ants=views.ant_counts(state),
    )
    return goal_of(journal, state).report(loaded, common)


def _changes_since(layout: Layout, state: State) -> str:
    if not (before := state.ledger.files):
        return ""
    now = node_files(Source(layout, state).project, state.space, before)
    if not (changed := sum(before.get(name) != now.get(name) for name in {*before, *now})):
        return " No file has changed since."
    files = f"{counted(changed, 'file')} {'has' if changed == 1 else 'have'}"
    return f" {files} changed since. To search on: {layout.command('extend', '1')}"


def to_markdown(
    journal: Journal, loaded: LoadedSession, built: Report, listed: Sequence[Entry] | None = None
) -> str:
    """`listed` are the open findings to show; by default, all."""
    return goal_of(journal, loaded.state).markdown(
        loaded, built, loaded.ledger.open() if listed is None else listed
    )


def write_files(journal: Journal, *, only_missing: bool = False) -> list[str]:
    """As of the commit that recorded the report, so that they can be made again byte for byte."""
    layout, state = journal.layout, journal.state
    wanted = [name for name in (REPORT, ANALYSIS) if not (only_missing and files.stamp(layout.output(name)))]
    if REPORT in wanted and state.phase != "completed":
        wanted.remove(REPORT)
    if not wanted:
        return []
    history = journal.history().up_to(state.report_seq)
    loaded = LoadedSession(state if history.head.seq == state.seq else history.state(), history)
    analysis = history.event(ReportWritten, state.report_seq).analysis
    built = build(journal, loaded)
    if REPORT in wanted:
        report_files.write(layout, REPORT, report_files.signed_json(built))
    if ANALYSIS in wanted and (analysis is None or not files.stamp(layout.output(ANALYSIS))):
        text = analysis or to_markdown(journal, loaded, built)
        report_files.write(layout, ANALYSIS, text.encode())
    return [layout.output(name) for name in wanted]


def has_analysis(tx: Transaction) -> bool:
    return report_files.analysts_text(tx.layout, tx.state, tx.journal.history()) is not None


def analyst_prompt(tx: Transaction) -> str:
    loaded = LoadedSession(tx.state, tx.journal.history(), tx.staged)
    text = to_markdown(tx.journal, loaded, build(tx.journal, loaded)).rpartition("<!--")[0]
    return prompts.analyst_prompt(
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
    write_files(tx.journal, only_missing=only_missing)
