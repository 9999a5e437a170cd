"""`findings`: what a session has found, the gate, and people's decisions."""

import glob
import os
from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import Any

from msgspec.structs import replace

from swarm_es.audit.rules import prompts
from swarm_es.audit.rules.owed import gate, owed
from swarm_es.audit.work import triage
from swarm_es.audit.work.survey import survey
from swarm_es.disk.layout import from_root
from swarm_es.domain.documents import brief, flatten, listing
from swarm_es.domain.errors import InvalidInput
from swarm_es.domain.findings import verdicts, views
from swarm_es.domain.findings.events import OwedWaived
from swarm_es.domain.findings.ledger import Entry
from swarm_es.domain.findings.records import SEVERITIES, STATES, Severity, is_at_least
from swarm_es.domain.findings.replies import Coverage, Finding, Gate, Owed, Tally
from swarm_es.domain.records import Phase, Record
from swarm_es.domain.replies import Recorded, Reply
from swarm_es.domain.secrets import mask
from swarm_es.engine import report
from swarm_es.engine.journal import Journal
from swarm_es.engine.loaded import LoadedSession
from swarm_es.engine.transaction import Batch, changing
from swarm_es.projections import sarif
from swarm_es.projections.finding_text import code_at, finding_text
from swarm_es.source.discovery import TRIAGE

_HELP = ("findings", "--help")
FORMATS = ("json", "markdown", "sarif")


class Filter(Record, frozen=True, kw_only=True):
    closed_too: bool
    severity: Severity | None
    """The lowest."""
    states: Sequence[str]
    files: Sequence[str]
    """Files, folders or patterns."""
    offset: int
    limit: int | None

    def select(self, entries: Sequence[Entry], root: str) -> list[Entry]:
        patterns = [pattern for name in self.files for pattern in _patterns(name, root)]
        return [
            entry
            for entry in entries
            if (entry.state in self.states if self.states else self.closed_too or entry.is_open)
            and is_at_least(entry.severity, self.severity or "low")
            and (not patterns or any(fnmatchcase(f"/{entry.file or entry.node}/", one) for one in patterns))
        ]


def _patterns(name: str, root: str) -> list[str]:
    """A path that exists means just that. Any other name or pattern may match at any depth."""
    if os.path.exists(name):
        path = from_root(os.path.realpath(name), root)
        return ["*" if path == "." else f"/{glob.escape(path)}/*"]
    name = name.replace("\\", "/").strip("/")
    return [f"*/{glob.escape(name)}/*", f"*/{name.replace('**/', '*')}/*"]


class Findings(Reply, frozen=True, kw_only=True):
    command: str = "findings"
    run_id: str
    state: Phase
    objective: str
    commit: str | None
    baseline: str | None
    """Its run id."""
    base: str | None
    """The commit that a change was compared with."""
    findings: tuple[Finding, ...]
    """The open ones first, and the worst first."""
    n_matching: int
    next_offset: int | None
    """Set if more match than are listed."""
    tally: Tally
    """Of all findings, whichever are listed."""
    coverage: Coverage | None
    owed: Owed | None
    gate: Gate | None
    """With `fail_on`, the exit code."""
    markdown: str | None = None
    sarif: dict[str, Any] | None = None


class Shown(Reply, frozen=True, kw_only=True):
    command: str = "findings"
    run_id: str
    commit: str | None
    finding: Finding
    markdown: str
    """All of it, fit to hand to a coding agent."""


def findings(
    journal: Journal, wanted: Filter, form: str, fail_on: Severity | None, waived_by: str | None
) -> Findings:
    """A gate goes by the tree as it is now. It records nothing, unless someone waives what is owed."""
    given = [(wanted.severity or "low", SEVERITIES), (fail_on or "low", SEVERITIES), (form, FORMATS)]
    for value, known in [*given, *((state, STATES) for state in wanted.states)]:
        if value not in known:
            raise InvalidInput("invalid_usage", f"{brief(value)} is none of {', '.join(known)}.", _HELP)
    if wanted.offset < 0 or (wanted.limit is not None and wanted.limit < 1):
        raise InvalidInput("invalid_usage", "An offset starts at 0, and a limit at 1.", _HELP)
    if waived_by:
        waive(journal, waived_by)
    state, history = journal.read_state()
    now, is_audit = Batch(journal, "", state), state.config.swarm.goal == "findings"
    if fail_on and is_audit:
        _catch_up(now)
    else:
        triage.catch_up(now)
    loaded = LoadedSession(state, history, now.staged)
    ledger, still_owed = loaded.ledger, owed(loaded.ledger) if is_audit else None
    matching = wanted.select(ledger.ranked(), now.root)
    # No document shows more than that in full, and each takes memory.
    end = wanted.offset + (wanted.limit or (len(matching) if form == "json" else sarif.MOST_RESULTS))
    found = Findings(
        run_id=state.run_id,
        state=state.phase,
        objective=prompts.objective(state),
        commit=ledger.commit,
        baseline=ledger.baseline.run_id if ledger.baseline else None,
        base=ledger.base,
        findings=loaded.findings(matching[wanted.offset : end]),
        n_matching=len(matching),
        next_offset=end if end < len(matching) else None,
        tally=views.tally(ledger),
        coverage=views.coverage(ledger) if is_audit else None,
        owed=still_owed,
        gate=gate(ledger, fail_on, still_owed) if fail_on else None,
    )
    if form == "sarif":
        return replace(found, sarif=sarif.render(found.findings, matching[end:], state, still_owed))
    if form == "markdown":
        listed = [entry for entry in matching if entry.is_open]
        return replace(
            found, markdown=report.to_markdown(journal, loaded, report.build(journal, loaded), listed)
        )
    return found


def _catch_up(tx: Batch) -> None:
    decisions = triage.read_all(tx.root)
    tx.emit_any(*survey(tx.layout, tx.state).events)
    triage.take_in(tx, decisions)


def waive(journal: Journal, actor: str) -> None:
    """Accepts what is owed for the tree as it is now."""
    with changing(journal, actor) as tx:
        if tx.state.config.swarm.goal == "findings":
            _catch_up(tx)
            if not (due := owed(tx.state.ledger)).is_complete:
                tx.emit(OwedWaived(lines=due.n_lines, findings=due.to_judge_again))
            report.revise(tx)


def show(journal: Journal, name: str) -> Shown:
    state, history = journal.read_state()
    triage.catch_up(now := Batch(journal, "", state))
    loaded = LoadedSession(state, history, now.staged)
    entry = verdicts.named(loaded.ledger, name)
    reports = loaded.reports([entry])
    finding, code = views.finding(loaded.ledger, entry, reports), code_at(reports[entry.reports[0]].spot)
    text = finding_text(finding, code, prompts.objective(state), loaded.ledger.commit)
    return Shown(run_id=state.run_id, commit=loaded.ledger.commit, finding=finding, markdown=text)


def decide(
    journal: Journal,
    action: triage.Action,
    names: Sequence[str],
    reason: str,
    severity: Severity | None,
    actor: str,
) -> Recorded:
    """All of them, or none."""
    reason = mask(flatten(reason, verdicts.MAX_REASON))
    rating = ("--severity", severity or "S") if action == "rate" else ()
    again = ("findings", action, *(names or ["ID"]), *rating, "--reason", "TEXT")
    if not names or (action == "rate" and severity not in SEVERITIES):
        needed = f"a severity: {', '.join(SEVERITIES)}" if names else "a finding's id"
        raise InvalidInput("invalid_usage", f"{action} needs {needed}.", again)
    if not reason:
        raise InvalidInput("reason_needed", f"{action} needs a reason, for the audit trail.", again)
    with changing(journal, actor) as tx:
        earlier = triage.catch_up(tx)
        loaded = LoadedSession(tx.state, journal.history(), tx.staged)
        named = {entry.id: entry for entry in (verdicts.named(loaded.ledger, name) for name in names)}
        due = [entry for entry in named.values() if _changes_something(entry, action, reason, severity)]
        reports, is_shared = loaded.reports(due), False
        tx.emit_any(*(loaded.unrecorded if due else ()))
        for entry in due:
            event = triage.to_event(action, entry.id, reason, severity)
            if tx.state.config.swarm.goal == "findings":
                name = triage.write(tx, action, event, reports[entry.reports[0]], earlier)
                event = replace(event, file=name)
            is_shared |= bool(tx.emit(event).file)
        report.revise(tx)
        done = {"dismiss": "dismissed", "reopen": "open", "rate": f"rated {severity}"}[action]
        message = _message([*named.values()], done if due else f"{done} already")
        if is_shared:
            message = f"{message.rstrip('.')}. Commit {TRIAGE}/ to share that."
        return Recorded(command="findings", seq=tx.state.seq, message=message)


def _message(entries: Sequence[Entry], done: str) -> str:
    if len(entries) == 1:
        return f"{entries[0].id} is {done}: {entries[0].title}"
    return f"{listing(entry.id for entry in entries)} are {done}"


def _changes_something(entry: Entry, action: triage.Action, reason: str, severity: Severity | None) -> bool:
    """A repeat does not. Raises where the decision makes no sense."""
    if not entry.has_code or (action == "dismiss" and entry.state == "refuted"):
        if action == "reopen" and entry.dismissed_by:  # So that it is open, should its code come back.
            return True
        message = f"{entry.id} is {entry.state}, so there is nothing to {action}. Nothing was done."
        raise InvalidInput("not_open", message, ("findings", "show", entry.id))
    if action == "dismiss":
        return entry.state != "dismissed" or entry.reason != reason
    return entry.rating != severity if action == "rate" else not entry.is_open or bool(entry.dismissed_by)
