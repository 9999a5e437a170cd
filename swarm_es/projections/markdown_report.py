"""The report for people. It opens with the answer, is at most 200 KB, and says where the rest is."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice, takewhile

from swarm_es.domain.documents import counted, digest, listing, shorten
from swarm_es.domain.findings.ledger import Entry, Ledger
from swarm_es.domain.findings.records import FindingState
from swarm_es.domain.findings.replies import CONFIRMED, Coverage, Finding
from swarm_es.domain.replies import Report
from swarm_es.domain.state import State
from swarm_es.domain.views import stop_causes
from swarm_es.projections.escaping import code_block, code_span, markdown, markdown_block, prose

MAX_BYTES = 200_000
SMALL = 8000
"""The bytes that a section may take. The findings get all that is left."""
_MARK = "<!-- written by swarm-es, "
_QUOTED_LINES, _UNREAD_FILES = 15, 25


def compose(
    state: State,
    ledger: Ledger,
    report: Report,
    listed: Sequence[Entry],
    *,
    title: str,
    before: Mapping[str, str],
    after: Mapping[str, str],
    caveats: Iterable[str] = (),
    last: Mapping[str, str] = {},
    most_bytes: int = MAX_BYTES,
) -> str:
    """`listed` are the open findings to show. A goal's own sections come `before` and `after` them, and `last`."""
    small = SMALL * most_bytes // MAX_BYTES
    sections = {
        **before,
        "Findings": "",
        **after,
        "Refuted": closed(ledger, "refuted", 2 * small),
        "Unsupported": closed(ledger, "unsupported", small // 2),
        "Dismissed": closed(ledger, "dismissed", small),
        "Gone": closed(ledger, "gone", small),
        "Cost": _cost(report),
        "Why it stopped": _stop(state, report),
        "Caveats": "\n".join(fit([*_caveats(state, ledger, report), *caveats], SMALL)),
        **last,
    }
    opening = _opening(title, state, ledger, report)
    room = most_bytes - 1000 - sum(map(size, [opening, *sections.values()]))
    loaded = {finding.id: finding for finding in report.findings}
    in_full = [loaded[entry.id] for entry in takewhile(lambda entry: entry.id in loaded, listed)]
    sections["Findings"] = open_findings(listed, in_full, room)
    text = opening + "".join(f"## {title}\n\n{body}\n\n" for title, body in sections.items() if body)
    return f"{text}{_MARK}{digest(text.encode())} -->\n"


def is_untouched(text: str) -> bool:
    """Whether this is a report of ours that nobody has edited, and so may be replaced."""
    body, _, mark = text.replace("\r\n", "\n").rpartition(_MARK)
    return mark.strip() == f"{digest(body.encode())} -->"


def _opening(title: str, state: State, ledger: Ledger, report: Report) -> str:
    """That an audit is incomplete comes first, so that nobody stops reading at "No open findings"."""
    figures, owed, coverage = report.tally, report.owed, report.coverage
    has_lines = bool(coverage and coverage.lines)
    sentences = [
        owed and not owed.is_complete and f"**Incomplete:** {markdown(shorten(str(owed), 2000))}.",
        _blame(ledger) if ledger.base else (figures.by_state or owed) and f"**{figures.headline}.**",
        figures.states and f"In all: {figures.states}.",
        f"Read: {coverage}." if has_lines else ledger.base and "It has no code to read.",
        owed and owed.never_read and f"**Never read: {counted(owed.never_read, 'line')}.**",
        report.stop_reason == "in_progress" and "This is a partial result.",
    ]
    origin = [
        f"Run {markdown(shorten(state.run_id, 200))}",
        ledger.commit and f"commit {ledger.commit:.12}",
        ledger.base and f"the change since {ledger.base:.12}",
        ledger.baseline and f"baseline {markdown(shorten(ledger.baseline.run_id, 200))}",
    ]
    blocks = [
        f"# {prose(shorten(title, 300))}",
        " ".join(str(part) for part in sentences if part),
        ", ".join(str(part) for part in origin if part) + ".",
    ]
    return "".join(f"{block}\n\n" for block in blocks if block)


def _blame(ledger: Ledger) -> str:
    """What a change brought in, apart from what was there before."""
    still_open = ledger.open()
    severities = Counter(entry.severity for entry in still_open if not entry.is_older)
    breakdown = ", ".join(f"{count} {severity}" for severity, count in severities.items())
    own = f"{counted(severities.total(), 'open finding')}: {breakdown}" if severities else "no open finding"
    n_older = len(still_open) - severities.total()
    return f"**This change has {own}.**" + f" Older, and listed apart: {n_older:,}." * bool(n_older)


def _stop(state: State, report: Report) -> str:
    if report.stop_reason == "in_progress":
        return "It has not stopped: this is a partial result."
    fired = [f"- {markdown(check.rule)}: {check.detail}" for check in stop_causes(state)]
    return "\n".join(fired) or markdown(shorten(report.stop_reason, 1000))


def _cost(report: Report) -> str:
    ants, iterations = report.ants, counted(report.iterations_completed, "iteration")
    work = f"{counted(ants.expected, 'ant')} dispatched, {ants.accepted} accepted, {iterations} closed"
    return f"{work}. Cost: {markdown(str(report.cost))}."


def _caveats(state: State, ledger: Ledger, report: Report) -> Iterator[str]:
    groups = {
        "Cited a file or a line that does not exist": list(ledger.not_found),
        "Missing, with no valid result": state.left_behind_as("missing"),
        "Late, so not scored": state.left_behind_as("late"),
    }
    if unchecked := report.tally.by_state.get("unchecked"):
        yield f"- Unchecked, as no scorer has judged them: {counted(unchecked, 'finding')}."
    if report.tally.by_state.get("confirmed"):
        yield f"- {CONFIRMED}"
    yield from (f"- {caveat}: {listing(names)}." for caveat, names in groups.items() if names)
    if report.ants.rejected:
        yield f"- Results rejected: {report.ants.rejected}. `log --type result.rejected` has them."


def size(text: str) -> int:
    return len(text.encode())


def fit(blocks: Iterable[str], room: int) -> list[str]:
    """As many of the first blocks as fit into so many bytes, each with a blank line after it."""
    kept = []
    for block in blocks:
        if (room := room - size(block) - 2) < 0:
            break
        kept.append(block)
    return kept


def short_list(lines: Iterable[str], total: int, room: int, rest: str) -> str:
    """A list that says how much of it is left out, and where that is."""
    kept = fit(lines, room - 200)
    return "\n".join(kept + [f"- … and {total - len(kept):,} more: `{rest}`"] * (len(kept) < total))


def open_findings(entries: Sequence[Entry], loaded: Sequence[Finding], room: int) -> str:
    """In full while there is room, then a line each. `loaded` are the first of `entries`."""
    blocks = [_in_full(number, finding) for number, finding in enumerate(loaded, 1)]
    full = fit(blocks, room)
    if len(full) == len(entries):
        return "\n\n".join(full)
    full = fit(full, room * 3 // 4)
    rest = entries[len(full) :]
    lines = short_list(map(_line, rest), len(rest), room // 4 - 100, "swarm-es findings --format json")
    return "\n\n".join([*full, f"### {counted(len(rest), 'more finding')}", lines])


def table(entries: Sequence[Entry], room: int) -> str:
    """A row for each, as far as there is room."""
    if not entries:
        return ""
    places = (code_span(entry.place).replace("|", "\\|") if entry.place else "" for entry in entries)
    rows = (
        f"| {entry.severity} | {markdown(entry.title)} | {place} | {entry.id} |"
        for entry, place in zip(entries, places, strict=True)
    )
    kept = fit(rows, room - 200)
    rest = f"\n\n… and {len(entries) - len(kept):,} more: `swarm-es findings`" * (len(kept) < len(entries))
    return "\n".join(["| Severity | Finding | Place | Id |", "|---|---|---|---|", *kept]) + rest


def _in_full(number: int, finding: Finding) -> str:
    facts = [f"**{finding.severity}**", finding.place and code_span(finding.place)]
    facts += [*map(markdown, finding.labels), finding.id]
    quote = finding.quote.split("\n")
    others = dict.fromkeys(report.title for report in finding.reports if report.title != finding.title)
    parts = [
        f"### {number}. {prose(finding.title)}",
        " · ".join(filter(None, facts)),
        finding.quote and code_block("\n".join(quote[:_QUOTED_LINES] + ["…"] * (len(quote) > _QUOTED_LINES))),
        markdown_block(finding.detail),
        finding.detail.endswith("…") and rest_of(finding.reports[0].ant_id),
        finding.evidence and _labelled("Evidence", "\n".join(f"- {text}" for text in finding.evidence)),
        finding.fix and _labelled("Fix", finding.fix),
        finding.reason and _labelled("Verdict", finding.reason),
        others and _labelled("Also reported as", "\n".join(f"- {title}" for title in list(others)[:3])),
    ]
    return "\n\n".join(str(part) for part in parts if part)


def rest_of(ant_id: str) -> str:
    return f"The rest: `swarm-es why ant {ant_id} --json`"


def _labelled(label: str, text: str) -> str:
    gap = "\n\n" if text.startswith("- ") else " "
    return f"**{label}:**{gap}{markdown_block(text)}"


def _line(entry: Entry) -> str:
    return f"- **{entry.severity}** {prose(entry.title)}{_where(entry)}"


def _where(entry: Entry) -> str:
    return f" ({code_span(entry.place)}, {entry.id})" if entry.place else f" ({entry.id})"


def closed(ledger: Ledger, state: FindingState, room: int) -> str:
    entries = [entry for entry in ledger.ranked() if entry.state == state]
    return short_list(map(_closed_line, entries), len(entries), room, "swarm-es findings --all")


def _closed_line(entry: Entry) -> str:
    """An unsupported claim is not repeated: it is about code that does not exist."""
    if entry.state == "unsupported":
        return f"- Unsupported{_where(entry)}: {prose(entry.reason)}."
    verdict = (
        f"Dismissed by {markdown(entry.dismissed_by)}"
        if entry.state == "dismissed"
        else entry.state.capitalize()
    )
    return f"- {verdict}{_where(entry)}: “{prose(entry.title)}” {prose(entry.reason)}".rstrip()


def not_read(coverage: Coverage, room: int) -> str:
    if not coverage.unread:
        return ""
    unread = coverage.files - coverage.files_read
    opening = f"{counted(coverage.lines - coverage.lines_read, 'line')} in {counted(unread, 'file')}:"
    return (
        f"{opening}\n\n{short_list(_unread(coverage), unread, room - 100, 'swarm-es findings --format json')}"
    )


def _unread(coverage: Coverage) -> Iterator[str]:
    for name, ranges in islice(coverage.unread.items(), _UNREAD_FILES):
        yield f"- {code_span(shorten(name, 300))}: lines {listing((f'{a}-{b}' for a, b in ranges), 5)}"
