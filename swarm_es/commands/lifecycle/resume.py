"""`resume`: back to active, with a plan that pays for no ant twice."""

from msgspec.structs import asdict

from swarm_es.commands.lifecycle.transitions import to_reply
from swarm_es.domain import views
from swarm_es.domain.events import TransitionAttempted
from swarm_es.domain.replies import Assignment, Plan, Resumed
from swarm_es.domain.search.scoring import unscored
from swarm_es.domain.work.attempts import Respawn, lease, named_ants, to_start_again
from swarm_es.domain.work.outcome import Outcome
from swarm_es.domain.work.workers import Standing, ants_in, roll_call
from swarm_es.engine import attempts, lifecycle, rounds
from swarm_es.engine.catch_up import catch_up
from swarm_es.engine.journal import Journal
from swarm_es.engine.transaction import Transaction, changing


def resume(journal: Journal, actor: str, reason: str, confirm: str | None, respawn: Respawn) -> Resumed:
    with changing(journal, actor, audited=True, whole_chain=True) as tx:
        event, again = reopen(tx, reason, confirm, respawn)
        roll = {
            name: found for name, found in roll_call(tx.state, tx.liveness()).items() if name not in again
        }
        tx.emit_any(lease(tx.state, again, tx.now, respawn=True))

        def having(*standings: Standing) -> tuple[Assignment, ...]:
            return rounds.assignments(tx.layout, tx.state, ants_in(roll, *standings))

        plan = Plan(
            finished=having("done"),
            running=having("running"),
            overdue=having("overdue"),
            failed=having("failed", "to_start"),
            respawn=rounds.assignments(tx.layout, tx.state, again),
            scoring_owed=bool(
                tx.state.helpers
                or (tx.state.needs_scorer and tx.state.ledger.awaiting)
                or (views.pheromone_stats(tx.state) and unscored(tx.state))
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
