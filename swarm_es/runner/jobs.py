"""What a worker is given, the handle on it while it works, and whoever called `run`."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable
from concurrent.futures import Future
from contextvars import ContextVar, copy_context
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

from swarm_es.agents import Adapter
from swarm_es.domain.records import AttemptKind, Record
from swarm_es.domain.replies import Assignment, Brief
from swarm_es.domain.work.attempts import Outcome

T = TypeVar("T")
CURRENT: ContextVar["Caller"] = ContextVar("the caller of this run")


class Job(Record, frozen=True, kw_only=True):
    work: Assignment | Brief
    worker: str
    key: str
    """Unique to this attempt, across sessions."""
    session: str
    stem: str
    timeout: float | None
    root: str | None = None
    """The project's root, where a plain command starts."""
    named: tuple[str, ...] = ()
    """The session's files, which may be read even if the project ignores them."""
    needs_tools: bool = False
    """The prompt does not hold the text to read."""
    schema: dict[str, Any] | None = None
    """Of the answer."""
    usd_left: float | None = None


@dataclass
class Handle:
    outcome: "Future[Outcome]"
    stop: Callable[[], Any] | None = None
    """Asks the work to end, without waiting for it. None where that is impossible, as for a thread."""
    release: Callable[[], Any] = lambda: None
    """Called once the outcome is safely on the log."""
    times_itself: bool = True
    """It keeps its own time limit, and has an outcome also when it is stopped."""
    is_queued: Callable[[], bool] = lambda: False
    """While it waits its turn in an executor, no time is counted against it."""


class Launcher(ABC):
    """Starts the workers of one role."""

    kind: AttemptKind
    adapter: "Adapter | None" = None
    """None for a callable."""
    capacity: int | None = None
    """How many it can run at once, if there is a limit."""
    warning: str | None = None
    """What its workers are waiting for, if the user should know."""

    @abstractmethod
    def start(self, job: Job) -> Handle: ...

    def check(self) -> None:  # noqa: B027 - most have nothing to check
        """Raises if it has lost touch with its workers, so that the run cannot go on."""

    def close(self) -> None:  # noqa: B027 - most hold nothing
        """The run is over."""


def in_thread(work: Callable[[], T]) -> "Future[T]":
    """A daemon thread: a pool would keep the interpreter alive for an ant that never returns."""
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future


if TYPE_CHECKING:
    from asyncio import AbstractEventLoop


class Caller:
    """A plain one: the run has the caller's own thread."""

    loop: "AbstractEventLoop | None" = None

    def __init__(self) -> None:
        self.context = copy_context()
        self.news = threading.Event()
        self.has_cancelled = False

    def wait_for_news(self) -> None:
        """Or until it is time to look at what others have done, and at the clock."""
        self.news.wait(0.2)

    def tell(self, listener: Callable[[T], object], what: T) -> None:
        listener(what)


def current_caller() -> Caller:
    return CURRENT.get(None) or Caller()
