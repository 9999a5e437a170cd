"""Putting an ant's part together from what is owed, from leads and from the mapper's parts."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from math import ceil

from swarm_es.audit.rules.differences import lines_of
from swarm_es.domain.findings.ledger import Entry, Ledger
from swarm_es.domain.findings.records import Lines, edits_in, joined, overlaps, without
from swarm_es.domain.findings.verdicts import unjudged
from swarm_es.domain.records import Reading
from swarm_es.domain.state import State

_GRAZE = 5  # lines

Group = list[Reading]
"""Parts that are best read by one ant."""


def reach(state: State) -> str:
    """How far the ants go, as in `PassBegan.reads`. Without a pass, they also read text again."""
    return state.ledger.last_pass.reads if state.audit_pass and state.ledger.last_pass else "again"


def ants_left(state: State) -> int:
    if state.audit_pass and state.ledger.last_pass:
        return state.ledger.last_pass.ants - state.audit_pass.n_ants
    swarm = state.config.swarm
    in_rounds = (state.max_iterations - state.n_rounds_used) * swarm.n_ants
    allowed = (swarm.max_ants or 0) - state.n_ants_closed  # Past it, someone has extended the session.
    return (min(in_rounds, allowed) if allowed > 0 else in_rounds) - len(state.ants)


def has_work(state: State) -> bool:
    """Whether one more ant would have something to read."""
    ledger, how_far = state.ledger, reach(state)
    if ledger.is_of_files and not any(ledger.pieces.get(name, True) for name in ledger.files):
        return False
    if how_far == "again" and ledger.n_fruitless < state.config.swarm.n_ants:
        return True
    if not ledger.is_of_files:
        return (state.n_ants_closed + len(state.ants)) * _topics_per_ant(state) < len(state.space.nodes)
    unread = (free_lines(ledger, name, [(1, size)]) for name, (_, size) in ledger.files.items())
    if how_far != "owed" and any(unread):
        return True
    return any(changed(ledger)) or bool(rechecks(state))


def free_lines(ledger: Ledger, file: str, ranges: Iterable[Lines]) -> list[Lines]:
    """Those that are neither read nor dealt."""
    return without(ranges, [*ledger.read.get(file, ()), *ledger.dealt.get(file, ())])


def changed(ledger: Ledger) -> Iterator[Reading]:
    for file, ranges in ledger.changed.items():
        yield from readings(file, free_lines(ledger, file, ranges))


def rechecks(state: State) -> list[Entry]:
    """With no scorer, a finding whose code has changed is judged by the ant that reads it."""
    waiting = () if state.needs_scorer else unjudged(state.ledger)
    return [entry for entry in waiting if entry.needs_recheck]


def readings(file: str, ranges: Iterable[Lines]) -> Group:
    return [Reading(file=file, first_line=first, last_line=last) for first, last in ranges]


def by_file(parts: Iterable[Reading]) -> dict[str, list[Lines]]:
    ranges = defaultdict(list)
    for part in parts:
        ranges[part.file].append((part.first_line, part.last_line))
    return {file: joined(each) for file, each in ranges.items()}


def tidied(parts: Iterable[Reading]) -> Group:
    """Each line once, and a file's parts together and in order."""
    return [part for file, ranges in by_file(parts).items() for part in readings(file, ranges)]


def size_of(parts: Iterable[Reading]) -> int:
    return sum(part.last_line - part.first_line + 1 for part in parts)


def unread_of(ledger: Ledger, parts: Iterable[Reading]) -> Group:
    free = {file: free_lines(ledger, file, ranges) for file, ranges in by_file(parts).items()}
    return [part for file, ranges in free.items() for part in readings(file, ranges)]


def whole_pieces(ledger: Ledger, file: str, lines: Lines) -> Lines | None:
    """The pieces that some lines touch, so that no definition is read in part.

    A model guesses where a definition begins and ends, so a neighbour that it only grazes is not meant.
    """
    touched = [at for _, at in lines_of(ledger.pieces.get(file, ())) if overlaps(at, [lines])]
    meant = [at for at in touched if not _grazes(lines, at)] or touched
    return (meant[0][0], meant[-1][1]) if meant else None


def _grazes(lines: Lines, piece: Lines) -> bool:
    shared = min(lines[1], piece[1]) - max(lines[0], piece[0]) + 1
    return shared <= _GRAZE and 2 * shared <= piece[1] - piece[0]


def mapped_parts(ledger: Ledger) -> Iterator[Group]:
    """What is left of them. The tail of one that did not fit its ant comes last, or it would take a whole ant."""
    tails = []
    for part in ledger.mapped or ():
        if 2 * size_of(left := unread_of(ledger, part)) >= size_of(part):
            yield left
        elif left:
            tails.append(left)
    yield from tails


def pack(ledger: Ledger, groups: Iterable[Group], room: int, most: int) -> Group:
    """The first groups that fit the room. Only one that is larger than `most`, a whole ant, is split."""
    taken: Group = []
    for group in groups:
        if _shown(ledger, together := tidied([*taken, *group])) <= room:
            taken = together
            continue
        for part in _by_pieces(ledger, group, most) if _shown(ledger, group) > most else ():
            if _shown(ledger, together := tidied([*taken, part])) > room and taken:
                break
            taken = together
        break
    return taken


def _shown(ledger: Ledger, parts: Group) -> int:
    """In lines, with those that a change removed."""
    edits = (edits_in(ledger.edits.get(file, ()), ranges) for file, ranges in by_file(parts).items())
    return size_of(parts) + sum(len(edit.removed) for some in edits for edit in some)


def _by_pieces(ledger: Ledger, group: Group, most: int) -> Iterator[Reading]:
    for part in group:
        first = part.first_line
        piece_ends = (piece.last_line for piece in ledger.pieces.get(part.file, ()))
        ends = [end for end in piece_ends if part.first_line <= end < part.last_line]
        for end in (*ends, part.last_line):
            for at in range(first, end + 1, most):
                yield Reading(file=part.file, first_line=at, last_line=min(at + most - 1, end))
            first = end + 1


def topics(state: State) -> Sequence[str]:
    """Where the nodes are not files, they are dealt round in turn, the heaviest first."""
    space, size = state.space, _topics_per_ant(state)
    order = sorted(range(len(space.nodes)), key=lambda node: -space.weights.get(node, 1.0))
    start = (state.n_ants_closed + len(state.ants)) * size
    return space.names(order[at % len(order)] for at in range(start, start + size))


def _topics_per_ant(state: State) -> int:
    return min(state.space.max_path_length, ceil(len(state.space.nodes) / state.config.swarm.n_ants))
