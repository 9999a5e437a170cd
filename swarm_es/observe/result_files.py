"""The files that ants and scorers leave behind."""

import os
import re
from collections.abc import Container, Iterator
from typing import NamedTuple

from swarm_es.disk import files
from swarm_es.disk.layout import Layout
from swarm_es.domain import documents
from swarm_es.domain.events import ResultAccepted
from swarm_es.domain.records import ant_name
from swarm_es.domain.secrets import mask_document
from swarm_es.domain.state import State
from swarm_es.domain.work.agent_output import parse_leniently
from swarm_es.domain.work.results import Submission, answer_as_submission, is_awaited, judge
from swarm_es.domain.work.workers import Liveness, is_alive
from swarm_es.observe.attempt_output import read_attempt

_NAME = re.compile(r"ant-([0-9]{1,9})-(?:([0-9]{1,9})|.*)\.json", re.DOTALL)


class ResultFile(NamedTuple):
    iteration: int
    oddly_named: bool
    path: str
    sender: str | None


def find(folders: list[str], iterations: Container[int] | None = None) -> list[ResultFile]:
    """In a fixed order, regular names first, so that it does not matter which was written when."""
    return sorted(file for folder in folders for file in _in_folder(folder, iterations))


def _in_folder(folder: str, iterations: Container[int] | None) -> Iterator[ResultFile]:
    for found in map(_NAME.fullmatch, files.names_in(folder)):
        if found and (iterations is None or int(found[1]) in iterations):
            sender = ant_name(int(found[1]), int(found[2])) if found[2] else None
            yield ResultFile(int(found[1]), sender is None, os.path.join(folder, found[0]), sender)


def read_submission(path: str, sender: str | None = None) -> tuple[Submission, bool]:
    """Also says whether the file may simply be unfinished."""
    name = documents.text(os.path.basename(path))
    try:
        document = parse_leniently(files.read(path, documents.MAX_BYTES) or b"")
    except OSError as error:
        return Submission(problem=f"cannot be read: {error.strerror}", file=name, sender=sender), True
    except documents.Unusable as error:
        return Submission(problem=str(error), file=name, sender=sender), isinstance(error, documents.NotJson)
    return Submission(document=mask_document(document), file=name, sender=sender), False


def scores_newer_than_result(layout: Layout, iteration: int, result_path: str | None, slack: float) -> bool:
    scores, result = files.stamp(layout.scores_file(iteration)), result_path and files.stamp(result_path)
    return bool(scores and result and scores[0] + slack * 1e9 > result[0])


def scores_version(layout: Layout, iteration: int) -> str | None:
    """Changes whenever the scorer writes the file, even with the same scores."""
    found = files.stamp(layout.scores_file(iteration))
    return documents.digest(found[:2]) if found else None


def waiting_on_disk(layout: Layout, state: State, seen: Liveness) -> Iterator[tuple[ResultAccepted, str]]:
    """Valid results for the open iteration that are not on the log yet, each with the file that holds it."""
    offers = [
        (read_submission(file.path, file.sender)[0], file.path)
        for file in find(layout.result_folders, [state.iteration])
        if file.sender is None or is_awaited(state, file.sender)
    ]
    for attempt in state.running_attempts():
        if attempt.worker in state.ants and not is_alive(state, attempt, seen):
            stem = layout.attempt_stem(attempt.worker, attempt.number)
            if printed := answer_as_submission(read_attempt(stem).answer, attempt.worker):
                offers.append((printed, f"{stem}.stdout"))
    return (
        (event, path) for offer, path in offers if isinstance(event := judge(state, offer), ResultAccepted)
    )
