"""The commands with which a coordinator drives an iteration by hand."""

import os
from collections.abc import Mapping
from typing import Any

from msgspec.structs import replace

from swarm_es.disk import files
from swarm_es.domain import documents, views
from swarm_es.domain.documents import listing
from swarm_es.domain.errors import InvalidInput, RuntimeFailure
from swarm_es.domain.events import (
    FeedbackGiven,
    Heartbeat,
    IterationClosed,
    IterationEnded,
    ResultAccepted,
    ResultRejected,
    WorkWithdrawn,
)
from swarm_es.domain.lifecycle import refusals
from swarm_es.domain.plan import Open
from swarm_es.domain.records import Rejection
from swarm_es.domain.replies import Metrics, Receipt, Recorded, Selection, StopVerdict, Update
from swarm_es.domain.search import scoring
from swarm_es.domain.search.convergence import best_after, fired_rules, note_stop
from swarm_es.domain.search.rounds import ants_due
from swarm_es.domain.search.scoring import without_score
from swarm_es.domain.state import State
from swarm_es.domain.work import budget
from swarm_es.domain.work.agent_output import find_document, looks_like_result
from swarm_es.domain.work.attempts import lease, report_usage
from swarm_es.domain.work.results import is_ant_id, owner, to_submission, warnings_about, was_dispatched
from swarm_es.domain.work.workers import role_of, roll_call, worker_name
from swarm_es.engine import lifecycle, report, rounds
from swarm_es.engine.goal import goal_of
from swarm_es.engine.journal import Journal
from swarm_es.engine.results import take_result
from swarm_es.engine.scores import ScriptScoring
from swarm_es.engine.stepper import catch_up
from swarm_es.engine.transaction import Batch, changing
from swarm_es.observe import result_files

MAX_FEEDBACK_CHARACTERS = 20_000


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


def submit(
    journal: Journal, result: Any, worker: str | None, actor: str, tokens: int | None, usd: float | None
) -> Receipt:
    path = os.fspath(result) if isinstance(result, str | os.PathLike) else None
    if path is not None and not os.path.exists(path):
        raise InvalidInput("no_such_file", f"There is no file {path}.", ("submit", "FILE"))
    if worker is not None:  # Its answer is taken as it gave it, with any words around it.
        result, path = result if path is None else files.read(path, documents.MAX_BYTES), None
        answer = documents.decode(result) if isinstance(result, bytes) else result
        if not is_ant_id(worker):
            return _submit_answer(journal, answer, worker, actor, tokens, usd)
        result = find_document(answer, looks_like_result) or result
    submission, unfinished = (
        (to_submission(result, worker), False) if path is None else result_files.read_submission(path)
    )
    if unfinished:
        raise InvalidInput("invalid_result", f"{path} {submission.problem}.", ("submit", path or "FILE"))
    with changing(journal, actor) as tx:
        event = take_result(tx, submission, path)
        if ant_id := owner(tx.state, submission):  # Even a result that is rejected was paid for.
            tx.emit_any(report_usage(tx.state, ant_id, tokens, usd))
        lifecycle.revive(tx)
        warnings = (*warnings_about(tx.staged), *budget.warnings(tx.state))
        report.revise(tx)
        if isinstance(event, ResultRejected):
            rejection = Rejection(file=event.file, ant=event.ant_id, reason=event.reason)
            message = f"{event.file or event.ant_id or 'Rejected'}: {event.reason}."
            if not ant_id:
                message += " For the answer of a scorer or a mapper, give the `worker` that next named."
            raise InvalidInput("invalid_result", message, ("submit", path or "FILE"), rejected=[rejection])
        return Receipt(
            ant_id=ant_id or "",
            outcome="accepted" if isinstance(event, ResultAccepted) else "late" if event else "duplicate",
            warnings=warnings,
        )


def _submit_answer(
    journal: Journal, answer: Any, worker: str, actor: str, tokens: int | None, usd: float | None
) -> Receipt:
    """Of a scorer or a mapper. One that nothing waits for any more changes only the cost."""
    with changing(journal, actor) as tx:
        state = tx.state
        if role_of(worker) not in ("scorer", "mapper") or worker not in state.bills:
            message = f"next has asked no scorer or mapper called {documents.brief(worker)} for an answer."
            raise InvalidInput("no_such_ant", message, ("next",))
        tx.emit_any(report_usage(state, worker, tokens, usd))
        if not (state.round and worker in state.requested):
            return Receipt(ant_id=worker, outcome="duplicate")
        seq = state.seq
        problem = goal_of(journal, state).take_answer(tx, worker, answer)
        if problem or (state.seq == seq and without_score(state)):
            message = f"{worker}: {problem or 'it gave no score'}."
            raise InvalidInput("invalid_result", message, ("submit", "FILE", "--worker", worker))
        lifecycle.revive(tx)
        return Receipt(ant_id=worker, outcome="accepted", warnings=budget.warnings(state))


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
        missing = tuple(name for name, status in roll.items() if status != "done")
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


def heartbeat(journal: Journal, ant_id: str, actor: str) -> Recorded:
    with changing(journal, actor) as tx:
        if not was_dispatched(tx.state, ant_id):
            raise InvalidInput("no_such_ant", f"No ant {documents.brief(ant_id)} was dispatched.")
        tx.require(refusals.unless_ant_is_awaited(tx.state, ant_id))
        seq = tx.emit(Heartbeat(ant_id=ant_id)).seq
        lifecycle.revive(tx)
        lease = tx.state.config.lifecycle.lease_seconds
        return Recorded(command="heartbeat", seq=seq, message=f"{ant_id} is leased for {lease:g} s more.")


def feedback(journal: Journal, text: str, actor: str) -> Recorded:
    if not 0 < len(text.strip()) <= MAX_FEEDBACK_CHARACTERS:
        message = f"Feedback goes into every prompt, and takes 1 to {MAX_FEEDBACK_CHARACTERS} characters."
        raise InvalidInput("invalid_usage", message, ("feedback", "TEXT"))
    with changing(journal, actor) as tx:
        tx.require(refusals.unless_prompts_may_follow(tx.state))
        seq = tx.emit(FeedbackGiven(text=text)).seq
        lifecycle.revive(tx)
        condition = "If the session is extended, it" if tx.state.phase == "completed" else "It"
        message = f"{condition} will be in every prompt from iteration {tx.state.iteration + 1} on."
        return Recorded(command="feedback", seq=seq, message=message)
