"""The one way to change a session: lock, catch up, decide, append and sync, tell the subscribers, unlock."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeVar, final

from msgspec.structs import force_setattr

from swarm_es.domain.errors import SwarmError
from swarm_es.domain.events import Event, upgrade_before
from swarm_es.domain.evolve import evolve
from swarm_es.domain.lifecycle.health import Assessment
from swarm_es.domain.lifecycle.refusals import Refusal
from swarm_es.domain.state import State
from swarm_es.domain.work.workers import Liveness
from swarm_es.engine import diagnostics
from swarm_es.engine.journal import Journal, archived
from swarm_es.log.history import History
from swarm_es.log.log import Commit
from swarm_es.observe import world

E = TypeVar("E", bound=Event)


class Batch:
    """Made under the lock. `emit` stamps an event, stages it, and folds it into `state`."""

    def __init__(self, journal: Journal, actor: str, state: State) -> None:
        self.journal, self.layout, self.now = journal, journal.layout, journal.clock()
        self.actor, self.state = actor, state
        self._staged = Commit()

    @property
    def root(self) -> str:
        """The project's folder."""
        return self.layout.root(self.state.identity)

    @property
    def staged(self) -> list[Event]:
        """The events that are in `state`, and not yet in the history."""
        return self._staged.events

    def emit(self, event: E) -> E:
        if upgrade := upgrade_before(event, self.state.format):
            self.emit(upgrade)
        force_setattr(event, "seq", self.state.seq + 1)
        force_setattr(event, "at", self.now)
        force_setattr(event, "actor", self.actor)
        stored = self._staged.add(event)
        evolve(self.state, (stored,))
        return stored

    def emit_any(self, *events: Event | None) -> None:
        """For decisions that may be to record nothing."""
        for event in filter(None, events):
            self.emit(event)

    def require(self, refusal: Refusal | None) -> None:
        """A refusal goes on the record, and is raised."""
        if refusal:
            self.emit(refusal.event)
            raise refusal.error

    def liveness(self) -> Liveness:
        return world.liveness(self.layout, self.state, self.now, self.journal.is_runner)

    def assess(self) -> Assessment:
        return self.journal.assess(self.state, self.liveness())


@final
class Transaction(Batch):
    def commit(self, *, strict: bool = False) -> list[str]:
        """Returns the projections that changed. With `strict`, one that cannot be written is an error."""
        journal, commit = self.journal, self._staged
        try:
            if kept_at := journal.log.set_torn_tail_aside():
                diagnostics.warning("tail.set_aside", self.state.run_id, seq=journal.log.seq, file=kept_at)
            journal.log.append(commit)
        except BaseException:
            journal.forget()
            raise
        self._staged = Commit()
        written = journal.tell_subscribers(commit.events, strict=strict)
        if self.state.phase != "archived":
            journal.log.save_snapshot_if_due()
        return written


@contextmanager
def changing(
    journal: Journal, actor: str, *, whole_chain: bool = False, audited: bool = False, create: bool = False
) -> Iterator[Transaction]:
    """Leaving commits what was staged, also on a refusal, since that is its audit record.

    Any other exception commits nothing, and discards the state in memory. `audited` leaves a wrong run id for
    the guards to refuse.
    """
    journal.acquire(write=True, whole_chain=whole_chain, create=create)
    try:
        if not audited:
            journal.check_run_id()
        if journal.state.phase == "archived":
            raise archived(journal.layout)
        journal.projector.take_stock()
        tx = Transaction(journal, actor, journal.state)
        try:
            for plugin in journal.plugins:  # First, or the projections would erase what they have to record.
                plugin.catch_up(tx)
            yield tx
        except SwarmError:
            tx.commit()
            raise
        tx.commit()
    except BaseException as error:
        if not isinstance(error, SwarmError):
            journal.forget()
        raise
    finally:
        journal.release()


class Draft(Batch):
    """It appends nothing. Either `install` swaps all of it in at once, or none of it happened."""

    def __init__(self, journal: Journal, actor: str, prefix: History | None = None) -> None:
        super().__init__(journal, actor, prefix.state() if prefix else State())
        self._prefix = prefix
        self._commits = [self._staged]

    def end_commit(self) -> None:
        self._staged = Commit()
        self._commits.append(self._staged)

    def install(self) -> None:
        self.journal.log.replace(self._prefix, self._commits, self.state)
        self.journal.projector.start_over()
        self.journal.tell_subscribers(())  # Its events are old, so none is announced.
        self.journal.log.save_snapshot_if_due()
