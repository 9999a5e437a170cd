"""Closing an iteration, and asking whether to stop."""

from collections.abc import Mapping
from typing import Any

from msgspec.structs import replace

from swarm_es.domain import views
from swarm_es.domain.documents import listing
from swarm_es.domain.errors import InvalidInput, RuntimeFailure
from swarm_es.domain.events import IterationClosed, IterationEnded, WorkWithdrawn
from swarm_es.domain.lifecycle import refusals
from swarm_es.domain.replies import Metrics, StopVerdict, Update
from swarm_es.domain.search import scoring
from swarm_es.domain.search.convergence import best_after, fired_rules, note_stop
from swarm_es.domain.state import State
from swarm_es.domain.work.workers import roll_call, worker_name
from swarm_es.engine import rounds
from swarm_es.engine.batch import Batch
from swarm_es.engine.catch_up import catch_up
from swarm_es.engine.goal import goal_of
from swarm_es.engine.journal import Journal
from swarm_es.engine.scoring.scores import ScriptScoring
from swarm_es.engine.transaction import changing


def update(
    journal: Journal,
    iteration: int | None,
    scores: Mapping[str, Any] | None,
    verdicts: Mapping[str, Any] | None,
    allow_unverified: bool,
    actor: str,
) -> Update:
    script = ScriptScoring()
    while True:
        with changing(journal, actor) as tx:
            state, leftovers = tx.state, catch_up(tx)
            iteration = state.iteration if iteration is None else iteration
            if 1 <= iteration <= len(state.closed):
                seq = state.closed[iteration - 1].closed_seq
                kinds: tuple[type[IterationClosed | IterationEnded], ...] = (IterationClosed, IterationEnded)
                return views.update(state, next(journal.history().of_type(*kinds, first=seq, last=seq)))
            if state.round is None or iteration != state.iteration:
                now_open = f"iteration {state.iteration} is open" if state.round else "no iteration is open"
                tx.require(refusals.out_of_order("update", iteration, now_open))
            if state.phase != "active":
                tx.require(refusals.cannot_close(state, tx.assess()))
            rounds.require_sound_scores(state, leftovers.scores_problem)
            goal, scorer = goal_of(journal, state), worker_name("scorer", iteration)
            scorer = next((name for name in state.helpers if name.startswith(scorer)), scorer)
            given = {"scores": scores or {}, "findings": verdicts}
            if (scores or verdicts is not None) and (problem := goal.take_answer(tx, scorer, given)):
                raise InvalidInput(
                    "invalid_scores", f"The scorer's answer was not taken: {problem}.", ("update",)
                )
            script.record(tx)
            if not (untried := scoring.owed_to_the_script(state, script.tried)):
                return _close(tx, allow_unverified)
            script.prepare(tx, untried)
        script.run()


def _close(tx: Batch, allow_unverified: bool) -> Update:
    """If a scorer must come first, the ants that have not answered are given up, so that `next` offers one."""
    try:
        return goal_of(tx.journal, tx.state).close(tx, allow_unverified)
    except RuntimeFailure as error:
        roll = roll_call(tx.state, tx.liveness())
        missing = tuple(name for name, standing in roll.items() if standing != "done")
        if error.code != "unverified" or not (missing and tx.state.needs_scorer):
            raise
        tx.emit(WorkWithdrawn(workers=missing, reason="update was called without them"))
        message = f"{error.message} Nothing waits for {listing(missing)} now, and next offers the scorer."
        raise RuntimeFailure(error.code, message, ("next",), **error.detail) from None


def converged(journal: Journal, actor: str) -> StopVerdict:
    """Writes only what a hand edit has changed, so that it also answers for a session that is over."""
    with journal.reading() as state:
        if state.phase in ("failed", "abandoned", "archived"):
            return _verdict(state)
    with changing(journal, actor) as tx:
        leftovers = catch_up(tx)
        if tx.state.round is None:
            leftovers.require_config()
        tx.emit_any(note_stop(tx.state))
        return _verdict(tx.state)


def _verdict(state: State) -> StopVerdict:
    fired, done = fired_rules(state), len(state.closed)
    metrics = Metrics(
        iteration=done, iterations_completed=done, total_tokens_used=state.tokens, cost=state.cost
    )
    if stats := views.pheromone_stats(state):
        metrics = replace(
            metrics,
            entropy=stats.entropy,
            best_score=best_after(state, done),
            mean_score=state.scored[-1].mean_score if done else 0.0,
            iterations_since_best_change=done - state.best.iteration if state.best else 0,
        )
    go_on = f"close iteration {done + 1}" if state.round else f"continue with iteration {done + 1}"
    return StopVerdict(
        converged=bool(fired),
        iteration=done,
        triggered_by=fired,
        reason=fired[0] if fired else "in_progress",
        recommendation="stop and report" if fired and not state.round else go_on,
        metrics=metrics,
    )
