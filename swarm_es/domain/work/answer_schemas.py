"""The JSON schemas of answers, for agents that can be held to one.

Strict APIs take no map with free keys, and a small model never stops unless every size is bounded.
"""

from collections.abc import Iterable, Sequence
from typing import Any

from swarm_es.domain.findings import claims
from swarm_es.domain.findings.records import SEVERITIES
from swarm_es.domain.findings.verdicts import VERDICTS, to_judge
from swarm_es.domain.state import State

Schema = dict[str, Any]

_MAX_CHOICES, _MAX_FINDINGS = 100, 50
_UNIT: Schema = {"type": "number", "minimum": 0, "maximum": 1}
_SEVERITY: Schema = {"type": "string", "enum": list(SEVERITIES)}


def findings(state: State) -> Schema:
    place = {"node": _one_of(state.space.nodes)}
    if state.nodes_are_files:  # A finding may lie in a file that is no node.
        place = {"file": text(300), "line": {"type": "integer", "minimum": 1}, "quote": text(600)}
    finding = {
        "title": text(claims.MAX_TITLE),
        "severity": _SEVERITY,
        **place,
        "detail": text(1500),
        "fix": text(600),
    }
    return list_of(object_of(finding | _about_a_change(state)), _MAX_FINDINGS)


def _about_a_change(state: State) -> Schema:
    return {"introduced": {"type": "boolean"}} if state.ledger.base else {}


def verdicts(state: State, ids: Iterable[str]) -> Schema:
    """A reason comes first, so that a model gives it before it decides."""
    verdict = {
        "reason": text(500),
        "verdict": _one_of(VERDICTS),
        "severity": _SEVERITY,
        "of": text(20),
        "split": list_of({"type": "integer"}, 20),
        "reopen": {"type": "boolean"},
    } | _about_a_change(state)
    return object_of(dict.fromkeys(ids, object_of(verdict, *verdict.keys() - {"verdict"})))


def walk(state: State) -> Schema:
    result = {
        "path": list_of(_one_of(state.space.nodes), state.space.max_path_length)
        | {"minItems": 1, "uniqueItems": True},
        "evidence": list_of(text(300), 20),
        "candidate_solution": object_of({"summary": text(claims.MAX_TITLE), "content": text(4000)}),
        "findings": findings(state),
        "self_score": _UNIT,
        "self_confidence": _UNIT,
    }
    return object_of(result, "findings")


def scores(state: State) -> Schema:
    score = object_of({"rationale": text(500), "verified_score": _UNIT})
    ids = [entry.id for entry in to_judge(state.ledger)]
    return object_of(
        {"scores": object_of(dict.fromkeys(state.results, score))}
        | ({"findings": verdicts(state, ids)} if ids else {})
    )


def object_of(properties: dict[str, Schema], *optional: str) -> Schema:
    required = [key for key in properties if key not in optional]
    return {"type": "object", "properties": properties, "required": required, "additionalProperties": False}


def list_of(item: Schema, most: int) -> Schema:
    return {"type": "array", "items": item, "maxItems": most}


def text(longest: int) -> Schema:
    return {"type": "string", "maxLength": longest}


def _one_of(names: Sequence[str]) -> Schema:
    return {"type": "string", "enum": list(names)} if len(names) <= _MAX_CHOICES else text(claims.MAX_NAME)
