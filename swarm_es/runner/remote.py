"""A process attempt on an executor or a cluster, which shares no disk with the session."""

import contextlib
import os
import tempfile
from collections.abc import Callable
from concurrent.futures import wait

from msgspec.structs import replace

from swarm_es.agents import Adapter
from swarm_es.disk import attempt_files, files
from swarm_es.domain import documents
from swarm_es.domain.work.agent_output import MAX_OUTPUT_BYTES
from swarm_es.domain.work.attempts import Outcome
from swarm_es.runner import processes
from swarm_es.runner.jobs import Job, in_thread

Returned = tuple[Outcome, dict[str, bytes]]
"""The outcome, and what was printed, by the suffix of its file."""
_LOOK_SECONDS = 0.2


def run(adapter: Adapter, job: Job, must_stop: Callable[[], bool] = lambda: False) -> Returned:
    """Runs over there, in a temporary folder. The attempt ends with the process that calls this."""
    with tempfile.TemporaryDirectory(prefix="swarm-es-", ignore_cleanup_errors=True) as folder:
        old, new = job.work.output_path, os.path.join(folder, os.path.basename(job.work.output_path))
        work = replace(job.work, output_path=new, prompt=job.work.prompt.replace(old, new))
        there = replace(job, work=work, stem=os.path.join(folder, "attempt"))
        running = in_thread(processes.spawn(adapter, there, tied=True))
        while not wait([running], _LOOK_SECONDS).done:
            # An executor is often on the session's own machine, and can then see a request made there.
            if must_stop() or attempt_files.is_asked_to_stop(job.stem):
                attempt_files.ask_to_stop(there.stem)
        outcome = running.result()
        if written := files.read(new, documents.MAX_BYTES):
            outcome = replace(outcome, answer=written)
        attempt_files.tidy(there.stem)
        kept = attempt_files.kept_output(there.stem)
        return outcome, {p.removeprefix(there.stem): files.read(p, MAX_OUTPUT_BYTES) or b"" for p in kept}


def keep_output(job: Job, returned: Returned) -> Outcome:
    """Copies what was printed over there into the session."""
    outcome, printed = returned
    for suffix, data in printed.items():
        with contextlib.suppress(OSError):  # The answer is paid for, and counts without this copy.
            files.replace(job.stem + suffix, [data])
    return outcome
