"""Audited attempts at transitions."""

from typing import Any

from swarm_es.disk import files
from swarm_es.disk.layout import CONFIG
from swarm_es.domain import documents
from swarm_es.domain.config_check import ConfigCheck, change_of_guards
from swarm_es.domain.events import TransitionAttempted
from swarm_es.domain.lifecycle import advice, machine
from swarm_es.domain.lifecycle.guards import Case, Request
from swarm_es.domain.lifecycle.health import Assessment
from swarm_es.domain.records import TERMINAL, Trigger
from swarm_es.engine import attempts, report_files
from swarm_es.engine.transaction import Batch


def case_of(tx: Batch, action: str, **request: Any) -> Case:
    """What the guards are shown. A guarded command reconciles first."""
    asked = Request(
        action=action, actor=tx.actor, place=tx.layout.session, run_id=tx.journal.run_id, **request
    )
    if action != "pause":
        take_in_guards(tx)
    return tx.journal.with_answers(Case(state=tx.state, request=asked, found=reconcile(tx)))


def take_in_guards(tx: Batch) -> None:
    """A guard holds from when it is written into the config, whatever the state. A mistake there refuses."""
    path = tx.layout.path(CONFIG)
    if files.stamp(path) in (None, tx.journal.judged_files.get(path)):
        return
    data = files.read(path, documents.MAX_CONFIG_BYTES) or b""
    if documents.digest(data) == tx.state.settings.file_digest:
        return
    try:
        section = documents.parse_object(data, documents.MAX_CONFIG_BYTES).get("lifecycle")
    except documents.Unusable:  # The guards on record stand.
        return
    check = ConfigCheck({"task_space": {"nodes": ["any"]}, "lifecycle": section})
    check.raise_errors(("status",))
    tx.emit_any(change_of_guards(tx.state, check.config.lifecycle))


def reconcile(tx: Batch) -> Assessment:
    """Gathers the evidence, and records what follows from it."""
    found, request = tx.assess(), Request(action="reconcile", actor=tx.actor, place=tx.layout.session)
    tx.emit_any(machine.decide_staleness(Case(state=tx.state, request=request, found=found)))
    tx.emit_any(machine.note_health(tx.state, found))
    return found


def revive(tx: Batch) -> None:
    """After what may have been a worker's activity."""
    if tx.state.phase == "stale_candidate":
        reconcile(tx)


def record_health(tx: Batch) -> None:
    tx.emit_any(machine.note_health(tx.state, tx.assess()))


def attempt(
    tx: Batch,
    trigger: Trigger,
    *,
    reason: str = "",
    confirm: str | None = None,
    iterations: int = 0,
    kill: bool = False,
    by_runner: bool = False,
    **detail: object,
) -> TransitionAttempted:
    """Raises if it is refused, with `detail` in the error. Either way the attempt is on record."""
    case = case_of(
        tx, trigger, reason=reason, confirm=confirm, iterations=iterations, kill=kill, by_runner=by_runner
    )
    event = machine.decide(trigger, case)
    if event.target is None:
        tx.emit(machine.question(case, event.guards) or event)
        command = ("extend", str(iterations)) if trigger == "extend" else (trigger,)
        raise advice.refusal(case, event.guards, (*command, "--kill") if kill else command, **detail)
    if event.target in TERMINAL and event.source not in TERMINAL:
        attempts.take_in_answers(tx)  # What is paid for belongs on the record, whatever the ending.
    if event.source == "completed" and event.target not in TERMINAL:
        report_files.set_json_aside(tx.layout)
    event = tx.emit(event)
    if event.target != event.source and trigger != "cleanup" and not kill:
        record_health(tx)
    return event


def dismiss(tx: Batch, item: str, reason: str, confirm: str | None) -> None:
    case = case_of(tx, "dismiss", item=item, reason=reason, confirm=confirm)
    event = machine.decide_dismissal(case)
    tx.emit(machine.question(case, event.guards) or event)
    if event.stamp is None:
        raise advice.refusal(case, event.guards, ("reconcile", "--dismiss", item))


def next_command(tx: Batch) -> str:
    return tx.layout.command(*advice.next_step(tx.state, tx.assess()))
