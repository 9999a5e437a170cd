"""What an audit answers."""

import os
from itertools import islice

from swarm_es.audit.command.request import Request
from swarm_es.audit.rules.owed import INCOMPLETE, PASSED, gate
from swarm_es.disk.layout import ANALYSIS, from_root
from swarm_es.disk.platform import join_command
from swarm_es.domain.documents import counted, listing
from swarm_es.domain.events import AttemptEnded
from swarm_es.domain.findings.events import PassBegan, ResultChecked
from swarm_es.domain.findings.replies import Coverage, Finding, Gate, Owed, Tally
from swarm_es.domain.replies import Reply, Report
from swarm_es.domain.state import State
from swarm_es.domain.work import budget
from swarm_es.domain.work.cost import Cost, total
from swarm_es.engine import report
from swarm_es.engine.journal import Journal
from swarm_es.engine.loaded import LoadedSession
from swarm_es.log.history import History
from swarm_es.source.discovery import count_causes

_MOST_NAMED = 1000


class Audit(Reply, frozen=True, kw_only=True):
    command: str = "audit"
    message: str
    objective: str
    run_dir: str
    run_id: str | None = None
    baseline: str | None = None
    """Its run id."""
    base: str | None = None
    """With `since`, the commit that the change was compared with."""
    dry_run: bool = False
    ants: int
    """Those that this call ran, or would run."""
    findings: tuple[Finding, ...] = ()
    """The open ones, worst first; at most 300."""
    tally: Tally | None = None
    coverage: Coverage | None
    owed: Owed | None
    complete: bool = False
    """Its findings are true of the tree as it is now."""
    gate: Gate = 0
    """The exit code: 5 if `fail_on` met a finding, else 6 if it is not complete."""
    left_out: dict[str, int]
    """By cause, the files and folders that no ant is given."""
    left_out_files: dict[str, str]
    """Their names, with the cause. Beyond 1,000, only a dry run has them all."""
    cost: Cost | None
    """Of the last pass, with its resumptions. In a dry run it is an estimate, if there is one."""
    stop_reason: str | None = None
    report_path: str | None = None
    warnings: tuple[str, ...] = ()
    commands: dict[str, str]
    """What may be done next, and how."""
    next: str


def conclude(
    request: Request, journal: Journal, began: PassBegan | None, since_seq: int, left_out: dict[str, str]
) -> Audit:
    state, history = journal.read_state()
    loaded = LoadedSession(state, history)
    done, run_dir = report.build(journal, loaded), journal.layout.run_dir or ""
    ants = report.ants_started(history, since_seq)
    is_complete = bool(done.owed and done.owed.is_complete)
    commands = _commands(request, from_root(run_dir, os.getcwd()), done)
    stopping = budget.spent_budget(state) if done.coverage and done.coverage.unread else None
    unfinished = INCOMPLETE if request.fail_on else PASSED
    warnings = list(budget.warnings(state) if ants else ()) + _troubles(history, since_seq)
    if stopping:
        warnings.append(f"It stopped on its budget: {stopping.describe()}. A higher --max-usd goes on.")
    return Audit(
        message=_message(state, done, len(ants), began),
        objective=request.objective,
        run_dir=run_dir,
        run_id=done.run_id,
        baseline=state.ledger.baseline.run_id if state.ledger.baseline else None,
        base=state.ledger.base,
        ants=len(ants),
        findings=done.findings,
        tally=done.tally,
        coverage=done.coverage,
        owed=done.owed,
        complete=is_complete and state.is_terminal,
        gate=gate(loaded.ledger, request.fail_on, done.owed) if state.is_terminal else unfinished,
        left_out=count_causes(left_out),
        left_out_files=dict(islice(left_out.items(), _MOST_NAMED)),
        cost=total(bill for bills in state.budgeted_bills.values() for bill in bills),
        stop_reason=stopping.rule if stopping else done.stop_reason,
        report_path=journal.layout.output(ANALYSIS),
        warnings=tuple(warnings),
        commands=commands,
        next=next(iter(commands.values())),
    )


def _message(state: State, done: Report, n_ants: int, began: PassBegan | None) -> str:
    if not state.is_terminal:
        return "The pass has begun. Call next, and do what it says."
    if done.owed and not done.owed.is_complete:
        return f"The audit is incomplete: {done.owed}."
    if n_ants:
        return "The audit is complete."
    if state.ledger.base and not (done.coverage and done.coverage.lines):
        return "No ant ran: the change has no code to read."
    if began:
        return "No ant ran: all that has changed was read before."
    return "No ant ran: no file has changed since the last audit."


def _troubles(history: History, since_seq: int) -> list[str]:
    events = list(history.of_type(AttemptEnded, ResultChecked, first=since_seq + 1))
    last = {event.worker: event for event in events if isinstance(event, AttemptEnded)}
    failed = [f"{name}: {ended.reason}" for name, ended in last.items() if ended.ending in ("failed", "cap")]
    checked = [event for event in events if isinstance(event, ResultChecked)]
    troubles = [f"{counted(len(failed), 'worker')} gave no result. {listing(failed, 2)}"] if failed else []
    if notes := [f"{event.ant_id}: {note}" for event in checked for note in event.notes]:
        troubles.append(listing(notes, 3))
    return troubles


def _commands(request: Request, run_dir: str, done: Report) -> dict[str, str]:
    """The first is the one to run next."""

    def here(*words: str) -> str:
        return join_command(["swarm-es", "--run-dir", run_dir, *words])

    commands = {}
    if done.state != "completed":
        commands["go on"] = here("next", "--brief")
    elif done.owed and not done.owed.is_complete:
        commands["finish"] = request.command()
    elif done.owed and done.owed.never_read and not request.since:
        commands["read on"] = request.command(more=True, baseline=None)
    commands |= {"list": here("findings"), "view": here("view")}
    if done.findings:
        commands["show"] = here("findings", "show", done.findings[0].id)
        commands["dismiss"] = here("findings", "dismiss", "ID", "--reason", "TEXT")
    return commands
