"""A session's log, as the rest of the package sees it: a lock, a state, a history, and commits."""

import os
import threading
from collections.abc import Iterable
from itertools import chain, pairwise
from typing import TypeVar

from swarm_es.disk import archive
from swarm_es.disk.layout import LOG, Layout
from swarm_es.domain.documents import digest
from swarm_es.domain.events import Event
from swarm_es.domain.replies import Head
from swarm_es.domain.state import SHAPE, State
from swarm_es.log import codec
from swarm_es.log.chain import START, LogDamaged, seal
from swarm_es.log.file import LogFile
from swarm_es.log.history import History, fold, latest_snapshot
from swarm_es.log.reader import Reader
from swarm_es.log.snapshots import Snapshots
from swarm_es.log.waiting import Patience

E = TypeVar("E", bound=Event)


class Commit:
    def __init__(self) -> None:
        self.events: list[Event] = []
        self.records: list[bytes] = []

    def add(self, event: E) -> E:
        """Returns the event as a replay will read it, which also proves that it can be read."""
        record = codec.encode(event)
        stored: E = codec.decode(record)  # type: ignore[assignment]
        self.records.append(record)
        self.events.append(stored)
        return stored


class Log:
    """One process's handle. `state` is valid between `catch_up` and `unlock`."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.snapshots = Snapshots(layout.path(".msg/snapshots"), SHAPE)
        self._file = LogFile(layout.log)
        self._mutex = threading.Lock()
        self._archived: Reader | None = None
        self.forget()

    def forget(self) -> None:
        self.state = State()
        self._end = self._synced = START
        self._source: object = None

    @property
    def seq(self) -> int:
        """Of the last event that is committed."""
        return self._end.seq

    @property
    def torn_bytes(self) -> int:
        return self.reader.size - self._end.offset

    @property
    def reader(self) -> Reader:
        if self._file.file is not None:
            return Reader(self._file.file, self._file.size)
        if self._archived is None:
            copy = archive.open_member(self.layout.archive, LOG)
            self._archived = Reader(copy, os.fstat(copy.fd).st_size)
        return self._archived

    def history(self) -> History:
        return History(self.reader, self._end, self.snapshots)

    def lock(self, *, write: bool, create: bool = False, patience: Patience = "usual") -> bool:
        """Returns whether there is a log. A reader may also have the one in the archive."""
        self._mutex.acquire()
        try:
            self._file.lock(write=write, create=create, patience=patience)
        except (FileNotFoundError, NotADirectoryError):
            if write or not os.path.exists(self.layout.archive):
                self._mutex.release()
                return False
        except BaseException:
            self._mutex.release()
            raise
        return True

    def unlock(self, *, and_close: bool = False) -> None:
        try:
            if self._file.file is not None:
                self._file.unlock()
            if and_close:
                self._file.file = None
        finally:
            self._mutex.release()

    def catch_up(self, *, write: bool, whole_chain: bool) -> bool:
        """Folds what others have appended. Returns whether it had to start over."""
        file, end = self._file, self._end
        if not whole_chain and file.file is self._source and 0 < file.size == end.offset:
            return False
        reader = self.reader
        is_known = end != START and reader.passes_through(end)
        if end != START and not is_known and file.file is self._source:
            raise LogDamaged(end.seq, "has been cut off or rewritten since it was read")
        if starts_over := whole_chain or not is_known:
            self.forget()
            codec.refuse_newer_format(reader)
            if not whole_chain:
                self.state, self._end = latest_snapshot(self.snapshots, reader)
        self._source = file.file
        for position in fold(self.state, reader, self._end):
            self._end = position
            if write:
                self.save_snapshot_if_due()
        return starts_over

    def require(self, head: Head, witness: str) -> None:
        """The chain alone cannot show that its end was cut off. A file that names a head can."""
        if self.reader.size:  # An empty log is no log.
            self.history().require(head, witness)

    def append(self, commit: Commit) -> None:
        """Durable when it returns, with all before it: another writer may have died before its sync."""
        if commit.records or self._synced != self._end:
            data, end = seal(commit.records, self._end)
            self._file.append(data)
            self._end = self._synced = end

    def set_torn_tail_aside(self) -> str | None:
        """Returns the file that now holds what a crash left after the last commit, if anything."""
        end = self._end
        if self._file.size <= end.offset:
            return None
        mark = digest(next(self.reader.chunks(end.offset, self._file.size)))[:8]
        kept_at = self.layout.path(f".msg/torn-{end.seq}-{mark}.jsonl")
        self._file.set_tail_aside(self.reader, end.offset, kept_at)
        return kept_at

    def replace(self, prefix: History | None, commits: Iterable[Commit], state: State) -> None:
        """Swaps in a whole new log, which adds up to `state`."""
        end, sealed = prefix.end if prefix else START, []
        for commit in commits:
            data, end = seal(commit.records, end)
            sealed.append(data)
        self._file.replace(chain(prefix.log.chunks(0, prefix.end.offset) if prefix else (), sealed))
        self.state, self._end, self._synced = state, end, end

    def restore_line_endings(self) -> None:
        """Undoes a conversion to CRLF. No line has a CR of its own, since JSON escapes it."""
        reader = self.reader
        following = chain(reader.chunks(0, reader.size), [b""])
        self._file.replace(
            (chunk.removesuffix(b"\r") if after.startswith(b"\n") else chunk).replace(b"\r\n", b"\n")
            for chunk, after in pairwise(following)
        )

    def save_snapshot_if_due(self) -> None:
        if self._end.offset >= self.snapshots.due_at:
            self.snapshots.save(self._end, self.reader, lambda: codec.encode(self.state))
