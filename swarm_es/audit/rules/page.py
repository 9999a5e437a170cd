"""One file's text together with its pieces."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from functools import cached_property
from itertools import accumulate

from swarm_es.audit.rules.change import BEFORE
from swarm_es.domain.documents import digest
from swarm_es.domain.findings.check import File
from swarm_es.domain.findings.records import Lines, Site
from swarm_es.source.definitions import Piece

_SIMILAR = 0.75


class Page:
    """A file that the audit does not cover has no `ids`."""

    def __init__(self, file: File, pieces: Sequence[Piece], ids: Sequence[str] | None) -> None:
        self.file, self.pieces, self.ids = file, pieces, ids

    @cached_property
    def _ends(self) -> list[int]:
        """How many characters, white space aside, come before each line and after the last."""
        return list(accumulate((len("".join(line.split())) for line in self.file.lines), initial=0))

    def index_at(self, line: int) -> int:
        return bisect_left(self.pieces, line, key=lambda piece: piece.last)

    def _pieces_at(self, lines: Lines) -> Sequence[Piece]:
        return self.pieces[self.index_at(lines[0]) : self.index_at(lines[1]) + 1]

    def definition_at(self, lines: Lines | None) -> Lines:
        """All that a verdict on these lines rests on. With None, that is the whole file."""
        pieces = self._pieces_at(lines) if lines else ()
        return (pieces[0].whole[0], pieces[-1].whole[1]) if pieces else (1, len(self.file.lines))

    def site_at(self, lines: Lines | None) -> Site:
        if not (lines and self.pieces):
            return Site(scope=digest([piece.digest for piece in self.pieces]), is_outside=self.ids is None)
        index = self.index_at(lines[0])
        start = self._ends[self.pieces[index].first - 1]
        scope = "-".join(dict.fromkeys(piece.scope for piece in self._pieces_at(lines)))
        return Site(
            piece=self.ids[index] if self.ids else "",
            span=(self._ends[lines[0] - 1] - start, self._ends[lines[1]] - start),
            definition=self.pieces[index].name,
            scope=scope + self._before(index),
            is_outside=self.ids is None,
        )

    def _before(self, index: int) -> str:
        """Where a change is reviewed, a verdict also rests on what the code was before."""
        return self.ids[index].partition("+")[0].partition(BEFORE)[2] if self.ids else ""

    def similar_line(self, quote: str, pieces: Iterable[Piece]) -> list[int]:
        """The number of the one line of these pieces that may be an edit of the quote, if there is one."""
        numbers = {
            self.file.lines[at - 1].strip(): at
            for piece in pieces
            for at in range(piece.first, piece.last + 1)
        }
        longest = max(map(str.strip, quote.split("\n")), key=len)
        return [numbers[line] for line in get_close_matches(longest, numbers, n=1, cutoff=_SIMILAR) if line]

    def lines_at(self, index: int, span: tuple[int, int]) -> Lines:
        start, n_lines = self._ends[self.pieces[index].first - 1], len(self.file.lines)
        first = min(bisect_right(self._ends, start + span[0]), self.pieces[index].last)
        return first, min(max(bisect_left(self._ends, start + span[1]), first), n_lines)
