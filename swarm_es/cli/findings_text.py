"""Findings, as text for a terminal."""

import os
import shutil
import textwrap
from collections.abc import Sequence
from typing import Any

import click

from swarm_es.audit.command.findings import Findings, Shown
from swarm_es.audit.command.reply import Audit
from swarm_es.cli.terminal import chain, field, say
from swarm_es.disk.layout import from_root
from swarm_es.domain.documents import counted, flatten, shorten
from swarm_es.domain.findings.check import flagged
from swarm_es.domain.findings.claims import summary_of
from swarm_es.domain.findings.replies import CONFIRMED, Coverage, Finding, Owed, Tally
from swarm_es.domain.records import TERMINAL
from swarm_es.domain.replies import BestAnt, Report
from swarm_es.projections.escaping import one_line

_COLOURS = {"critical": "magenta", "high": "red", "medium": "yellow", "low": "cyan"}
_MARGIN = " " * 10
_QUOTED_LINES, _WIDEST, _MOST_SHOWN, _MOST_IN_FULL, _MOST_TITLES = 7, 110, 30, 10, 5


def show_answer(report: Report) -> None:
    """How a report opens: with the best path if there is one, and with the findings."""
    if report.best:
        _best(report, report.best)
    _some_findings(
        report.findings, report.tally, _MOST_TITLES if report.best else _MOST_SHOWN, briefly=bool(report.best)
    )
    if report.owed or report.tally.by_state:
        _figures(report.tally, report.coverage, report.owed)
        say()


def _best(report: Report, best: BestAnt) -> None:
    say(chain(best.path), bold=True)
    field("score", f"{best.score:.4f} by {best.ant_id} ({best.source})")
    if summary := shorten(summary_of(best.candidate_solution), 400):
        field(best.standing or "finding", summary)
    texts = [flatten(item, 300) for item in best.evidence[:8]]
    for number, text in enumerate(flagged(texts, report.unsupported_evidence.get(best.ant_id, ()))):
        field("" if number else "evidence", text)
    say()


def _some_findings(findings: Sequence[Finding], tally: Tally, most: int, *, briefly: bool = False) -> None:
    _list(findings[:most], briefly or len(findings) > _MOST_IN_FULL)
    if tally.open > most:
        say(f"... and {tally.open - most:,} more, which `findings` lists.")
        say()


def _list(findings: Sequence[Finding], briefly: bool) -> None:
    """What a change did not bring in stands apart."""
    for is_older in (False, True):
        if not (some := [finding for finding in findings if finding.older == is_older]):
            continue
        if is_older:
            say("Older than this change, and not counted by the gate:", bold=True)
        if briefly:
            _lines(some)
        else:
            show_findings(some)


def _lines(findings: Sequence[Finding]) -> None:
    for finding in findings:
        place = click.style(one_line(finding.place), dim=True)
        click.echo(f"{_heading(finding)} {finding.id}  {place}  {shorten(one_line(finding.title), _WIDEST)}")
    say()


def _heading(finding: Finding) -> str:
    """A closed finding is headed by its state, so that nobody takes it for an open one."""
    label = finding.severity if finding.is_open else finding.state
    return click.style(label.upper().ljust(len(_MARGIN) - 1), fg=_COLOURS.get(label), bold=True)


def _figures(tally: Tally, coverage: Coverage | None, owed: Owed | None) -> None:
    field("findings", f"{tally.open:,} open{tally.breakdown}")
    if tally.by_state:
        field("", tally.states)
    if "confirmed" in tally.by_state:
        field("", CONFIRMED)
    if coverage:
        field("read", coverage)
    if owed and not owed.is_complete:
        field("owed", owed)


def show_listing(found: Findings, in_full: bool) -> None:
    briefly = len(found.findings) > _MOST_IN_FULL and not in_full
    _list(found.findings, briefly)
    if found.n_matching != found.tally.open:
        field("listed", found.n_matching or "none matches")
    _figures(found.tally, found.coverage, found.owed)
    if found.state not in TERMINAL:
        field("state", f"{found.state}, so this is a partial result")
    if briefly:
        field("details", "findings show ID, or findings --long")


def _shown(shown: Shown) -> None:
    for line in shown.markdown.splitlines():
        say(line.expandtabs(4))


def _audit(done: Audit) -> None:
    say(shorten(" ".join(done.objective.split()), 300), bold=True)
    say()
    if done.tally:
        _some_findings(done.findings, done.tally, _MOST_SHOWN)
    say(done.message)
    for warning in done.warnings:
        say(warning, colour="yellow")
    say()
    if done.tally:
        _figures(done.tally, done.coverage, None)
    elif done.coverage:
        field("text", f"{counted(done.coverage.lines, 'line')} in {counted(done.coverage.files, 'file')}")
    if done.left_out:
        field("left out", ", ".join(f"{count:,} {cause}" for cause, count in done.left_out.items()))
    if not done.tally:
        for name, cause in done.left_out_files.items():
            field("", f"{name} ({cause})")
        field("estimate", done.cost or "unknown for these ants")
        field("next", done.next)
        return
    if done.ants:
        field("ants", done.ants)
    field("cost", done.cost)
    if done.report_path:
        field("report", from_root(done.report_path, os.getcwd()))
    say()
    for what, how in done.commands.items():
        field(what, how)


DRAWERS: dict[type, Any] = {Shown: _shown, Audit: _audit}


def show_findings(findings: Sequence[Finding], *, in_full: bool = False) -> None:
    for finding in findings:
        show_finding(finding, in_full=in_full)
        say()


def show_finding(finding: Finding, *, in_full: bool = False) -> None:
    first, *rest = _wrapped(finding.title)
    click.echo(f"{_heading(finding)} {click.style(first, bold=True)}")
    for line in rest:
        say(_MARGIN + line, bold=True)
    facts = click.style(one_line(f"{finding.id}, {', '.join(finding.labels)}"), dim=True)
    click.echo(_MARGIN + "  ".join(filter(None, [one_line(finding.place), facts])))
    if finding.is_open or in_full:
        _quote(finding, None if in_full else _QUOTED_LINES)
        _paragraph(finding.detail if in_full else shorten(finding.detail, 600))
        for text in finding.evidence[: None if in_full else 5]:
            _paragraph(f"- {text}")
        _paragraph(finding.fix and f"Fix: {finding.fix if in_full else shorten(finding.fix, 400)}")
    if in_full or not finding.is_open:
        _paragraph(finding.reason and f"Why {finding.state}: {finding.reason}")


def _quote(finding: Finding, most: int | None) -> None:
    lines = finding.quote.split("\n") if finding.quote else []
    digits = len(str((finding.line or 0) + len(lines)))
    for offset, line in enumerate(lines[:most]):
        number = finding.line + offset if finding.line and finding.last_line else ""
        gutter = click.style(f"{number:>{digits}} |", dim=True)
        click.echo(f"{_MARGIN}{gutter} {shorten(one_line(line.expandtabs(4)), _width() - digits - 3)}")


def _paragraph(text: str) -> None:
    for line in text.split("\n"):
        for part in _wrapped(line) if line.strip() else ():
            say(_MARGIN + part)


def _wrapped(text: str) -> list[str]:
    return textwrap.wrap(one_line(text), _width(), break_on_hyphens=False)


def _width() -> int:
    return max(min(shutil.get_terminal_size((_WIDEST, 0)).columns, _WIDEST) - len(_MARGIN), 30)
