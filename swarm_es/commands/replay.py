"""Going back: the session as it was, and how two moments differ."""

import os
from bisect import bisect_right
from collections.abc import Iterator
from datetime import datetime
from itertools import zip_longest
from typing import Any

import msgspec
from msgspec.structs import replace

from swarm_es.disk import files
from swarm_es.disk.layout import Layout, StrPath
from swarm_es.domain import documents
from swarm_es.domain.errors import InvalidInput
from swarm_es.domain.events import Event, IterationClosed
from swarm_es.domain.replies import AntMoment, Change, Difference, Moment
from swarm_es.domain.state import Ant, State
from swarm_es.engine.goal import goal_of
from swarm_es.engine.journal import Journal
from swarm_es.log.history import History
from swarm_es.observe.json_files import to_time
from swarm_es.projections import writer

Point = int | str | datetime
"""A seq, or a time."""


def as_time(value: str | datetime) -> datetime:
    if (time := to_time(value if isinstance(value, str) else value.isoformat())) is None:
        message = f"{documents.brief(value)} is not a time such as 2030-01-31T14:00:00Z."
        raise InvalidInput("invalid_usage", message, ("log",))
    return time


def locate(history: History, point: Point | None = None, iteration: int | None = None) -> History:
    """The history up to a seq, a time, or the close of an iteration; with none of them, all of it."""
    if point is not None and iteration is not None:
        raise InvalidInput("invalid_usage", "Give a seq or a time, or an iteration, but not both.", ("log",))
    if iteration is not None:
        state = history.state()
        check_iteration(state, iteration, lowest=0)
        if iteration > len(state.closed):
            return history
        return history.up_to(state.closed[iteration - 1].closed_seq if iteration else 1)
    if point is None:
        return history
    if isinstance(point, int) or (isinstance(point, str) and point.removeprefix("-").isdecimal()):
        return history.up_to(int(point))
    seqs, time = range(1, history.head.seq + 1), as_time(point)
    if not (seq := bisect_right(seqs, time, key=lambda seq: next(history.events(seq, seq)).at)):
        raise InvalidInput("no_such_seq", f"The session had not started at {time.isoformat()}.", ("log",))
    return history.up_to(seq)


def check_iteration(state: State, iteration: int, lowest: int = 1) -> None:
    if not lowest <= iteration <= state.iteration:
        message = f"There is no iteration {iteration}: {state.iteration} have been opened."
        raise InvalidInput("no_such_iteration", message)


def replay(journal: Journal, point: Point | None, iteration: int | None, to: StrPath | None) -> Moment:
    if point is None and iteration is None and to is None:
        with journal.reading() as live:
            return moment(journal, live, journal.history())
    history = locate(journal.read_history(), point, iteration)
    state = history.state()
    if to is None:
        return moment(journal, state, history)
    target = Layout(to)
    inside = (os.path.realpath(target.session) + os.sep).startswith(
        os.path.realpath(journal.layout.session) + os.sep
    )
    if inside or files.names_in(target.session):
        message = f"{target.session} must be a new or empty folder outside the session."
        raise InvalidInput("folder_in_use", message, ("replay", "--to", "NEW_DIR"))
    head = history.up_to(state.changed_seq).head
    written = writer.write(
        target, writer.changed_since(journal.layout, state, head, 0, lambda: history.of_type(IterationClosed))
    )
    return replace(moment(journal, state, history), written=tuple(written))


def moment(journal: Journal, state: State, history: History) -> Moment:
    ledger = state.ledger
    common = Moment(
        seq=history.head.seq,
        hash=history.head.hash,
        at=next(history.events(history.head.seq)).at,
        run_id=state.run_id,
        task=state.task,
        state=state.phase,
        health=state.health,
        iteration=state.iteration,
        iterations_completed=len(state.closed),
        max_iterations=state.max_iterations,
        stop_reasons=state.stop_reasons,
        total_tokens_used=state.tokens,
        cost=state.cost,
        config=msgspec.to_builtins(replace(state.config, task_space=None)),
        feedback=state.feedback,
        ants={name: _ant(state, name, ant) for name, ant in state.ants.items()},
        audit_pass=ledger.last_pass.number if ledger.last_pass else None,
        findings={entry.id: entry.state for entry in ledger.ranked()},
        severities={entry.id: entry.severity for entry in ledger.entries.values()},
        n_messages=sum(state.bus.sent.values()),
        role_states=documents.storable(state.bus.states, depth=-1),
    )
    return goal_of(journal, state).moment(state, common)


def _ant(state: State, name: str, ant: Ant) -> AntMoment:
    worker = state.workers.get(name)
    return AntMoment(
        suggested_path=ant.orders.suggested_path,
        leased_until=ant.lease.until if ant.lease else None,
        attempts=worker.attempts if worker else 0,
        rejected=ant.rejected,
        withdrawn=ant.is_withdrawn,
        path=state.space.names(ant.result.path) if ant.result else None,
    )


def diff(journal: Journal, left: History, right: History) -> Difference:
    before, after = moment(journal, left.state(), left), moment(journal, right.state(), right)
    seq = _last_shared(left, right) + 1
    events = [_event_at(history, seq) for history in (left, right)]
    pairs = zip_longest(before.trails.values(), after.trails.values())
    changes = _changes("", msgspec.to_builtins(before), msgspec.to_builtins(after))
    return Difference(
        left_seq=before.seq,
        right_seq=after.seq,
        parts_at=seq if any(events) else None,
        left_event=events[0],
        right_event=events[1],
        first_differing_ant=next(((a or b).ant_id for a, b in pairs if a != b), None),
        changes=tuple(change for change in changes if change.key not in ("seq", "hash", "at")),
    )


def _last_shared(left: History, right: History) -> int:
    """Equal lines have equal hashes, and so equal pasts: the first that differs can be bisected for."""
    seqs = range(1, min(left.head.seq, right.head.seq) + 1)
    return bisect_right(seqs, False, key=lambda seq: left.hash_of(seq) != right.hash_of(seq))


def _event_at(history: History, seq: int) -> Event | None:
    return next(history.events(seq, seq)) if seq <= history.head.seq else None


def _changes(key: str, left: Any, right: Any) -> Iterator[Change]:
    if isinstance(left, dict) and isinstance(right, dict):
        for name in left | right:
            yield from _changes(f"{key}.{name}" if key else name, left.get(name), right.get(name))
    elif left != right:
        yield Change(key=key, left=left, right=right)
