"""The record of the runner's attempts at ants, scorers and analysts."""

import os
import shutil
from typing import Any

from msgspec.structs import replace

from swarm_es.disk import attempt_files, files
from swarm_es.disk.layout import ANALYSIS, Layout
from swarm_es.domain import documents
from swarm_es.domain.events import AttemptEnded, AttemptStarted
from swarm_es.domain.records import AttemptKind, Role, result_file_name
from swarm_es.domain.secrets import mask
from swarm_es.domain.work import attempts
from swarm_es.domain.work.attempts import Outcome
from swarm_es.domain.work.results import Submission, answer_as_submission, claimed_tokens, is_awaited, signed
from swarm_es.domain.work.workers import is_alive, role_of
from swarm_es.engine import report_files, results
from swarm_es.engine.goal import goal_of
from swarm_es.engine.transaction import Batch
from swarm_es.observe import result_files
from swarm_es.observe.attempt_output import read_attempt


def output_path(layout: Layout, worker: str) -> str:
    if role_of(worker) in ("scorer", "mapper"):
        return layout.answer_file(worker)
    return layout.output(result_file_name(worker) if role_of(worker) == "ant" else ANALYSIS)


def begin(tx: Batch, name: str, kind: AttemptKind) -> AttemptStarted:
    """Logged before anything is spawned, so that no attempt can exist off the record."""
    attempt = attempts.starting(tx.state, name, kind, _scores_version(tx))
    _set_aside(tx.layout, name, attempt.number - 1)
    return tx.emit(attempt)


def _scores_version(tx: Batch) -> str | None:
    return result_files.scores_version(tx.layout, tx.state.iteration)


def _set_aside(layout: Layout, worker: str, number: int) -> None:
    """What is at the output path was of no use, and must not be taken for the next attempt's answer."""
    path = output_path(layout, worker)
    if role_of(worker) == "analyst":
        report_files.keep_what_is_not_ours(layout, ANALYSIS)
    if os.path.lexists(path):
        kept_at = layout.attempt_stem(worker, number) + ".output"
        files.make_folder(os.path.dirname(kept_at))
        shutil.move(path, kept_at)


def take_in_answers(tx: Batch) -> dict[str, Submission]:
    """Everything on disk: result files, and what dead attempts printed. Returns the half-written files."""
    # An analyst's answer goes to the outputs, which most commands must not touch.
    end_dead(tx, "ant", "scorer", "mapper")
    return results.collect_files(tx)


def end_dead(tx: Batch, *roles: Role) -> None:
    seen = tx.liveness()
    for attempt in tx.state.running_attempts():
        is_dead = attempt.kind != "cluster" and not is_alive(tx.state, attempt, seen)
        if is_dead and role_of(attempt.worker) in roles:
            stem = tx.layout.attempt_stem(attempt.worker, attempt.number)
            end(tx, attempt, read_attempt(stem))


def end(tx: Batch, attempt: AttemptStarted, outcome: Outcome) -> AttemptEnded:
    """A usable answer counts however the process ended: it is paid for."""
    role = role_of(attempt.worker)
    if role in ("scorer", "mapper") and outcome.tokens is None:
        written, _ = result_files.read_submission(output_path(tx.layout, attempt.worker))
        outcome = replace(outcome, tokens=claimed_tokens(written.document) or None)
    if role == "analyst":
        problem = _deliver_analysis(tx, attempt, outcome)
    elif role == "ant":
        problem = deliver_result(tx, attempt.worker, outcome.answer)
    else:
        goal = goal_of(tx.journal, tx.state)
        problem = goal.take_answer(tx, attempt.worker, outcome.answer)
        if problem or goal.take_files(tx, tx.layout):
            _set_aside(tx.layout, attempt.worker, attempt.number)
    stem = tx.layout.attempt_stem(attempt.worker, attempt.number)
    if problem and (kept := attempt_files.kept_output(stem)):
        names = " and ".join(os.path.relpath(path, tx.layout.session) for path in kept)
        outcome = replace(outcome, error=f"{outcome.error or problem} (all output: {names})")
    return tx.emit(attempts.ending(attempt, outcome, problem, _scores_version(tx)))


def deliver_result(tx: Batch, ant_id: str, answer: Any) -> str | None:
    """Returns what is wrong, or None once the ant has a valid result."""
    state, problem, judged = tx.state, "it wrote and printed no result", None
    earlier = len(state.rejections)
    for submission, source in _offers(ant_id, output_path(tx.layout, ant_id), answer):
        if not is_awaited(state, ant_id):
            break
        if judged is None or submission.document != judged:  # It may both write and print the same.
            results.take_result(tx, submission, source, paid_again=True)
            judged = submission.document
        if source and (stamp := files.stamp(source)):
            tx.journal.judged_files[source] = stamp
    if is_awaited(state, ant_id):
        results.collect_files(tx, ended=ant_id)  # It may have named its file in its own way.
    reasons = [rejection.reason for rejection in state.rejections[earlier:] if rejection.ant == ant_id]
    return (reasons[-1] if reasons else problem) if is_awaited(state, ant_id) else None


def _offers(ant_id: str, path: str, answer: Any) -> list[tuple[Submission, str | None]]:
    offers: list[tuple[Submission, str | None]] = []
    if os.path.exists(path):
        offers.append((signed(result_files.read_submission(path, ant_id)[0]), path))
    if submission := answer_as_submission(answer, ant_id):
        offers.append((submission, None))
    return offers


def _deliver_analysis(tx: Batch, attempt: AttemptStarted, outcome: Outcome) -> str | None:
    """Any text passes for a report, so from an analyst that failed, none is trusted: it may be half, or an error."""
    if outcome.error:
        _set_aside(tx.layout, attempt.worker, attempt.number)
        return outcome.error
    if report_files.analysts_text(tx.layout, tx.state, tx.journal.history()) is None:
        if not (isinstance(outcome.answer, str) and outcome.answer.strip()):
            return "it wrote and printed no report"
        report_files.write(tx.layout, ANALYSIS, mask(documents.text(outcome.answer)).encode())
    return None
