"""Reading a log: only whole commits, and only lines whose hashes hold."""

import re
from collections import deque
from collections.abc import Iterator

from swarm_es.disk.files import HeldFile
from swarm_es.disk.platform import read_at
from swarm_es.log import chain
from swarm_es.log.chain import HASH, START, LogDamaged, Position

BLOCK_BYTES = 1 << 17
CONVERTED = "ends in CRLF: something converted the log's line endings"
_PROBE_BYTES = 1 << 13
_BOUNDARY = re.compile(rb'([0-9a-f]{64})"\}\n\{"type":"[\w.]+","seq":(\d+),')

Block = tuple[list[bytes], Position]
"""Lines up to the end of a commit, and the position after them."""


class Reader:
    """The first `size` bytes of a log. Committed bytes never change, so this needs no lock."""

    def __init__(self, file: HeldFile, size: int) -> None:
        self.file = file
        self.size = size

    def blocks(self, start: Position = START, step: int = BLOCK_BYTES) -> Iterator[Block]:
        """Yields every good commit after `start`, and then raises if damage follows them."""
        try:
            yield from self._blocks(start, step)
        except LogDamaged:
            if start != START:  # The fault may lie earlier, and only counting from the top names its line.
                deque(self._blocks(START, BLOCK_BYTES), maxlen=0)
            raise

    def _blocks(self, position: Position, step: int) -> Iterator[Block]:
        pending: list[bytes] = []
        offset, partial = position.offset, b""
        while offset < self.size:
            wanted = min(max(step, len(partial)), self.size - offset)
            data = read_at(self.file.fd, wanted, offset)
            if not data:
                raise LogDamaged(position.seq + 1, "vanished while it was being read")
            offset += len(data)
            lines = (partial + data).split(b"\n")
            partial = lines.pop()
            intact = chain.count_intact(lines, pending[-1][HASH] if pending else position.hash)
            n_open, pending = len(pending), pending + lines[:intact]
            committed = len(pending)
            while committed > n_open and not chain.ends_commit(pending[committed - 1]):
                committed -= 1
            if committed > n_open:
                block, pending = pending[:committed], pending[committed:]
                position = chain.advance(position, block)
                yield block, position
            if intact < len(lines):
                raise LogDamaged(position.seq + len(pending) + 1, _describe(lines[intact]))
        # A crash can leave a line short, or padded with zeros; it cannot put another byte in a newline's place.
        previous = pending[-1][HASH] if pending else position.hash
        if partial and partial[-1] and chain.count_intact([partial[:-1]], previous):
            raise LogDamaged(position.seq + len(pending) + 1, "has another byte where its newline was")

    def lines(self, first: int, last: int) -> Iterator[tuple[int, list[bytes]]]:
        """Lines `first` to `last` in batches, each with the number of its first line."""
        step = BLOCK_BYTES if last - first > 100 else 2 * _PROBE_BYTES
        for lines, end in self.blocks(self._shortly_before(first), step):
            number = end.seq - len(lines) + 1
            skipped = max(first - number, 0)
            yield number + skipped, lines[skipped : max(last - number + 1, 0)]
            if end.seq >= last:
                return

    def end_of_commit(self, seq: int) -> Position | None:
        """Where the commit that holds line `seq` ends; None if the log does not reach it."""
        position = self._shortly_before(seq)
        for lines, end in self.blocks(position, _PROBE_BYTES):
            for count in range(max(seq - position.seq, 1), len(lines) + 1):
                if chain.ends_commit(lines[count - 1]):
                    return chain.advance(position, lines[:count])
            position = end
        return None

    def passes_through(self, position: Position) -> bool:
        ending = position.hash + b'"}\n'
        if not len(ending) <= position.offset <= self.size:
            return position == START
        return read_at(self.file.fd, len(ending), position.offset - len(ending)) == ending

    def chunks(self, start: int, stop: int) -> Iterator[bytes]:
        """Raw bytes, unchecked."""
        for offset in range(start, stop, BLOCK_BYTES):
            yield read_at(self.file.fd, min(BLOCK_BYTES, stop - offset), offset)

    def _shortly_before(self, seq: int) -> Position:
        """Lines are in order, so bisecting the file needs no index."""
        low, high = START, self.size
        while high - low.offset > 2 * _PROBE_BYTES:
            middle = (low.offset + high) // 2
            probe = self._boundary_after(middle, high)
            if probe and probe.seq < seq:
                low = probe
            else:
                high = middle
        return low

    def _boundary_after(self, offset: int, limit: int) -> Position | None:
        for start in range(offset, limit, _PROBE_BYTES):
            newline = read_at(self.file.fd, _PROBE_BYTES, start).find(b"\n")
            if newline >= 0:
                found = _BOUNDARY.match(read_at(self.file.fd, 200, start + newline + HASH.start))
                return Position(int(found[2]) - 1, start + newline + 1, found[1]) if found else None
        return None


def _describe(line: bytes) -> str:
    if line.endswith(b"\r"):
        return CONVERTED
    return "does not match its hash"
