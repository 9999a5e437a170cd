"""team-session.json, when a coordinator has written it by hand."""

from collections.abc import Container
from typing import Any

from msgspec.structs import replace

from swarm_es.disk import files
from swarm_es.disk.layout import SESSION_FILE
from swarm_es.domain import documents
from swarm_es.domain.errors import SwarmError
from swarm_es.domain.events import DisputeChanged, SessionEdited, TransitionAttempted
from swarm_es.domain.lifecycle.guards import Case, Request
from swarm_es.domain.lifecycle.health import SESSION_STATUSES, Assessment, disputed, with_conflict
from swarm_es.domain.lifecycle.machine import decide
from swarm_es.domain.records import Trigger
from swarm_es.domain.search.convergence import has_converged
from swarm_es.domain.state import State
from swarm_es.domain.work.workers import Liveness
from swarm_es.engine import attempts, config_edits, lifecycle
from swarm_es.engine.journal import Journal
from swarm_es.engine.transaction import Transaction
from swarm_es.observe.json_files import claimed_run_id, named_head, named_run_dir
from swarm_es.projections.render import DERIVED_KEYS, run_dir_of, session_document

ACTOR = "team-session.json"
_REQUESTS: dict[str, Trigger] = {
    "active": "resume",
    "paused": "pause",
    "completed": "complete",
    "failed": "fail",
}


def find(journal: Journal) -> SessionEdited | None:
    """An edit is a difference from the projection at the head that the file names."""
    state, source = journal.state, journal.projector.session_file
    if source.document is None:
        text = source.problem and (files.read(journal.layout.session_file, 1 << 16) or b"").strip(b"\0 \r\n")
        return SessionEdited(unreadable=text.decode(errors="replace")) if text else None
    head = named_head(source)
    then = journal.history().up_to(head.seq).state() if head and head.seq < state.changed_seq else state
    projected = session_document(then, head or journal.history().head, run_dir_of(journal.layout, state))
    if head and named_run_dir(source):  # If it differs the session has moved, which is no edit.
        projected["run"]["run_dir"] = named_run_dir(source)
    changes = {key: value for key, value in source.document.items() if projected.get(key) != value}
    if not changes and projected.keys() <= source.document.keys():
        return None
    return _judge_edit(changes, DERIVED_KEYS, _new_run_id(state, changes))


def _new_run_id(state: State, changes: dict[str, Any]) -> str | None:
    claims = [claimed_run_id({key: changes.get(key)}) for key in ("run", "session_id")]
    return next((claim for claim in claims if claim and claim != state.run_id and state.may_rename), None)


def take_in(tx: Transaction) -> None:
    if not (tx.state.seq and (edit := find(tx.journal))):
        tx.journal.projector.note_unedited()
        return
    actor, tx.actor = tx.actor, ACTOR
    tx.emit(edit)
    if _asks_for_change(tx.state, edit) and not _granted(tx, edit):
        tx.emit(DisputeChanged(claim=documents.shorten(edit.status or "", 100)))
    if edit.status:
        lifecycle.record_health(tx)
    tx.actor = actor


def _granted(tx: Transaction, edit: SessionEdited) -> bool:
    trigger, reason = _request_of(edit)
    try:
        if trigger == "complete":
            lifecycle.take_in_guards(tx)
        if ending := _converged_ending(tx.journal, edit, tx.assess()):
            attempts.take_in_answers(tx)
            tx.emit(ending)
            return True
        if trigger == "resume" and tx.state.phase == "completed":
            config_edits.take_in(tx)  # Raising max_iterations in the config is how a coordinator goes on.
        if trigger and _asks_for_change(tx.state, edit):
            lifecycle.attempt(tx, trigger, reason=reason)
    except SwarmError:
        return False
    return trigger is not None


def _converged_ending(journal: Journal, edit: SessionEdited, found: Assessment) -> TransitionAttempted | None:
    """A coordinator's normal ending. It may be found days later, and is not taken for a stale session then."""
    if _request_of(edit)[0] != "complete" or not has_converged(journal.state):
        return None
    return _grant(journal, journal.state, edit, found)


def _grant(
    journal: Journal, state: State, edit: SessionEdited, found: Assessment
) -> TransitionAttempted | None:
    trigger, reason = _request_of(edit)
    request = Request(action=trigger or "", actor=ACTOR, place=journal.layout.session, reason=reason)
    case = journal.with_answers(Case(state=state, request=request, found=found))
    event = decide(trigger, case) if trigger else None
    return event if event and event.target else None


def foresee(journal: Journal, seen: Liveness) -> tuple[State, Assessment]:
    """The session as the next writer will record it. A reader records nothing, yet must say the same."""
    state, edit = journal.state, find(journal)
    found = journal.assess(state, seen)
    if not edit or not _asks_for_change(state, edit):
        return state, found
    marked = replace(state, phase="stale_candidate") if found.health == "stale_candidate" else state
    granted = _converged_ending(journal, edit, found) or _grant(journal, marked, edit, found)
    if granted is None:
        return state, with_conflict(found, disputed(edit.status or ""))
    state = replace(state, phase=granted.target, lifecycle=granted.target, dispute=None)
    found = journal.assess(state, seen)
    pending = f"{SESSION_FILE} was set to {edit.status}, which the next command that writes will record"
    return state, replace(found, reasons=(*found.reasons, pending))


def _judge_edit(changes: dict[str, Any], derived: Container[str], run_id: str | None = None) -> SessionEdited:
    """`derived` are the keys that the log decides. All others are the editor's to set."""
    kept = {
        key: value
        for key, value in changes.items()
        if (isinstance(value, str) if key == "task_description" else key not in derived)
    }
    return SessionEdited(
        kept=kept,
        discarded={key: value for key, value in changes.items() if key not in kept and key != "status"},
        run_id=run_id,
        status=str(changes["status"]) if "status" in changes else None,
    )


def _asks_for_change(state: State, edit: SessionEdited) -> bool:
    return edit.status is not None and SESSION_STATUSES.get(edit.status) != state.lifecycle


def _request_of(edit: SessionEdited) -> tuple[Trigger | None, str]:
    """The transition that an edit asks for, and its reason. There is none for `abandoned`."""
    trigger = _REQUESTS.get(SESSION_STATUSES.get(edit.status or "", ""))
    given = edit.kept.get("reason") or edit.discarded.get("convergence_reason")
    # Completing early needs a real reason; for the others, the edit is reason enough.
    return trigger, str(given or ("" if trigger == "complete" else f"status set to {edit.status} by hand"))
