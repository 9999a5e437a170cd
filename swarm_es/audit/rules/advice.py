"""Reading where the mapper and the ants would have others look. What does not exist is dropped."""

from collections.abc import Callable, Iterator
from typing import Any

from swarm_es.audit.rules.differences import lines_of
from swarm_es.audit.rules.shares import readings, tidied, whole_pieces
from swarm_es.domain.documents import Unusable, brief
from swarm_es.domain.findings import claims
from swarm_es.domain.findings.ledger import Ledger
from swarm_es.domain.findings.records import Lead, Lines
from swarm_es.domain.records import Reading

_MOST_PARTS, _MOST_RANGES = 1000, 100

NodeOf = Callable[[str], str | None]


def read_map(ledger: Ledger, answer: dict[str, Any], node_of: NodeOf) -> tuple[tuple[Reading, ...], ...]:
    """Raises `Unusable`."""
    if not isinstance(parts := answer.get("parts"), list):
        raise Unusable(f"needs `parts`, a list of lists of ranges, and has {brief(parts)}")
    listed = (part if isinstance(part, list) else [part] for part in parts[:_MOST_PARTS])
    read = (
        tidied(one for item in part[:_MOST_RANGES] for one in _range(ledger, item, node_of))
        for part in listed
    )
    return tuple(tuple(part) for part in read if part)


def _range(ledger: Ledger, item: Any, node_of: NodeOf) -> list[Reading]:
    item = item if isinstance(item, dict) else {"file": item}
    if (file := node_of(str(item.get("file")))) not in ledger.files or file is None:
        return []
    first, last = claims.to_line(item.get("first_line")), claims.to_line(item.get("last_line"))
    lines = whole_pieces(ledger, file, (first or 1, last or ledger.files[file][1]))
    return readings(file, [lines] if lines else [])


def read_leads(ledger: Ledger, body: dict[str, Any], node_of: NodeOf) -> Iterator[Lead]:
    for given in claims.read_leads(body):
        if file := node_of(given.file):
            yield Lead(file=file, why=given.why, lines=_pointed_at(ledger, file, given))


def _pointed_at(ledger: Ledger, file: str, given: claims.GivenLead) -> Lines | None:
    """A definition with its members, by its name or by a line."""
    name = given.name.partition("(")[0].strip()
    named = [
        lines for piece, lines in lines_of(ledger.pieces.get(file, ())) if f".{name}." in f".{piece.name}."
    ]
    if name and named:
        runs = tidied(readings(file, named))
        return runs[0].first_line, runs[0].last_line
    return whole_pieces(ledger, file, (given.line, given.line)) if given.line else None
