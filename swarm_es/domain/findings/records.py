"""The values that the events of findings carry. Their stored shape is part of the log format."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple, get_args

from swarm_es.domain.records import Record

Severity = Literal["critical", "high", "medium", "low"]
FindingState = Literal["unchecked", "confirmed", "refuted", "unsupported", "dismissed", "gone"]
Lines = tuple[int, int]
"""The first and the last, counted from 1."""
Fingerprint = tuple[str, int]
"""A file's digest, and how many lines it has."""

SEVERITIES: tuple[Severity, ...] = get_args(Severity)
"""The worst first."""
STATES: tuple[FindingState, ...] = get_args(FindingState)
OPEN = frozenset({"unchecked", "confirmed"})


class Claim(Record, frozen=True, kw_only=True, omit_defaults=True):
    """A finding in an ant's own words."""

    title: str
    severity: Severity = "medium"
    file: str | None = None
    node: str | None = None
    line: int | None = None
    quote: str = ""
    detail: str = ""
    fix: str = ""
    evidence: tuple[str, ...] = ()
    introduced: bool | None = None
    """Whether the change under review brought it in, if the ant said so."""


class Spot(Record, frozen=True, kw_only=True, omit_defaults=True):
    """What the free check saw where a claim points."""

    file: str | None = None
    line: int | None = None
    last_line: int | None = None
    code: tuple[str, ...] = ()
    """Those lines, and a few on each side."""
    code_from: int = 1
    anchor: str = ""
    """The text by which a later run finds this place again."""
    occurrences: int = 0
    """Of the anchor, in the file."""
    problem: str | None = None
    """Why the claim is unsupported."""

    @property
    def quoted(self) -> tuple[str, ...]:
        if self.line is None or self.last_line is None:
            return ()
        return self.code[self.line - self.code_from : self.last_line - self.code_from + 1]


class Site(Record, frozen=True, kw_only=True, omit_defaults=True, gc=False):
    """Where a report lies in the audited tree, in terms that moving and reformatting do not change."""

    piece: str = ""
    """Its id. Empty for a whole file, and in a file that the audit does not cover."""
    span: tuple[int, int] = (0, 0)
    """From the start of that piece, in characters that are not white space."""
    definition: str = ""
    scope: str
    """The digest of the code that a verdict on it rests on."""
    is_outside: bool = False


class CheckedReport(Record, frozen=True, kw_only=True, omit_defaults=True):
    ant_id: str
    claim: Claim
    spot: Spot
    words: str = ""
    """What later reports are compared with."""
    from_summary: bool = False
    """The result listed no findings, so this was made from its summary."""
    is_summary: bool = False
    """The ant's summary says the same, and so stands or falls with it."""
    run_id: str | None = None
    """Set if an earlier run made it."""
    site: Site | None = None
    is_older: bool = False
    """It was there before the change under review."""


class Lead(Record, frozen=True, kw_only=True):
    """A file, or some lines of it, that an ant thinks is worth a look."""

    file: str
    why: str = ""
    lines: Lines | None = None


class Look(Record, frozen=True, kw_only=True, omit_defaults=True, gc=False):
    """How a finding stands with one version of its code."""

    state: FindingState
    severity: Severity
    reason: str = ""
    is_outdated: bool = False
    """It was given for another version, so a new look is owed."""
    lifts_dismissal: bool = False
    """A scorer has found that the reason for the dismissal does not hold for this version."""
    is_older: bool = False


class Move(Record, frozen=True, kw_only=True, omit_defaults=True):
    """Where a report's code is now. Without a site it is nowhere, and `file` is where it may come back."""

    report: int
    """Its place among all reports of the ledger."""
    file: str
    line: int | None = None
    last_line: int | None = None
    site: Site | None = None
    spot: Spot | None = None
    """The code around it, if that has changed."""


class KnownPiece(Record, frozen=True, array_like=True, gc=False):
    """A definition, or a stretch of other text. It begins after the piece before it."""

    id: str
    """Its digest, and a number if the tree has had the same text more than once."""
    last_line: int
    name: str


class Departed(NamedTuple):
    """What is remembered of a piece that has left the tree, in case it comes back."""

    file: str
    name: str
    status: Literal["read", "owed", "unread"]


class Edit(NamedTuple):
    """What a change under review did at one place."""

    line: int
    n_added: int
    """From that line on."""
    removed: tuple[str, ...]
    """Just before it."""


class SurveyedFile(Record, frozen=True, kw_only=True, omit_defaults=True):
    digest: str
    n_lines: int
    pieces: tuple[KnownPiece, ...] = ()
    read: tuple[Lines, ...] = ()
    owed: tuple[Lines, ...] = ()
    edits: tuple[Edit, ...] = ()
    untouched: tuple[Lines, ...] = ()
    """Where a change is reviewed, the pieces that are none of it."""


def worst(*severities: Severity) -> Severity:
    return min(severities, key=SEVERITIES.index)


def is_at_least(severity: Severity, threshold: Severity) -> bool:
    return SEVERITIES.index(severity) <= SEVERITIES.index(threshold)


def place(name: str | None, line: int | None) -> str:
    return f"{name}:{line}" if name and line else name or ""


def joined(ranges: Iterable[Lines]) -> list[Lines]:
    """The same lines, in order, in as few ranges as hold them."""
    result: list[Lines] = []
    for first, last in sorted(ranges):
        if result and first <= result[-1][1] + 1:
            first, last = result[-1][0], max(last, result.pop()[1])
        result.append((first, last))
    return result


def without(ranges: Iterable[Lines], others: Iterable[Lines]) -> list[Lines]:
    """The lines of some ranges that none of the others covers."""
    result, holes = [], joined(others)
    for first, last in joined(ranges):
        for start, end in holes:
            if first < start <= last:
                result.append((first, start - 1))
            if start <= last and first <= end:
                first = end + 1
        if first <= last:
            result.append((first, last))
    return result


def overlaps(lines: Lines, ranges: Iterable[Lines]) -> bool:
    return any(first <= lines[1] and lines[0] <= last for first, last in ranges)


def count_lines(ranges: Iterable[Lines]) -> int:
    return sum(last - first + 1 for first, last in ranges)


def edits_in(edits: Iterable[Edit], ranges: Sequence[Lines]) -> Iterator[Edit]:
    """Lines that were removed at the end of a range belong to it too."""
    for edit in edits:
        lines = (edit.line, edit.line + edit.n_added - 1) if edit.n_added else (edit.line - 1, edit.line)
        if overlaps(lines, ranges):
            yield edit
