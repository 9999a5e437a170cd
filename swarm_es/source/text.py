"""A file's text, the same however it was saved."""

import json
import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate

from swarm_es.domain import documents
from swarm_es.domain.secrets import mask
from swarm_es.source.syntax import unindented

LONGEST_SHOWN_LINE, _NEVER_CUT = 2000, 160
MOST_SHOWN = 240_000  # characters of text in one prompt
_SNIFFED = 8000  # characters, as git does
_CONTROL = re.compile(r"[\x01-\x08\x0e-\x1a]")
_ASCII_LINE = re.compile(rb"^[\x01-\t\x0b-\x7f]*+(?:\n|\Z)", re.MULTILINE)
_SOURCE_IN_NOTEBOOK = re.compile(r'^[ \t]*"source": \[(?:\],?$|(?:\n[ \t]*".*)+)', re.MULTILINE)


class Text:
    """Its secrets are masked. Lines count from 1, and a range includes its last line."""

    def __init__(self, name: str, content: str) -> None:
        self.name = name
        content = content.replace("\r\n", "\n") if "\n" in content else content.replace("\r", "\n")
        self.saved = content if content.endswith("\n") or not content else content + "\n"
        """With its secrets, so never to be shown."""
        self.is_notebook = name.endswith(".ipynb")
        self.unmasked = _cells(self.saved) if self.is_notebook else self.saved
        """Never to be shown either."""
        self.n_lines = self.unmasked.count("\n")

    @cached_property
    def content(self) -> str:
        return mask(self.unmasked)

    @cached_property
    def lines(self) -> list[str]:
        """Unlike `splitlines`, this agrees with editors on form feeds and Unicode separators."""
        return self.content.split("\n")[:-1]

    @cached_property
    def unindented_lines(self) -> list[str]:
        return unindented(self.name.rpartition(".")[2].lower(), self.content).split("\n")[:-1]

    @cached_property
    def digest(self) -> str:
        return documents.digest(self.saved.encode())

    def occurrences(self, quote: str) -> Iterator[tuple[int, int]]:
        """The first and last line of each place that has the quote, white space aside."""
        places = list(_places(mask(quote), *self._squeezed))
        if not places and self.content != self.unmasked:  # A piece of a key is not known for one by itself.
            return _places(quote, *_squeeze(self.unmasked))
        return iter(places)

    @cached_property
    def _squeezed(self) -> tuple[str, list[int]]:
        return _squeeze(self.content)


def numbered_together(ranges: Sequence[tuple[Text, int, int]], *, indented: bool = True) -> list[str]:
    """The ranges of one prompt. Long lines are cut, and cut shorter if there are many."""
    parts = [
        [
            (number, (text.lines if indented else text.unindented_lines)[number - 1])
            for number in range(max(first, 1), min(last, text.n_lines) + 1)
            if text.lines[number - 1] or not text.is_notebook
        ]
        for text, first, last in ranges
    ]
    lengths, width = [len(line) for part in parts for _, line in part], LONGEST_SHOWN_LINE
    while width > _NEVER_CUT and sum(min(length, width) for length in lengths) > MOST_SHOWN:
        width = max(width * 3 // 4, _NEVER_CUT)
    return [
        "\n".join(f"{number}| {line[:width]}{' [cut]' * (len(line) > width)}" for number, line in part)
        for part in parts
    ]


def _cells(notebook: str) -> str:
    """Each line of a cell stays at its line in the file, if it has one of its own. All else is blank."""
    try:
        cells = [
            [f"# %% {cell['cell_type']}", *Text("", "".join(cell["source"])).saved.split("\n")[:-1]]
            for cell in json.loads(notebook)["cells"]
        ]
    except (ValueError, LookupError, TypeError, RecursionError):
        return notebook
    between = _SOURCE_IN_NOTEBOOK.split(notebook)[:-1]
    blanks = [part.count("\n") - bool(number) for number, part in enumerate(between)]
    if len(blanks) != len(cells):
        blanks = [0] * len(cells)
    pairs = zip(blanks, cells, strict=True)
    return documents.text("".join("\n" * blank + "\n".join(cell) + "\n" for blank, cell in pairs))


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
    """None for what is binary. Lines of ASCII tell nothing of an encoding, and would drown those that do."""
    import chardet

    telling = b"" if data.isascii() and b"\0" not in data else _ASCII_LINE.sub(b"", data)
    guess = chardet.detect(telling, encoding_era=chardet.EncodingEra.MODERN_WEB, prefer_superset=True)
    content = data.decode(guess["encoding"] or "utf-8", "replace")
    head = content[:_SNIFFED]
    return None if "\0" in head or len(_CONTROL.findall(head)) > len(head) / 30 + 1 else content
