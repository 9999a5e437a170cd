"""`watch`: one stream of the events of all sessions below a folder, in the order of a shared index."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import lru_cache
from typing import NamedTuple

from swarm_es.commands.finder import Finder
from swarm_es.commands.locator import EXPECTED, explain, open_journal
from swarm_es.commands.streams import Stream
from swarm_es.disk import files
from swarm_es.disk.layout import OWN_FOLDER, Layout, StrPath, ignore_in_git
from swarm_es.domain.errors import RuntimeFailure, SwarmError
from swarm_es.domain.events import Event
from swarm_es.domain.replies import EventsMissed, Head, SessionUnreadable, Watched
from swarm_es.log.chain import LogDamaged
from swarm_es.log.watch_index import BEGINNING, MARK, Committed, IndexedBatch, WatchIndex
from swarm_es.projections.timeline import AUDIT_TYPES

_NO_EVENTS = ("no_session", "no_log", "other_team")
_PASSING = ("locked", "io_error")
_NO_FILE = (0, 0, 0)
NOW = "now"
_SHARE_OF_A_CORE = 0.015
"""For each of the two things that an idle watcher does: looking at logs, and searching for new sessions."""
_OPEN_LOGS = 16


class _Sighting(NamedTuple):
    uid: str
    run_id: str
    head: Head
    stamp: files.Stamp


class Indexer:
    """A place is a session's folder, from the root. No file of a session stays open."""

    def __init__(self, finder: Finder, index: WatchIndex) -> None:
        self._finder, self._index = finder, index
        self._layouts: dict[str, Layout] = {}
        self._stamps = {place: stream[-1].stamp for (place, _), stream in index.streams.items()}
        self._to_retry: set[str] = set()
        self.problems: dict[str, SwarmError] = {}
        """By place: why it could not be read the last time."""

    def layout(self, place: str) -> Layout:
        return self._layouts.get(place) or Layout(os.path.join(self._finder.root, place))

    def search(self) -> None:
        """Also lets those be tried again whose trouble may have passed."""
        start = len(os.path.join(self._finder.root, ""))
        places = (folder[start:].replace(os.sep, "/") for folder in self._finder.sessions())
        self._layouts = {place: self.layout(place) for place in places}
        kept, self._to_retry = self._layouts.keys() - self._to_retry, set()
        self._stamps = {place: stamp for place, stamp in self._stamps.items() if place in kept}
        self.problems = {place: error for place, error in self.problems.items() if place in self._layouts}

    def has_left(self, place: str) -> bool:
        """Whether a session that the last search found is no longer there."""
        return place in self._layouts and not os.path.isdir(self._layouts[place].session)

    def changed(self) -> dict[str, files.Stamp]:
        stamps = ((place, _stamp(layout)) for place, layout in self._layouts.items())
        return {place: stamp for place, stamp in stamps if stamp != self._stamps.get(place)}

    def take_in(self, changed: dict[str, files.Stamp]) -> None:
        seen = {place: found for place, stamp in changed.items() if (found := self._look(place, stamp))}
        if seen:
            with self._index.locked():
                self._index.add(list(self._batches(seen)))

    def _look(self, place: str, stamp: files.Stamp) -> _Sighting | None:
        """Under the log's lock, so that its head is a commit that stands."""
        journal = open_journal(self.layout(place), patience="brief")
        self.problems.pop(place, None)
        self._stamps[place] = stamp
        try:
            with journal.reading() as state:
                return _Sighting(state.identity.uid, state.run_id, journal.history().head, stamp)
        except EXPECTED as error:
            self._note(place, error)
            return None

    def _note(self, place: str, error: Exception) -> None:
        problem = explain(error, self.layout(place))
        if problem.code not in _NO_EVENTS:
            self.problems[place] = problem
        if problem.code in _PASSING:
            self._to_retry.add(place)

    def _batches(self, seen: dict[str, _Sighting]) -> Iterator[IndexedBatch]:
        streams = self._index.streams
        arrivals = {found.uid for place, found in seen.items() if (place, found.uid) not in streams}
        # A session that turns up while its namesake is gone has moved. If both are there, it is a copy.
        vacated = {
            uid: place
            for place, uid in streams
            if uid in arrivals
            and (seen[place].uid != uid if place in seen else _stamp(self.layout(place)) == _NO_FILE)
        }
        for place, found in seen.items():
            origin = None if (place, found.uid) in streams else vacated.pop(found.uid, None)
            try:
                yield from self._news(place, found, origin)
            except EXPECTED as error:
                self._note(place, error)

    def _news(self, place: str, found: _Sighting, origin: str | None) -> Iterator[IndexedBatch]:
        log, last = Committed(self.layout(place)), found.head.seq
        stream = self._index.streams.get((place if origin is None else origin, found.uid), ())
        if log.marks(last, last) != found.head.hash[:MARK]:
            raise OSError(f"{place} was replaced while it was being read")
        first = log.shared_with(stream, last) + 1
        if first <= last or origin is not None:
            yield IndexedBatch(
                token=os.urandom(4).hex(),
                session=place,
                uid=found.uid,
                run_id=found.run_id,
                first=first,
                marks=log.marks(first, last),
                stamp=found.stamp,
                moved_from=origin,
            )


def _stamp(layout: Layout) -> files.Stamp:
    try:
        return files.stamp(layout.log) or files.stamp(layout.archive) or _NO_FILE
    except OSError as error:  # Reading it will fail too, and be reported.
        return (0, 0, error.errno or -1)


def watch_sessions(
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
            ignore_in_git(os.path.dirname(path))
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
