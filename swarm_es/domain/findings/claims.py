"""Reading the findings and leads out of a result. One that cannot be used spoils no other."""

import re
from itertools import islice
from typing import Any, NamedTuple

from swarm_es.domain.documents import as_text, brief, flatten, listing, shorten, unpacked
from swarm_es.domain.findings.records import SEVERITIES, Claim, Severity

MAX_FINDINGS = 500
MAX_LEADS = 20
MAX_EVIDENCE = 1000
MAX_EVIDENCE_KEPT = 20
MAX_CONTENT = 12_000
"""Of a result that lists no findings, and so may have several in its content."""
MAX_TITLE, MAX_NAME, MAX_QUOTE, MAX_DETAIL, MAX_FIX = 300, 1000, 2000, 4000, 2000

_SEVERITY_WORDS: dict[str, Severity] = {
    **dict.fromkeys(("critical", "crit", "blocker", "blocking", "fatal", "urgent", "p0"), "critical"),
    **dict.fromkeys(("high", "major", "severe", "serious", "important", "error", "p1"), "high"),
    **dict.fromkeys(("medium", "med", "moderate", "normal", "warning", "warn", "p2"), "medium"),
    **dict.fromkeys(("low", "minor", "info", "informational", "note", "nit", "trivial", "p3", "p4"), "low"),
}
_SEVERITY_WORD = re.compile(r"\b(?:not|non)\W+\w+|p[0-9]\b|[a-z]+")
_WITH_LINE = re.compile(r"(.+?)(?::|#L)([0-9]{1,9})(?:[-:]L?[0-9]+)?")
_FIRST_NUMBER = re.compile(r"[^0-9-]{0,10}([0-9]{1,18})")


def lists_findings(body: dict[str, Any]) -> bool:
    return _listed(body) is not None


def _listed(body: dict[str, Any]) -> list[Any] | None:
    """Models also give one finding without a list, and the list as JSON inside a string."""
    given = unpacked(body.get("findings"))
    if isinstance(given, dict) and "title" in given:
        return [given]
    return given if isinstance(given, list) else None


def read_claims(body: dict[str, Any]) -> tuple[list[Claim], list[str]]:
    """The findings of a result, and notes on those that were left out or not understood."""
    if (listed := _listed(body)) is None:
        claim = _from_summary(body)
        return [claim] if claim else [], []
    claims: list[Claim] = []
    notes: list[str] = []
    unknown: dict[str, None] = {}
    for number, item in enumerate(listed, 1):
        if claim := _to_claim({"title": item} if isinstance(item, str) else item):
            claims.append(claim)
            if isinstance(item, dict) and item.get("severity") and not to_severity(item["severity"]):
                unknown[brief(item["severity"])] = None
        elif len(notes) < 10:
            notes.append(f"finding {number} has no `title`, and was left out: {brief(item)}")
    if unknown:
        notes.append(f"an unknown severity was taken as medium: {listing(unknown, 5)}")
    if len(claims) > MAX_FINDINGS:
        notes.append(f"of {len(claims)} findings only the {MAX_FINDINGS} most severe were taken")
        claims = sorted(claims, key=lambda claim: SEVERITIES.index(claim.severity))[:MAX_FINDINGS]
    return claims, notes


class GivenLead(NamedTuple):
    file: str
    line: int | None
    name: str
    why: str


def read_leads(body: dict[str, Any]) -> list[GivenLead]:
    items = ({"file": item} if isinstance(item, str) else item for item in _as_list(body.get("leads")))
    return [
        GivenLead(
            file=split_line(name)[0],
            line=to_line(item.get("line")) or split_line(name)[1],
            name=_name(item.get("name")),
            why=flatten(item.get("why"), 200),
        )
        for item in islice(items, MAX_LEADS)
        if isinstance(item, dict) and (name := _name(item.get("file") or item.get("node")))
    ]


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value] if value else []


def _to_claim(item: Any) -> Claim | None:
    if not isinstance(item, dict) or not isinstance(item.get("title"), str) or not item["title"].strip():
        return None
    file, line_in_name = split_line(_name(item.get("file")))
    quote = item.get("quote")
    return Claim(
        title=flatten(item["title"], MAX_TITLE),
        severity=to_severity(item.get("severity")) or "medium",
        file=file or None,
        node=_name(item.get("node")) or None,
        line=to_line(item.get("line")) or line_in_name,
        quote="\n".join(map(str, _as_list(quote)))[:MAX_QUOTE].rstrip(),
        detail=as_text(item.get("detail"), MAX_DETAIL),
        fix=as_text(item.get("fix"), MAX_FIX),
        introduced=item["introduced"] if isinstance(item.get("introduced"), bool) else None,
    )


def _from_summary(body: dict[str, Any]) -> Claim | None:
    solution = body.get("candidate_solution")
    evidence = [flatten(item, 300) for item in evidence_of(body)[:MAX_EVIDENCE_KEPT]]
    statements = (text for text in evidence if text.count(" ") > 1)  # A bare citation claims nothing.
    summary = summary_of(solution or body.get("summary")) or next(statements, "")
    if not summary.strip():
        return None
    title = flatten(summary, MAX_TITLE)
    content = solution.get("content", _rest(solution)) if isinstance(solution, dict) else solution
    detail = as_text(content, MAX_CONTENT)
    if title.endswith("…") and not detail.startswith(summary[:MAX_TITLE]):
        detail = shorten(f"{summary}\n{detail}".strip(), MAX_CONTENT)
    return Claim(
        title=title, detail="" if detail == title else detail, evidence=tuple(dict.fromkeys(evidence))
    )


def _rest(solution: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in solution.items() if key not in ("type", "summary")}


def is_summary(claim: Claim, body: dict[str, Any]) -> bool:
    """Whether the ant's summary is this very claim."""
    summary = flatten(summary_of(body.get("candidate_solution")), MAX_TITLE)
    return not lists_findings(body) or is_same_title(summary, claim.title)


def is_same_title(a: str, b: str) -> bool:
    return a.casefold().rstrip(".") == b.casefold().rstrip(".")


def evidence_of(body: dict[str, Any]) -> list[Any]:
    return [*_as_list(body.get("evidence")), *_as_list(body.get("evidence_anchors"))][:MAX_EVIDENCE]


def summary_of(candidate_solution: Any) -> str:
    """An ant's finding in its own words."""
    found = candidate_solution
    if isinstance(found, dict):
        found = found.get("summary") or found.get("content") or found
    return found if isinstance(found, str) else flatten(found, 2000) if found else ""


def to_severity(value: Any) -> Severity | None:
    """By its first known word: models also write "HIGH!" and "very low". "Not critical" is no such word."""
    words = _SEVERITY_WORD.findall(value[:100].lower()) if isinstance(value, str) else []
    return next(filter(None, map(_SEVERITY_WORDS.get, words)), None)


def split_line(name: str) -> tuple[str, int | None]:
    """`src/a.py:12` as the file and the line."""
    found = _WITH_LINE.fullmatch(name)
    return (found[1], int(found[2]) or None) if found else (name, None)


def to_line(value: Any) -> int | None:
    """Models also write 12.0, "12", "L12", "12-15" and [12, 15]."""
    found = _FIRST_NUMBER.match(str(value))
    return int(found[1]) or None if found else None


def _name(value: Any) -> str:
    """Of several names, the first."""
    value = value[0] if isinstance(value, list) and value else value
    return value.strip().strip("`")[:MAX_NAME] if isinstance(value, str) else ""
