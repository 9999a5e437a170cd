"""Whoever called `run`. For a coroutine, the plain call runs in a thread, and its workers on the caller's loop."""

import asyncio
import contextlib
import threading
import traceback
from collections.abc import Callable
from contextvars import ContextVar, copy_context
from functools import lru_cache
from typing import TypeVar

from swarm_es.domain.errors import SwarmError
from swarm_es.runner.jobs import in_thread

T = TypeVar("T")
_CURRENT: ContextVar["Caller"] = ContextVar("the caller of this run")
_LONGEST_TURN_SECONDS = 0.2


class Caller:
    """A plain one: the run has the caller's own thread."""

    loop: asyncio.AbstractEventLoop | None = None

    def __init__(self) -> None:
        self.context = copy_context()
        self.news = threading.Event()
        self.has_cancelled = False

    def wait_for_news(self) -> None:
        """Or until it is time to look at what others have done, and at the clock."""
        self.news.wait(0.2)

    def tell(self, listener: Callable[[T], object], what: T) -> None:
        listener(what)


def current() -> Caller:
    return _CURRENT.get(None) or Caller()


class _Turns:
    """The runs of one loop work one at a time, or the loop would queue behind them all for the interpreter."""

    def __init__(self) -> None:
        self.starting = asyncio.Lock()
        self._queue, self._over = threading.Lock(), threading.Event()
        self._over.set()

    def take(self) -> threading.Event:
        """Set the event to end the turn. A run that waits for a lock or a script does not hold up the others."""
        with self._queue:
            self._over.wait(_LONGEST_TURN_SECONDS)
            self._over = threading.Event()
            return self._over


@lru_cache(maxsize=32)
def _turns_of(loop: asyncio.AbstractEventLoop) -> _Turns:
    return _Turns()


class _Awaiting(Caller):
    loop: asyncio.AbstractEventLoop

    def __init__(self) -> None:
        super().__init__()
        self.loop = asyncio.get_running_loop()
        self.turns = _turns_of(self.loop)

    def serve(self, call: Callable[[], T]) -> T:
        _CURRENT.set(self)
        self._turn = self.turns.take()
        try:
            return call()
        except SwarmError as error:
            traceback.clear_frames(
                error.__traceback__
            )  # Or the run's state and files await a full collection.
            raise
        finally:
            self._turn.set()

    def wait_for_news(self) -> None:
        self._turn.set()
        self.news.wait(1.0)  # Hundreds of idle runs must not fill a core.
        self._turn = self.turns.take()

    def tell(self, listener: Callable[[T], object], what: T) -> None:
        if not self.loop.is_closed():
            self.loop.call_soon_threadsafe(listener, what, context=self.context)


async def awaiting(call: Callable[[], T]) -> T:
    """A cancellation waits for the run to pause. A second one only stops that wait, so no paid work is lost."""
    caller = _Awaiting()
    async with (
        caller.turns.starting
    ):  # Starting a thread blocks for a moment, so one to each pass of the loop.
        await asyncio.sleep(0)
        done = in_thread(lambda: caller.context.copy().run(caller.serve, call))
    try:
        return await asyncio.wrap_future(done)
    except asyncio.CancelledError:
        caller.has_cancelled = True
        caller.news.set()
        with contextlib.suppress(SwarmError):
            await asyncio.wrap_future(done)
        raise
