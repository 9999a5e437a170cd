"""Following each finding's code through the changes to the tree."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

from msgspec.structs import replace

from swarm_es.audit.rules.differences import Changes
from swarm_es.audit.rules.owed import owed
from swarm_es.audit.rules.page import Page
from swarm_es.domain.findings import check
from swarm_es.domain.findings.claims import is_same_title
from swarm_es.domain.findings.events import FindingFollowed, FindingsMoved, LedgerEvent, TreeSurveyed
from swarm_es.domain.findings.ledger import Entry, Ledger, Mention, neighbours_of, scope_at
from swarm_es.domain.findings.records import Lines, Look, Move, without

REMOVED = "its code was removed, or is no longer audited"
NOT_REPORTED = "an ant has read its code as it is now, and did not report it"
_MOST_OPTIONS = 50

Pages = Callable[[str, bool], Page | None]
"""From a file's name, and whether it may be one that the audit does not cover."""


class _Place(NamedTuple):
    """Where a report's code may be now."""

    page: Page
    lines: Lines | None
    certainty: int
    """3 in its own piece, 2 in one that it was in before, 1 in an edited definition, 0 at a similar line."""
    n_neighbours: int = 0
    distance: int = 0


def reconcile(
    ledger: Ledger, changes: Changes, pages: Pages, commit: str | None, has_scorer: bool
) -> list[LedgerEvent]:
    """The events that bring the ledger up to date with the tree."""
    places = _assign(ledger, changes, pages)
    to_read = {*_to_read_again(ledger, changes, places), *_to_read_at_last(ledger, changes, pages, places)}
    surveyed = changes.survey(commit, to_read)
    shifts: list[Move] = []
    followed = []
    for finding in dict.fromkeys(ledger.reports[number].finding for number in places):
        entry = ledger.entries[finding]
        own = {number: places[number] for number in entry.reports if number in places}
        moves = {number: _move(ledger.reports[number], number, changes, own[number]) for number in own}
        scope = _scope_after(ledger, entry, moves)
        if _is_unchanged(ledger, entry, changes, scope, own):
            shifts += [move for number, move in moves.items() if _differs(ledger.reports[number], move)]
            continue
        found = [place for place in own.values() if place]
        was_passed_over = bool(found) and all(_was_read_without_it(place, surveyed) for place in found)
        shown = (_with_code(ledger.reports[number], move, own[number]) for number, move in moves.items())
        look = _look(ledger, entry, scope, was_passed_over and not has_scorer)
        followed.append(FindingFollowed(finding=finding, moves=tuple(shown), look=entry.as_triaged(look)))
    moved = FindingsMoved(moves=tuple(shifts)) if shifts else None
    return [event for event in (surveyed, moved, *followed) if event]


def _assign(ledger: Ledger, changes: Changes, pages: Pages) -> dict[int, _Place | None]:
    """For each report that the changes may touch, its best place that another has no better claim to."""
    places: dict[int, _Place | None] = {}
    claims = []
    for number, mention in enumerate(ledger.reports):
        state = ledger.entries[mention.finding].state
        if mention.file and state != "unsupported" and _may_have_moved(mention, changes):
            places[number] = None
            is_dismissed = state == "dismissed"  # In doubt a dismissal yields, so that it hides nothing.
            for place in _options(mention, mention.file, changes, pages, is_dismissed):
                rank = (-place.certainty, mention.is_gone, -place.n_neighbours, is_dismissed, place.distance)
                claims.append((rank, number, place))
    tenants: defaultdict[tuple[str, Lines | None], list[Mention]] = defaultdict(list)
    for _, number, place in sorted(claims, key=lambda claim: claim[:2]):
        mention, others = ledger.reports[number], tenants[place.page.file.name, place.lines]
        if not places[number] and all(_may_share(mention, other, place) for other in others):
            places[number] = place
            others.append(mention)
    return places


def _may_have_moved(mention: Mention, changes: Changes) -> bool:
    if mention.site is None:  # It is from a log that recorded no pieces.
        return not mention.is_gone
    if mention.file in changes.touched or mention.site.is_outside:
        return True
    has_come_back = not changes.arrivals.isdisjoint(mention.seen) or mention.site.definition in changes.gained
    return mention.is_gone and has_come_back


def _may_share(mention: Mention, other: Mention, place: _Place) -> bool:
    """Whether two reports can be at one place: they were before, or are plainly two defects of one file."""
    if mention.finding == other.finding:
        return True
    if is_same_title(mention.title, other.title) and place.lines:
        return False
    if both := mention.seen.keys() & other.seen.keys():
        return any(mention.seen[piece][0] == other.seen[piece][0] for piece in both)
    return place.certainty > 1 or mention.file == other.file


def _options(
    mention: Mention, file: str, changes: Changes, pages: Pages, is_dismissed: bool
) -> Iterator[_Place]:
    site = mention.site
    for piece, span in mention.seen.items():
        if (at := changes.places.get(piece)) and (page := pages(at[0], False)):
            yield _Place(page, page.lines_at(at[1], span), 3 if site and piece == site.piece else 2)
    if site and site.piece in changes.places and not mention.is_gone:
        return
    for name in _homes(mention, file, changes):
        if not (page := pages(name, not site or site.is_outside)):
            continue
        if mention.line is None:
            yield from [_Place(page, None, 1)] if name in (file, changes.twins.get(file)) else ()
        elif found := _quoted_in(page, mention, changes):
            yield from found
        elif is_dismissed and name == file:  # A dismissal outlasts an edit of its own line.
            yield from _similar_in(page, mention, changes)


def _homes(mention: Mention, file: str, changes: Changes) -> list[str]:
    """Its own file, or where its definition has gone."""
    name = mention.site.definition if mention.site and mention.line else None
    if name is None:
        return [file] if file in changes.cuts else [file, *changes.heirs(file, None)]
    if changes.has(file, name):
        return [file]
    # What was gone may come back anywhere, also in an edited form.
    return [file, *(changes.gained.get(name, ()) if name and mention.is_gone else changes.heirs(file, name))]


def _is_its_definition(page: Page, line: int, mention: Mention, changes: Changes) -> bool:
    """One of the same name that is new to the tree. The same line anywhere else is another finding."""
    if not mention.site or not page.pieces:
        return True
    index = page.index_at(line)
    is_new = not page.ids or mention.site.is_outside or page.ids[index] in changes.arrivals
    return is_new and page.pieces[index].name == mention.site.definition


def _quoted_in(page: Page, mention: Mention, changes: Changes) -> list[_Place]:
    everywhere = page.file.occurrences(mention.anchor)
    found = [at for at in everywhere if _is_its_definition(page, at[0], mention, changes)]
    places = []
    for lines in sorted(found, key=lambda lines: _distance(page, lines, mention))[:_MOST_OPTIONS]:
        around = neighbours_of(check.spot_at(page.file, lines, "", 0))
        n_same = sum(now == before for now, before in zip(around, mention.neighbours, strict=True))
        places.append(_Place(page, lines, 1, n_same, _distance(page, lines, mention)))
    # Where no definition's name vouches for a place, its file or a neighbouring line must.
    is_named = bool(mention.site and mention.site.definition)
    is_plain = is_named or (page.file.name == mention.file and len(found) == 1)
    return [place for place in places if is_plain or place.n_neighbours]


def _distance(page: Page, lines: Lines, mention: Mention) -> int:
    if mention.site:
        return abs(page.site_at(lines).span[0] - mention.site.span[0])
    return abs(lines[0] - (mention.line or 0))


def _similar_in(page: Page, mention: Mention, changes: Changes) -> list[_Place]:
    pieces = page.pieces if mention.site else ()
    own = (piece for piece in pieces if _is_its_definition(page, piece.first, mention, changes))
    return [_Place(page, (line, line), 0) for line in page.similar_line(mention.anchor, own)]


def _to_read_again(ledger: Ledger, changes: Changes, places: dict[int, _Place | None]) -> Iterator[str]:
    """Pieces that have come back while one of their findings has gone on elsewhere, in an edited version."""
    held = {
        (place.page.site_at(place.lines).piece, ledger.reports[number].title)
        for number, place in places.items()
        if place
    }
    for mention in ledger.reports if changes.arrivals else ():
        for piece in mention.seen:
            if piece in changes.arrivals and (piece, mention.title) not in held:
                yield piece


def _to_read_at_last(
    ledger: Ledger, changes: Changes, pages: Pages, places: dict[int, _Place | None]
) -> Iterator[str]:
    """Pieces that have come back unread, if all else is read or they hold the line of a finding that goes."""
    departed = {piece: ledger.departed[piece] for piece in changes.arrivals if piece in ledger.departed}
    if not (unread := {piece for piece, was in departed.items() if was.status == "unread"}):
        return
    if not owed(ledger).never_read:
        yield from unread
    for mention in (ledger.reports[number] for number, place in places.items() if not place):
        if not mention.is_gone and (page := pages(mention.file or "", False)) and page.ids:
            yield from unread & {page.site_at(at).piece for at in page.file.occurrences(mention.anchor)}


def _move(mention: Mention, number: int, changes: Changes, place: _Place | None) -> Move:
    if place is None:
        file, name = mention.file or "", mention.site.definition if mention.site else ""
        heirs = changes.heirs(file, name) if name and not changes.has(file, name) else []
        return Move(report=number, file=heirs[0] if heirs else file)
    first, last = place.lines or (None, None)
    site = place.page.site_at(place.lines)
    return Move(report=number, file=place.page.file.name, line=first, last_line=last, site=site)


def _differs(mention: Mention, move: Move) -> bool:
    if move.site is None:
        return not mention.is_gone or move.file != mention.file
    before = (mention.file, mention.line, mention.last_line, mention.site, mention.is_gone)
    return before != (move.file, move.line, move.last_line, move.site, False)


def _with_code(mention: Mention, move: Move, place: _Place | None) -> Move:
    if not (place and place.lines):
        return move
    file, (first, last) = place.page.file, place.lines
    is_quoted = any(first <= start <= last for start, _ in file.occurrences(mention.anchor))
    anchor = mention.anchor if is_quoted else "\n".join(file.lines[first - 1 : last]).strip()
    return replace(move, spot=check.spot_at(file, place.lines, anchor, 1))


def _scope_after(ledger: Ledger, entry: Entry, moves: dict[int, Move]) -> str:
    staying = (ledger.reports[number] for number in entry.reports if number not in moves)
    sites = [move.site for move in moves.values()] + [one.site for one in staying if not one.is_gone]
    return scope_at(sites)


def _is_unchanged(
    ledger: Ledger, entry: Entry, changes: Changes, scope: str, own: dict[int, _Place | None]
) -> bool:
    if any(ledger.reports[number].site is None for number in own):
        return all(place and ledger.reports[number].file in changes.twins for number, place in own.items())
    return scope == ledger.scope_of(entry)


def _was_read_without_it(place: _Place, surveyed: TreeSurveyed | None) -> bool:
    file = surveyed.files.get(place.page.file.name) if surveyed else None
    if not file or place.certainty >= 2:
        return False
    return not without([place.page.definition_at(place.lines)], file.read)


def _look(ledger: Ledger, entry: Entry, scope: str, was_passed_over: bool) -> Look:
    """How a finding stands with another version of its code."""
    if not scope:
        return Look(state="gone", severity=entry.severity, reason=REMOVED, is_older=entry.is_older)
    if scope in entry.looks:
        return entry.looks[scope]
    is_back = all(ledger.reports[number].is_gone for number in entry.reports)
    last = next(reversed(entry.looks.values()), entry.look) if is_back else entry.look
    if last.state == "gone":  # The changed code is read, and a new report would bring it back.
        return last
    return unreported(last) if was_passed_over else replace(last, is_outdated=True)


def unreported(look: Look) -> Look:
    """What follows when an ant reads a finding's code, and says nothing of it."""
    if look.state in ("refuted", "dismissed"):
        return replace(look, is_outdated=False)
    return Look(state="gone", severity=look.severity, reason=NOT_REPORTED)
