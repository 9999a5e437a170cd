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
        earlier = triage.catch_up(tx)
        book = Book(tx.state, journal.history(), tx.staged)
        named = {entry.id: entry for entry in (verdicts.named(book.ledger, name) for name in names)}
        due = [entry for entry in named.values() if _changes_something(entry, action, reason, severity)]
        reports, is_shared = book.reports(due), False
        tx.emit_any(*(book.unrecorded if due else ()))
        for entry in due:
            event = triage.to_event(action, entry.id, reason, severity)
            if tx.state.config.swarm.goal == "findings":
                event = replace(
                    event, file=triage.write(tx, action, event, reports[entry.reports[0]], earlier)
                )
            is_shared |= bool(tx.emit(event).file)
        finish.revise(tx)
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
