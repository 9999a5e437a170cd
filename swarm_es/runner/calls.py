"""Workers that are Python callables: in threads, or on someone's executor."""

import inspect
import traceback
from collections.abc import Awaitable, Callable
from concurrent.futures import Executor, Future
from functools import partial
from typing import TYPE_CHECKING, Any

import msgspec
from msgspec.structs import asdict, replace

from swarm_es.agents import Adapter, hide_secrets
from swarm_es.disk import attempt_files
from swarm_es.domain.errors import QuotaReached
from swarm_es.domain.records import AttemptKind
from swarm_es.domain.work.attempts import Outcome
from swarm_es.runner import remote
from swarm_es.runner.jobs import Handle, Job, Launcher, current_caller, in_thread

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop

Call = Callable[[Any], Any]


def failure(error: BaseException) -> Outcome:
    cause = hide_secrets("".join(traceback.format_exception_only(error)).strip())
    return Outcome(
        error=f"it raised {cause}",
        trouble="limit" if isinstance(error, QuotaReached) else None,
        traceback=hide_secrets("".join(traceback.format_exception(error))),
    )


def call(function: Call, work: Any, loop: "AbstractEventLoop | None" = None) -> Outcome:
    """A module-level function, so that it can be sent to another process."""
    try:
        answer = function(work)
        if inspect.isawaitable(answer):  # As from `lambda work: ask(client, work)`.
            import asyncio

            rest = _awaited(answer)
            answer = asyncio.run_coroutine_threadsafe(rest, loop).result() if loop else asyncio.run(rest)
        return as_outcome(answer)
    except Exception as error:
        return failure(error)


def as_outcome(returned: Any) -> Outcome:
    """A callable returns its answer, or an Outcome with its usage. Its figures go on the log, so they are checked."""
    if not isinstance(returned, Outcome):
        return Outcome(answer=returned)
    try:
        usage = msgspec.convert(asdict(replace(returned, answer=None)), Outcome)
        if not all(0 <= (figure or 0) < 10**15 for figure in (usage.tokens, usage.usd, usage.wait_seconds)):
            raise msgspec.ValidationError("tokens, usd and wait_seconds must be finite, and not negative")
    except msgspec.ValidationError as error:
        return Outcome(answer=returned.answer, error=f"its Outcome is invalid: {error}", trouble="setup")
    cause, trace = (text and hide_secrets(text) for text in (usage.error, usage.traceback))
    return replace(usage, answer=returned.answer, error=cause, traceback=trace)


async def _awaited(answer: Awaitable[Any]) -> Any:
    return await answer


def is_async(function: Call) -> bool:
    return inspect.iscoroutinefunction(function) or inspect.iscoroutinefunction(type(function).__call__)


class ThreadLauncher(Launcher):
    kind: AttemptKind = "call"

    def __init__(self, function: Call) -> None:
        self._function, self._caller = function, current_caller()

    def start(self, job: Job) -> Handle:
        work = partial(call, self._function, job.work, self._caller.loop)
        return Handle(in_thread(lambda: self._caller.context.copy().run(work)), times_itself=False)


def _withdraw(sent: "Future[Any]", job: Job) -> None:
    if not sent.cancel():
        attempt_files.ask_to_stop(job.stem)


class ExecutorLauncher(Launcher):
    kind: AttemptKind = "call"

    def __init__(self, worker: Call | Adapter, executor: Executor) -> None:
        self._worker, self._executor = worker, executor
        self.adapter = worker if isinstance(worker, Adapter) else None
        self._out: set[Future[Any]] = set()
        # Work that waits inside the executor could not be held back when a quota or the budget is reached.
        self.capacity = getattr(executor, "_max_workers", None)

    def start(self, job: Job) -> Handle:
        if isinstance(self._worker, Adapter):
            sent = self._submit(remote.run, self._worker, job)
            outcome = in_thread(lambda: remote.keep_output(job, sent.result()))
            return Handle(outcome, partial(_withdraw, sent, job))
        future = self._submit(call, self._worker, job.work)
        return Handle(
            future,
            future.cancel,
            times_itself=False,
            is_queued=lambda: not (future.running() or future.done()),
        )

    def _submit(self, *work: Any) -> "Future[Any]":
        future = self._executor.submit(*work)
        self._out.add(future)
        future.add_done_callback(self._out.discard)
        return future

    def close(self) -> None:
        """The executor is the caller's, but nothing of ours may start on it once the run is over."""
        for future in self._out.copy():
            future.cancel()
