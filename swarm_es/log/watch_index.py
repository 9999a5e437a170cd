"""One order for the events of many logs, so that a place in all of them fits in a short cursor.

The index is a file of JSON lines that only grows, and that all watchers of a folder share. A line names a run of
events in one log. It holds the start of each one's hash, and nothing of their content.
"""

import json
import os
import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import msgspec

from swarm_es.disk import archive, files, platform
from swarm_es.disk.layout import LOG, Layout
from swarm_es.domain.documents import brief
from swarm_es.domain.errors import InvalidInput, RuntimeFailure
from swarm_es.domain.events import Event
from swarm_es.log import codec
from swarm_es.log.chain import HASH, LogDamaged
from swarm_es.log.file import LogFile
from swarm_es.log.reader import Reader

BEGINNING = "0"
"""The cursor before any event."""
MARK = 8
_CURSOR = re.compile(r"(\d{1,15})-([0-9a-f]{8})-(\d{1,15})")


class IndexedBatch(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    token: str
    """Drawn at random, so that a cursor of another index fits no line of this one."""
    session: str
    """Its folder, from the watched one."""
    uid: str
    run_id: str
    first: int
    marks: str
    stamp: files.Stamp
    """Of the log when it was read. While that stays the same, it need not be read again."""
    moved_from: str | None = None

    @property
    def last(self) -> int:
        return self.first + len(self.marks) // MARK - 1

    def mark(self, seq: int) -> str:
        return self.marks[(seq - self.first) * MARK :][:MARK]


class WatchIndex:
    def __init__(self, path: str) -> None:
        self.batches: list[IndexedBatch] = []
        self.streams: dict[tuple[str, str], list[IndexedBatch]] = {}
        """Each session's batches, by its latest place and its uid."""
        self._stream_of: list[list[IndexedBatch]] = []
        self._file = LogFile(path)
        self._read = 0
        self._last_line = b""

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Catches up with other watchers. All that is known afterwards is on disk, so no cursor outlives its line."""
        folder = os.path.dirname(self._file.path)
        self._file.lock(write=True, create=not self._read)
        try:
            is_new, known = not self._read, self._read
            self._catch_up()
            if self._read > known:
                self._file.append(b"")
            if is_new:
                platform.sync_folder(folder)
            yield
        finally:
            self._file.unlock()

    def _catch_up(self) -> None:
        file = self._file
        assert file.file is not None
        data = b"".join(Reader(file.file, file.size).chunks(self._read - len(self._last_line), file.size))
        if not data.startswith(self._last_line):
            raise self._unusable("was replaced while it was in use")
        *lines, torn = data[len(self._last_line) :].split(b"\n")
        for line in lines:
            try:
                self._note(msgspec.convert(json.loads(line), IndexedBatch), line + b"\n")
            except (ValueError, KeyError, msgspec.ValidationError):
                raise self._unusable(f"is damaged in line {len(self.batches) + 1}") from None
        if torn:  # A watcher died while writing it, so nobody has a cursor into it.
            os.ftruncate(file.file.fd, self._read)
            file.size = self._read

    def _unusable(self, problem: str) -> RuntimeFailure:
        message = (
            f"The index {self._file.path} {problem}. Restore it; or remove it, and watch without a cursor."
        )
        return RuntimeFailure("index_damaged", message, "swarm-es watch")

    def add(self, batches: Sequence[IndexedBatch]) -> None:
        """Within `locked`. msgspec could not write a folder's name that is not Unicode."""
        if lines := [json.dumps(msgspec.to_builtins(batch)).encode() + b"\n" for batch in batches]:
            self._file.append(b"".join(lines))
            for batch, line in zip(batches, lines, strict=True):
                self._note(batch, line)

    def _note(self, batch: IndexedBatch, line: bytes) -> None:
        key = (batch.session, batch.uid)
        if batch.moved_from is not None:
            self.streams[key] = self.streams.pop((batch.moved_from, batch.uid))
        stream = self.streams.setdefault(key, [])
        stream.append(batch)
        self._stream_of.append(stream)
        self.batches.append(batch)
        self._read, self._last_line = self._read + len(line), line

    def place_of(self, number: int) -> str:
        """Where the session of this batch was seen last."""
        return self._stream_of[number][-1].session

    def cursor(self, number: int, seq: int) -> str:
        return f"{number + 1}-{self.batches[number].token}-{seq}"

    def after(self, cursor: str) -> tuple[int, int]:
        """The number of the batch that a cursor is in, and the seq of the last event that it has passed."""
        if cursor == BEGINNING:
            return 0, 0
        found = _CURSOR.fullmatch(cursor)
        if found and 0 < int(found[1]) <= len(self.batches):
            number, seq = int(found[1]) - 1, int(found[3])
            batch = self.batches[number]
            if batch.token == found[2] and batch.first - 1 <= seq <= batch.last:
                return number, seq
        message = (
            f"The cursor {brief(cursor)} is not of the index {self._file.path}: it is of another folder, or the "
            "index was removed. Watch without it to get every event again."
        )
        raise InvalidInput("unknown_cursor", message, "swarm-es watch")


class Committed:
    """Lines of a log that are known to be committed. Those never change, so this takes no lock."""

    def __init__(self, layout: Layout) -> None:
        try:
            file = files.HeldFile(platform.open_file(layout.log, os.O_RDONLY))
        except FileNotFoundError:
            file = archive.open_member(layout.archive, LOG)
        self._reader = Reader(file, os.fstat(file.fd).st_size)

    def _lines(self, first: int, last: int) -> Iterator[tuple[int, bytes]]:
        for seq, lines in self._reader.lines(first, last) if first <= last else ():
            yield from enumerate(lines, seq)

    def marks(self, first: int, last: int) -> str:
        return "".join(_mark(line) for _, line in self._lines(first, last))

    def shared_with(self, stream: Sequence[IndexedBatch], last: int) -> int:
        """How many of the first `last` events these batches have. A repair may have replaced some of theirs."""
        for batch in reversed(stream):
            # Each hash covers all before it, so the events that are the same come first.
            seqs = range(batch.first, min(batch.last, last) + 1)
            if same := bisect_left(seqs, True, key=lambda seq: self.marks(seq, seq) != batch.mark(seq)):
                return seqs[same - 1]
        return 0

    def events(self, batch: IndexedBatch, first: int) -> Iterator[Event]:
        """The batch's events from `first` on. Raises at one that the log no longer has."""
        wanted = first
        for seq, line in self._lines(first, batch.last):
            if _mark(line) != batch.mark(seq):
                break
            yield codec.decode_line(line, seq)
            wanted = seq + 1
        if wanted <= batch.last:
            raise LogDamaged(wanted, "has been cut off or replaced")


def _mark(line: bytes) -> str:
    return line[HASH][:MARK].decode()
