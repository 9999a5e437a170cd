"""The facts about findings. Each records an outcome, so a replay reads no source file."""

from typing import ClassVar, Literal

from msgspec import field

from swarm_es.domain.documents import counted, listing
from swarm_es.domain.events import Event
from swarm_es.domain.findings.records import (
    CheckedReport,
    Departed,
    FindingState,
    Fingerprint,
    Lead,
    Lines,
    Look,
    Move,
    Severity,
    SurveyedFile,
    count_lines,
    place,
)
from swarm_es.domain.records import Reading


class LedgerEvent(Event, frozen=True, kw_only=True):
    since: ClassVar[int] = 2


class FindingEvent(LedgerEvent, frozen=True, kw_only=True):
    finding: str


class SourceRecorded(LedgerEvent, frozen=True, kw_only=True, tag="source.recorded"):
    commit: str | None
    files: dict[str, Fingerprint]
    """Those that are new or have changed since the last such event."""
    removed: tuple[str, ...] = ()


class TreeSurveyed(LedgerEvent, frozen=True, kw_only=True, tag="tree.surveyed"):
    """How the audited files differ from the record, and what of them is read or owed."""

    since: ClassVar[int] = 3
    commit: str | None
    files: dict[str, SurveyedFile]
    removed: tuple[str, ...] = ()
    departed: dict[str, Departed] = field(default_factory=dict)
    """By id, the pieces that are no longer in any file."""


class PassBegan(LedgerEvent, frozen=True, kw_only=True, tag="pass.began"):
    """An `audit` has found work to do, or a changed tree. A pass that is resumed keeps its number."""

    since: ClassVar[int] = 3
    number: int
    reads: Literal["owed", "unread", "again"]
    """How far its ants go: what is owed, then what was never read, then what was."""
    ants: int
    """At most."""
    asked_ants: int | None = None
    asked_usd: float | None = None
    """The latest `--ants` and `--max-usd` that were given, by this pass or an earlier one."""
    exclude: tuple[str, ...] = ()
    context: str = ""
    base: str | None = None
    """The commit against which a change is reviewed."""


class MapRecorded(LedgerEvent, frozen=True, kw_only=True, tag="map.recorded"):
    """Where the mapper would have the ants read, the best part first."""

    since: ClassVar[int] = 3
    worker: str
    parts: tuple[tuple[Reading, ...], ...]


class OwedWaived(LedgerEvent, frozen=True, kw_only=True, tag="owed.waived"):
    """Someone accepted an incomplete audit. What was owed now counts as never read."""

    since: ClassVar[int] = 3
    lines: int
    findings: tuple[str, ...]


class FindingsMoved(LedgerEvent, frozen=True, kw_only=True, tag="findings.moved"):
    """Their code is as it was, at other lines or in another file."""

    since: ClassVar[int] = 3
    moves: tuple[Move, ...]


class FindingFollowed(FindingEvent, frozen=True, kw_only=True, tag="finding.followed"):
    """Its code has changed, left or come back."""

    since: ClassVar[int] = 3
    moves: tuple[Move, ...]
    look: Look


class BaselineTaken(LedgerEvent, frozen=True, kw_only=True, tag="baseline.taken"):
    run_id: str
    uid: str
    read: dict[str, tuple[Lines, ...]]
    """What earlier runs read, and is still as it was."""
    changed: dict[str, tuple[Lines, ...]]


class ResultChecked(LedgerEvent, frozen=True, kw_only=True, tag="findings.checked"):
    """All that a result brought besides its findings, which follow. Left out if that is nothing."""

    ant_id: str
    read: dict[str, tuple[Lines, ...]] = field(default_factory=dict)
    leads: tuple[Lead, ...] = ()
    not_found: tuple[str, ...] = ()
    """The `file:line` citations in its evidence that do not exist."""
    notes: tuple[str, ...] = ()
    """What could not be used."""


class FindingReported(FindingEvent, frozen=True, kw_only=True, tag="finding.reported"):
    """If the finding is known already, the report was merged into it."""

    report: CheckedReport


class FindingCarried(FindingEvent, frozen=True, kw_only=True, tag="finding.carried"):
    """From the baseline, with its reports where their code is now."""

    state: FindingState
    severity: Severity
    reason: str
    dismissed_by: str
    reports: tuple[CheckedReport, ...]
    dismissal: str = ""
    is_outdated: bool = False


class FindingJudged(FindingEvent, frozen=True, kw_only=True, tag="finding.judged"):
    state: FindingState
    severity: Severity
    reason: str
    lifts_dismissal: bool = False
    is_older: bool = False


class FindingMerged(FindingEvent, frozen=True, kw_only=True, tag="finding.merged"):
    """The scorer found it to be a duplicate."""

    into: str
    reason: str


class FindingSplit(FindingEvent, frozen=True, kw_only=True, tag="finding.split"):
    """The scorer found that one of its reports is of another defect."""

    report: int
    """Its place among all reports of the ledger."""
    to: str


class FindingsReviewed(LedgerEvent, frozen=True, kw_only=True, tag="findings.reviewed"):
    """The scorer has answered for these, with a verdict or without."""

    findings: tuple[str, ...]
    worker: str | None = None


class Decided(FindingEvent, frozen=True, kw_only=True):
    """By a person."""

    reason: str
    author: str | None = None
    """Set if it was decided elsewhere, and came in a triage file."""
    file: str | None = None
    """The name of its triage file."""

    @property
    def what(self) -> str:
        return f"rated {self.severity}" if isinstance(self, FindingRated) else self.type.partition(".")[2]


class FindingDismissed(Decided, frozen=True, kw_only=True, tag="finding.dismissed"):
    pass


class FindingReopened(Decided, frozen=True, kw_only=True, tag="finding.reopened"):
    since: ClassVar[int] = 3


class FindingRated(Decided, frozen=True, kw_only=True, tag="finding.rated"):
    since: ClassVar[int] = 3
    severity: Severity


class DecisionsUndone(FindingEvent, frozen=True, kw_only=True, tag="finding.decisions_undone"):
    """One of its triage files has left the tree. Those that remain are recorded again after this."""

    since: ClassVar[int] = 3
    files: tuple[str, ...]
    """All that were on record for it."""


def describe(event: Event) -> str:
    """One line for the timeline; empty for an event that is not about findings."""
    match event:
        case SourceRecorded() | TreeSurveyed():
            removed = f", {len(event.removed)} removed" if event.removed else ""
            at = f" at {event.commit:.12}" if event.commit else ""
            names = f": {listing(event.files, 3)}" if event.files else ""
            return f"{counted(len(event.files), 'file')} new or changed{removed}{at}{names}"
        case PassBegan():
            aim = "what is owed" + ", and then what is unread" * (event.reads != "owed")
            aim = f"the change since {event.base:.12}" if event.base else aim
            return f"pass {event.number}: at most {counted(event.ants, 'ant')} read {aim}"
        case MapRecorded():
            return f"{event.worker} chose {listing((part[0].file for part in event.parts), 5) or 'nothing'}"
        case OwedWaived():
            owed = f"{counted(event.lines, 'line')} and {counted(len(event.findings), 'finding')}"
            return f"accepted as incomplete, with {owed} owed"
        case FindingsMoved():
            places = dict.fromkeys(place(move.file, move.line) for move in event.moves)
            return f"reported code has moved to {listing(places, 3)}"
        case FindingFollowed(look=look):
            if look.is_outdated:
                return f"the code of {event.finding} has changed, so it is to be judged again"
            return f"{event.finding} is now {look.state}. {look.reason}".rstrip()
        case BaselineTaken():
            return f"the baseline is {event.run_id}; {len(event.changed)} files have changed"
        case ResultChecked():
            lines = sum(map(count_lines, event.read.values()))
            read = f"read {counted(lines, 'line')}" if lines else "was checked"
            missing = [f"not found: {listing(event.not_found, 3)}"] if event.not_found else []
            return "; ".join([f"{event.ant_id} {read}", *missing, *event.notes[:3]])
        case FindingReported(report=report):
            where = place(report.spot.file or report.claim.node, report.spot.line)
            if report.spot.problem:
                where = f"unsupported: {report.spot.problem}"
            return f"{event.finding} by {report.ant_id}{f' ({where})' if where else ''}: {report.claim.title}"
        case FindingCarried():
            return (
                f"{event.finding} is known from the baseline, {event.state}: {event.reports[0].claim.title}"
            )
        case FindingJudged():
            return f"{event.finding} is {event.state} ({event.severity}). {event.reason}".rstrip()
        case FindingMerged():
            return f"{event.finding} is a duplicate of {event.into}. {event.reason}".rstrip()
        case FindingSplit():
            return f"a report of {event.finding} is of another defect, {event.to}"
        case FindingsReviewed():
            return f"{event.worker or 'the scorer'} answered for {listing(event.findings, 5) or 'none'}"
        case DecisionsUndone():
            return f"the decisions on {event.finding} are undone, as a triage file was removed or edited"
        case Decided():
            by = f" by {event.author}" if event.author else ""
            return f"{event.finding} was {event.what}{by}: {event.reason}"
    return ""


def ants_of(event: Event) -> tuple[str, ...]:
    if isinstance(event, FindingReported):
        return (event.report.ant_id,)
    return (event.ant_id,) if isinstance(event, ResultChecked) else ()
