"""Taking in results: handed over directly, or found as files."""

from typing import Any

from msgspec.structs import replace

from swarm_es.disk import files
from swarm_es.domain.events import ResultAccepted, ResultRejected
from swarm_es.domain.records import iteration_of
from swarm_es.domain.state import State
from swarm_es.domain.work.results import (
    Judgement,
    Submission,
    find_node,
    has_findings_to_keep,
    is_awaited,
    judge,
    owner,
)
from swarm_es.engine.goal import goal_of
from swarm_es.engine.source import Source
from swarm_es.engine.transaction import Batch
from swarm_es.observe import result_files

_COPY_SLACK_SECONDS = 2.0  # Copying a folder shuffles the times of its files a little.


def take_result(
    tx: Batch, submission: Submission, path: str | None = None, *, paid_again: bool = False
) -> Judgement | None:
    """Records the judgement, except a rejection that is on record and has cost nothing new."""
    read = Source(tx.layout, tx.state).read
    event = judge(
        tx.state, submission, lambda name: tx.state.nodes_are_files and not isinstance(read(name), str)
    )
    if isinstance(event, ResultAccepted):
        event = replace(event, voided_scores=_scores_that_predate(tx, event.ant_id, path))
    repeated = isinstance(event, ResultRejected) and event.digest in tx.state.rejected_digests
    if event and (paid_again or not repeated):
        goal_of(tx.journal, tx.state).take_result(tx, event)
    return event


def _scores_that_predate(tx: Batch, ant_id: str, path: str | None) -> str | None:
    """A score applies to the result that the scorer saw, so not to one that was written after it."""
    iteration = tx.state.iteration
    version = result_files.scores_version(tx.layout, iteration)
    corrected = any(rejection.ant == ant_id for rejection in tx.state.rejections)
    if version is None or (path is None and not corrected):
        return None
    slack = 0 if corrected else _COPY_SLACK_SECONDS
    return None if result_files.scores_newer_than_result(tx.layout, iteration, path, slack) else version


def collect_files(tx: Batch, ended: str | None = None) -> dict[str, Submission]:
    """Takes in new result files, and returns those that seem to be still half written, by path."""
    state, judged, unfinished = tx.state, tx.journal.judged_files, {}
    overdue = {iteration_of(name) for name in state.left_behind_as("missing")}
    iterations = overdue | ({state.iteration} if state.round else set())
    for file in result_files.find(tx.layout.result_folders, iterations) if iterations else ():
        stamp, is_late = files.stamp(file.path), file.iteration <= len(state.closed)
        counted = is_late and file.sender is not None and not is_awaited(state, file.sender)
        if stamp is None or counted or judged.get(file.path) == stamp:
            continue
        submission, half_written = result_files.read_submission(file.path, file.sender)
        name = owner(state, submission)
        worker = state.workers.get(name or "") if name != ended else None
        # While its process lives, an ant may still mend its file.
        mending = worker and worker.running and isinstance(judge(state, submission), ResultRejected)
        if half_written and not is_late:
            unfinished[file.path] = submission
        elif not half_written and not mending:
            take_result(tx, submission, file.path)
            judged[file.path] = stamp
    return unfinished


def node_named(state: State, name: str) -> str | None:
    number = find_node(state.space, name)
    return None if number is None else state.space.nodes[number]


def record_judgement(tx: Batch, event: Judgement) -> tuple[str, dict[str, Any]] | None:
    """Returns the ant and its result, if the findings in that are to be kept."""
    keep = has_findings_to_keep(tx.state, event)
    tx.emit(event)
    if not keep or event.ant_id is None:
        return None
    return event.ant_id, event.body if isinstance(event, ResultRejected) else event.result.body
