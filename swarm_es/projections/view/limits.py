"""How much the page holds. Whatever these limits leave out, the page says so where it would have been."""

from typing import NamedTuple

from swarm_es.domain.documents import shorten
from swarm_es.projections.escaping import one_line


class Allowance(NamedTuple):
    """A total that is shared equally, so that a small session is whole and a large one stays modest."""

    total: int
    least: int
    most: int

    def each(self, count: int) -> int:
        return max(self.least, min(self.most, self.total // max(count, 1)))


CHARACTERS = Allowance(total=8_000_000, least=500, most=100_000)
"""Of the results, and likewise of each of a prompt's two parts, and of the findings' texts."""
REPORT_CHARACTERS = 200_000
FINDINGS = 2000
EVIDENCE = 30
"""Items, of the best path."""
WORKERS_SUMMED = 500
RANKED_NODES = 500
BRANCHES = Allowance(total=20_000, least=5, most=1000)
"""Of the tree of files, shared among its folders once there are more files than that."""
EDGES = Allowance(total=100_000, least=20, most=120)
NODES = 48
CHATTER = 100_000
"""Messages, heartbeats and mailbox reads. Every other event is always kept."""
LINE = 400


def line(text: str) -> str:
    return one_line(shorten(text, LINE))


def lines(text: str) -> str:
    return "\n".join(map(one_line, text.replace("\r\n", "\n").split("\n")))


def report(text: str) -> str:
    return block(text, REPORT_CHARACTERS, "log --type report --json")


def block(text: str, limit: int, command: str) -> str:
    """`command` shows the whole text."""
    if len(text) <= limit:
        return lines(text)
    return f"{lines(text[:limit])}\n[{len(text) - limit:,} characters are left out; see swarm-es {command}]\n"
