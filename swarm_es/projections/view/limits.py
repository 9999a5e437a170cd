"""How much the page holds. Whatever these limits leave out, the page says so where it would have been."""

from typing import NamedTuple

from swarm_es.domain.documents import shorten
from swarm_es.projections.escaping import one_line


class Budget(NamedTuple):
    """A total that is shared equally, so that a small session is whole and a large one stays modest."""

    total: int
    least: int
    most: int

    def each(self, count: int) -> int:
        return max(self.least, min(self.most, self.total // max(count, 1)))


CHARACTERS = Budget(total=8_000_000, least=500, most=100_000)
"""Of the results, and likewise of each of a prompt's two parts."""
EDGES = Budget(total=100_000, least=20, most=120)
NODES = 48
CHATTER = 100_000
"""Messages, heartbeats and mailbox reads. Every other event is always kept."""
LINE = 400


def line(text: str) -> str:
    return one_line(shorten(text, LINE))


def block(text: str, limit: int, ant_id: str) -> str:
    shown = "\n".join(map(one_line, text[:limit].split("\n")))
    if len(text) <= limit:
        return shown
    return f"{shown}\n[{len(text) - limit:,} characters are left out; see swarm-es why ant {ant_id}]\n"
