"""`status` and `reconcile`, and asking users' guards, which are shown the status."""

from collections.abc import Callable, Mapping

from msgspec.structs import replace

from swarm_es.agents import hide_secrets
from swarm_es.disk import attempt_files
from swarm_es.domain import documents, views
from swarm_es.domain.errors import Refused
from swarm_es.domain.findings.views import tally
from swarm_es.domain.lifecycle import advice
from swarm_es.domain.lifecycle.guards import Case
from swarm_es.domain.lifecycle.health import Assessment, is_resumable, with_wrong_run
from swarm_es.domain.lifecycle.machine import note_health, triggers_in
from swarm_es.domain.replies import Attempt, RunningWorker, Status
from swarm_es.domain.state import State
from swarm_es.domain.work import budget
from swarm_es.domain.work.workers import Liveness, is_alive, roll_call
from swarm_es.engine import lifecycle
from swarm_es.engine.journal import Journal
from swarm_es.engine.transaction import changing
from swarm_es.maestro import hand_edits
from swarm_es.maestro.without_log import status_without_log
from swarm_es.observe import world
from swarm_es.observe.json_files import named_head

Guard = Callable[[Attempt], tuple[bool, str]]
"""Returns whether the attempt may go ahead, and what it saw."""


def status(journal: Journal) -> Status:
    try:
        with journal.reading(any_run=True) as state:
            seen = world.liveness(journal.layout, state, journal.clock(), caller_is_runner=False)
            return describe(journal, seen, *_with_session_file(journal, seen))
    except Refused as error:
        if error.code not in ("no_log", "other_team"):
            raise
    return status_without_log(journal)


def reconcile(journal: Journal, actor: str, dismiss: str | None, reason: str, confirm: str | None) -> Status:
    if dismiss is None and (found := status(journal)) and (not found.has_log or found.state == "archived"):
        return replace(found, command="reconcile")  # There is no log to record it in.
    with changing(journal, actor, audited=True) as tx:
        if dismiss is not None:
            lifecycle.dismiss(tx, dismiss, reason, confirm)
        before = tx.state.health
        assessment = lifecycle.reconcile(tx)
        tx.emit_any(note_health(tx.state, assessment, always=assessment.health == before))
        tx.commit()
        return replace(describe(journal, tx.liveness(), tx.state, assessment), command="reconcile")


def _with_session_file(journal: Journal, seen: Liveness) -> tuple[State, Assessment]:
    if journal.state.phase == "archived":
        return journal.state, journal.assess(journal.state, seen)
    state, found = hand_edits.foresee(journal, seen)
    if (head := named_head(journal.projector.session_file)) and head.seq < state.changed_seq:
        behind = "the projections are behind the log; the next write, or rebuild, mends them"
        found = replace(found, reasons=(*found.reasons, behind))
    return state, found


def describe(journal: Journal, seen: Liveness, state: State, found: Assessment) -> Status:
    best = state.best
    if not journal.is_of_run(journal.run_id):
        found = with_wrong_run(found, journal.run_id, state.run_id)
    return Status(
        session=journal.layout.session,
        run_id=state.run_id,
        task=state.task or state.config.ant_prompt.objective,
        has_log=True,
        state=state.phase,
        lifecycle=found.lifecycle,
        paused_by=dict(state.paused_by),
        health=found.health,
        resumable=is_resumable(found, state.skill),
        cleanup_eligible=found.cleanup_eligible and state.phase != "archived",
        reasons=found.reasons,
        evidence=found.evidence,
        iteration=state.iteration,
        iterations_completed=len(state.closed),
        max_iterations=state.max_iterations,
        ants=roll_call(state, seen) | dict.fromkeys(found.delivered, "done"),
        findings=tally(state.ledger) if state.ledger.entries or state.ledger.pieces else None,
        best_score=best.trail.score if best else None,
        best_path=state.space.names(best.trail.path) if best else (),
        total_tokens_used=state.tokens,
        cost=state.cost,
        warnings=budget.warnings(state),
        workers=_running_workers(journal, seen),
        stop_reason=views.stop_reason(state),
        ended=state.ended,
        head=journal.history().head,
        triggers=triggers_in(state.phase),
        next=journal.layout.command(*advice.next_step(state, found)),
    )


def _running_workers(journal: Journal, seen: Liveness) -> tuple[RunningWorker, ...]:
    return tuple(
        RunningWorker(
            worker=attempt.worker,
            attempt=attempt.number,
            pid=attempt_files.pid(journal.layout.attempt_stem(attempt.worker, attempt.number)),
            age_seconds=round((seen.now - attempt.at).total_seconds(), 1),
        )
        for attempt in journal.state.running_attempts()
        if is_alive(journal.state, attempt, seen)
    )


def ask(given: Mapping[str, Guard], journal: Journal, case: Case) -> Case:
    """One that is not found gives no answer, which refuses."""
    request, answers = case.request, {}
    seen = world.liveness(journal.layout, case.state, journal.clock(), journal.is_runner)
    for name, trigger in case.users_guards.items():
        status = describe(journal, seen, case.state, case.found)
        attempt = Attempt(trigger=trigger, actor=request.actor, reason=request.reason, status=status)
        if answer := _answer(given, name, attempt):
            answers[name] = answer[0], documents.shorten(hide_secrets(documents.text(answer[1])), 2000)
    return replace(case, answers=answers)


def _answer(given: Mapping[str, Guard], name: str, attempt: Attempt) -> tuple[bool, str] | None:
    try:
        guard = given[name] if name in given else _installed(name)
        if guard is None:
            return None
        answer: object = guard(attempt)
    except (Exception, SystemExit) as error:
        return False, f"it raised {type(error).__name__}: {error}"
    match answer:
        case (bool(passed), str(seen)):
            return passed, seen
    return False, f"it must return a bool and a text, and returned {answer!r}"


def _installed(name: str) -> Guard | None:
    from importlib.metadata import entry_points

    found = {point.value: point for point in entry_points(group="swarm_es.guards", name=name)}
    if len(found) > 1:
        raise LookupError(f"several packages offer it: {documents.listing(found)}")
    return next((point.load() for point in found.values()), None)
