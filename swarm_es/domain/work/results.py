"""Reading and judging what an ant hands in."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from itertools import pairwise
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from swarm_es.domain import documents
from swarm_es.domain.config import Unit
from swarm_es.domain.documents import Unusable, as_object, brief, digest
from swarm_es.domain.events import Event, ResultAccepted, ResultLate, ResultRejected
from swarm_es.domain.findings import claims
from swarm_es.domain.findings.events import FindingReported, ResultChecked
from swarm_es.domain.records import Record, Result, iteration_of
from swarm_es.domain.search.space import Space, Walked
from swarm_es.domain.secrets import mask_document
from swarm_es.domain.state import State
from swarm_es.domain.work.agent_output import looks_like_result, parse_leniently, read_document

_ANT_ID = re.compile(r"ANT-([1-9][0-9]{0,8})-([1-9][0-9]{0,8})")
_TOKENS = Annotated[float, Meta(ge=0, le=1e15)]


class AntResult(Struct, kw_only=True):
    """What an ant must hand in. Any other key is kept as it came.

    Under the goal `findings`, only `ant_id` and `findings` are needed.
    """

    ant_id: str
    path: Annotated[list[str], Meta(min_length=1)]
    self_score: Unit
    self_confidence: Unit
    iteration: int | None = None
    evidence: Any = None
    candidate_solution: Any = None
    findings: Any = None
    leads: Any = None
    cost_tokens: Any = None


class Submission(Record, frozen=True, kw_only=True):
    """A document as it arrived. `problem` is set if it could not be read at all."""

    document: Any = None
    problem: str | None = None
    file: str | None = None
    sender: str | None = None
    """Whose it is, whatever it says: from a file's name, or the runner's attempt."""


Judgement = ResultAccepted | ResultLate | ResultRejected


def judge(
    state: State, submission: Submission, is_file: Callable[[str], bool] = lambda name: False
) -> Judgement | None:
    """None means that the ant's result is already counted, and this adds nothing."""
    document, file = submission.document, submission.file
    ant_id, tokens = owner(state, submission), claimed_tokens(document)
    try:
        if submission.problem:
            raise Unusable(submission.problem)
        name = _check_signature(state, as_object(document), ant_id)
        result, warnings = _read(state, name, document, is_file)
        ant = state.ants.get(name)
        if ant and ant.result and ant.result.digest != result.digest:
            raise Unusable(f"is a second result for {name}; the first one stands")
    except Unusable as error:
        key = digest([ant_id, submission.problem and file, submission.problem, document])
        return ResultRejected(
            ant_id=ant_id, file=file, tokens=tokens, reason=f"the result {error}", digest=key, body=document
        )
    if not is_awaited(state, name):
        return None
    if ant is None or state.phase in ("failed", "abandoned"):
        return ResultLate(ant_id=name, file=file, tokens=tokens, result=result)
    return ResultAccepted(ant_id=name, file=file, tokens=tokens, result=result, warnings=tuple(warnings))


def owner(state: State, submission: Submission) -> str | None:
    """Where a result came from counts for more than its signature, so that no ant can pass for another."""
    claimed = submission.document.get("ant_id") if isinstance(submission.document, dict) else None
    return next((name for name in (submission.sender, claimed) if was_dispatched(state, name)), None)


def has_findings_to_keep(state: State, event: Judgement) -> bool:
    """Also where the result is rejected, unless it may be another ant's, or the ant's result is in already."""
    if not isinstance(event, ResultRejected):
        return True
    is_own = isinstance(event.body, dict) and event.body.get("ant_id", event.ant_id) == event.ant_id
    return is_own and event.ant_id is not None and is_awaited(state, event.ant_id)


def warnings_about(events: Iterable[Event]) -> tuple[str, ...]:
    """What an ant should hear of the events that its result gave."""
    warnings: list[str] = []
    for event in events:
        if isinstance(event, ResultAccepted):
            warnings += event.warnings
        elif isinstance(event, ResultChecked):
            warnings += [
                *event.notes,
                *(f"its evidence cites {cited}, which was not found" for cited in event.not_found[:5]),
            ]
        elif (
            isinstance(event, FindingReported) and event.report.spot.problem and not event.report.from_summary
        ):
            warnings.append(f"{brief(event.report.claim.title)} is unsupported: {event.report.spot.problem}")
    return tuple(warnings)


def was_dispatched(state: State, ant_id: Any) -> bool:
    found = _ANT_ID.fullmatch(ant_id) if isinstance(ant_id, str) else None
    if not found:
        return False
    iteration, number = int(found[1]), int(found[2])
    if iteration <= len(state.closed):
        return number <= state.closed[iteration - 1].n_ants
    return ant_id in state.ants


def is_ant_id(name: str) -> bool:
    return bool(_ANT_ID.fullmatch(name))


def number_of(ant_id: str, iteration: int) -> int:
    """An ant's number within that iteration; 0 if the id is not of that form."""
    found = _ANT_ID.fullmatch(ant_id)
    return int(found[2]) if found and int(found[1]) == iteration else 0


def is_awaited(state: State, ant_id: str) -> bool:
    """Whether a dispatched ant has yet to hand in a valid result."""
    if ant_id in state.left_behind:
        return state.left_behind[ant_id] == "missing"
    return ant_id in state.ants and state.ants[ant_id].result is None


def _check_signature(state: State, document: dict[str, Any], ant_id: str | None) -> str:
    signature, iteration = document.get("ant_id", ant_id), document.get("iteration")
    if signature is None:
        raise Unusable("is invalid: Object missing required field `ant_id`")
    if ant_id is None or not was_dispatched(state, signature):
        raise Unusable(f"has an `ant_id`, {brief(signature)}, that was never dispatched")
    if signature != ant_id:
        raise Unusable(f"has the `ant_id` {brief(signature)}, but came from {ant_id}")
    if iteration is not None and str(iteration).removesuffix(".0") != str(iteration_of(ant_id)):
        raise Unusable(f"has `iteration` {brief(iteration)}, which is not that of {ant_id}")
    return ant_id


def _read(
    state: State, ant_id: str, document: dict[str, Any], is_file: Callable[[str], bool]
) -> tuple[Result, list[str]]:
    """The result, and warnings about it."""
    if state.config.swarm.goal == "findings":
        _require_findings(document)
        return Result(path=(), self_score=0, self_confidence=0, digest=digest(document), body=document), []
    if document.get("incomplete") is True:
        raise Unusable("is cut short")
    try:
        given = msgspec.convert(document | {"ant_id": ant_id}, AntResult, strict=False)
    except msgspec.ValidationError as error:
        raise Unusable(f"is invalid: {error}") from None
    # The prompt lists no files, so an ant cannot always know which of them are nodes.
    strays = [name for name in given.path[:100] if find_node(state.space, name) is None and is_file(name)]
    result = Result(
        path=read_path(state.space, [name for name in given.path if name not in strays] or given.path),
        self_score=given.self_score,
        self_confidence=given.self_confidence,
        digest=digest(document),
        body=document,
    )
    warnings = [f"{name} is not a node, and was left out of the path" for name in strays]
    if not (claims.evidence_of(document) or given.findings):
        warnings.append("the result cites no evidence")
    return result, warnings


def _require_findings(document: dict[str, Any]) -> None:
    """Else its code would count as read, and as sound."""
    found, notes = claims.read_claims(document)
    if not found and (notes or not claims.lists_findings(document)):
        raise Unusable("needs `findings`: a list, which may be empty, of objects that each have a `title`")


def claimed_tokens(document: Any) -> int:
    """A count that makes no sense is no reason to throw paid work away: it counts as none."""
    claim = document.get("cost_tokens") if isinstance(document, dict) else None
    try:
        return round(msgspec.convert(claim or 0, _TOKENS, strict=False))
    except msgspec.ValidationError:
        return 0


def find_node(space: Space, name: str) -> int | None:
    """The node that a name means, also a file's when it is spelt as absolute or with a line."""
    if (number := space.find(name)) is not None:
        return number
    parts = claims.split_line(name.strip()[: claims.MAX_NAME])[0].replace("\\", "/").split("/")
    is_absolute = parts[0] == "" or parts[0].endswith(":")
    tails = ("/".join(parts[start:]) for start in range(len(parts) if is_absolute else 1))
    return next((number for number in map(space.find, tails) if number is not None), None)


def read_path(space: Space, names: list[str]) -> Walked:
    """Raises `Unusable`."""
    # Two lines of one file are one step.
    steps = [(find_node(space, name), name) for name in names]
    steps[1:] = [
        b for a, b in pairwise(steps) if b[0] is None or a[0] != b[0] or space.find(b[1]) is not None
    ]
    if len(steps) > space.max_path_length:
        raise Unusable(f"has a `path` of {len(steps)} nodes, over the limit of {space.max_path_length}")
    if strangers := [name for number, name in steps if number is None]:
        raise Unusable(f"has a `path` through {brief(strangers[0])}, which is not a node")
    path = tuple(number for number, _ in steps if number is not None)
    if len(set(path)) < len(path):
        repeated = space.nodes[Counter(path).most_common(1)[0][0]]
        raise Unusable(f"has a `path` that visits {brief(repeated)} twice")
    for move in pairwise(path):
        if space.moves is not None and move not in space.moves:
            a, b = map(brief, space.names(move))
            raise Unusable(f"has a `path` that moves from {a} to {b}, which `edges` does not allow")
    return path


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
