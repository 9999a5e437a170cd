"""The free check: is the code that a claim cites really there?"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, Protocol

from swarm_es.domain.documents import shorten
from swarm_es.domain.findings.records import Claim, Lines, Spot

CONTEXT_LINES = 8
MAX_NOT_FOUND, _MAX_CHECKED = 100, 2000
_MAX_QUOTED_LINES, _MAX_LINE = 30, 240
_CITATION = (
    r"(?<![\w/\\.:@~+-])((?:[A-Za-z]:(?=[/\\]))?[\w/\\.@~+-]{1,500}\.[A-Za-z]\w{0,9})(?::|#L)([0-9]{1,9})"
)
_HOST = r"[^/\\]*\.(com|org|net|io|dev|edu|gov|local|internal)"
_LINE_NUMBER = r"(?m)^\s*[0-9]+(?:\s?[:|→]|\t| |$)"
_ELISION = r"(?m)^\s*(?:#|//)?\s*(?:\.\.\.|…)\s*$|\.\.\.\Z|…"
_ESCAPED_SPACE = r"\\[nrt]"
_MARK = " [unsupported: "
_FENCE = r"\A\s*(?:```\w*\n|`+)|`+\s*\Z"


class File(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def lines(self) -> Sequence[str]: ...

    def occurrences(self, quote: str) -> Iterable[Lines]:
        """Each place of a quote, white space aside."""


Read = Callable[[str], File | str]
"""From a name as a model spells it to the project's file, or to why there is none."""


def check(claim: Claim, read: Read) -> Spot:
    """A claim without a file stands unless all that its evidence cites is invented."""
    if claim.file:
        return _check_place(read, claim.file, claim.line, claim.quote)
    if claim.node and not isinstance(read(claim.node), str):
        return _check_place(read, claim.node, claim.line, claim.quote)
    spots = [_check_place(read, name, line) for name, line in citations(claim.evidence).values()]
    return min(spots, key=lambda spot: spot.problem is not None, default=Spot())


def not_found(evidence: Iterable[str], read: Read) -> tuple[str, ...]:
    """The citations in some evidence whose file or line does not exist."""
    missing = (
        text
        for text, (name, line) in islice(citations(evidence).items(), _MAX_CHECKED)
        if isinstance(file := read(name), str) or not 1 <= line <= len(file.lines)
    )
    return tuple(islice(missing, MAX_NOT_FOUND))


def citations(evidence: Iterable[str]) -> dict[str, tuple[str, int]]:
    """Each `file:line` in some texts, by the way that it is written."""
    found = (match for text in evidence for match in re.finditer(_CITATION, text))
    return {
        f"{name}:{line}": (name, int(line))
        for name, line in map(re.Match.groups, found)
        if not re.fullmatch(_HOST, name)
    }


def flagged(evidence: Any, missing: Sequence[str]) -> Any:
    """Evidence of any shape, with each text marked that cites something that does not exist."""
    if not missing:
        return evidence
    if isinstance(evidence, dict):
        return {key: flagged(item, missing) for key, item in evidence.items()}
    if isinstance(evidence, list | tuple):
        return [flagged(item, missing) for item in evidence]
    invented = [cited for cited in citations([str(evidence)]) if cited in missing]
    needs_mark = invented and _MARK not in str(evidence)
    return f"{evidence}{_MARK}{', '.join(invented)} not found]" if needs_mark else evidence


def _check_place(read: Read, name: str, line: int | None, quote: str = "") -> Spot:
    file = read(name)
    if isinstance(file, str):
        return Spot(file=name, line=line, problem=file)
    if quote.strip():
        for spelling in _spellings(file, quote):
            if places := list(file.occurrences(spelling)):
                nearest = min(places, key=lambda lines: _distance(lines, line or 1))
                return spot_at(file, nearest, spelling, len(places))
        return Spot(file=file.name, line=line, problem=f"the quote is not in {file.name}")
    if line is None:
        return Spot(file=file.name)
    if not 1 <= line <= len(file.lines):
        return Spot(file=file.name, line=line, problem=f"{file.name} has no line {line}")
    anchor = file.lines[line - 1].strip()[:_MAX_LINE]
    return spot_at(file, (line, line), anchor, len(list(file.occurrences(anchor))) if anchor else 0)


def _spellings(file: File, quote: str) -> Iterator[str]:
    """Models wrap code in backticks, copy its line numbers, escape it twice, and leave lines out."""
    bare = re.sub(_FENCE, "", quote)
    forms = [quote, bare, re.sub(_LINE_NUMBER, "", bare), re.sub(_ESCAPED_SPACE, " ", bare)]
    yield from filter(str.strip, dict.fromkeys(forms))
    parts = list(filter(str.strip, re.split(_ELISION, bare)))
    if parts and all(any(file.occurrences(part)) for part in parts):
        yield parts[0]


def _distance(lines: Lines, line: int) -> int:
    return max(lines[0] - line, line - lines[1], 0)


def spot_at(file: File, lines: Lines, anchor: str, occurrences: int) -> Spot:
    first, last = lines
    start = max(first - CONTEXT_LINES, 1)
    shown = file.lines[start - 1 : min(last, first + _MAX_QUOTED_LINES) + CONTEXT_LINES]
    return Spot(
        file=file.name,
        line=first,
        last_line=last,
        code=tuple(map(as_kept, shown)),
        code_from=start,
        anchor=anchor,
        occurrences=occurrences,
    )


def as_kept(line: str) -> str:
    return shorten(line.rstrip(), _MAX_LINE)
