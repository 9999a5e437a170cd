"""Command ants on a Dask cluster. Assignments go out and results come back; no disk is shared."""

import contextlib
from typing import Any

from swarm_es.domain.errors import InvalidInput, RuntimeFailure
from swarm_es.domain.records import AttemptKind
from swarm_es.runner import processes
from swarm_es.runner.jobs import Handle, Job, in_thread

_CONNECT_SECONDS = 10


class ClusterLauncher:
    kind: AttemptKind = "cluster"

    def __init__(self, words: list[str], address: str) -> None:
        try:
            import distributed
        except ImportError:
            message = "--scheduler needs Dask: install swarm-es with its [dask] extra."
            raise InvalidInput("missing_extra", message, ("run", "--help")) from None
        connect: Any = distributed.Client
        try:
            self._client = connect(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise RuntimeFailure(
                "no_scheduler", f"No Dask scheduler at {address}: {error}", "dask scheduler"
            ) from None
        self._words = words

    @property
    def capacity(self) -> int | None:
        """Work that waits on the scheduler could not be held back when a quota or the budget is reached."""
        return max(sum(self._client.nthreads().values()), 1)

    def start(self, job: Job) -> Handle:
        """Also picks up an attempt of a runner that died: the scheduler keeps what is published, by its key."""
        published = self._client.datasets
        remote = published.get(job.key)
        if remote is None:
            remote = published[job.key] = self._client.submit(
                processes.run_elsewhere, self._words, job, key=job.key
            )

        def release() -> None:
            with contextlib.suppress(KeyError, OSError):
                del published[job.key]

        return Handle(in_thread(lambda: processes.bring_home(job, remote.result())), release=release)

    def close(self) -> None:
        self._client.close()
