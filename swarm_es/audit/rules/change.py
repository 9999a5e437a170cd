"""A change under review: which pieces it touches, and what it did to their lines."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from itertools import groupby
from typing import NamedTuple

from swarm_es.domain.documents import digest
from swarm_es.domain.findings.records import CheckedReport, Edit, Lines, edits_in
from swarm_es.source.definitions import Piece

BEFORE = "~"
"""In the digest of a piece of a change, what follows this stands for the code that it replaced."""
_MOST_REMOVED = 400

_At = tuple[str, int]
"""A file, and the number of one of its pieces."""
_Pieces = dict[_At, Piece]


class Version(NamedTuple):
    lines: Sequence[str]
    pieces: Sequence[Piece]


class Touched(NamedTuple):
    pieces: list[Piece]
    edits: list[Edit]
    untouched: frozenset[int]


class _Old(NamedTuple):
    """A piece as it was in the base."""

    piece: Piece
    lines: Sequence[str]


def compare(before: Mapping[str, Version], now: Mapping[str, Version]) -> dict[str, Touched]:
    """`before` has the files of the base that differ, under their names of today. A mere move is no change."""
    lost, new = _unmatched(before, now)
    heirs = _heirs(before, now, lost, new)
    replaced: dict[_At, list[_Old]] = {at: [] for at in new}
    for (file, number), piece in lost.items():
        if heir := heirs.get((file, number)):
            replaced.setdefault(heir, []).append(_old(before[file], piece))
    for file, number in replaced.keys() - new.keys():  # It is as it was, beside what was taken out.
        version, olds = now[file], replaced[file, number]
        is_last = number == len(version.pieces) - 1 and (file, len(before[file].pieces) - 1) in lost
        olds.insert(0 if is_last else len(olds), _old(version, version.pieces[number]))
    return {file: _touched(file, version, replaced) for file, version in now.items()}


def _old(version: Version, piece: Piece) -> _Old:
    return _Old(piece, version.lines[piece.first - 1 : piece.last])


def _unmatched(before: Mapping[str, Version], now: Mapping[str, Version]) -> tuple[_Pieces, _Pieces]:
    """The pieces that only one side has. Each file is matched with itself first, so a copy is the new one."""
    lost, new = _numbered(before), _numbered(now)
    lasting = {piece.name for piece in lost.values()} & {piece.name for piece in new.values()} | {""}

    def meaning(file: str, piece: Piece) -> Hashable:
        """A method means something else in another class, and so do loose statements in another file."""
        container = piece.name.rpartition(".")[0]
        is_loose = not piece.name and file in before and file in now
        return piece.digest, container in lasting and container, is_loose and file

    for key in (lambda file, piece: (file, meaning(file, piece)), meaning):
        waiting = defaultdict(list)
        for at, piece in lost.items():
            waiting[key(at[0], piece)].append(at)
        for at, piece in list(new.items()):
            if twins := waiting[key(at[0], piece)]:
                del new[at], lost[twins.pop(0)]
    return lost, new


def _numbered(files: Mapping[str, Version]) -> _Pieces:
    return {(file, at): piece for file, version in files.items() for at, piece in enumerate(version.pieces)}


def _namesakes(lost: _Pieces, new: _Pieces) -> dict[_At, _At]:
    """A definition is followed within its file, or else to another, if its name leaves no doubt."""
    # A file of None stands for all files.
    pairs: defaultdict[tuple[str | None, str], tuple[list[_At], list[_At]]] = defaultdict(lambda: ([], []))
    for side, pieces in enumerate((lost, new)):
        for at, piece in pieces.items():
            for file in (None, at[0]) if piece.name else ():
                pairs[file, piece.name][side].append(at)
    return {olds[0]: news[0] for olds, news in pairs.values() if len(olds) == len(news) == 1}


def _heirs(
    before: Mapping[str, Version], now: Mapping[str, Version], lost: _Pieces, new: _Pieces
) -> dict[_At, _At]:
    """Each lost piece is reviewed with its namesake, or with what stands in its place. A deleted file has neither."""
    heirs = _namesakes(lost, new)
    taken = set(heirs.values())
    for file in (file for file in before if file in now and now[file].pieces):
        old = [heirs.get((file, at), piece.digest) for at, piece in enumerate(before[file].pieces)]
        current = [
            (file, at) if (file, at) in taken else piece.digest for at, piece in enumerate(now[file].pieces)
        ]
        for _, start, end, at, stop in SequenceMatcher(None, old, current).get_opcodes():
            places = [one for one in range(at, stop) if (file, one) in new] or [min(at, len(current) - 1)]
            for rank, number in enumerate(one for one in range(start, end) if (file, one) in lost):
                heirs.setdefault((file, number), (file, places[min(rank, len(places) - 1)]))
    return heirs


def _touched(file: str, now: Version, replaced: Mapping[_At, Sequence[_Old]]) -> Touched:
    n_named = Counter(piece.name for piece in now.pieces)

    def stretch(number: int) -> str | None:
        """A definition is compared with its old self. Other neighbours are one text, as lines pass between them."""
        if (olds := replaced.get((file, number))) is None:
            return None
        name = now.pieces[number].name
        return name if n_named[name] == 1 and [old.piece.name for old in olds] == [name] else ""

    pieces, edits, untouched = list(now.pieces), list[Edit](), set[int]()
    for name, group in groupby(range(len(pieces)), stretch):
        numbers = list(group)
        if name is None:
            untouched.update(numbers)
            continue
        first, last = pieces[numbers[0]].first, pieces[numbers[-1]].last
        old_lines = [line for number in numbers for old in replaced[file, number] for line in old.lines]
        edits += _edits(old_lines, now.lines[first - 1 : last], first)
        for number in numbers:
            mark = digest([old.piece.digest for old in replaced[file, number]])[:8]
            pieces[number] = pieces[number]._replace(digest=f"{pieces[number].digest}{BEFORE}{mark}")
    return Touched(pieces, edits, frozenset(untouched))


def _edits(old: Sequence[str], current: Sequence[str], first_line: int) -> Iterator[Edit]:
    """Indentation counts: it may be all that takes a line out from under its guard."""
    matcher = SequenceMatcher(None, list(map(str.rstrip, old)), list(map(str.rstrip, current)))
    for kind, start, end, at, stop in matcher.get_opcodes():
        if kind != "equal" and any(map(str.strip, [*old[start:end], *current[at:stop]])):
            removed, n_cut = old[start:end][:_MOST_REMOVED], end - start - _MOST_REMOVED
            note = [f"[{n_cut:,} more lines were removed]"] * (n_cut > 0)
            yield Edit(first_line + at, stop - at, (*removed, *note))


def is_older(report: CheckedReport, edits: Sequence[Edit], definition: Lines) -> bool:
    """By the ant's word. Else it is the change's if that wrote its code, or took lines out of its definition."""
    if report.claim.introduced is not None:
        return not report.claim.introduced
    spot, near = report.spot, list(edits_in(edits, [definition]))
    lines = (spot.line, spot.last_line or spot.line) if spot.line else definition
    was_there = "".join(spot.anchor.split()) in "".join(
        word for edit in near for line in edit.removed for word in line.split()
    )
    is_added = any(edit.n_added for edit in edits_in(near, [lines])) and not (spot.anchor and was_there)
    return not (is_added or any(len(edit.removed) > edit.n_added for edit in near))
