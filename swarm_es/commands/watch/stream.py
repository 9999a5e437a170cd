"""Handing out the index's events in its order, from a cursor on."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import lru_cache

from swarm_es.commands.failures import EXPECTED, explain
from swarm_es.commands.finder import Finder
from swarm_es.commands.streams import Stream
from swarm_es.commands.watch.indexer import Indexer
from swarm_es.disk import files, git_files
from swarm_es.disk.layout import OWN_FOLDER, StrPath
from swarm_es.domain.errors import RuntimeFailure, SwarmError
from swarm_es.domain.events import Event
from swarm_es.domain.watching import EventsMissed, SessionUnreadable, Watched
from swarm_es.log.chain import LogDamaged
from swarm_es.log.watch_index import BEGINNING, Committed, WatchIndex
from swarm_es.projections.timeline import AUDIT_TYPES

NOW = "now"
_SHARE_OF_A_CORE = 0.015
"""For each of the two things that an idle watcher does: looking at logs, and searching for new sessions."""
_OPEN_LOGS = 16


def watch(
    root: StrPath, cursor: str | None, follow: bool, audit: bool, index: StrPath | None
) -> Stream[Watched]:
    """Looks at the sessions now, so that a bad cursor is refused at once, and `now` means this call."""
    finder = Finder(root)
    with _explained():
        stream = _Stream(finder, _open_index(finder.root, index), cursor, audit)
    return stream.items(follow)


def _open_index(root: str, given: StrPath | None) -> WatchIndex:
    path = os.path.join(root, OWN_FOLDER, "watch-index.jsonl") if given is None else os.path.abspath(given)
    index = WatchIndex(path)
    try:
        files.make_folder(os.path.dirname(path), durable=True)
        if given is None:
            git_files.ignore(os.path.dirname(path))
        with index.locked():
            return index
    except OSError as error:
        message = f"The index {path} cannot be written: {error.strerror}. Name another place for it."
        raise RuntimeFailure("io_error", message, "swarm-es watch --index FILE") from None


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except EXPECTED as error:
        raise explain(error, None) from None


class _Pace:
    """Spaces a chore out by what it costs, so that more sessions mean more delay and not more load."""

    def __init__(self, least_seconds: float) -> None:
        self._least = least_seconds
        self.due_at = 0.0

    @contextmanager
    def timing(self) -> Iterator[None]:
        began = time.thread_time()
        yield
        self.due_at = time.monotonic() + max(self._least, (time.thread_time() - began) / _SHARE_OF_A_CORE)


class _Stream:
    def __init__(self, finder: Finder, index: WatchIndex, cursor: str | None, audit: bool) -> None:
        self._index, self._indexer, self._audit = index, Indexer(finder, index), audit
        self._looks, self._searches = _Pace(0.1), _Pace(0.5)
        self._told: dict[str, str] = {}
        self._cursor = BEGINNING if cursor in (None, NOW) else str(cursor)
        self._number, self._seq = index.after(self._cursor)
        # Who starts afresh has not missed what was gone before.
        self._owed_from = len(index.batches) if cursor is None else 0
        self._refresh(search=True)
        if cursor == NOW and index.batches:
            self._number, self._seq = len(index.batches) - 1, index.batches[-1].last
            self._cursor = index.cursor(self._number, self._seq)

    def _refresh(self, *, search: bool) -> None:
        if search:
            with self._searches.timing():
                self._indexer.search()
        with self._looks.timing():
            changed = self._indexer.changed()
        self._indexer.take_in(changed)

    def items(self, follow: bool) -> Stream[Watched]:
        with _explained():
            while True:
                yield from self._indexed()
                yield from self._new_problems()
                if not follow:
                    return
                yield max(self._looks.due_at - time.monotonic(), 0.0)
                self._refresh(search=time.monotonic() >= self._searches.due_at)

    def _indexed(self) -> Iterator[Watched]:
        @lru_cache(_OPEN_LOGS)
        def opened(place: str) -> Committed:
            return Committed(self._indexer.layout(place))

        while self._number < len(self._index.batches):
            if self._indexer.has_left(self._index.place_of(self._number)):
                self._refresh(search=True)  # It may have moved while the consumer was busy.
                opened.cache_clear()
            yield from self._rest_of_batch(opened)
            self._number, self._seq = self._number + 1, 0

    def _rest_of_batch(self, opened: Callable[[str], Committed]) -> Iterator[Watched]:
        batch, place = self._index.batches[self._number], self._index.place_of(self._number)
        wanted = max(batch.first, self._seq + 1)
        try:
            for event in opened(place).events(batch, wanted) if wanted <= batch.last else ():
                wanted = event.seq + 1
                if not self._audit or type(event) in AUDIT_TYPES:
                    self._cursor = self._index.cursor(self._number, event.seq)
                    yield self._item(place, batch.run_id, event)
        except (LogDamaged, OSError) as error:
            is_gone = isinstance(error, FileNotFoundError)
            if self._number >= self._owed_from or place in self._indexer.problems:
                cause = "the session is gone" if is_gone else f"its log cannot give them: {error}"
                message = f"Events {wanted} to {batch.last} were missed, because {cause}."
                missed = EventsMissed(at=datetime.now(UTC), first=wanted, last=batch.last, message=message)
                self._cursor = self._index.cursor(self._number, batch.last)
                yield self._item(place, batch.run_id, missed)

    def _new_problems(self) -> Iterator[Watched]:
        problems: dict[str, SwarmError] = dict(self._indexer.problems)
        told, self._told = self._told, {place: error.code for place, error in problems.items()}
        for place, error in problems.items():
            if told.get(place) != error.code:
                notice = SessionUnreadable(
                    at=datetime.now(UTC), code=error.code, message=error.message, next=error.next
                )
                yield self._item(place, None, notice)

    def _item(self, place: str, run_id: str | None, event: Event) -> Watched:
        layout = self._indexer.layout(place)
        return Watched(
            session=layout.session, run_dir=layout.run_dir, run_id=run_id, cursor=self._cursor, event=event
        )
