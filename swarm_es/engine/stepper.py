"""Catching up with the world, and executing the plan, as far as that is the same for `next` and the runner."""

from typing import Any, NamedTuple

from swarm_es.domain.errors import InvalidInput
from swarm_es.domain.plan import Close, Due, Finish, Observed, Policy, RunScript, plan
from swarm_es.domain.replies import Update
from swarm_es.domain.search.convergence import has_converged, note_stop
from swarm_es.domain.work.results import Submission
from swarm_es.engine import attempts, config_edits, lifecycle, report, rounds
from swarm_es.engine.goal import Chore, goal_of
from swarm_es.engine.scores import ScriptScoring
from swarm_es.engine.transaction import Transaction


class Leftovers(NamedTuple):
    """What lies on disk, and cannot be used as it is."""

    half_written: tuple[Submission, ...]
    scores_problem: str | None
    config_error: InvalidInput | None

    def require_config(self) -> None:
        """A bad edit is refused when an iteration is due, never over paid work."""
        if self.config_error:
            raise self.config_error


def catch_up(tx: Transaction) -> Leftovers:
    """Takes in dead attempts, result files, an edited config and the scores file. Returns what it could not.

    Results count as activity, so a command that must find a stale session stale passes its guards first.
    """
    half_written = attempts.take_in_answers(tx)
    lifecycle.revive(tx)
    config_error = config_edits.take_in(tx)
    return Leftovers(
        tuple(half_written.values()), goal_of(tx.journal, tx.state).take_files(tx, tx.layout), config_error
    )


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
            report.finish(tx)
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
            has_analysis=has_converged(state) and report.has_analysis(tx),
            script_tried=frozenset(self._script.tried),
            **own,
        )
