"""`select`: opening an iteration for a coordinator who starts all of its ants."""

from swarm_es.domain.lifecycle import refusals
from swarm_es.domain.plan import Open
from swarm_es.domain.replies import Selection
from swarm_es.domain.search.rounds import ants_due
from swarm_es.domain.work import budget
from swarm_es.domain.work.attempts import lease
from swarm_es.engine import rounds
from swarm_es.engine.catch_up import catch_up
from swarm_es.engine.goal import goal_of
from swarm_es.engine.journal import Journal
from swarm_es.engine.transaction import changing


def select(journal: Journal, iteration: int | None, actor: str) -> Selection:
    while True:
        with changing(journal, actor) as tx:
            state, due, chore = tx.state, len(tx.state.closed) + 1, None
            iteration = due if iteration is None else iteration
            if not 1 <= iteration <= due:
                tx.require(refusals.out_of_order("select", iteration, f"iteration {due} is due"))
            if iteration > state.iteration:
                catch_up(tx).require_config()
                if not (chore := goal_of(journal, state).arrange(tx, Open(ants_due(state)))):
                    tx.emit_any(lease(state, state.ants, tx.now))
            if not chore:
                briefing, orders = rounds.recorded_orders(state, journal.history(), iteration)
                found = tuple(rounds.to_assignment(tx.layout, state, one, briefing) for one in orders)
                warnings = budget.warnings(state)
                return Selection(
                    iteration=iteration, n_assignments=len(found), assignments=found, warnings=warnings
                )
        chore()
