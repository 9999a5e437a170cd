"""The log up to one head: its events, and its state at any earlier commit."""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import TypeVar

from swarm_es.domain.errors import InvalidInput
from swarm_es.domain.events import Event
from swarm_es.domain.evolve import DoesNotFollow, evolve
from swarm_es.domain.replies import Head
from swarm_es.domain.state import State
from swarm_es.log import codec
from swarm_es.log.chain import HASH, START, LogDamaged, Position, ends_commit
from swarm_es.log.reader import Reader
from swarm_es.log.snapshots import Snapshots

E = TypeVar("E", bound=Event)
_STRETCH = 1000  # lines


def latest_snapshot(snapshots: Snapshots, log: Reader, up_to: int | None = None) -> tuple[State, Position]:
    for position, body in snapshots.candidates(log, up_to):
        if (state := codec.decode_state(body)) and state.seq == position.seq:
            return state, position
    return State(), START


def fold(state: State, log: Reader, start: Position) -> Iterator[Position]:
    """Folds what follows `start` into `state`, and yields each position that it has reached."""
    for lines, end in log.blocks(start):
        try:
            evolve(state, codec.decode_lines(lines, end.seq - len(lines) + 1))
        except DoesNotFollow as error:
            raise LogDamaged(error.seq, "does not follow from the events before it") from None
        yield end


class History:
    """Needs no lock, and is not disturbed by later commits."""

    def __init__(self, log: Reader, end: Position, snapshots: Snapshots) -> None:
        self.log = Reader(log.file, end.offset)
        self.end = end
        self.head = Head(seq=end.seq, hash=end.hash.decode())
        self._snapshots = snapshots

    def events(self, first: int = 1, last: int | None = None) -> Iterator[Event]:
        for seq, lines in self.log.lines(first, self.head.seq if last is None else last):
            yield from codec.decode_lines(lines, seq)

    def of_type(self, *kinds: type[E], first: int = 1, last: int | None = None) -> Iterator[E]:
        """Skips decoding the other lines, though it still checks their hashes."""
        openings = tuple(b'{"type":"%b"' % str(kind.__struct_config__.tag).encode() for kind in kinds)
        for seq, lines in self.log.lines(first, self.head.seq if last is None else last):
            for line in [line for line in lines if line.startswith(openings)]:
                event = codec.decode_line(line, seq)
                if isinstance(event, kinds):
                    yield event

    def event(self, kind: type[E], seq: int) -> E:
        for event in self.of_type(kind, first=seq, last=seq):
            return event
        raise LogDamaged(seq, f"is not the {kind.__struct_config__.tag} that it was")

    def at(self, seqs: Iterable[int]) -> Iterator[Event]:
        """In the order of the log. It reads only the stretches that hold them."""
        wanted = set(seqs)
        for _, near in groupby(sorted(wanted), lambda seq: seq // _STRETCH):
            run = list(near)
            for first, lines in self.log.lines(run[0], run[-1]):
                yield from (
                    codec.decode_line(line, seq) for seq, line in enumerate(lines, first) if seq in wanted
                )

    def backward(self, *kinds: type[E]) -> Iterator[E]:
        last, step = self.head.seq, 64
        while last > 0:
            yield from reversed(list(self.of_type(*kinds, first=max(last - step + 1, 1), last=last)))
            last, step = last - step, min(step * 4, 1 << 14)

    def commits(self) -> Iterator[list[Event]]:
        for lines, end in self.log.blocks():
            events, first = codec.decode_lines(lines, end.seq - len(lines) + 1), 0
            for count, line in enumerate(lines, 1):
                if ends_commit(line):
                    yield events[first:count]
                    first = count

    def check_chain(self) -> None:
        """Raises `LogDamaged`."""
        deque(self.log.blocks(), maxlen=0)

    def hashes(self) -> Iterator[str]:
        return (line[HASH].decode() for lines, _ in self.log.blocks() for line in lines)

    def hash_of(self, seq: int) -> str:
        return next(line[HASH].decode() for _, lines in self.log.lines(seq, seq) for line in lines)

    def up_to(self, seq: int) -> "History":
        """State exists only between commits, so a seq stands for the end of the commit that holds it."""
        if seq == self.head.seq:
            return self
        if 1 <= seq < self.head.seq and (end := self.log.end_of_commit(seq)):
            return History(self.log, end, self._snapshots)
        message = f"There is no event {seq}: the log has 1 to {self.head.seq}."
        raise InvalidInput("no_such_seq", message, ("log",))

    def require(self, head: Head, witness: str) -> None:
        found = self.up_to(head.seq).head if head.seq <= self.head.seq else None
        if found is None or found.hash != head.hash:
            problem = f"{'differs' if found else 'is missing'}: {witness} was made from event {head.seq}"
            raise LogDamaged(min(head.seq, self.head.seq + 1), problem)

    def state(self) -> State:
        """A copy of its own, which later commands do not change."""
        state, start = latest_snapshot(self._snapshots, self.log, self.head.seq)
        for _ in fold(state, self.log, start):
            pass
        return state
