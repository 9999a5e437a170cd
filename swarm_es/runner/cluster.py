"""Workers on a Dask cluster. Assignments go out and results come back; no disk is shared."""

import contextlib
import threading
import time
from concurrent.futures import CancelledError, Future
from typing import Any

from msgspec.structs import replace

from swarm_es.agents import Adapter
from swarm_es.domain.errors import InvalidInput, RuntimeFailure
from swarm_es.domain.records import AttemptKind
from swarm_es.domain.work.attempts import Outcome
from swarm_es.observe.attempt_output import STOPPED
from swarm_es.runner import remote
from swarm_es.runner.jobs import Handle, Job, Launcher

WAIT_SECONDS = 120.0
"""How long an attempt waits for a Dask worker, unless its timeout is shorter. A cluster may be scaling up."""
_CONNECT_SECONDS = 10
_SILENCE_SECONDS = 60.0
_LOOK_SECONDS = 0.5
_WORKER_GONE = Outcome(error="its Dask worker went away", trouble="lost")
_to_stop: set[str] = set()
"""On a Dask worker: the keys of the attempts that the runner wants ended."""


def _dask() -> Any:
    try:
        import distributed
    except ImportError:
        message = "--scheduler needs Dask: install swarm-es with its [dask] extra."
        raise InvalidInput("missing_extra", message, ("run", "--help")) from None
    return distributed


def _started(key: str, client: Any = None) -> Any:
    """A flag on the scheduler, set once the attempt has begun."""
    return _dask().Event(f"{key}-started", client)


def _run_once(adapter: Adapter, job: Job) -> remote.Returned:
    """Dask runs a task again when its worker dies. That would be a second attempt, paid for off the record."""
    started, worker = _started(job.key), _dask().get_worker()
    if started.is_set():
        return _WORKER_GONE, {}
    started.set()
    return remote.run(
        adapter, job, lambda: job.key in _to_stop or worker.status.name in ("closing", "closed")
    )


def _stop(key: str) -> None:
    _to_stop.add(key)


class ClusterLauncher(Launcher):
    """Only its own threads talk to the scheduler, so that one that hangs cannot hold up the log."""

    kind: AttemptKind = "cluster"
    adapter: Adapter

    def __init__(self, adapter: Adapter, address: str) -> None:
        self.adapter, self._address = adapter, address
        try:
            self._client = _dask().Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
            self._count_threads()
        except (OSError, ValueError) as error:
            message = f"No Dask scheduler at {address}: {error}"
            raise RuntimeFailure("no_scheduler", message, "dask scheduler") from None
        self._over, self._cause = threading.Event(), f"no answer for {_SILENCE_SECONDS:g} s"
        threading.Thread(target=self._keep_in_touch, daemon=True).start()

    def _count_threads(self) -> None:
        self._threads, self._heard_at = sum(self._client.nthreads().values()), time.monotonic()
        # Work that waits on the scheduler could not be held back when a limit or the budget is reached.
        self.capacity = max(self._threads, 1)
        self.warning = (
            None if self._threads else f"waiting for a worker to join the Dask scheduler at {self._address}"
        )

    def _keep_in_touch(self) -> None:
        while not self._over.wait(_LOOK_SECONDS):
            try:
                self._count_threads()
            except Exception as error:  # A closing client raises several kinds.
                self._lose_touch(error)

    def _lose_touch(self, error: Exception) -> None:
        self._cause = type(error).__name__
        self._over.set()

    def check(self) -> None:
        """Its attempts stay open on the log: if only the network failed, their results are still to be had."""
        if self._over.is_set() or time.monotonic() - self._heard_at > _SILENCE_SECONDS:
            message = (
                f"The Dask scheduler at {self._address} has gone away ({self._cause}). "
                "Once there is one again, the same command goes on where this run stopped."
            )
            raise RuntimeFailure(
                "no_scheduler", message, ("run", "--ant", "CMD", "--scheduler", self._address)
            )

    def start(self, job: Job) -> Handle:
        outcome: Future[Outcome] = Future()
        stopping = threading.Event()

        def follow() -> None:
            try:
                outcome.set_result(self._follow(job, stopping))
            except Exception as error:
                self._lose_touch(error)

        threading.Thread(target=follow, daemon=True).start()
        return Handle(outcome, stopping.set, lambda: self._release(job.key))

    def _follow(self, job: Job, stopping: threading.Event) -> Outcome:
        """Also picks up an attempt of a runner that died: the scheduler keeps what is published, by its key."""
        task = self._client.datasets.get(job.key)
        if task is None:
            task = self._client.datasets[job.key] = self._client.submit(
                _run_once, self.adapter, job, key=job.key
            )
        patience = min(job.timeout or WAIT_SECONDS, WAIT_SECONDS)
        deadline, begun = time.monotonic() + patience, False
        while not _is_done(task):
            if not begun and (begun := _started(job.key, self._client).is_set()):
                deadline = time.monotonic() + (job.timeout or float("inf")) + _SILENCE_SECONDS
            if begun and stopping.is_set():
                self._client.run(_stop, job.key, on_error="ignore")
            if begun and (time.monotonic() > deadline or not (self._threads or self._client.nthreads())):
                return _WORKER_GONE
            if not begun and (stopping.is_set() or time.monotonic() > deadline):
                _started(job.key, self._client).set()  # Should a worker take it after all, it does nothing.
                return self._never_begun(patience, stopping.is_set())
        return self._collect(job, task)

    def _collect(self, job: Job, task: Any) -> Outcome:
        if task.status == "finished":
            outcome = remote.keep_output(job, task.result())
        elif task.status == "error" and not isinstance(task.exception(), _dask().KilledWorker):
            outcome = Outcome(
                error=f"its Dask worker could not run it: {task.exception()!r}", trouble="setup"
            )
        elif self._client.status == "running":
            outcome = _WORKER_GONE
        else:
            raise ConnectionError(self._address)
        _started(job.key, self._client).clear()
        return outcome

    def _never_begun(self, patience: float, stopped: bool) -> Outcome:
        if stopped:
            return replace(STOPPED, tokens=0, usd=0)
        cause = f"no worker of the Dask scheduler at {self._address} was free within {patience:g} s"
        return Outcome(error=cause, trouble="limit", tokens=0, usd=0)

    def _release(self, key: str) -> None:
        if not self._over.is_set():
            with contextlib.suppress(KeyError, OSError):
                del self._client.datasets[key]

    def close(self) -> None:
        self._over.set()
        with contextlib.suppress(TimeoutError):
            self._client.close(timeout=2)


def _is_done(task: Any) -> bool:
    """Waits for it a little."""
    with contextlib.suppress(TimeoutError, CancelledError):
        task.exception(_LOOK_SECONDS)
    return task.status in ("finished", "error", "cancelled")
