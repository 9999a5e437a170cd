"""`findings dismiss`, `reopen` and `rate`: a person's decision, on the record."""

from collections.abc import Sequence

from msgspec.structs import replace

from swarm_es.audit.work import triage
from swarm_es.domain.documents import listing
from swarm_es.domain.errors import InvalidInput
from swarm_es.domain.findings import verdicts
from swarm_es.domain.findings.ledger import Entry
from swarm_es.domain.findings.outline import flatten
from swarm_es.domain.findings.records import SEVERITIES, Severity
from swarm_es.domain.replies import Recorded
from swarm_es.domain.secrets import mask
from swarm_es.engine.journal import Journal
from swarm_es.engine.reporting import finish
from swarm_es.engine.reporting.book import Book
from swarm_es.engine.transaction import changing
from swarm_es.source.reports import TRIAGE


def decide(
    journal: Journal,
    action: triage.Action,
    names: Sequence[str],
    reason: str,
    severity: Severity | None,
    actor: str,
) -> Recorded:
    """All of them, or none."""
    reason, again = mask(flatten(reason, verdicts.MAX_REASON)), ("findings", action, *(names or ["ID"]))
    again += ("--severity", severity or "S") * (action == "rate") + ("--reason", "TEXT")
    if not names or (action == "rate" and severity not in SEVERITIES):
        needed = f"a severity: {', '.join(SEVERITIES)}" if names else "a finding's id"
        raise InvalidInput("invalid_usage", f"{action} needs {needed}.", again)
    if not reason:
        raise InvalidInput("reason_needed", f"{action} needs a reason, for the audit trail.", again)
    with changing(journal, actor) as tx:
        book = Book(tx.state, journal.history(), tx.staged)
        entries = list(
            {entry.id: entry for entry in (verdicts.named(book.ledger, name) for name in names)}.values()
        )
        due = [entry for entry in entries if _changes_something(entry, action, reason, severity)]
        reports, written = book.reports(due), []
        tx.emit_any(*(book.unrecorded if due else ()))
        for entry in due:
            event = triage.to_event(action, entry.id, reason, severity)
            is_audit = tx.state.config.swarm.goal == "findings"
            written.append(triage.write(tx, action, event, reports[entry.reports[0]]) if is_audit else None)
            tx.emit(replace(event, file=written[-1]))
        finish.revise(tx)
        done = {"dismiss": "dismissed", "reopen": "reopened", "rate": f"rated {severity}"}[action]
        what = (
            f"{entries[0].id} is {done}: {entries[0].title}"
            if len(entries) == 1
            else f"{listing(one.id for one in entries)} are {done}"
        )
        advice = f". Commit {TRIAGE}/ to share that." * any(written)
        return Recorded(
            command="findings", seq=tx.state.seq, message=what.rstrip(".") + advice if advice else what
        )


def _changes_something(entry: Entry, action: triage.Action, reason: str, severity: Severity | None) -> bool:
    """A repeat does not. Raises where the decision makes no sense."""
    if not entry.has_code or (action == "dismiss" and entry.state == "refuted"):
        if action == "reopen" and entry.dismissed_by:  # So that it is open, should its code come back.
            return True
        message = f"{entry.id} is {entry.state}, so there is nothing to {action}."
        raise InvalidInput("not_open", message, ("findings", "show", entry.id))
    if action == "dismiss":
        return entry.state != "dismissed" or entry.reason != reason
    return entry.rating != severity if action == "rate" else not entry.is_open or bool(entry.dismissed_by)
