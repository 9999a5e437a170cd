"""Executing the plan, as far as that is the same for `next` and for the runner."""

from typing import Any

from swarm_es.domain.plan import Close, Due, Finish, Observed, Policy, RunScript, plan
from swarm_es.domain.replies import Update
from swarm_es.domain.search.convergence import has_converged, note_stop
from swarm_es.engine import attempts, lifecycle, rounds
from swarm_es.engine.catch_up import Leftovers, catch_up
from swarm_es.engine.goal import Chore, goal_of
from swarm_es.engine.reporting import finish
from swarm_es.engine.scoring.scores import ScriptScoring
from swarm_es.engine.transaction import Transaction


class Stepper:
    """Opens, orders, closes and finishes. Starting, waiting and asking are left to its caller."""

    def __init__(self, policy: Policy) -> None:
        self.policy = policy
        self.leftovers = Leftovers((), None, None)
        self.closed: Update | None = None
        """The last iteration that it closed."""
        self._script = ScriptScoring()
        self._chore: Chore | None = None

    def step(self, tx: Transaction, **own: Any) -> Due:
        """`own` is what only the caller can observe. A close ends the step, so that a fork can stop there."""
        state, goal = tx.state, goal_of(tx.journal, tx.state)
        self._script.record(tx)
        seq, self._chore = None, None
        while seq != state.seq and not self._chore:  # What the goal records changes what is due.
            observed = self._observe(tx, own)
            due, seq = plan(state, observed, self.policy, goal.due), state.seq
            self._chore = goal.arrange(tx, due)
        if self._chore:
            return due
        if isinstance(due, RunScript | Close):
            rounds.require_sound_scores(state, self.leftovers.scores_problem)
        if isinstance(due, RunScript):
            self._script.prepare(tx, due.ants)
            self._chore = self._script.run
        elif isinstance(due, Close):
            self.closed = goal.close(tx, self.policy.allow_unverified)
        elif isinstance(due, Finish):
            finish.finish(tx)
        return due

    def do_slow_work(self) -> None:
        """To be called after each commit, outside the lock."""
        chore, self._chore = self._chore, None
        if chore:
            chore()

    def _observe(self, tx: Transaction, own: dict[str, Any]) -> Observed:
        state, self.leftovers = tx.state, catch_up(tx)
        if state.round is None:
            self.leftovers.require_config()
            attempts.end_dead(tx, "analyst")
            tx.emit_any(note_stop(state))
        found = lifecycle.reconcile(tx)
        return Observed(
            liveness=tx.liveness(),
            ended_run=found.evidence.run_status if found.run_is_terminal else None,
            has_analysis=has_converged(state) and finish.has_analysis(tx),
            script_tried=frozenset(self._script.tried),
            **own,
        )
