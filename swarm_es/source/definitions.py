"""Cutting a file into its definitions, each with a digest that outlasts moves and changes of layout."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import pairwise
from typing import NamedTuple
from zlib import crc32

from swarm_es.domain import documents
from swarm_es.source.syntax import COMMENT, Syntax, defined

CHUNK = 180  # The most statements in a piece that is no definition.
DEEPEST = 20  # What is nested deeper stays with its container.
_DECORATOR = re.compile(r"@[\w.]+\s*(?:$|[(\[])")
_HEADING = re.compile(r"#{1,6}\s+(\S.*)")


class Piece(NamedTuple):
    first: int
    """Lines count from 1. A file's pieces cover every line once, in order; a blank file has none."""
    last: int
    name: str
    """Such as "Store.save". Code between definitions has its container's name, and "" at the top."""
    digest: str
    """Of its normalised text alone."""
    whole: tuple[int, int]
    """The lines of its whole definition, which are its own unless a long function was split."""
    scope: str
    """The digest of that whole definition."""


class _Span(NamedTuple):
    """It lasts until the next begins. Here lines count from 0, and a range leaves out its end."""

    start: int
    name: str
    function: tuple[int, int] | None = None


def cut(name: str, lines: Sequence[str], longest: int = 400) -> list[Piece]:
    if not any(map(str.strip, lines)):
        return []
    suffix = name.rpartition(".")[2].lower()
    if lines[0].startswith("#!") and "." not in name.rpartition("/")[2]:
        suffix = "py" if "python" in lines[0] else "js" if "node" in lines[0] else "sh"
    cutter = _Cutter(Syntax(suffix, "\n".join(line.rstrip("\r\n") for line in lines)), longest)
    top, is_markdown = _Span(0, ""), suffix in ("md", "markdown")
    spans = _sections(lines) if is_markdown else cutter.spans(0, len(cutter.starts), top)
    return list(cutter.pieces([top, *spans]))


def _sections(lines: Sequence[str]) -> Iterator[_Span]:
    is_fenced = False
    for index, line in enumerate(lines):
        is_fenced ^= line.lstrip().startswith(("```", "~~~"))
        if not is_fenced and (heading := _HEADING.match(line)):
            yield _Span(index, " ".join(heading[1].split())[:80])


def _is_decorator(code: list[str]) -> bool:
    return _DECORATOR.match(code[0]) is not None and not code[-1].endswith(("{", "}", ";"))


class _Cutter:
    def __init__(self, source: Syntax, longest: int) -> None:
        self.source, self.longest, self.n_lines = source, longest, len(source.normal)
        self.starts = [statement.line for statement in source.statements]

    def spans(self, index: int, end: int, outer: _Span, nesting: int = 0) -> Iterator[_Span]:
        """The definitions among these statements. After each, the code of `outer` goes on."""
        statements = self.source.statements
        while index < end and nesting < DEEPEST:
            after = index + 1
            while after < end and statements[after].depth > statements[index].depth:
                after += 1
            if definition := defined(statements[index], self.source.language):
                name, kind = definition
                start, stop = self._top(index), self._bottom(after, self.starts[index])
                function = (start, stop) if kind == "function" else None
                inner = _Span(start, f"{outer.name}.{name}".lstrip("."), function)
                is_whole = function and stop - start <= self.longest
                members = [] if is_whole else list(self.spans(index + 1, after, inner, nesting + 1))
                if members or kind != "object":  # An object without methods is data.
                    yield from (inner, *members, outer._replace(start=stop))
            else:
                yield from self.spans(index + 1, after, outer, nesting + 1)
            index = after

    def _top(self, index: int) -> int:
        """Where a definition begins, with its decorators and the comments directly above it."""
        statements, code = self.source.statements, self.source.code
        while index and _is_decorator(statements[index - 1].code):
            index -= 1
        line = self.starts[index]
        limit = self._bottom(index, line) if index else 0
        while line > limit and COMMENT in code[line - 1]:
            line -= 1
        return line if index or any(self.source.normal[:line]) else 0

    def _bottom(self, index: int, header: int) -> int:
        """Where the code before a statement ends, with blank lines and comments indented under `header`."""
        code, normal = self.source.code, self.source.normal
        line = limit = self.starts[index] if index < len(self.starts) else self.n_lines
        while not code[line - 1].strip():
            line -= 1
        margin = len(code[header]) - len(code[header].lstrip(" \t"))
        is_indented = self.source.language.blocks == "indentation"
        while line < limit and (not normal[line] or (is_indented and code[line].find(COMMENT) > margin)):
            line += 1
        return line

    def pieces(self, spans: list[_Span]) -> Iterator[Piece]:
        digest, normal = cache(self._digest), self.source.normal
        ends = [span.start for span in spans[1:]] + [self.n_lines]
        spans = [span for span, end in zip(spans, ends, strict=True) if any(normal[span.start : end])]
        borders = [0, *(span.start for span in spans[1:]), self.n_lines]
        for span, (start, end) in zip(spans or [_Span(0, "")], pairwise(borders), strict=True):
            is_whole = span.function == (start, end) and end - start <= self.longest
            for a, b in pairwise([start, end] if is_whole else self._chunks(start, end)):
                top, bottom = span.function or (a, b)
                yield Piece(a + 1, b, span.name, digest(a, b), (top + 1, bottom), digest(top, bottom))

    def _chunks(self, start: int, end: int) -> list[int]:
        """Each border is the statement with the least hash within reach, so an edit seldom moves one."""
        borders, normal = [start], self.source.normal
        while True:
            index = bisect_right(self.starts, start)
            if end - start <= self.longest and bisect_left(self.starts, end) - index < CHUNK:
                return [*borders, end]
            limit = min(start + self.longest, end - 1)
            reach = self.starts[index : min(index + CHUNK, bisect_right(self.starts, limit))]
            if len(reach) < 3:  # One long statement, such as a table.
                reach = list(range(start + 1, min(limit, start + CHUNK) + 1))
            options = pairwise(reach[len(reach) // 3 :])
            start = -min((crc32("".join(normal[a:b]).encode(errors="replace")), -a) for a, b in options)[1]
            borders.append(start)

    def _digest(self, start: int, end: int) -> str:
        lines, language = self.source.normal[start:end], self.source.language
        if language.blocks == "indentation" or language.words:
            within = self.source.statements[bisect_left(self.starts, start) : bisect_left(self.starts, end)]
            for line, depth, _ in within:
                lines[line - start] = f"\n{depth - within[0].depth} {lines[line - start]}"
        return documents.digest("".join(lines).encode(errors="replace"))
