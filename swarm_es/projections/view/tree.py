"""The project's files as a tree, with how much of each was read and what was found there."""

from collections import defaultdict

from msgspec import Struct

from swarm_es.domain.findings.ledger import Ledger
from swarm_es.domain.findings.records import Lines, Severity, count_lines, worst
from swarm_es.projections.escaping import one_line
from swarm_es.projections.view import limits

_MAX_DEPTH = 30


class Branch(Struct, kw_only=True, omit_defaults=True):
    """A file, a folder, or the sum of what a crowded folder has no room to list."""

    name: str
    lines: int
    read: int
    n_findings: int = 0
    worst: Severity | None = None
    """Of its open findings."""
    unread: list[Lines] = []
    children: list["Branch"] = []
    is_sum: bool = False


def build(ledger: Ledger) -> Branch | None:
    found: defaultdict[str | None, list[Severity]] = defaultdict(list)
    for entry in ledger.open():
        found[entry.file].append(entry.severity)
    names = [name for name in ledger.files if _size(ledger, name) or name not in ledger.untouched]
    files = [(one_line(name).split("/", _MAX_DEPTH), _file(ledger, name, found[name])) for name in names]
    n_folders = len({name.rpartition("/")[0] for name in ledger.files})
    most = len(files) if len(files) <= limits.BRANCHES.total else limits.BRANCHES.each(n_folders)
    return _folder("", files, most) if files else None


def _size(ledger: Ledger, name: str) -> int:
    """Where a change is reviewed, only its own definitions count."""
    return ledger.files[name][1] - count_lines(ledger.untouched.get(name, ()))


def _file(ledger: Ledger, name: str, severities: list[Severity]) -> Branch:
    unread, lines = ledger.unread(name), _size(ledger, name)
    return Branch(
        name="",
        lines=lines,
        read=lines - count_lines(unread),
        n_findings=len(severities),
        worst=worst(*severities) if severities else None,
        unread=unread,
    )


def _folder(name: str, files: list[tuple[list[str], Branch]], most: int) -> Branch:
    """Each file comes with its path from here. A folder that holds only a folder is joined with it."""
    children, below = [], defaultdict(list)
    for (first, *rest), file in files:
        if rest:
            below[first].append((rest, file))
        else:
            file.name = first
            children.append(file)
    children += [_folder(f"{first}/", inside, most) for first, inside in below.items()]
    if len(children) == 1 and children[0].children:
        children[0].name = name + children[0].name
        return children[0]
    children.sort(key=lambda child: (-child.n_findings, -child.lines))
    if left_out := children[most:]:
        children[most:] = [_sum(f"{len(left_out):,} more", left_out)]
        children[-1].is_sum = True
    folder = _sum(name, children)
    folder.children = children
    return folder


def _sum(name: str, branches: list[Branch]) -> Branch:
    severities = [branch.worst for branch in branches if branch.worst]
    return Branch(
        name=name,
        lines=sum(branch.lines for branch in branches),
        read=sum(branch.read for branch in branches),
        n_findings=sum(branch.n_findings for branch in branches),
        worst=worst(*severities) if severities else None,
    )
