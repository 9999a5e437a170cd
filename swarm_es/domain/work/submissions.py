"""What an ant hands in, before it is judged."""

from typing import Any

import msgspec

from swarm_es.domain import documents
from swarm_es.domain.secrets import mask_document
from swarm_es.domain.work.agent_output import looks_like_result, parse_leniently, read_document
from swarm_es.domain.work.results import Submission


def to_submission(result: Any, sender: str | None = None) -> Submission:
    try:
        document = (
            parse_leniently(result) if isinstance(result, bytes) else documents.storable(result, lenient=True)
        )
        documents.check_size(len(msgspec.json.encode(document)))
    except documents.Unusable as error:
        return Submission(problem=str(error), sender=sender)
    return Submission(document=mask_document(document), sender=sender)


def answer_as_submission(answer: Any, ant_id: str) -> Submission | None:
    """From what a worker returned or printed."""
    if isinstance(answer, str):
        try:
            answer = read_document(answer, looks_like_result)
        except documents.Unusable as error:
            return Submission(problem=str(error), sender=ant_id)
    return None if answer is None else signed(to_submission(answer, ant_id))


def signed(submission: Submission) -> Submission:
    """The runner knows whose answer it holds, whatever the ant says."""
    if isinstance(submission.document, dict):
        submission.document["ant_id"] = submission.sender
    return submission
