"""The record of the runner's attempts at ants, scorers and analysts."""

import os
from typing import Any

from swarm_es.actions import collect, scores
from swarm_es.actions.transaction import Transaction
from swarm_es.domain import documents, prompts
from swarm_es.domain.agent_output import Outcome, find_document, looks_like_scores
from swarm_es.domain.events import AttemptEnded, AttemptStarted, ResultRejected
from swarm_es.domain.records import AttemptKind, Ending, iteration_of, result_file_name
from swarm_es.domain.results import Submission, is_awaited, owner
from swarm_es.domain.scoring import read_scores, unscored
from swarm_es.domain.state import Worker
from swarm_es.domain.submissions import answer_as_submission
from swarm_es.domain.workers import is_alive, role_of, scorer_name
from swarm_es.evidence import result_files
from swarm_es.store import files
from swarm_es.store.layout import ANALYSIS, Layout


def output_path(layout: Layout, worker: str) -> str:
    if role_of(worker) == "scorer":
        return layout.scores_file(iteration_of(worker))
    return layout.output(result_file_name(worker) if role_of(worker) == "ant" else ANALYSIS)


def begin(tx: Transaction, name: str, kind: AttemptKind) -> AttemptStarted:
    """Logged before anything is spawned, so that no attempt can exist off the record."""
    worker = tx.state.workers.get(name, Worker())
    _set_aside(tx.layout, name, worker.attempts)
    note = prompts.retry_note(worker.last_failure) if worker.last_failure else ""
    return tx.emit(AttemptStarted(worker=name, number=worker.attempts + 1, kind=kind, note=note))


def _set_aside(layout: Layout, worker: str, number: int) -> None:
    """What is at the output path was of no use, and must not be taken for the next attempt's answer."""
    path = output_path(layout, worker)
    if (data := files.read(path)) is not None:
        files.replace(layout.attempt_stem(worker, number) + ".output", [data])
        files.remove(path)


def take_up(tx: Transaction) -> dict[str, Submission]:
    """Everything on disk: result files, and what dead attempts printed. Returns the half-written files."""
    seen = tx.liveness()
    for attempt in tx.state.running_attempts():
        if attempt.kind != "cluster" and not is_alive(tx.state, attempt, seen):
            stem = tx.layout.attempt_stem(attempt.worker, attempt.number)
            settle(tx, attempt, result_files.read_attempt(stem, None))
    unfinished = collect.collect_files(tx)
    tx.revive()
    return unfinished


def settle(tx: Transaction, attempt: AttemptStarted, outcome: Outcome) -> AttemptEnded:
    """A usable answer counts however the process ended: it is paid for."""
    role = role_of(attempt.worker)
    if role == "analyst":
        # Any text is a report, so what a failing analyst printed cannot be told from its error message.
        problem = _deliver_analysis(tx, attempt.worker, None if outcome.error else outcome.answer)
    else:
        problem = (deliver_result if role == "ant" else _deliver_scores)(tx, attempt.worker, outcome.answer)
    ending: Ending = "failed"
    if outcome.quota or not problem or outcome.lost:
        ending = "quota" if outcome.quota else "lost" if problem else "done"
    reason = "" if ending == "done" else documents.text(outcome.error or problem or "")
    return tx.emit(
        AttemptEnded(
            worker=attempt.worker, number=attempt.number, ending=ending, reason=reason, tokens=outcome.tokens
        )
    )


def deliver_result(tx: Transaction, ant_id: str, answer: Any) -> str | None:
    """Returns what is wrong, or None once the ant has a valid result."""
    problem, path, rejected = "it wrote and printed no result", output_path(tx.layout, ant_id), None
    for submission, source in _offers(ant_id, path, answer):
        if not is_awaited(tx.state, ant_id):
            break
        if owner(tx.state, submission) != ant_id:
            problem = f"the result is signed {owner(tx.state, submission)}, not {ant_id}"
        elif rejected is None or submission.document != rejected:
            event = collect.take(tx, submission, source, paid_again=True)
            if isinstance(event, ResultRejected):
                problem, rejected = event.reason, submission.document
    if is_awaited(tx.state, ant_id):
        collect.collect_files(tx)  # It may have named its file in its own way.
    return problem if is_awaited(tx.state, ant_id) else None


def _offers(ant_id: str, path: str, answer: Any) -> list[tuple[Submission, str | None]]:
    offers: list[tuple[Submission, str | None]] = []
    if os.path.exists(path):
        offers.append((result_files.read_submission(path, ant_id)[0], path))
    if submission := answer_as_submission(answer, ant_id):
        offers.append((submission, None))
    return offers


def _deliver_scores(tx: Transaction, worker: str, answer: Any) -> str | None:
    state = tx.state
    if state.round is None or worker != scorer_name(state.iteration):
        return None
    problem = None
    try:
        scores.record(tx, scores.scores_on_file(tx))
    except documents.Unusable as error:
        problem = f"its scores file {error}"
        _set_aside(tx.layout, worker, state.workers[worker].attempts)
    try:
        given = find_document(answer, looks_like_scores) if isinstance(answer, str) else answer
        if unscored(state) and given is not None:
            document = documents.as_object(documents.storable(given))
            scores.record(
                tx, read_scores(state, document if looks_like_scores(document) else {"scores": document})
            )
    except documents.Unusable as error:
        problem = f"its answer {error}"
    if missing := unscored(state):
        return problem or f"it gave no score for {documents.listing(missing)}"
    return None


def _deliver_analysis(tx: Transaction, worker: str, answer: Any) -> str | None:
    from swarm_es.actions import finish

    if finish.has_analysis(tx):
        return None
    if not (isinstance(answer, str) and answer.strip()):
        return "it wrote and printed no report"
    files.replace(output_path(tx.layout, worker), [documents.text(answer).encode()], durable=True)
    return None
