"""How the tree differs from the record, piece by piece."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import count
from typing import NamedTuple

from swarm_es.domain.findings.events import TreeSurveyed
from swarm_es.domain.findings.ledger import Ledger
from swarm_es.domain.findings.records import (
    Departed,
    Edit,
    KnownPiece,
    Lines,
    SurveyedFile,
    joined,
    overlaps,
    without,
)
from swarm_es.source.definitions import Piece


class Cut(NamedTuple):
    """A file as it is now."""

    digest: str
    n_lines: int
    pieces: Sequence[Piece]
    edits: Sequence[Edit] = ()
    untouched: Collection[int] | None = None
    """Where a change is reviewed, the numbers of the pieces that are none of it."""

    def is_recorded_as(self, pieces: Sequence[KnownPiece]) -> bool:
        return [piece.digest for piece in self.pieces] == [piece.id.partition("+")[0] for piece in pieces]


def lines_of(pieces: Sequence[KnownPiece]) -> Iterator[tuple[KnownPiece, Lines]]:
    first = 1
    for piece in pieces:
        yield piece, (first, piece.last_line)
        first = piece.last_line + 1


class Changes:
    """`cuts` are the files that are new or changed. Each of their pieces gets an id: an old one if it can."""

    def __init__(self, ledger: Ledger, cuts: Mapping[str, Cut], removed: Sequence[str]) -> None:
        self._ledger, self.cuts, self._removed = ledger, cuts, removed
        self.touched = {*cuts, *removed}
        old_files = sorted(self.touched & ledger.files.keys())
        self.twins = self._find_twins(old_files)
        """For an old file whose very text is still in the tree, the file that has it."""
        self._left = {
            piece.id: self._as_departed(file, piece, lines)
            for file in old_files
            for piece, lines in lines_of(ledger.pieces.get(file, ()))
        }
        self._names: dict[str, set[str]] = {}
        self.ids = self._identify()
        self.places = {id_: (file, index) for file, ids in self.ids.items() for index, id_ in enumerate(ids)}
        self._untouched = {self.ids[file][at] for file, cut in cuts.items() for at in cut.untouched or ()}
        self.arrivals = self.places.keys() - self._left.keys() - self._untouched

    def _find_twins(self, old_files: Sequence[str]) -> dict[str, str]:
        digests = {file: self._ledger.files[file][0] for file in old_files}
        twins = {
            file: file for file in old_files if file in self.cuts and self.cuts[file].digest == digests[file]
        }
        by_digest = defaultdict(list)
        for file in sorted(self.cuts.keys() - twins.keys(), reverse=True):
            by_digest[self.cuts[file].digest].append(file)
        return twins | {
            file: by_digest[digests[file]].pop()
            for file in old_files
            if file not in twins and by_digest[digests[file]]
        }

    def _as_departed(self, file: str, piece: KnownPiece, lines: Lines) -> Departed:
        if not without([lines], self._ledger.read.get(file, ())):
            return Departed(file, piece.name, "read")
        is_owed = overlaps(lines, self._ledger.changed.get(file, ()))
        return Departed(file, piece.name, "owed" if is_owed else "unread")

    def has(self, file: str, name: str) -> bool:
        """Whether a file now has a definition of that name."""
        if file not in self._names:
            kept = () if file in self.touched else self._ledger.pieces.get(file, ())
            pieces = self.cuts[file].pieces if file in self.cuts else kept
            self._names[file] = {piece.name for piece in pieces}
        return name in self._names[file]

    def _identify(self) -> dict[str, list[str]]:
        """Where the same text is in several places, each keeps the id that it had there."""
        free: defaultdict[str, dict[str, Departed]] = defaultdict(dict)
        departed = sorted(self._ledger.departed.items())  # An original comes before its copy.
        for id_, was in (*self._left.items(), *departed):
            free[id_.partition("+")[0]][id_] = was

        def has_moved(was: Departed) -> bool:  # If an edited version has stayed behind, this text is a copy.
            return not (was.name and self.has(was.file, was.name))

        tests: list[Callable[[Departed, str, str], bool]] = [
            lambda was, file, name: (self.twins.get(was.file), was.name) == (file, name),
            lambda was, file, name: (was.file, was.name) == (file, name),
            lambda was, file, name: was.name == name and has_moved(was),
            lambda was, file, name: has_moved(was),
        ]
        ids = {file: [""] * len(cut.pieces) for file, cut in self.cuts.items()}
        for test in tests if free else ():
            for file, index, piece in self._without_id(ids):
                options = free.get(piece.digest, {})
                if id_ := next((id_ for id_, was in options.items() if test(was, file, piece.name)), ""):
                    ids[file][index] = id_
                    del options[id_]
        taken = {piece.id for pieces in self._ledger.pieces.values() for piece in pieces}
        taken.update(self._ledger.departed)
        numbers: defaultdict[str, Iterator[int]] = defaultdict(count)
        for file, index, piece in self._without_id(ids):
            fresh = (f"{piece.digest}+{n}" if n else piece.digest for n in numbers[piece.digest])
            ids[file][index] = next(id_ for id_ in fresh if id_ not in taken)
        return ids

    def _without_id(self, ids: dict[str, list[str]]) -> Iterator[tuple[str, int, Piece]]:
        for file, cut in self.cuts.items():
            for index, piece in enumerate(cut.pieces):
                if not ids[file][index]:
                    yield file, index, piece

    @cached_property
    def gained(self) -> dict[str, list[str]]:
        """By a definition's name, the files that have it now and did not before."""
        found = defaultdict(list)
        for file, cut in self.cuts.items():
            had = {piece.name for piece in self._ledger.pieces.get(file, ())}
            for name in {piece.name for piece in cut.pieces} - had:
                found[name].append(file)
        return found

    def heirs(self, file: str, name: str | None) -> list[str]:
        """The files to which a definition may have moved, or with None the whole file. The likeliest is first."""
        had = self._ledger.pieces.get(file)
        if name is not None and had and not any(piece.name == name for piece in had):
            return []
        shared = Counter(self.places[piece.id][0] for piece in had or () if piece.id in self.places)

        new_files = (other for other in self.cuts if other not in self._ledger.files)
        options = (
            (new_files if name is None else self.gained.get(name, ())) if file in self._ledger.files else ()
        )
        return sorted(options, key=lambda other: (other != self.twins.get(file), -shared[other]))

    def survey(self, commit: str | None, to_read_again: Collection[str]) -> TreeSurveyed | None:
        """None if the record is up to date."""
        if not self.touched and commit == self._ledger.commit:
            return None
        present = {id_ for ids in self.ids.values() for id_ in ids}
        origins = {now: before for before, now in self.twins.items()}
        return TreeSurveyed(
            commit=commit,
            files={file: self._surveyed(file, origins.get(file), to_read_again) for file in self.cuts},
            removed=tuple(self._removed),
            departed={id_: was for id_, was in self._left.items() if id_ not in present},
        )

    def _surveyed(self, file: str, origin: str | None, to_read_again: Collection[str]) -> SurveyedFile:
        ledger, cut = self._ledger, self.cuts[file]
        by_status: defaultdict[str, list[Lines]] = defaultdict(list)
        if not cut.pieces and cut.n_lines:
            by_status["read"] = [(1, cut.n_lines)]
        elif origin and cut.untouched is None:  # Even a part of a piece stays read.
            by_status.update(read=ledger.read.get(origin, []), owed=ledger.changed.get(origin, []))
        elif ledger.is_of_files or cut.untouched is not None:  # At first, all is merely unread.
            for id_, piece in zip(self.ids[file], cut.pieces, strict=True):
                was = None if id_ in to_read_again else self._left.get(id_) or ledger.departed.get(id_)
                status = "untouched" if id_ in self._untouched else was.status if was else "owed"
                by_status[status].append((piece.first, piece.last))
        pieces = zip(self.ids[file], cut.pieces, strict=True)
        return SurveyedFile(
            digest=cut.digest,
            n_lines=cut.n_lines,
            pieces=tuple(KnownPiece(id_, one.last, one.name) for id_, one in pieces),
            read=tuple(joined(by_status["read"])),
            owed=tuple(joined(by_status["owed"])),
            edits=tuple(cut.edits),
            untouched=tuple(joined(by_status["untouched"])),
        )
