"""What the events of findings add up to. It holds what decisions need; details and code stay in the log."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from swarm_es.domain.findings.events import PassBegan
from swarm_es.domain.findings.records import (
    OPEN,
    SEVERITIES,
    CheckedReport,
    Departed,
    Edit,
    FindingState,
    Fingerprint,
    KnownPiece,
    Lead,
    Lines,
    Look,
    Severity,
    Site,
    Spot,
    count_lines,
    place,
    without,
)
from swarm_es.domain.records import Reading


class Mention(Struct, kw_only=True, omit_defaults=True, gc=False):
    """One report, as far as merging it and following its code need it."""

    finding: str
    ant_id: str
    title: str
    severity: Severity
    file: str | None = None
    node: str | None = None
    line: int | None = None
    last_line: int | None = None
    words: str = ""
    from_summary: bool = False
    is_summary: bool = False
    run_id: str | None = None
    logged: tuple[int, int] = (0, 0)
    """The event that has all of it, and its place among that event's reports."""
    spot_seq: int = 0
    """The event that has a newer view of its code, if any."""
    anchor: str = ""
    neighbours: tuple[str, str] = ("", "")
    """How the lines before and after its quote begin. They tell equal lines apart."""
    site: Site | None = None
    """The last that it had."""
    is_gone: bool = False
    """Its code is nowhere in the tree."""
    seen: dict[str, tuple[int, int]] = {}
    """Its span in each piece that it has been found in."""


class Entry(Struct, kw_only=True, omit_defaults=True, gc=False):
    """One finding. Its title and place are those of its first report."""

    id: str
    state: FindingState
    severity: Severity
    title: str
    file: str | None = None
    node: str | None = None
    line: int | None = None
    last_line: int | None = None
    reports: list[int] = []
    """Places in `Ledger.reports`."""
    reason: str = ""
    dismissed_by: str = ""
    dismissal: str = ""
    """The reason. Both stay while the finding is gone, since its code may come back."""
    is_outdated: bool = False
    """Its code has changed since it got its state."""
    lifts_dismissal: bool = False
    is_older: bool = False
    rating: Severity | None = None
    """A person's, which no worker changes."""
    looks: dict[str, Look] = {}
    """How it stood with earlier versions of its code, by their digests, the latest last."""
    is_new: bool = True
    """It does not come from the baseline."""
    reviewed: bool = False
    """It has been put to a worker to judge, in this pass."""
    first_pass: int = 0
    """The pass in which it was reported."""

    @property
    def look(self) -> Look:
        return Look(**{name: getattr(self, name) for name in Look.__struct_fields__})

    def as_triaged(self, look: Look) -> Look:
        """A look, with what people have decided since."""
        look = replace(look, severity=self.rating or look.severity)
        if self.dismissed_by and look.state in OPEN and not look.lifts_dismissal:
            return replace(look, state="dismissed", reason=self.dismissal)
        if not self.dismissed_by and look.state == "dismissed":
            return replace(look, state="unchecked", reason="")
        return look

    @property
    def is_open(self) -> bool:
        return self.state in OPEN

    @property
    def needs_verdict(self) -> bool:
        return self.state == "unchecked" or self.is_outdated

    @property
    def needs_recheck(self) -> bool:
        """Its code has changed, and the audit is incomplete until a worker has looked again."""
        return self.is_outdated and self.state != "dismissed"

    @property
    def has_code(self) -> bool:
        """Its code is there, so it can take further reports, and is carried to the next run."""
        return self.state not in ("unsupported", "gone")

    @property
    def place(self) -> str:
        return place(self.file or self.node, self.line)


class Baseline(Struct, frozen=True, kw_only=True):
    run_id: str
    uid: str


class Ledger(Struct, kw_only=True, omit_defaults=True, dict=True):
    entries: dict[str, Entry] = {}
    reports: list[Mention] = []
    merged: dict[str, str] = {}
    """The ids of duplicates, each with the finding that it became part of."""
    checked: set[str] = set()
    """The ants whose results have brought anything."""
    not_found: dict[str, tuple[str, ...]] = {}
    """By ant, the citations in its evidence that do not exist."""
    leads: list[Lead] = []
    awaiting: dict[str, None] = {}
    """The findings that are unchecked or outdated, and not `reviewed`, oldest first."""

    commit: str | None = None
    files: dict[str, Fingerprint] = {}
    removed: set[str] = set()
    """Nodes whose file has left."""
    read: dict[str, list[Lines]] = {}
    """A range is listed once for each time that it was read."""
    changed: dict[str, list[Lines]] = {}
    """What is owed a reading: it is new or changed, or was given to an ant that has not read it."""
    dealt: dict[str, list[Lines]] = {}
    """What no further ant is given for now: an ant has it, or it changed while the ants were at work."""
    pieces: dict[str, tuple[KnownPiece, ...]] = {}
    departed: dict[str, Departed] = {}
    edits: dict[str, tuple[Edit, ...]] = {}
    untouched: dict[str, tuple[Lines, ...]] = {}
    decisions: dict[str, str] = {}
    """The names of the triage files that are on record, each with its finding."""
    own_decisions: set[str] = set()
    """Those that were made in this session."""
    seq: int = 0
    """Of the last event that changed it."""
    n_fruitless: int = 0
    """How many results in a row have brought no new finding."""
    baseline: Baseline | None = None
    last_pass: PassBegan | None = None
    mapped: tuple[tuple[Reading, ...], ...] | None = None
    """The mapper's parts, once it has answered."""
    was_waived: bool = False

    @cached_property
    def by_file(self) -> dict[str | None, list[Mention]]:
        """The fold keeps it up to date."""
        index: dict[str | None, list[Mention]] = {}
        for mention in self.reports:
            index.setdefault(mention.file, []).append(mention)
        return index

    def entries_in(self, files: Iterable[str | None]) -> list[Entry]:
        ids = (mention.finding for file in files for mention in self.by_file.get(file, ()))
        return [self.entries[finding] for finding in dict.fromkeys(ids)]

    @property
    def is_of_files(self) -> bool:
        """Whether the nodes are files. Otherwise they are topics."""
        return bool(self.files or self.removed or self.last_pass)

    @property
    def base(self) -> str | None:
        """The commit against which a change is reviewed, if that is what this audit does."""
        return self.last_pass.base if self.last_pass else None

    @property
    def has_a_past(self) -> bool:
        return bool(self.base or self.baseline or (self.last_pass and self.last_pass.number > 1))

    def is_new(self, entry: Entry) -> bool | None:
        """Against the base of a change, the baseline, or else the pass before. None if there is none."""
        if self.base:
            return not entry.is_older
        if self.baseline or not self.last_pass:
            return entry.is_new if self.baseline else None
        return entry.first_pass == self.last_pass.number if self.has_a_past else None

    def scope_of(self, entry: Entry) -> str:
        mentions = (self.reports[number] for number in entry.reports)
        return scope_at(mention.site for mention in mentions if not mention.is_gone)

    @staticmethod
    def to_id(name: str) -> str:
        """An id may be given in either case, and without its prefix."""
        return "F-" + name.strip().lower().removeprefix("f-")

    def find(self, name: str) -> Entry | None:
        """By its id, or that of one of its duplicates."""
        name = self.to_id(name)
        while name in self.merged:
            name = self.merged[name]
        return self.entries.get(name)

    def ranked(self) -> list[Entry]:
        """The open ones first, then by severity, the confirmed before the unchecked, and by place."""
        return sorted(self.entries.values(), key=_rank)

    def open(self) -> list[Entry]:
        return [entry for entry in self.ranked() if entry.is_open]

    def ants_of(self, entry: Entry) -> list[str]:
        """Those of this session that reported it."""
        mentions = (self.reports[number] for number in entry.reports)
        return list(dict.fromkeys(mention.ant_id for mention in mentions if not mention.run_id))

    def unread(self, file: str) -> list[Lines]:
        return without([(1, self.files[file][1])], [*self.read.get(file, ()), *self.untouched.get(file, ())])

    def count_unread(self, files: Iterable[str] | None = None) -> int:
        """In lines, by default of all files."""
        return sum(count_lines(self.unread(name)) for name in (self.files if files is None else files))


def _rank(entry: Entry) -> tuple[Any, ...]:
    urgency = (not entry.is_open, SEVERITIES.index(entry.severity), entry.state != "confirmed")
    return (*urgency, entry.file or entry.node or "", entry.line or 0)


def to_mention(report: CheckedReport, logged: tuple[int, int] = (0, 0)) -> Mention:
    return Mention(
        finding="",
        ant_id=report.ant_id,
        run_id=report.run_id,
        title=report.claim.title,
        severity=report.claim.severity,
        file=report.spot.file,
        node=report.claim.node,
        line=report.spot.line,
        last_line=report.spot.last_line,
        words=report.words,
        from_summary=report.from_summary,
        is_summary=report.is_summary,
        logged=logged,
        anchor=report.spot.anchor,
        neighbours=neighbours_of(report.spot),
        site=report.site,
        seen={report.site.piece: report.site.span} if report.site and report.site.piece else {},
    )


def scope_at(sites: Iterable[Site | None]) -> str:
    """Names the version of all the code that a finding is about. It is empty if there is none."""
    return " ".join(sorted({site.scope for site in sites if site}))


def neighbours_of(spot: Spot) -> tuple[str, str]:
    at = (spot.line or 0) - spot.code_from
    sides = (reversed(spot.code[:at]), spot.code[at + len(spot.quoted) :])
    before, after = (next(filter(None, ("".join(line.split())[:40] for line in side)), "") for side in sides)
    return before, after
