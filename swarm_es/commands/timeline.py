"""`log`: the events that match a filter, as they are and as they come."""

import heapq
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from itertools import islice

from swarm_es.commands import replay
from swarm_es.commands.streams import Stream
from swarm_es.domain.documents import listing
from swarm_es.domain.errors import InvalidInput
from swarm_es.domain.events import Event, ForeignMessage, IterationClosed, IterationEnded, IterationOpened
from swarm_es.domain.evolve import EVENT_TYPES
from swarm_es.domain.records import Record
from swarm_es.engine.journal import Journal
from swarm_es.maestro import messages
from swarm_es.projections.timeline import AUDIT_TYPES, ants_of

_FIRST_POLL_SECONDS, _LONGEST_POLL_SECONDS = 0.05, 0.5
Kinds = tuple[type[Event], ...]


class Filter(Record, frozen=True, kw_only=True):
    types: Sequence[str] = ()
    actor: str | None = None
    ant: str | None = None
    iteration: int | None = None
    since: str | datetime | None = None
    until: str | datetime | None = None
    after: int = 0
    last: int | None = None
    audit: bool = False


def events(journal: Journal, wanted: Filter, *, follow: bool, foreign: bool) -> Stream[Event]:
    """Looks at the log now, so that a follower misses nothing that happens before its first `next`."""
    kinds = _kinds(wanted)
    with journal.reading() as state:
        history = journal.history()
        number = wanted.iteration or 0
        opened = state.opened_seq(number) if 0 < number <= state.iteration else None
        closed = state.closed[number - 1].closed_seq if 0 < number <= len(state.closed) else None
    matches = _matcher(wanted, opened, closed)
    first = max(wanted.after + 1, 1 if opened is None else opened)
    if wanted.last is not None:
        latest = (event for event in history.backward(*kinds) if event.seq >= first and matches(event))
        found: Iterator[Event] = reversed(list(islice(latest, min(max(wanted.last, 0), history.head.seq))))
    else:
        found = filter(matches, history.of_type(*kinds, first=first))
    if foreign and ForeignMessage in kinds and not wanted.after and wanted.last is None:
        others = sorted(filter(matches, messages.foreign_events(journal)), key=lambda event: event.at)
        found = heapq.merge(found, others, key=lambda event: event.at) if others else found
    return (
        _following(journal, found, max(history.head.seq, wanted.after), kinds, matches) if follow else found
    )


def _following(
    journal: Journal, past: Iterator[Event], seq: int, kinds: Kinds, matches: Callable[[Event], bool]
) -> Stream[Event]:
    """Ends only when the session is archived, since then nothing more can come."""
    yield from past
    wait = _FIRST_POLL_SECONDS
    while True:
        with journal.reading() as state:
            history, is_over = journal.history(), state.phase == "archived"
        if history.head.seq > seq:
            yield from filter(matches, history.of_type(*kinds, first=seq + 1))
            wait = _FIRST_POLL_SECONDS
        elif is_over:
            return
        else:
            yield wait
            wait = min(1.5 * wait, _LONGEST_POLL_SECONDS)
        seq = history.head.seq


def _kinds(wanted: Filter) -> Kinds:
    known = EVENT_TYPES | {"message.foreign": ForeignMessage}
    names = [wanted.types] if isinstance(wanted.types, str) else wanted.types
    chosen = {tag for tag in known if not names}
    for name in names:
        if not (tags := {tag for tag in known if name in (tag, tag.partition(".")[0])}):
            raise InvalidInput(
                "invalid_usage", f"No event type {name}. There are: {listing(known, 99)}.", ("log",)
            )
        chosen |= tags
    return tuple(known[tag] for tag in chosen if not wanted.audit or known[tag] in AUDIT_TYPES)


def _matcher(wanted: Filter, opened: int | None, closed: int | None) -> Callable[[Event], bool]:
    tests: list[Callable[[Event], bool]] = []
    if wanted.actor is not None:
        tests.append(lambda event: event.actor == wanted.actor)
    if wanted.ant is not None:
        tests.append(lambda event: wanted.ant in ants_of(event))
    if wanted.since is not None:
        since = replay.as_time(wanted.since)
        tests.append(lambda event: event.at >= since)
    if wanted.until is not None:
        until = replay.as_time(wanted.until)
        tests.append(lambda event: event.at <= until)

    def in_iteration(event: Event) -> bool:
        nonlocal opened, closed
        if getattr(event, "iteration", None) == wanted.iteration:  # A follower sees it open and close.
            opened = event.seq if isinstance(event, IterationOpened) else opened
            closed = event.seq if isinstance(event, IterationClosed | IterationEnded) else closed
            return True
        during = opened is not None and opened <= event.seq <= (closed or event.seq)
        return during or any(name.startswith(f"ANT-{wanted.iteration}-") for name in ants_of(event))

    if wanted.iteration is not None:
        tests.insert(0, in_iteration)
    return (lambda event: all(test(event) for test in tests)) if tests else bool
