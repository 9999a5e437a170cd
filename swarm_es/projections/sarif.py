"""Findings as SARIF 2.1.0, in the form that GitHub code scanning takes."""

from collections.abc import Iterator, Sequence
from typing import Any
from urllib.parse import quote

from swarm_es.domain.config import as_list
from swarm_es.domain.documents import counted, digest, shorten
from swarm_es.domain.findings.ledger import Entry
from swarm_es.domain.findings.records import SEVERITIES, Severity
from swarm_es.domain.findings.replies import CONFIRMED, Finding, Owed
from swarm_es.domain.state import State

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_LEVELS = {"critical": "error", "high": "error", "medium": "warning", "low": "note"}
_SCORES = {"critical": "9.5", "high": "8.0", "medium": "5.5", "low": "2.0"}
"""GitHub has three levels, and tells critical from high only by this score of a result's rule."""
MOST_RESULTS = 5000  # GitHub keeps no more of one run.
_LONGEST_DETAIL, _LONGEST_FIX, _LONGEST_QUOTE = 800, 300, 300  # So that those fit its limit of 10 MB.


def render(
    findings: Sequence[Finding], unlisted: Sequence[Entry], state: State, owed: Owed | None
) -> dict[str, Any]:
    """GitHub opens an alert for every result, whatever else that says. So what is closed or older is none."""
    from importlib.metadata import version

    alerts = [finding for finding in findings if finding.is_open and not finding.older][:MOST_RESULTS]
    are_older = [finding.older for finding in findings if finding.is_open]
    are_older += [entry.is_older for entry in unlisted if entry.is_open]
    figures = {"olderFindings": are_older.count(True), "leftOut": are_older.count(False) - len(alerts)}
    if owed:
        figures |= {"linesOwed": owed.n_lines, "linesNeverRead": owed.never_read}
    about = {"objective": state.objective, "runId": state.run_id}
    commits = {"commit": state.ledger.commit, "base": state.ledger.base}
    invocation = {
        "executionSuccessful": not owed or owed.is_complete,
        "toolExecutionNotifications": [
            {"level": level, "message": _message(text)} for level, text in _notes(owed, figures)
        ],
    }
    driver = {"name": "swarm-es", "version": version("swarm-es"), "rules": list(map(_rule, SEVERITIES))}
    run = {
        "tool": {"driver": driver},
        "automationDetails": {"id": _category(state)},
        "invocations": [invocation],
        "results": list(map(_result, alerts)),
        "properties": about | figures | {key: commit for key, commit in commits.items() if commit},
    }
    return {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}


def _category(state: State) -> str:
    """An upload closes the alerts of its category that it lacks. So each question has one, in every clone."""
    space, kind = state.config.task_space, "change" if state.ledger.base else "audit"
    question = digest([state.objective, as_list(space.auto_discover_from) or space.nodes])
    return f"swarm-es/{kind}/{question[:8]}/"


def _notes(owed: Owed | None, figures: dict[str, int]) -> Iterator[tuple[str, str]]:
    if owed and not owed.is_complete:
        yield "error", f"The audit is incomplete: {owed}."
    if owed and owed.never_read:
        yield "warning", f"Never read: {counted(owed.never_read, 'line')}."
    if n_left_out := figures["leftOut"]:
        yield "warning", f"Left out, after the worst: {counted(n_left_out, 'finding')}."
    if n_older := figures["olderFindings"]:
        yield "note", f"Left out, as older than the change: {counted(n_older, 'finding')}."


def _message(text: str) -> dict[str, str]:
    """In a message, {0} would be a placeholder and [a](b) a link."""
    return {"text": text.replace("{", "{{").replace("}", "}}").replace("](", "] (")}


def _rule(severity: Severity) -> dict[str, Any]:
    advice = (
        "`swarm-es findings show ID` gives all of a finding, and `swarm-es findings dismiss ID` closes it."
    )
    return {
        "id": f"swarm-es/{severity}",
        "shortDescription": {"text": f"A finding of {severity} severity"},
        "fullDescription": {"text": f"A model read this code, and reported a defect of {severity} severity."},
        "help": {"text": f"{CONFIRMED} {advice}"},
        "defaultConfiguration": {"level": _LEVELS[severity]},
        "properties": {"security-severity": _SCORES[severity]},
    }


def _result(finding: Finding) -> dict[str, Any]:
    """It has no `primaryLocationLineHash`: `upload-sarif` computes that, and warns of any other."""
    paragraphs = [
        f"{finding.title.rstrip('.')}.",  # Where there is little room, GitHub shows the first sentence.
        shorten(finding.detail, _LONGEST_DETAIL),
        finding.fix and f"Fix: {shorten(finding.fix, _LONGEST_FIX)}",
        f"{finding.id}, {finding.state}.",
    ]
    result = {
        "ruleId": f"swarm-es/{finding.severity}",
        "ruleIndex": SEVERITIES.index(finding.severity),
        "level": _LEVELS[finding.severity],
        "message": _message("\n\n".join(filter(None, paragraphs))),
        "locations": [_location(finding)],
        "fingerprints": {"swarmEsFinding/v1": finding.id},
        "properties": {"severity": finding.severity, "state": finding.state, "ants": finding.n_ants},
    }
    return result | ({} if finding.new is None else {"baselineState": "new" if finding.new else "unchanged"})


def _location(finding: Finding) -> dict[str, Any]:
    """GitHub wants a file and a line for every result, so one without points at the project's root."""
    region: dict[str, Any] = {"startLine": finding.line or 1}
    if finding.last_line:
        region |= {"endLine": finding.last_line, "snippet": {"text": shorten(finding.quote, _LONGEST_QUOTE)}}
    artifact = {"uri": quote(finding.file or "."), "uriBaseId": "%SRCROOT%"}
    location: dict[str, Any] = {"physicalLocation": {"artifactLocation": artifact, "region": region}}
    return location | ({"logicalLocations": [{"name": finding.node}]} if finding.node else {})
