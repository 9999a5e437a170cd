"""The parts of the Markdown report that come from the ledger."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from swarm_es.domain.documents import counted, listing, shorten
from swarm_es.domain.findings.ledger import Entry, Ledger
from swarm_es.domain.findings.records import FindingState
from swarm_es.domain.findings.replies import Coverage, Finding
from swarm_es.projections.escaping import code_block, code_span, markdown, markdown_block, prose

_QUOTED_LINES, _UNREAD_FILES = 15, 25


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
    facts += [*map(markdown, finding.standing), finding.id]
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
