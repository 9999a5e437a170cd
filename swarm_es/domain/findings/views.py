"""The ledger, as users see it."""

import textwrap
from collections import Counter
from collections.abc import Iterable, Mapping

from msgspec.structs import replace

from swarm_es.domain.events import Event
from swarm_es.domain.findings.events import FindingCarried, FindingFollowed, FindingReported
from swarm_es.domain.findings.ledger import Entry, Ledger, Mention
from swarm_es.domain.findings.records import SEVERITIES, STATES, CheckedReport, FindingState, count_lines
from swarm_es.domain.findings.replies import Coverage, Finding, FindingReport, Tally

MAX_UNREAD_LISTED = 1000


def reports_in(ledger: Ledger, numbers: Iterable[int], events: Iterable[Event]) -> dict[int, CheckedReport]:
    """Some of the ledger's reports in full, each where its code is now. Only these are kept in memory."""
    wanted = {ledger.reports[number].logged: number for number in numbers}
    found: dict[int, CheckedReport] = {}
    for event in events:
        if isinstance(event, FindingFollowed):
            spots = {move.report: move.spot for move in event.moves if move.spot and move.report in found}
            found |= {number: replace(found[number], spot=spot) for number, spot in spots.items()}
        elif isinstance(event, FindingReported | FindingCarried):
            given = enumerate(event.reports if isinstance(event, FindingCarried) else [event.report])
            found |= {wanted[event.seq, part]: one for part, one in given if (event.seq, part) in wanted}
    return {number: _moved(report, ledger.reports[number]) for number, report in found.items()}


def _moved(report: CheckedReport, mention: Mention) -> CheckedReport:
    spot = replace(report.spot, file=mention.file)
    if spot.line and spot.last_line and mention.line:
        shift = mention.line - spot.line
        n_cut = max(1 - spot.code_from - shift, 0)
        spot = replace(spot, line=mention.line, last_line=spot.last_line + shift)
        spot = replace(spot, code=spot.code[n_cut:], code_from=spot.code_from + shift + n_cut)
    return replace(report, spot=spot, site=mention.site)


def finding(ledger: Ledger, entry: Entry, reports: Mapping[int, CheckedReport]) -> Finding:
    """Reports that are not in `reports` are given without their detail. The first must be there."""
    first = reports[entry.reports[0]]
    known = [reports[number].claim for number in entry.reports if number in reports]
    quoted = textwrap.dedent("\n".join(first.spot.quoted))
    return Finding(
        id=entry.id,
        state=entry.state,
        title=entry.title,
        severity=entry.severity,
        file=entry.file,
        node=entry.node,
        line=entry.line,
        last_line=entry.last_line,
        quote=quoted or first.claim.quote,
        detail=next((claim.detail for claim in known if claim.detail), ""),
        fix=next((claim.fix for claim in known if claim.fix), ""),
        evidence=first.claim.evidence,
        reason=entry.reason,
        reports=tuple(_report(ledger, number, reports.get(number)) for number in entry.reports),
        dismissed_by=entry.dismissed_by if entry.state == "dismissed" else None,
        new=ledger.is_new(entry),
        outdated=entry.needs_recheck,
        older=entry.is_older,
    )


def _report(ledger: Ledger, number: int, full: CheckedReport | None) -> FindingReport:
    mention = ledger.reports[number]
    return FindingReport(
        ant_id=mention.ant_id,
        title=mention.title,
        severity=mention.severity,
        file=mention.file,
        line=mention.line,
        detail=full.claim.detail if full else "",
        run_id=mention.run_id,
    )


def fallen_summaries(ledger: Ledger) -> dict[str, FindingState]:
    """By ant, the state of the finding that its summary became, unless that is open."""
    summaries = (mention for mention in ledger.reports if mention.is_summary and not mention.run_id)
    entries = {mention.ant_id: ledger.entries[mention.finding] for mention in summaries}
    return {ant_id: entry.state for ant_id, entry in entries.items() if not entry.is_open}


def tally(ledger: Ledger) -> Tally:
    still_open = [entry for entry in ledger.entries.values() if entry.is_open]
    severities = Counter(entry.severity for entry in still_open)
    states = Counter(entry.state for entry in ledger.entries.values())
    return Tally(
        open=len(still_open),
        by_severity={severity: severities[severity] for severity in SEVERITIES if severities[severity]},
        by_state={state: states[state] for state in STATES if states[state]},
        new=sum(bool(ledger.is_new(entry)) for entry in still_open) if ledger.has_a_past else None,
    )


def coverage(ledger: Ledger) -> Coverage | None:
    """None where the nodes are not files."""
    if not ledger.files:
        return None
    unread = {name: tuple(lines) for name in ledger.files if (lines := ledger.unread(name))}
    sizes = {name: count_lines(lines) for name, lines in unread.items()}
    most_unread = sorted(sizes, key=lambda name: -sizes[name])[:MAX_UNREAD_LISTED]
    untouched = sum(map(count_lines, ledger.untouched.values()))
    total = sum(n_lines for _, n_lines in ledger.files.values()) - untouched
    return Coverage(
        lines=total,
        lines_read=total - sum(sizes.values()),
        files=len(ledger.files),
        files_read=len(ledger.files) - len(unread),
        unread={name: unread[name] for name in most_unread},
    )
