"""The commands that change a session's state: `pause`, `resume`, `extend` and the endings."""

from msgspec.structs import asdict

from swarm_es.disk import attempt_files
from swarm_es.domain.config import MAX_ITERATIONS
from swarm_es.domain.errors import InvalidInput
from swarm_es.domain.events import TransitionAttempted
from swarm_es.domain.lifecycle import refusals
from swarm_es.domain.lifecycle.machine import OPEN
from swarm_es.domain.records import Phase, Trigger, Verdict
from swarm_es.domain.replies import Assignment, Plan, Resumed, Transition
from swarm_es.domain.search.convergence import note_stop
from swarm_es.domain.work.attempts import Outcome, Respawn, killing, lease, named_ants, to_start_again
from swarm_es.domain.work.budget import spent_budget
from swarm_es.domain.work.workers import AntStatus, ants_in, roll_call
from swarm_es.engine import attempts, config_edits, lifecycle, rounds
from swarm_es.engine.goal import goal_of
from swarm_es.engine.journal import Journal
from swarm_es.engine.stepper import catch_up
from swarm_es.engine.transaction import Transaction, changing
from swarm_es.observe.attempt_output import STOPPED


def change(
    journal: Journal, trigger: Trigger, actor: str, reason: str, confirm: str | None = None
) -> Transition:
    with changing(journal, actor, audited=True, whole_chain=trigger == "abandon") as tx:
        event = lifecycle.attempt(tx, trigger, reason=reason, confirm=confirm)
        return to_reply(tx, trigger, event.source, event.guards)


def pause(journal: Journal, actor: str, reason: str, kill: bool) -> Transition:
    """With `kill`, no state is an obstacle: a session that has ended may still have workers."""
    with changing(journal, actor, audited=True) as tx:
        before, guards = tx.state.phase, tuple[Verdict, ...]()
        if kill and before not in OPEN:
            journal.check_run_id()
        else:
            guards = lifecycle.attempt(tx, "pause", reason=reason).guards
        if kill:
            _kill(tx, reason)
        return to_reply(tx, "pause", before, guards)


def fail(journal: Journal, actor: str, reason: str, confirm: str | None, kill: bool) -> Transition:
    with changing(journal, actor, audited=True) as tx:
        event = lifecycle.attempt(tx, "fail", reason=reason, confirm=confirm, kill=kill)
        if kill:
            _kill(tx, reason)
        return to_reply(tx, "fail", event.source, event.guards)


def _kill(tx: Transaction, reason: str) -> None:
    tx.emit(killing(tx.state, reason))
    tx.commit()  # First, so that a runner starts no others in their place.
    running = tx.state.running_attempts()
    attempt_files.end(*(tx.layout.attempt_stem(one.worker, one.number) for one in running))
    if tx.state.is_terminal and not tx.liveness().runner_alive:  # No run will come to record their end.
        attempts.take_in_answers(tx)
        for attempt in tx.state.running_attempts():
            attempts.end(tx, attempt, STOPPED)
        lifecycle.record_health(tx)


def extend(journal: Journal, iterations: int, actor: str, reason: str) -> Transition:
    if type(iterations) is not int or not 1 <= iterations <= MAX_ITERATIONS:
        message = f"extend takes a whole number from 1 to {MAX_ITERATIONS}, not {iterations!r}."
        raise InvalidInput("invalid_usage", message, ("extend", "1"))
    with changing(journal, actor, audited=True) as tx:
        if spent_budget(tx.state) and (error := config_edits.take_in(tx)):
            raise error
        tx.require(refusals.unless_within_budget("extend", tx.state))
        event = lifecycle.attempt(tx, "extend", reason=reason, iterations=iterations)
        tx.emit_any(note_stop(tx.state))
        return to_reply(tx, "extend", event.source, event.guards)


def to_reply(tx: Transaction, command: str, previous: Phase, guards: tuple[Verdict, ...]) -> Transition:
    return Transition(
        command=command,
        state=tx.state.phase,
        previous=previous,
        max_iterations=tx.state.max_iterations,
        guards=guards,
        next=lifecycle.next_command(tx),
    )


def resume(journal: Journal, actor: str, reason: str, confirm: str | None, respawn: Respawn) -> Resumed:
    with changing(journal, actor, audited=True, whole_chain=True) as tx:
        event, again = reopen(tx, reason, confirm, respawn)
        roll = {
            name: found for name, found in roll_call(tx.state, tx.liveness()).items() if name not in again
        }
        tx.emit_any(lease(tx.state, again, tx.now, respawn=True))

        def having(*statuses: AntStatus) -> tuple[Assignment, ...]:
            return rounds.assignments(tx.layout, tx.state, ants_in(roll, *statuses))

        plan = Plan(
            finished=having("done"),
            running=having("running"),
            overdue=having("overdue"),
            failed=having("failed", "to_start"),
            respawn=rounds.assignments(tx.layout, tx.state, again),
            scoring_owed=bool(
                tx.state.helpers
                or (tx.state.needs_scorer and tx.state.ledger.awaiting)
                or goal_of(tx.journal, tx.state).unscored(tx.state)
            ),
            update_owed=tx.state.round is not None,
        )
        return Resumed(**asdict(to_reply(tx, "resume", event.source, event.guards)), plan=plan)


def reopen(
    tx: Transaction, reason: str, confirm: str | None, respawn: Respawn
) -> tuple[TransitionAttempted, list[str]]:
    """Passes the guards, takes up what is on disk, and returns the ants that must be started again."""
    named_ants(tx.state, respawn)  # A name that is wrong is refused before anything changes.
    event = lifecycle.attempt(tx, "resume", reason=reason, confirm=confirm)
    catch_up(tx)
    again = to_start_again(tx.state, tx.liveness(), event.source, respawn)
    for attempt in tx.state.running_attempts():
        if attempt.worker in again:
            attempts.end(tx, attempt, Outcome(error="the operator gave up on it", trouble="lost"))
    return event, again
