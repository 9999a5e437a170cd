"""People's decisions about findings. Each is a small file for the team to commit."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from typing import Annotated, Literal

import msgspec
from msgspec.structs import replace

from swarm_es.audit.work import survey
from swarm_es.audit.work.survey import Placer
from swarm_es.disk import files
from swarm_es.domain import documents
from swarm_es.domain.errors import InvalidInput
from swarm_es.domain.findings import check, filing, merging
from swarm_es.domain.findings.claims import is_same_title
from swarm_es.domain.findings.events import (
    Decided,
    DecisionsUndone,
    FindingCarried,
    FindingDismissed,
    FindingFollowed,
    FindingRated,
    FindingReopened,
)
from swarm_es.domain.findings.ledger import Entry, Ledger, neighbours_of, to_mention
from swarm_es.domain.findings.records import CheckedReport, Claim, KnownPiece, Severity, Spot
from swarm_es.domain.records import Record
from swarm_es.domain.secrets import mask_document
from swarm_es.engine.source import Source
from swarm_es.engine.transaction import Batch
from swarm_es.projections.render import as_json
from swarm_es.source.definitions import Piece
from swarm_es.source.discovery import TRIAGE

Action = Literal["dismiss", "reopen", "rate"]
_Text = Annotated[str, msgspec.Meta(min_length=1, max_length=5000)]
_MAX_BYTES = 1 << 20
_LEAST_ALIKE = 0.3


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
    fix: str = ""
    scope: str = ""
    audit: str = ""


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

    @property
    def name(self) -> str:
        """Of its file. It follows from what is decided, so two people's files merge, and an edit is noticed."""
        return f"{self.finding.id}-{self.decision}-{documents.digest(as_json(self))[:8]}.json"


def to_event(action: Action, finding: str, reason: str, severity: Severity | None) -> Decided:
    if action == "rate" and severity:
        return FindingRated(finding=finding, reason=reason, severity=severity)
    return (FindingDismissed if action == "dismiss" else FindingReopened)(finding=finding, reason=reason)


def write(
    tx: Batch, action: Action, event: Decided, report: CheckedReport, earlier: dict[str, Decision]
) -> str | None:
    """Returns the file's name. A finding that has no place in the project gets no file."""
    ledger, site = tx.state.ledger, report.site
    entry = ledger.entries[event.finding]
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
        fix=documents.shorten(report.claim.fix, 1000),
        scope=site.scope[:16] if site else "",
        audit=_mark(tx),
    )
    # It comes after those that it overrules, even if their author's clock was ahead of ours.
    overruled = (earlier[name] for name in _on_record(ledger).get(entry.id, ()) if name in earlier)
    decision = Decision(
        decision=action,
        severity=event.severity if isinstance(event, FindingRated) else None,
        reason=event.reason,
        author=tx.actor,
        at=max([tx.now, *(one.at + timedelta(milliseconds=1) for one in overruled)]),
        finding=subject,
    )
    files.replace(os.path.join(tx.root, TRIAGE, decision.name), [as_json(decision)], durable=True)
    return decision.name


def read_all(root: str) -> dict[str, Decision]:
    """By name, the oldest first. One that cannot be read stops them all."""
    folder = os.path.join(root, TRIAGE)
    names = (name for name in files.names_in(folder) if name.endswith(".json") and not name.startswith("."))
    found = [_read(os.path.join(folder, name)) for name in sorted(names)]
    return {one.name: one for one in sorted(found, key=lambda one: one.at)}


def _read(path: str) -> Decision:
    data = files.read(path, _MAX_BYTES) or b""
    try:
        return msgspec.convert(mask_document(documents.parse(data, _MAX_BYTES)), Decision)
    except documents.Unusable as error:
        cause = "has conflict markers" if b"<<<<<<<" in data else str(error)
    except msgspec.ValidationError as error:
        cause = f"is no decision: {error}"
    message = f"The triage file {path} {cause}. Mend it or remove it. No decision was taken in."
    raise InvalidInput("invalid_triage", message, "git status")


def catch_up(tx: Batch) -> dict[str, Decision]:
    """Between passes, takes in what the team has decided. Returns all the decisions in the tree."""
    if tx.state.config.swarm.goal != "findings":
        return {}
    decisions, ledger = read_all(tx.root), tx.state.ledger
    survey.current(tx, (one.finding.file for name, one in decisions.items() if name not in ledger.decisions))
    take_in(tx, decisions)
    return decisions


def take_in(tx: Batch, decisions: dict[str, Decision]) -> None:
    """Makes a ledger that is up to date agree with the triage files. One whose code is not in the tree waits."""
    ledger, placer = tx.state.ledger, Placer(tx.state.ledger, Source(tx.layout, tx.state))
    homes = {name: finding for finding, names in _on_record(ledger).items() for name in names}
    for finding, names in _on_record(ledger).items():
        entry, missing = ledger.entries[finding], names - decisions.keys()
        # What was decided here outlasts a switch of branches. Others' decisions hold while their files are there,
        # or while the code is not, as in a session that was copied out of its project.
        is_withdrawn = missing and missing.isdisjoint(ledger.own_decisions)
        if is_withdrawn and entry.has_code and placer.page(entry.file or ""):
            tx.emit(DecisionsUndone(finding=finding, files=tuple(sorted(names))))
    latest: dict[str, Subject] = {}
    last_word = {one.finding.id: one.decision for one in decisions.values() if one.decision != "rate"}
    for name, one in decisions.items():
        # What follows a new one is recorded again, so that a decision that arrives late undoes no newer one.
        if name in ledger.decisions and homes[name] not in latest:
            continue
        # What is open under another objective is no finding of this audit, until one of its ants reports it.
        may_add = one.finding.audit == _mark(tx) or last_word.get(one.finding.id) == "dismiss"
        home = ledger.entries[homes[name]] if name in homes else _entry_for(tx, placer, one.finding, may_add)
        if home:
            event = to_event(one.decision, home.id, one.reason, one.severity)
            tx.emit(replace(event, author=one.author, file=name))
            latest[home.id] = one.finding
    for finding, subject in latest.items():
        entry = ledger.entries[finding]
        if subject.scope not in ledger.scope_of(entry) and entry.has_code and not entry.is_outdated:
            tx.emit(FindingFollowed(finding=finding, moves=(), look=replace(entry.look, is_outdated=True)))


def _mark(tx: Batch) -> str:
    """Tells the audits of one objective from others."""
    return documents.digest(tx.state.objective)[:8]


def _on_record(ledger: Ledger) -> dict[str, set[str]]:
    """The names of the triage files, by the finding that each is now about."""
    names = defaultdict(set)
    for name, finding in ledger.decisions.items():
        if entry := ledger.find(finding):
            names[entry.id].add(name)
    return names


def _entry_for(tx: Batch, placer: Placer, subject: Subject, may_add: bool) -> Entry | None:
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
        fix=subject.fix,
    )
    report = placer.place(
        CheckedReport(ant_id="triage", run_id=TRIAGE, claim=claim, spot=spot, words=merging.words_of(claim))
    )
    ours, named = to_mention(report), ledger.find(subject.id)
    for mention in ledger.by_file.get(spot.file, ()):
        entry = ledger.entries[mention.finding]
        # An id follows from the code, so in another session it may be that of another defect in the same line.
        has_its_id = entry is named and not merging.disagree(ours.words, mention.words, _LEAST_ALIKE)
        is_here = mention.line == spot.line and (has_its_id or is_same_title(mention.title, subject.title))
        has_code = entry.state != "unsupported" and not mention.is_gone
        if has_code and (is_here or merging.likeness(ours, mention, is_dismissed=True)):
            return entry
    if not may_add:
        return None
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
    homes = [name for name in ledger.pieces if _defines(ledger.pieces[name], subject)]
    is_at_home = subject.file in homes or not subject.definition or _has_it_outside(ledger, placer, subject)
    if is_at_home:
        homes = [subject.file] if subject.file in ledger.files else []
    spots = list(_spots(placer, subject, homes))

    def n_neighbours(spot: Spot) -> int:
        return sum(a == b for a, b in zip(neighbours_of(spot), subject.neighbours, strict=True))

    best = max(spots, key=n_neighbours, default=None)
    return best if best and (n_neighbours(best) or (len(spots) == 1 and is_at_home)) else None


def _has_it_outside(ledger: Ledger, placer: Placer, subject: Subject) -> bool:
    """Its definition is still there, in a file that this audit does not cover. One elsewhere is then a copy."""
    page = None if subject.file in ledger.files else placer.page(subject.file)
    return bool(page and _defines(page.pieces, subject))


def _defines(pieces: Sequence[Piece | KnownPiece], subject: Subject) -> bool:
    return any(piece.name == subject.definition for piece in pieces)


def _spots(placer: Placer, subject: Subject, names: Sequence[str]) -> Iterator[Spot]:
    for page in filter(None, map(placer.page, names)):
        if not subject.quote:
            yield Spot(file=page.file.name)
            continue
        own = [piece for piece in page.pieces if piece.name == subject.definition or not subject.scope]
        everywhere = page.file.occurrences(subject.quote)
        found = [at for at in everywhere if any(one.first <= at[0] <= one.last for one in own)]
        yield from (check.spot_at(page.file, lines, subject.quote, len(found)) for lines in found)
        if not found and page.file.name == subject.file:  # A decision outlasts an edit of its own line.
            for at in page.similar_line(subject.quote, own):
                yield check.spot_at(page.file, (at, at), page.file.lines[at - 1].strip(), 1)
