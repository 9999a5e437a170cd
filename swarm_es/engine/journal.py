"""One process's view of a session: its log, its projections, and whoever else takes an interest."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import partial
from typing import Any, Protocol

from swarm_es.disk import files
from swarm_es.disk.layout import SESSION_FILE, Layout
from swarm_es.domain.errors import InvalidInput, Refused, RuntimeFailure, SwarmError
from swarm_es.domain.events import Event
from swarm_es.domain.lifecycle.guards import Case
from swarm_es.domain.lifecycle.health import Assessment, assess
from swarm_es.domain.state import State
from swarm_es.domain.work.workers import Liveness
from swarm_es.engine import diagnostics
from swarm_es.engine.projector import Projector
from swarm_es.log.chain import LogDamaged
from swarm_es.log.history import History
from swarm_es.log.log import Log
from swarm_es.log.waiting import Patience
from swarm_es.observe import world
from swarm_es.observe.json_files import claimed_run_id, session_files_head
from swarm_es.observe.world import Broker

Clock = Callable[[], datetime]
EXPECTED = (SwarmError, LogDamaged, OSError)
"""What using a journal may raise, short of a bug."""


class Plugin(Protocol):
    """How another tool's files and habits are hooked in. Its methods are called under the lock."""

    def observe(self) -> world.Outside:
        """What it knows of work that others do for the session."""

    def other_owner(self) -> str | None:
        """For a folder without a log: what shows that it is in use, and not by a swarm."""

    def catch_up(self, tx: Any) -> None:
        """Records, in the transaction that has just begun, what was done behind the log's back."""

    def committed(self, journal: "Journal", events: Sequence[Event]) -> None:
        """After each commit, and before the projections are written."""


class Journal:
    """`state` is valid between `acquire` and `release`."""

    def __init__(
        self,
        layout: Layout,
        run_id: str | None,
        clock: Clock | None,
        broker: Broker | None,
        plugin_types: Sequence[Callable[[Layout], Plugin]],
        goal_types: Mapping[str, Callable[[], Any]],
        ask_guards: "Callable[[Journal, Case], Case]",
    ) -> None:
        self.layout, self.run_id, self.broker = layout, run_id, broker
        self.clock: Clock = clock or partial(datetime.now, UTC)
        self.is_runner = False
        self.patience: Patience = "usual"
        self.log = Log(layout)
        self.plugins = [make(layout) for make in plugin_types]
        self.goals = {name: make() for name, make in goal_types.items()}
        self._plugin_types, self._goal_types, self._ask_guards = plugin_types, goal_types, ask_guards
        self._forget_files()

    def twin(self) -> "Journal":
        """Another handle on the same session, with a state of its own."""
        makers = self._plugin_types, self._goal_types, self._ask_guards
        return Journal(self.layout, self.run_id, self.clock, self.broker, *makers)

    @property
    def state(self) -> State:
        return self.log.state

    def forget(self) -> None:
        """Drops all that was remembered. The next command starts from what is on disk."""
        self.log.forget()
        self._forget_files()

    def _forget_files(self) -> None:
        self.projector = Projector(self.log)
        self.judged_files: dict[str, files.Stamp] = {}
        """Result files and the config, as they were when there was nothing more to take from them."""

    def history(self) -> History:
        return self.log.history()

    @contextmanager
    def reading(self, *, whole_chain: bool = False, any_run: bool = False) -> Iterator[State]:
        self.acquire(write=False, whole_chain=whole_chain)
        try:
            if not any_run:
                self.check_run_id()
            yield self.state
        finally:
            self.release()

    @contextmanager
    def on_scratch_state(self, *, write: bool) -> Iterator[None]:
        """Holds the lock of a log that may be empty. Whatever is staged meanwhile is forgotten afterwards."""
        self.acquire(write=write, create=True)
        try:
            yield
        finally:
            self.forget()
            self.release()

    def read_history(self, *, whole_chain: bool = False) -> History:
        with self.reading(whole_chain=whole_chain):
            return self.history()

    def read_state(self) -> tuple[State, History]:
        """The state is the caller's to keep and change. The journal gives up its own, to spare a second copy."""
        with self.reading() as state:
            history = self.history()
            self.forget()
        return state, history

    def lock(self, *, write: bool, create: bool = False) -> None:
        # A runner has ants under way, which it must not leave because someone else is stopped.
        patience: Patience = "endless" if self.is_runner else self.patience
        while not self.log.lock(write=write, create=create, patience=patience):
            error = self.why_no_log()
            if not os.path.exists(self.layout.log):  # Else the session was made while we looked.
                try:
                    raise error
                finally:
                    del error  # Or a cycle would keep the variables of every caller.

    def acquire(self, *, write: bool, whole_chain: bool = False, create: bool = False) -> None:
        self.lock(write=write, create=create)
        try:
            if self.log.catch_up(write=write, whole_chain=whole_chain):
                self._forget_files()
            if not self.log.seq and not create:
                raise self.why_no_log()
            self.projector.notice_changes()
        except BaseException:
            self.forget()
            self.release()
            raise

    def release(self) -> None:
        self.log.unlock()

    def release_and_close(self) -> None:
        """On Windows, a file that was removed may stay in its folder for as long as it is open."""
        self.plugins = [make(self.layout) for make in self._plugin_types]
        self.forget()
        self.log.unlock(and_close=True)

    def tell_subscribers(self, events: Sequence[Event], *, strict: bool = False) -> list[str]:
        """Returns the projections that changed. Unless `strict`, one that cannot be written waits for later."""
        diagnostics.committed(self.state.run_id, events)
        try:
            for plugin in self.plugins:
                plugin.committed(self, events)
            return self.projector.write()
        except OSError as error:
            # The commit stands. Failing now would invite a retry that does the work twice.
            self.projector = Projector(self.log)
            if strict:
                raise
            diagnostics.projection_failed(self.state.run_id, self.log.seq, error)
            return []

    def outside_work(self) -> world.Outside:
        return world.outside_work(self.layout, self.broker, [plugin.observe() for plugin in self.plugins])

    def assess(self, state: State, seen: Liveness) -> Assessment:
        observed = world.observe(self.layout, state, seen, self.outside_work())
        return assess(observed, seen.now, state.config.lifecycle.stale_after_seconds, state.dismissed)

    def with_answers(self, case: Case) -> Case:
        """Asks the users' guards that the config puts on this action."""
        return self._ask_guards(self, case) if case.users_guards else case

    def is_of_run(self, named: str | None) -> bool:
        """A generated id may just have been replaced by a hand edit, which no writer has recorded yet."""
        if named is None or named == self.state.run_id:
            return True
        return self.state.may_rename and named == claimed_run_id(self.projector.session_file.document or {})

    def check_run_id(self, named: str | None = None) -> None:
        named = named or self.run_id
        if not self.is_of_run(named):
            raise wrong_run(named, self.state)

    def other_owner(self) -> str | None:
        return next(filter(None, (plugin.other_owner() for plugin in self.plugins)), None)

    def why_no_log(self) -> SwarmError:
        layout = self.layout
        if os.path.exists(layout.archive):
            return archived(layout)
        if session_files_head(layout):
            message = (
                f"The log {layout.log} is gone or empty, but {SESSION_FILE} was made from one. "
                "Restore it, or let import make a new one from the projections."
            )
            return RuntimeFailure("log_missing", message, ("import", layout.session))
        if evidence := self.other_owner():
            message = (
                f"{layout.session} belongs to another team: {evidence}. Give the swarm a place of its own."
            )
            return Refused("other_team", message, "swarm-es --run-dir NEW_RUN_DIR init --config FILE")
        if has_files_without_log(layout):
            message = f"{layout.session} holds a session without a log. Import it first."
            return Refused("no_log", message, ("import", layout.session))
        # Someone who names a run means one that exists, and must not be led into paying for a second.
        message = f"There is no session in {layout.session}."
        if self.run_id:
            return InvalidInput("no_session", message, ("list",), run_id=self.run_id)
        return InvalidInput("no_session", message, ("init", "--config", "FILE"))


def wrong_run(named: str | None, state: State) -> Refused:
    return Refused(
        "wrong_run", f"Run {named} was named, but this session is of run {state.run_id}.", ("list",)
    )


def archived(layout: Layout) -> Refused:
    message = f"This session is archived in {layout.archive}. It can be read or forked, not changed."
    return Refused("archived", message, ("fork", "--to", "NEW_RUN_DIR"))


def has_files_without_log(layout: Layout) -> bool:
    """More than the folders, the config and role-binding.json, which a coordinator makes before `init`."""
    names = (SESSION_FILE, "task-space.json", "best.json", "pheromone/current.json", "pheromone/init.json")
    return any(os.path.lexists(layout.path(name)) for name in (*names, "trails/1.jsonl"))
