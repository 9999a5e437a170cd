"""The report for people. It opens with the answer, is at most 200 KB, and says where the rest is."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import takewhile

from swarm_es.domain.documents import counted, digest, listing, shorten
from swarm_es.domain.findings.ledger import Entry, Ledger
from swarm_es.domain.findings.replies import CONFIRMED
from swarm_es.domain.replies import Report
from swarm_es.domain.state import State
from swarm_es.domain.views import stop_causes
from swarm_es.projections import markdown_findings as parts
from swarm_es.projections.escaping import markdown, prose

MAX_BYTES = 200_000
SMALL = 8000
"""The bytes that a section may take. The findings get all that is left."""
_MARK = "<!-- written by swarm-es, "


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
        "Refuted": parts.closed(ledger, "refuted", 2 * small),
        "Unsupported": parts.closed(ledger, "unsupported", small // 2),
        "Dismissed": parts.closed(ledger, "dismissed", small),
        "Gone": parts.closed(ledger, "gone", small),
        "Cost": _cost(report),
        "Why it stopped": _stop(state, report),
        "Caveats": "\n".join(parts.fit([*_caveats(state, ledger, report), *caveats], SMALL)),
        **last,
    }
    opening = _opening(title, state, ledger, report)
    room = most_bytes - 1000 - sum(map(parts.size, [opening, *sections.values()]))
    loaded = {finding.id: finding for finding in report.findings}
    in_full = [loaded[entry.id] for entry in takewhile(lambda entry: entry.id in loaded, listed)]
    sections["Findings"] = parts.open_findings(listed, in_full, room)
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
        "Missing, with no valid result": [name for name, came in state.missing.items() if not came],
        "Late, so not scored": [name for name, came in state.missing.items() if came],
    }
    if unchecked := report.tally.by_state.get("unchecked"):
        yield f"- Unchecked, as no scorer has judged them: {counted(unchecked, 'finding')}."
    if report.tally.by_state.get("confirmed"):
        yield f"- {CONFIRMED}"
    yield from (f"- {caveat}: {listing(names)}." for caveat, names in groups.items() if names)
    if report.ants.rejected:
        yield f"- Results rejected: {report.ants.rejected}. `log --type result.rejected` has them."
