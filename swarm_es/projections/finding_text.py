"""One finding as Markdown that stands alone, for a ticket or a coding agent."""

import re
import textwrap

from swarm_es.domain.findings.records import Lines, Spot, place
from swarm_es.domain.findings.replies import Finding, FindingReport
from swarm_es.domain.records import Record
from swarm_es.projections.escaping import code_block, code_span, markdown, markdown_block, one_line, prose

_LINES_AROUND = 4
_FENCED = re.compile(r"```\w*\n(.*?)\n? *```", re.DOTALL)


class Code(Record, frozen=True, kw_only=True):
    """Lines of the file, as they were when the quote was checked."""

    first_line: int
    lines: list[str]
    quoted: Lines


def code_at(spot: Spot) -> Code | None:
    """None if the quote was not found in a file."""
    if not spot.quoted or spot.line is None or spot.last_line is None:
        return None
    first = max(spot.line - _LINES_AROUND, spot.code_from)
    lines = spot.code[first - spot.code_from : spot.last_line + _LINES_AROUND - spot.code_from + 1]
    shown = textwrap.dedent("\n".join(map(one_line, lines))).split("\n")
    return Code(first_line=first, lines=shown, quoted=(spot.line, spot.last_line))


def finding_text(finding: Finding, code: Code | None, objective: str, commit: str | None) -> str:
    facts = {
        "Severity": finding.severity,
        "State": markdown(", ".join(finding.labels)),
        "Reason": prose(finding.reason),
        "Place": finding.place and code_span(finding.place),
        "Commit": commit and code_span(commit),
        "Objective": prose(objective),
    }
    sections = {
        "Code": code and code_block(_numbered(code)),
        "Quoted, and not matched to a file": not code and finding.quote and code_block(finding.quote),
        "Detail": _paragraphs(finding.detail),
        "Evidence": "\n".join(f"- {prose(text)}" for text in finding.evidence),
        "Fix": _paragraphs(finding.fix),
        "Other reports": "\n\n".join(_other_report(report, finding) for report in finding.reports[1:]),
    }
    blocks = [
        f"# {finding.id}: {prose(finding.title)}",
        "\n".join(f"- {name}: {text}" for name, text in facts.items() if text),
        *(f"## {name}\n\n{text}" for name, text in sections.items() if text),
    ]
    return "\n\n".join(blocks) + "\n"


def _numbered(code: Code) -> str:
    """The quoted lines are marked with >."""
    (first, last), width = code.quoted, len(str(code.first_line + len(code.lines) - 1))
    return "\n".join(
        f"{'>' if first <= number <= last else ' '} {number:>{width}} | {line}".rstrip()
        for number, line in enumerate(code.lines, code.first_line)
    )


def _paragraphs(text: str) -> str:
    """Code between fences keeps its lines and its indentation."""
    parts = enumerate(_FENCED.split(text))
    blocks = (code_block(part) if number % 2 else markdown_block(part) for number, part in parts)
    return "\n\n".join(filter(None, blocks))


def is_elsewhere(report: FindingReport, finding: Finding) -> bool:
    """Such a report may show a second place to fix, so it is given in full."""
    return (report.file, report.line) != (finding.file, finding.line)


def _other_report(report: FindingReport, finding: Finding) -> str:
    where = f" at {code_span(place(report.file, report.line))}" if report.file else ""
    line = f"{markdown(report.ant_id)}{where}: {prose(report.title)}"
    return f"{line}\n\n{_paragraphs(report.detail)}".rstrip() if is_elsewhere(report, finding) else line
