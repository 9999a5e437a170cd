"""Findings as SARIF 2.1.0, in the form that GitHub code scanning takes."""

from collections.abc import Iterable
from typing import Any
from urllib.parse import quote

from swarm_es.domain.documents import shorten
from swarm_es.domain.findings.replies import Finding, Owed
from swarm_es.domain.state import State
from swarm_es.projections.escaping import markdown_block

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_LEVELS = {"critical": "error", "high": "error", "medium": "warning", "low": "note"}
_MAX_DESCRIPTION = 1024  # GitHub's limit


def render(findings: Iterable[Finding], state: State, owed: Owed | None) -> dict[str, Any]:
    """Each finding is its own rule, as viewers take an alert's title from the rule.

    A refuted or unsupported claim is never a result.
    """
    from importlib.metadata import version

    objective, run_id, commit = state.objective, state.run_id, state.ledger.commit
    shown = [finding for finding in findings if finding.state not in ("refuted", "unsupported")]
    driver = {"name": "swarm-es", "version": version("swarm-es"), "rules": list(map(_rule, shown))}
    run = {
        "tool": {"driver": driver},
        "results": [_result(finding, index) for index, finding in enumerate(shown)],
        "properties": {"objective": objective, "runId": run_id} | ({"commit": commit} if commit else {}),
    }
    return {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}


def _rule(finding: Finding) -> dict[str, Any]:
    parts = [finding.detail or finding.title, finding.fix and f"Fix: {finding.fix}"]
    advice = "\n\n".join(filter(None, [*parts, finding.reason and f"Verdict: {finding.reason}"]))
    return {
        "id": finding.id,
        "shortDescription": {"text": finding.title},
        "fullDescription": {"text": shorten(finding.detail or finding.title, _MAX_DESCRIPTION)},
        "help": {"text": advice, "markdown": markdown_block(advice)},
        "defaultConfiguration": {"level": _LEVELS[finding.severity]},
    }


def _result(finding: Finding, index: int) -> dict[str, Any]:
    result: dict[str, Any] = {
        "ruleId": finding.id,
        "ruleIndex": index,
        "level": _LEVELS[finding.severity],
        "message": {"text": finding.title.replace("](", "] (")},  # That would be a link.
        "locations": [_location(finding)],
        "partialFingerprints": {"primaryLocationLineHash": f"{finding.id}:1"},
        "fingerprints": {"swarmEsFinding/v1": finding.id},
        "properties": {"severity": finding.severity, "state": finding.state, "ants": finding.n_ants},
    }
    if finding.new is not None:
        age = "new" if finding.new else "unchanged"
        result["baselineState"] = "absent" if finding.state == "gone" else age
    if finding.state == "dismissed":
        result["suppressions"] = [{"kind": "external", "status": "accepted", "justification": finding.reason}]
    return result


def _location(finding: Finding) -> dict[str, Any]:
    """GitHub wants a file and a line for every result, so one without points at the project's root."""
    region: dict[str, Any] = {"startLine": finding.line or 1}
    if finding.last_line:
        region |= {"endLine": finding.last_line, "snippet": {"text": finding.quote}}
    artifact = {"uri": quote(finding.file or "."), "uriBaseId": "%SRCROOT%"}
    location: dict[str, Any] = {"physicalLocation": {"artifactLocation": artifact, "region": region}}
    return location | ({"logicalLocations": [{"name": finding.node}]} if finding.node else {})
