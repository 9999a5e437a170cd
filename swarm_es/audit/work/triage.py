"""People's decisions about findings. Each is an event, and a small file for the team to commit."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Annotated, Literal

import msgspec
from msgspec.structs import replace

from swarm_es.audit.work.survey import Placer
from swarm_es.disk import files
from swarm_es.domain import documents
from swarm_es.domain.errors import InvalidInput
from swarm_es.domain.findings import check, filing, merging
from swarm_es.domain.findings.claims import is_same_title
from swarm_es.domain.findings.events import (
    Decided,
    FindingCarried,
    FindingDismissed,
    FindingFollowed,
    FindingRated,
    FindingReopened,
)
from swarm_es.domain.findings.ledger import Entry, Ledger, neighbours_of, to_mention
from swarm_es.domain.findings.records import CheckedReport, Claim, Severity, Spot
from swarm_es.domain.records import Record
from swarm_es.domain.secrets import mask_document
from swarm_es.engine.batch import Batch
from swarm_es.engine.source import Source
from swarm_es.projections.render import as_json
from swarm_es.source.reports import TRIAGE

Action = Literal["dismiss", "reopen", "rate"]
_Text = Annotated[str, msgspec.Meta(min_length=1, max_length=5000)]
_MAX_BYTES = 1 << 20


class Subject(Record, frozen=True, kw_only=True):
    """Enough of a finding for another session to know it."""

    id: Annotated[str, msgspec.Meta(pattern=r"\AF-[0-9a-f]{6}\Z")]
    title: _Text
    severity: Severity
    file: _Text
    definition: str = ""
    quote: str = ""
    neighbours: tuple[str, str] = ("", "")
    detail: str = ""
    scope: str = ""


class Decision(Record, frozen=True, kw_only=True, omit_defaults=True):
    decision: Action
    severity: Severity | None = None
    reason: _Text
    author: str
    at: Annotated[datetime, msgspec.Meta(tz=True)]
    finding: Subject

    def __post_init__(self) -> None:
        if self.decision == "rate" and not self.severity:
            raise ValueError("a rating needs a `severity`")


def to_event(action: Action, finding: str, reason: str, severity: Severity | None) -> Decided:
    if action == "rate" and severity:
        return FindingRated(finding=finding, reason=reason, severity=severity)
    return (FindingDismissed if action == "dismiss" else FindingReopened)(finding=finding, reason=reason)


def write(tx: Batch, action: Action, event: Decided, report: CheckedReport) -> str | None:
    """Returns the file's name, which no other decision has, so that two people's files merge. It needs a place."""
    entry, site = tx.state.ledger.entries[event.finding], report.site
    if not (entry.file and os.path.isdir(tx.root)):
        return None
    subject = Subject(
        id=entry.id,
        title=entry.title,
        severity=entry.severity,
        file=entry.file,
        definition=site.definition if site else "",
        quote=report.spot.anchor,
        neighbours=neighbours_of(report.spot),
        detail=documents.shorten(report.claim.detail, 1000),
        scope=site.scope[:16] if site else "",
    )
    severity = event.severity if isinstance(event, FindingRated) else None
    data = as_json(
        Decision(
            decision=action,
            severity=severity,
            reason=event.reason,
            author=tx.actor,
            at=tx.now,
            finding=subject,
        )
    )
    name = f"{entry.id}-{action}-{documents.digest(data)[:8]}.json"
    files.replace(os.path.join(tx.root, TRIAGE, name), [data], durable=True)
    return name


def read_all(root: str) -> dict[str, Decision]:
    """By name, the oldest first. One that cannot be read stops them all."""
    folder = os.path.join(root, TRIAGE)
    found = {
        name: _read(os.path.join(folder, name))
        for name in sorted(files.names_in(folder))
        if name.endswith(".json")
    }
    return dict(sorted(found.items(), key=lambda item: item[1].at))


def _read(path: str) -> Decision:
    data = files.read(path, _MAX_BYTES) or b""
    try:
        return msgspec.convert(mask_document(documents.parse(data, _MAX_BYTES)), Decision)
    except (documents.Unusable, msgspec.ValidationError) as error:
        cause = (
            "it has conflict markers"
            if b"<<<<<<<" in data
            else f"it {error}"
            if isinstance(error, documents.Unusable)
            else error
        )
        message = (
            f"The triage file {path} cannot be used: {cause}. Mend it or remove it. No decision was taken in."
        )
        raise InvalidInput("invalid_triage", message, "git status") from None


def take_in(tx: Batch, decisions: dict[str, Decision]) -> None:
    """Records those that are new to a ledger that is up to date. One whose code is not in the tree waits."""
    ledger, placer = tx.state.ledger, Placer(tx.state.ledger, Source(tx.layout, tx.state))
    by_finding = defaultdict(list)
    for name, decision in decisions.items():
        by_finding[decision.finding.id, decision.finding.title].append(name)
    for names in by_finding.values():
        # From the first that is new, so that an older decision that arrives late does not undo a newer one.
        due = names[next((at for at, name in enumerate(names) if name not in ledger.decisions), len(names)) :]
        subject = decisions[names[-1]].finding
        if not (due and (entry := _entry_for(tx, placer, subject))):
            continue
        for name in due:
            one = decisions[name]
            tx.emit(
                replace(
                    to_event(one.decision, entry.id, one.reason, one.severity), author=one.author, file=name
                )
            )
        if subject.scope not in ledger.scope_of(entry) and entry.has_code and not entry.is_outdated:
            tx.emit(FindingFollowed(finding=entry.id, moves=(), look=replace(entry.look, is_outdated=True)))


def _entry_for(tx: Batch, placer: Placer, subject: Subject) -> Entry | None:
    """The ledger's own finding, or else a new one at the subject's code."""
    ledger = tx.state.ledger
    if not (spot := _find_code(ledger, placer, subject)):
        return None
    claim = Claim(
        title=subject.title,
        severity=subject.severity,
        file=spot.file,
        quote=spot.anchor,
        detail=subject.detail,
    )
    report = placer.place(
        CheckedReport(ant_id="triage", run_id=TRIAGE, claim=claim, spot=spot, words=merging.words_of(claim))
    )
    ours, named = to_mention(report), ledger.find(subject.id)
    for mention in ledger.by_file.get(spot.file, ()):
        entry = ledger.entries[mention.finding]
        is_here = mention.line == spot.line and (
            entry is named or is_same_title(mention.title, subject.title)
        )
        if (
            entry.state != "unsupported"
            and not mention.is_gone
            and (is_here or merging.likeness(ours, mention, True))
        ):
            return entry
    finding = filing.new_id(ledger, ours, None) if named else subject.id
    carried = FindingCarried(
        finding=finding,
        state="unchecked",
        severity=subject.severity,
        reason="",
        dismissed_by="",
        reports=(report,),
    )
    return ledger.entries[tx.emit(carried).finding]


def _find_code(ledger: Ledger, placer: Placer, subject: Subject) -> Spot | None:
    """In its own file, or where a definition of that name is now."""
    homes = [
        name
        for name, pieces in ledger.pieces.items()
        if any(piece.name == subject.definition for piece in pieces)
    ]
    is_at_home = subject.file in homes or not subject.definition or _has_it_outside(ledger, placer, subject)
    spots = list(
        _spots(placer, subject, [subject.file] * (subject.file in ledger.files) if is_at_home else homes)
    )

    def n_neighbours(spot: Spot) -> int:
        return sum(a == b for a, b in zip(neighbours_of(spot), subject.neighbours, strict=True))

    best = max(spots, key=n_neighbours, default=None)
    return best if best and (n_neighbours(best) or (len(spots) == 1 and is_at_home)) else None


def _has_it_outside(ledger: Ledger, placer: Placer, subject: Subject) -> bool:
    """Its definition is still there, in a file that this audit does not cover. One elsewhere is then a copy."""
    page = None if subject.file in ledger.files else placer.page(subject.file)
    return bool(page and any(piece.name == subject.definition for piece in page.pieces))


def _spots(placer: Placer, subject: Subject, names: Sequence[str]) -> Iterator[Spot]:
    for page in filter(None, map(placer.page, names)):
        if not subject.quote:
            yield Spot(file=page.file.name)
            continue
        own = [piece for piece in page.pieces if piece.name == subject.definition or not subject.scope]
        found = [
            at
            for at in page.file.occurrences(subject.quote)
            if any(one.first <= at[0] <= one.last for one in own)
        ]
        yield from (check.spot_at(page.file, lines, subject.quote, len(found)) for lines in found)
        if not found and page.file.name == subject.file:  # A decision outlasts an edit of its own line.
            yield from (
                check.spot_at(page.file, (at, at), page.file.lines[at - 1].strip(), 1)
                for at in page.similar_line(subject.quote, own)
            )
