"""The project's files, as workers name them and are shown them."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache, partial

from swarm_es.disk.layout import Layout
from swarm_es.domain import documents
from swarm_es.domain.findings.ledger import Ledger
from swarm_es.domain.findings.records import Edit, edits_in
from swarm_es.domain.records import Orders, Reading
from swarm_es.domain.state import State
from swarm_es.projections.escaping import one_line
from swarm_es.source.project import MISSING, Project, Unreadable
from swarm_es.source.text import LONGEST_SHOWN_LINE, Text, numbered_together

_BLANK_LINE = re.compile(r"\n *\d+\|[ \t]*(?=\n|\Z)")  # Its number would be paid for, and says nothing.
_ASKS_ABOUT_LAYOUT = r"(?i)\b(indent|white ?space|formatt|layout|styl|lint|readab|tabs?\b)"


class Source:
    """It reads nothing outside the project, and nothing that it ignores. A file stays as it was first read."""

    def __init__(self, layout: Layout, state: State) -> None:
        self.project = Project(layout.root(state.identity), named=state.space.index)
        self._state, self._ledger = state, state.ledger
        # Caching a method would make a cycle, and keep the texts until a full garbage collection.
        self.read = lru_cache(maxsize=64)(partial(_read, self.project, state.ledger))

    def digest(self, part: Reading) -> str:
        if isinstance(text := self.read(part.file), str):
            return ""
        return documents.digest([text.lines[part.first_line - 1 : part.last_line], self._edits(part)])

    def intact(self, orders: Orders) -> list[Reading]:
        """The parts of an ant's reading that are as they were when it was given them."""
        if not orders.digests:
            return list(orders.reading)
        return [
            part for part, was in zip(orders.reading, orders.digests, strict=True) if self.digest(part) == was
        ]

    def shown(self, parts: Iterable[Reading]) -> list[str]:
        """Those that exist, each with a heading and line numbers."""
        found = [
            (part, text)
            for part in parts
            if not isinstance(text := self.read(part.file), str) and part.first_line <= text.n_lines
        ]
        ranges = [(text, part.first_line, part.last_line) for part, text in found]
        # Indentation costs a token for each line. In a change, it shows what has moved.
        is_indented = bool(self._ledger.base or re.search(_ASKS_ABOUT_LAYOUT, self._state.aim))
        blocks = numbered_together(ranges, indented=is_indented)
        return [
            _heading(part, text) + _with_edits(_BLANK_LINE.sub("", block), self._edits(part))
            for (part, text), block in zip(found, blocks, strict=True)
        ]

    def _edits(self, part: Reading) -> list[Edit]:
        return list(edits_in(self._ledger.edits.get(part.file, ()), [(part.first_line, part.last_line)]))


def _read(project: Project, ledger: Ledger, name: str) -> Text | str:
    """From a name as a model spells it to the project's file, or to why there is none."""
    try:
        return project.read(name)
    except Unreadable as refusal:
        # Models often give only the end of a path.
        fits = [known for known in ledger.files if known.endswith(f"/{name}")]
        is_short = refusal.cause == MISSING and len(fits) == 1 and name not in ledger.files
        return _read(project, ledger, fits[0]) if is_short else str(refusal)


def _heading(part: Reading, text: Text) -> str:
    last = min(part.last_line, text.n_lines)
    return f"### {one_line(text.name)}, lines {part.first_line}-{last} of {text.n_lines}\n"


def _with_edits(block: str, edits: Sequence[Edit]) -> str:
    """What a change under review removed stands before what it added."""
    if not edits:
        return block
    rows = [(int(line.partition("|")[0]), 1, line) for line in block.split("\n") if line]
    for line, n_added, removed in edits:
        rows += [(line, 0, f"-| {old[:LONGEST_SHOWN_LINE]}") for old in removed]
        rows += [(line, 0, f"+| lines {line}-{line + n_added - 1} are new")] * bool(n_added)
    return "\n".join(row[2] for row in sorted(rows, key=lambda row: row[:2]))
