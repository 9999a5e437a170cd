"""A change under review: which pieces it touches, and what it did to their lines."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from swarm_es.domain.documents import digest
from swarm_es.domain.findings.records import CheckedReport, Edit, Lines, edits_in, overlaps
from swarm_es.source.definitions import Piece

BEFORE = "~"
"""In the digest of a piece of a change, what follows this stands for the code that it replaced."""
_MOST_REMOVED = 400


class Version(NamedTuple):
    lines: Sequence[str]
    pieces: Sequence[Piece]


class Touched(NamedTuple):
    pieces: list[Piece]
    edits: list[Edit]
    untouched: frozenset[int]


def compare(before: Mapping[str, Version], now: Mapping[str, Version]) -> dict[str, Touched]:
    """`before` has the files of the base that differ, under their names of today. A mere move is no change."""
    spare = {name: Counter(piece.digest for piece in version.pieces) for name, version in before.items()}
    new: dict[str, list[int]] = {}
    for name, version in now.items():  # In its own file first, so that a copy is the new one.
        own = spare.get(name, Counter())
        new[name] = [index for index, piece in enumerate(version.pieces) if not _take(own, piece.digest)]
    lost = sum(spare.values(), Counter())
    for name, version in now.items():
        new[name] = [index for index in new[name] if not _take(lost, version.pieces[index].digest)]
    nothing = Version((), ())
    return {
        name: _touched(before.get(name, nothing), now[name], new[name], +spare.get(name, Counter()) & lost)
        for name in now
    }


def _take(counts: Counter[str], key: str) -> bool:
    is_there = counts[key] > 0
    counts[key] -= is_there
    return is_there


def _touched(before: Version, now: Version, new: Sequence[int], lost: Counter[str]) -> Touched:
    """A definition that was taken out is reviewed with the code that now stands in its place."""
    old, current = ([" ".join(line.split()) for line in version.lines] for version in (before, now))
    names = {piece.name for piece in now.pieces}
    blocks = [block[1:] for block in SequenceMatcher(None, old, current).get_opcodes() if block[0] != "equal"]
    replaced: defaultdict[str, list[str]] = defaultdict(list)
    changed = set(new)
    for piece in (piece for piece in before.pieces if piece.digest in lost and now.pieces):
        name = piece.name
        if name not in names or not any(now.pieces[index].name == name for index in new):
            line = next(
                (
                    at + 1
                    for start, end, at, _ in blocks
                    if overlaps((start + 1, end), [(piece.first, piece.last)])
                ),
                1,
            )
            index = next(
                (index for index, one in enumerate(now.pieces) if one.last >= line), len(now.pieces) - 1
            )
            changed.add(index)
            name = now.pieces[index].name
        replaced[name].append(piece.digest)
    pieces = [
        piece._replace(digest=f"{piece.digest}{BEFORE}{digest(replaced[piece.name])[:8]}")
        if index in changed
        else piece
        for index, piece in enumerate(now.pieces)
    ]
    edits = (
        Edit(at + 1, stop - at, tuple(before.lines[start : min(end, start + _MOST_REMOVED)]))
        for start, end, at, stop in blocks
    )
    ranges = [(pieces[index].first, pieces[index].last) for index in changed]
    return Touched(pieces, list(edits_in(edits, ranges)), frozenset(range(len(pieces))) - changed)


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
