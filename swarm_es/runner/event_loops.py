"""A run that is awaited, and workers that are coroutines. Only runs load it, since asyncio is slow to import."""

import asyncio
import threading
import traceback
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from functools import lru_cache
from typing import Any, TypeVar

from swarm_es.domain.errors import SwarmError
from swarm_es.domain.records import AttemptKind
from swarm_es.domain.work.attempts import Outcome
from swarm_es.runner.calls import Call, as_outcome, failure
from swarm_es.runner.jobs import CURRENT, Caller, Handle, Job, Launcher, current_caller, in_thread

T = TypeVar("T")
_LONGEST_TURN_SECONDS = 0.2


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
        CURRENT.set(self)
        self._turn = self.turns.take()
        try:
            return call()
        except SwarmError as error:
            # Otherwise the run's state and files stay until a full garbage collection.
            traceback.clear_frames(error.__traceback__)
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
    # Starting a thread blocks for a moment, so only one is started in each pass of the loop.
    async with caller.turns.starting:
        await asyncio.sleep(0)
        done = in_thread(lambda: caller.context.copy().run(caller.serve, call))
    try:
        return await asyncio.wrap_future(done)
    except asyncio.CancelledError:
        caller.has_cancelled = True
        caller.news.set()
        try:
            await asyncio.wrap_future(done)
        except SwarmError as pause:
            # Both lead back to `done`, in a cycle that would keep the session until a full garbage collection.
            pause.__traceback__ = pause.__context__ = None
        raise


class EventLoop:
    """One for all of a run's async workers, who may share clients and locks: the caller's, or else our own."""

    def __init__(self) -> None:
        self._loop: asyncio.AbstractEventLoop | None = None
        self._closing = asyncio.Event()
        self.caller = current_caller()

    def submit(self, work: Coroutine[Any, Any, Outcome]) -> "Future[Outcome]":
        loop = self.caller.loop or self._own()
        return self.caller.context.copy().run(asyncio.run_coroutine_threadsafe, work, loop)

    def _own(self) -> asyncio.AbstractEventLoop:
        if self._loop is None:
            loop = self._loop = asyncio.new_event_loop()
            threading.Thread(target=self._serve, args=(loop,), daemon=True).start()
        return self._loop

    def _serve(self, loop: asyncio.AbstractEventLoop) -> None:
        with asyncio.Runner(loop_factory=lambda: loop) as runner:
            runner.run(self._closing.wait())

    def close(self) -> None:
        if self._loop:
            self._loop.call_soon_threadsafe(self._closing.set)
            self._loop = None


class AsyncLauncher(Launcher):
    kind: AttemptKind = "call"

    def __init__(self, function: Call, loop: EventLoop) -> None:
        self._function, self._loop = function, loop

    def start(self, job: Job) -> Handle:
        future = self._loop.submit(self._run(job))
        return Handle(future, future.cancel, times_itself=False)

    async def _run(self, job: Job) -> Outcome:
        if self._loop.caller.has_cancelled:  # Since this attempt was planned.
            return Outcome(error="the run was cancelled before it began", trouble="lost", tokens=0, usd=0)
        try:
            return as_outcome(await self._function(job.work))
        except (Exception, SystemExit) as error:
            return failure(error)

    def close(self) -> None:
        self._loop.close()
