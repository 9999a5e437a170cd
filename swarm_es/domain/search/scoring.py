"""Which score an ant gets, and which ant is best."""

from collections.abc import Container, Iterable
from typing import Any, Literal

import msgspec
from msgspec import Struct

from swarm_es.domain.config import SwarmConfig, Unit
from swarm_es.domain.documents import Unusable, as_object, brief, listing
from swarm_es.domain.events import ScoresRecorded
from swarm_es.domain.findings.records import Severity
from swarm_es.domain.records import Result, Score, Source, Trail
from swarm_es.domain.search.space import Walk
from swarm_es.domain.state import State

FLAG_GAP = 0.4
_ROUNDING = 1e-6


class ScoreEntry(Struct, kw_only=True):
    verified_score: Unit
    rationale: str = ""


class VerdictEntry(Struct, kw_only=True):
    verdict: Literal["confirmed", "refuted", "duplicate"]
    of: str | None = None
    severity: Severity | None = None
    reason: str = ""
    split: list[int] = []
    reopen: bool = False
    introduced: bool | None = None


class ScoresFile(Struct, kw_only=True):
    """What a scorer hands in."""

    iteration: int
    scores: dict[str, ScoreEntry] = {}
    """Needed under the goal `best`."""
    findings: dict[str, VerdictEntry] = {}


def to_score(value: Any, source: Source, rationale: Any = "") -> Score:
    try:
        number = msgspec.convert(value, float, strict=False)
    except msgspec.ValidationError:
        number = None
    if number is None or not -_ROUNDING <= number <= 1 + _ROUNDING:
        raise Unusable(f"{brief(value)} is not a number from 0 to 1")
    because = rationale if isinstance(rationale, str) else brief(rationale, 2000)
    return Score(value=min(max(number, 0.0), 1.0), source=source, rationale=because)


def for_this_iteration(state: State, document: Any) -> dict[str, Any]:
    answer = as_object(document)
    if str(iteration := answer.get("iteration", state.iteration)).removesuffix(".0") != str(state.iteration):
        raise Unusable(f"is for `iteration` {brief(iteration)}, not {state.iteration}")
    return answer


def read_scores(state: State, document: Any) -> dict[str, Score]:
    """The scores of a scores file, for the ants of the open iteration that have a result."""
    entries = for_this_iteration(state, document).get("scores")
    if not isinstance(entries, dict):
        raise Unusable(f"needs `scores`, an object by ant id, and has {brief(entries)}")
    scores, problems = {}, []
    for name, entry in entries.items():
        given = entry if isinstance(entry, dict) else {"verified_score": entry}
        if name not in state.ants:
            problems.append(f"{brief(name)} is not an ant of iteration {state.iteration}")
        elif state.ants[name].result:
            try:
                scores[name] = to_score(
                    given.get("verified_score"), "verified_llm", given.get("rationale") or ""
                )
            except Unusable as error:
                problems.append(f"{name}: `verified_score` {error}")
    if problems:
        raise Unusable(f"is invalid: {listing(problems)}")
    return scores


def new_scores(state: State, scores: dict[str, Score], file_version: str | None) -> ScoresRecorded | None:
    new = {name: score for name, score in scores.items() if state.ants[name].score != score}
    is_news = new or (state.round and file_version not in (None, state.round.scores_version))
    return (
        ScoresRecorded(iteration=state.iteration, scores=new, file_version=file_version) if is_news else None
    )


def owed_to_the_script(state: State, tried: Container[str]) -> tuple[str, ...]:
    return tuple(name for name in unscored(state) if name not in tried) if state.settings.script else ()


def for_the_script(state: State, result: Result) -> dict[str, Any]:
    claims = {"self_score": result.self_score, "self_confidence": result.self_confidence}
    return {**result.body, "path": state.space.names(result.path), **claims}


def script_scores(state: State, outcomes: dict[str, Score | str]) -> ScoresRecorded | None:
    """Only where they still apply: someone may have scored or closed the iteration while the script ran."""
    still = {name: outcomes[name] for name in unscored(state) if name in outcomes} if outcomes else {}
    scores = {name: outcome for name, outcome in still.items() if isinstance(outcome, Score)}
    failures = {name: outcome for name, outcome in still.items() if isinstance(outcome, str)}
    return ScoresRecorded(iteration=state.iteration, scores=scores, failures=failures) if still else None


def unscored(state: State) -> list[str]:
    """Ants that have a result and still need the verified score that this mode demands."""
    return without_score(state) if state.config.scoring.verifies else []


def without_score(state: State) -> list[str]:
    return [name for name, ant in state.ants.items() if ant.result and ant.score is None]


def trails(state: State) -> tuple[Trail, ...]:
    """In ant order, so that the order of arrival changes nothing."""
    return tuple(
        to_trail(state.config, name, ant.result, ant.score) for name, ant in state.ants.items() if ant.result
    )


def to_trail(config: SwarmConfig, ant_id: str, result: Result, score: Score | None) -> Trail:
    discounted = result.self_score * result.self_confidence * config.scoring.self_score_discount
    score = score or Score(value=discounted, source="fallback_self")
    gap = round(result.self_score - score.value, 12) if score.source != "fallback_self" else 0
    return Trail(
        ant_id=ant_id,
        path=result.path,
        self_score=result.self_score,
        score=score.value,
        source=score.source,
        flagged=abs(gap) > FLAG_GAP,
        deposit=config.aco.q * score.value * (0.5 if gap > FLAG_GAP else 1),
    )


def over_claimed(trail: Trail) -> bool:
    return trail.flagged and trail.self_score > trail.score


def is_trusted(config: SwarmConfig, trail: Trail) -> bool:
    return trail.source != "fallback_self" or not config.scoring.verifies


def ranked(config: SwarmConfig, oldest_first: Iterable[Trail]) -> list[Trail]:
    """Best first. The sort is stable, which gives ties to the earlier iteration and the lower ant."""
    return sorted(oldest_first, key=lambda trail: (not is_trusted(config, trail), -trail.score))


def all_trails(state: State) -> list[Trail]:
    """Each ant once: an imported history may have counted one twice."""
    return list({trail.ant_id: trail for closed in state.scored for trail in closed.trails}.values())


def best_distinct(state: State, count: int) -> list[Trail]:
    found: dict[tuple[int, ...], Trail] = {}
    for trail in ranked(state.config, all_trails(state)):
        if len(found) == count:
            break
        found.setdefault(trail.path, trail)
    return list(found.values())


def walks(state: State) -> list[Walk]:
    """What the colony learns from. Self scores are on another scale, so they yield to verified ones."""
    every = all_trails(state)
    trusted = [trail for trail in every if is_trusted(state.config, trail)]
    return [Walk(trail.path, trail.score) for trail in trusted or every]
