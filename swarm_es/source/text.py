"""A file's text, the same however it was saved."""

import json
import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate

from swarm_es.domain import documents
from swarm_es.domain.secrets import mask

LONGEST_SHOWN_LINE = 2000
_SNIFFED = 8000  # characters, as git does
_CONTROL = re.compile(r"[\x01-\x08\x0e-\x1a]")


class Text:
    """Its secrets are masked. Lines count from 1, and a range includes its last line."""

    def __init__(self, name: str, content: str) -> None:
        self.name = name
        content = content.replace("\r\n", "\n") if "\n" in content else content.replace("\r", "\n")
        self._unmasked = content if content.endswith("\n") or not content else content + "\n"
        self.n_lines = self._unmasked.count("\n")

    @cached_property
    def content(self) -> str:
        return mask(self._unmasked)

    @cached_property
    def lines(self) -> list[str]:
        """Unlike `splitlines`, this agrees with editors on form feeds and Unicode separators."""
        return self.content.split("\n")[:-1]

    @cached_property
    def digest(self) -> str:
        return documents.digest(self._unmasked.encode())

    @property
    def is_minified(self) -> bool:
        """Prose that has a paragraph to a line has long lines too, but keeps its spaces."""
        size = len(self._unmasked)
        is_dense = self._unmasked.isascii() and self._unmasked.count(" ") < size / 12
        return size > 1000 and size / self.n_lines > (300 if is_dense else 2000)

    def numbered(self, first_line: int, last_line: int) -> str:
        """The part of a range that exists, as `12| text` lines for a prompt."""
        first_line = max(first_line, 1)
        return "\n".join(
            f"{number}| {line[:LONGEST_SHOWN_LINE]}{' [cut]' * (len(line) > LONGEST_SHOWN_LINE)}"
            for number, line in enumerate(self.lines[first_line - 1 : max(last_line, 0)], first_line)
        )

    def occurrences(self, quote: str) -> Iterator[tuple[int, int]]:
        """The first and last line of each place that has the quote, white space aside."""
        places = list(_places(mask(quote), *self._squeezed))
        if not places and self.content != self._unmasked:  # A piece of a key is not known for one by itself.
            return _places(quote, *_squeeze(self._unmasked))
        return iter(places)

    @cached_property
    def _squeezed(self) -> tuple[str, list[int]]:
        return _squeeze(self.content)


def _squeeze(content: str) -> tuple[str, list[int]]:
    """The text without white space, and where in that each line ends."""
    lines = ["".join(line.split()) for line in content.split("\n")]
    return "".join(lines), list(accumulate(map(len, lines)))


def _places(quote: str, squeezed: str, ends: list[int]) -> Iterator[tuple[int, int]]:
    wanted = "".join(quote.split())
    place = squeezed.find(wanted) if wanted else -1
    while place >= 0:
        first = bisect_right(ends, place)
        yield first + 1, bisect_right(ends, place + len(wanted) - 1) + 1
        place = squeezed.find(wanted, ends[first])


def decode(data: bytes) -> str | None:
    """None for what is binary. Text that is not Unicode is taken to be from Windows."""
    try:
        content = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError:
        content = data.decode("cp1252", "replace")
    head = content[:_SNIFFED]
    return None if "\0" in head or len(_CONTROL.findall(head)) > len(head) / 30 + 1 else content
