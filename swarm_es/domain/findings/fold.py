"""How each event of findings changes the ledger."""

from collections.abc import Callable, Iterable
from typing import Any

from msgspec.structs import replace

from swarm_es.domain.events import Event
from swarm_es.domain.findings import events as e
from swarm_es.domain.findings.ledger import Baseline, Entry, Ledger, neighbours_of, to_mention
from swarm_es.domain.findings.records import OPEN, CheckedReport, Lines, Look, Move, overlaps, without, worst
from swarm_es.domain.records import Orders

# The files


def _record_files(ledger: Ledger, event: e.SourceRecorded | e.TreeSurveyed) -> None:
    tables = (ledger.read, ledger.changed, ledger.dealt, ledger.pieces, ledger.edits, ledger.untouched)
    for name in (*event.files, *event.removed):
        for table in tables:
            table.pop(name, None)
    for name in event.removed:
        del ledger.files[name]
    ledger.removed = ledger.removed.union(event.removed) - event.files.keys()
    ledger.commit = event.commit


def _source_recorded(ledger: Ledger, event: e.SourceRecorded) -> None:
    is_first = not ledger.files
    _record_files(ledger, event)
    ledger.files |= event.files
    if not is_first:
        ledger.changed |= {name: [(1, n_lines)] for name, (_, n_lines) in event.files.items() if n_lines}


def _tree_surveyed(ledger: Ledger, event: e.TreeSurveyed) -> None:
    still_dealt = {
        name: ledger.dealt[name]
        for name, file in event.files.items()
        if name in ledger.dealt and ledger.files.get(name) == (file.digest, file.n_lines)
    }
    _record_files(ledger, event)
    for name, file in event.files.items():
        ledger.files[name], ledger.pieces[name] = (file.digest, file.n_lines), file.pieces
        if file.edits or file.untouched:
            ledger.edits[name], ledger.untouched[name] = file.edits, file.untouched
        if file.read:
            ledger.read[name] = list(file.read)
        if file.owed:
            ledger.changed[name], ledger.dealt[name] = list(file.owed), list(file.owed)
        for piece in file.pieces if ledger.departed else ():
            ledger.departed.pop(piece.id, None)
    ledger.departed |= event.departed
    ledger.dealt |= still_dealt
    # These name lines, which now mean something else.
    stale = {*event.files, *event.removed}
    ledger.leads = [replace(lead, lines=None) if lead.file in stale else lead for lead in ledger.leads]
    if ledger.mapped:
        ledger.mapped = tuple(tuple(one for one in part if one.file not in stale) for part in ledger.mapped)


def _baseline_taken(ledger: Ledger, event: e.BaselineTaken) -> None:
    ledger.baseline = Baseline(run_id=event.run_id, uid=event.uid)
    ledger.read = {name: list(ranges) for name, ranges in event.read.items()}
    ledger.changed = {name: list(ranges) for name, ranges in event.changed.items()}


def _owe(ledger: Ledger, name: str, more: Iterable[Lines] = ()) -> None:
    if owed := without([*ledger.changed.pop(name, ()), *more], ledger.read.get(name, ())):
        ledger.changed[name] = owed


def deal(ledger: Ledger, orders: Orders) -> None:
    """From now on an ant's part is owed, until it has been read."""
    for part in orders.reading:
        ledger.dealt.setdefault(part.file, []).append((part.first_line, part.last_line))
        if orders.digests:  # Format 2 gave orders to ants that might never start.
            _owe(ledger, part.file, [(part.first_line, part.last_line)])
    mark_reviewed(ledger, orders.rechecks)


def deal_afresh(ledger: Ledger, *, unchecked_too: bool) -> None:
    """What was tried in vain may be handed out again."""
    ledger.dealt = {}
    for entry in ledger.entries.values():
        if unchecked_too or entry.is_outdated:
            entry.reviewed = False
        _note_awaiting(ledger, entry)


def _result_checked(ledger: Ledger, event: e.ResultChecked) -> None:
    ledger.checked.add(event.ant_id)
    ledger.n_fruitless += 1
    ledger.leads += event.leads
    ledger.not_found.pop(event.ant_id, None)
    if event.not_found:
        ledger.not_found[event.ant_id] = event.not_found
    for name, ranges in event.read.items():
        ledger.read.setdefault(name, []).extend(ranges)
        _owe(ledger, name)


def _pass_began(ledger: Ledger, event: e.PassBegan) -> None:
    if not ledger.last_pass or ledger.last_pass.number != event.number:
        ledger.mapped = None
    ledger.last_pass, ledger.n_fruitless = event, 0
    deal_afresh(ledger, unchecked_too=True)


def _map_recorded(ledger: Ledger, event: e.MapRecorded) -> None:
    ledger.mapped = event.parts


def _owed_waived(ledger: Ledger, event: e.OwedWaived) -> None:
    ledger.changed, ledger.was_waived = {}, True
    for entry in map(ledger.entries.__getitem__, event.findings):
        _set_look(ledger, entry, replace(entry.look, is_outdated=False))


# The findings


def _add(ledger: Ledger, finding: str, report: CheckedReport, logged: tuple[int, int]) -> None:
    mention = to_mention(report, logged)
    ledger.by_file.setdefault(mention.file, []).append(mention)
    ledger.reports.append(mention)
    entry = _attach(ledger, finding, len(ledger.reports) - 1)
    if entry.state == "unchecked":
        entry.is_older = report.is_older and (entry.is_older or len(entry.reports) == 1)
    if report.spot.problem:
        look = Look(state="unsupported", severity=entry.severity, reason=report.spot.problem)
        _set_look(ledger, entry, look)


def _attach(ledger: Ledger, finding: str, number: int) -> Entry:
    mention = ledger.reports[number]
    mention.finding = finding
    if finding not in ledger.entries:
        ledger.entries[finding] = Entry(id=finding, state="unchecked", severity=mention.severity, title="")
        ledger.entries[finding].first_pass = ledger.last_pass.number if ledger.last_pass else 0
        ledger.awaiting[finding] = None
    entry = ledger.entries[finding]
    entry.reports.append(number)
    # Until a scorer or a person has said how bad it is, the worst report counts.
    if entry.state == "unchecked" and not entry.rating:
        entry.severity = worst(entry.severity, mention.severity)
    _follow_first_report(ledger, entry)
    return entry


def _follow_first_report(ledger: Ledger, entry: Entry) -> None:
    entry.reports.sort(key=lambda number: ledger.reports[number].is_gone)
    first = ledger.reports[entry.reports[0]]
    entry.title, entry.file, entry.node = first.title, first.file, first.node
    entry.line, entry.last_line = first.line, first.last_line


def _set_look(ledger: Ledger, entry: Entry, look: Look) -> None:
    for name in Look.__struct_fields__:
        setattr(entry, name, getattr(look, name))
    entry.reviewed = False
    _note_awaiting(ledger, entry)


def _note_awaiting(ledger: Ledger, entry: Entry) -> None:
    if entry.needs_verdict and not entry.reviewed:
        ledger.awaiting[entry.id] = None
    else:
        ledger.awaiting.pop(entry.id, None)


def mark_reviewed(ledger: Ledger, findings: Iterable[str]) -> None:
    for entry in filter(None, map(ledger.entries.get, findings)):  # One may have been merged since.
        entry.reviewed = True
        ledger.awaiting.pop(entry.id, None)


def _reported(ledger: Ledger, event: e.FindingReported) -> None:
    ledger.checked.add(event.report.ant_id)
    if event.finding not in ledger.entries and not event.report.spot.problem:
        ledger.n_fruitless = 0
    _add(ledger, event.finding, event.report, (event.seq, 0))


def _carried(ledger: Ledger, event: e.FindingCarried) -> None:
    for part, report in enumerate(event.reports):
        _add(ledger, event.finding, report, (event.seq, part))
        ledger.reports[-1].is_gone = event.state == "gone"
    entry = ledger.entries[event.finding]
    look = Look(
        state=event.state, severity=event.severity, reason=event.reason, is_outdated=event.is_outdated
    )
    line = entry.line or 1  # Under review, a known finding in code that the change left alone is older.
    is_older = overlaps((line, line), ledger.untouched.get(entry.file or "", ()))
    _set_look(ledger, entry, replace(look, is_older=is_older))
    entry.dismissed_by, entry.is_new, entry.first_pass = event.dismissed_by, False, 0
    entry.dismissal = event.reason if event.state == "dismissed" else event.dismissal


def _move(ledger: Ledger, move: Move, seq: int) -> None:
    mention = ledger.reports[move.report]
    if mention.file != move.file:
        mention.file = move.file
        vars(ledger).pop("by_file", None)
    mention.is_gone = move.site is None
    if move.site:
        mention.site, mention.line, mention.last_line = move.site, move.line, move.last_line
        mention.seen |= {move.site.piece: move.site.span} if move.site.piece else {}
    if move.spot:
        mention.spot_seq, mention.anchor, mention.neighbours = seq, move.spot.anchor, neighbours_of(move.spot)
    _follow_first_report(ledger, ledger.entries[mention.finding])


def _moved(ledger: Ledger, event: e.FindingsMoved | e.FindingFollowed) -> None:
    for move in event.moves:
        _move(ledger, move, event.seq)


def _followed(ledger: Ledger, event: e.FindingFollowed) -> None:
    entry = ledger.entries[event.finding]
    if scope := ledger.scope_of(entry):
        entry.looks.pop(scope, None)
        entry.looks[scope] = entry.look
    _moved(ledger, event)
    _set_look(ledger, entry, event.look)


def _judged(ledger: Ledger, event: e.FindingJudged) -> None:
    look = Look(
        state=event.state,
        severity=event.severity,
        reason=event.reason,
        lifts_dismissal=event.lifts_dismissal,
        is_older=event.is_older,
    )
    _set_look(ledger, ledger.entries[event.finding], look)


def _merged(ledger: Ledger, event: e.FindingMerged) -> None:
    duplicate, kept = ledger.entries.pop(event.finding), ledger.entries[event.into]
    ledger.awaiting.pop(duplicate.id, None)
    for number in duplicate.reports:
        _attach(ledger, kept.id, number)
    kept.is_new &= duplicate.is_new
    kept.is_older &= duplicate.is_older
    if duplicate.rating and not kept.rating:
        kept.rating = kept.severity = duplicate.rating
    ledger.merged[duplicate.id] = kept.id


def _split(ledger: Ledger, event: e.FindingSplit) -> None:
    entry = ledger.entries[event.finding]
    entry.reports.remove(event.report)
    _follow_first_report(ledger, entry)
    if entry.state == "unchecked":
        entry.severity = worst(*(ledger.reports[number].severity for number in entry.reports))
    _attach(ledger, event.to, event.report).is_new = not ledger.reports[event.report].run_id


def _reviewed(ledger: Ledger, event: e.FindingsReviewed) -> None:
    mark_reviewed(ledger, event.findings)


def _decided(ledger: Ledger, event: e.Decided) -> Entry:
    if event.file:
        ledger.decisions[event.file] = event.finding
        if not event.author:
            ledger.own_decisions.add(event.file)
    return ledger.entries[event.finding]


def _dismissed(ledger: Ledger, event: e.FindingDismissed) -> None:
    entry = _decided(ledger, event)
    entry.dismissed_by, entry.dismissal = event.author or event.actor, event.reason
    entry.looks = {scope: replace(look, lifts_dismissal=False) for scope, look in entry.looks.items()}
    if entry.state in (*OPEN, "dismissed"):
        dismissed = replace(entry.look, state="dismissed", reason=event.reason)
        _set_look(ledger, entry, replace(dismissed, is_outdated=False, lifts_dismissal=False))


def _reopened(ledger: Ledger, event: e.FindingReopened) -> None:
    """It counts as confirmed: a person's word is not put to a scorer."""
    entry = _decided(ledger, event)
    entry.dismissed_by = entry.dismissal = ""
    if entry.state in ("dismissed", "refuted", "unchecked"):
        reason = f"{event.author or event.actor} reopened it: {event.reason}"
        _set_look(ledger, entry, replace(entry.look, state="confirmed", reason=reason))


def _rated(ledger: Ledger, event: e.FindingRated) -> None:
    entry = _decided(ledger, event)
    entry.rating = entry.severity = event.severity


def _undone(ledger: Ledger, event: e.DecisionsUndone) -> None:
    """It is as its ants reported it, and awaits a scorer."""
    entry = ledger.entries[event.finding]
    for name in event.files:
        del ledger.decisions[name]
    entry.dismissed_by, entry.dismissal, entry.rating = "", "", None
    severity = worst(*(ledger.reports[number].severity for number in entry.reports))

    def undecided(look: Look) -> Look:
        if look.state == "gone":
            return look
        # A dismissal outlasts edits, so nobody may have found the defect in that version of the code.
        is_outdated = look.is_outdated or (look.state == "dismissed" and bool(entry.looks))
        return replace(look, state="unchecked", severity=severity, reason="", is_outdated=is_outdated)

    entry.looks = {scope: undecided(look) for scope, look in entry.looks.items()}
    _set_look(ledger, entry, undecided(entry.look))


FOLDS: dict[type[Event], Callable[[Ledger, Any], None]] = {
    e.SourceRecorded: _source_recorded,
    e.TreeSurveyed: _tree_surveyed,
    e.BaselineTaken: _baseline_taken,
    e.PassBegan: _pass_began,
    e.MapRecorded: _map_recorded,
    e.OwedWaived: _owed_waived,
    e.ResultChecked: _result_checked,
    e.FindingReported: _reported,
    e.FindingCarried: _carried,
    e.FindingsMoved: _moved,
    e.FindingFollowed: _followed,
    e.FindingJudged: _judged,
    e.FindingMerged: _merged,
    e.FindingSplit: _split,
    e.FindingsReviewed: _reviewed,
    e.FindingDismissed: _dismissed,
    e.FindingReopened: _reopened,
    e.FindingRated: _rated,
    e.DecisionsUndone: _undone,
}
WORKERS_ANSWERS = (e.FindingJudged, e.FindingMerged, e.FindingSplit, e.FindingsReviewed, e.MapRecorded)
"""These count as activity. The others come with an event that does, or are an operator's."""


def fold(ledger: Ledger, event: Event) -> None:
    FOLDS[type(event)](ledger, event)
    ledger.seq = event.seq
