"""What came of a process attempt, read from its files by whoever finds it ended."""

import errno
import os

from msgspec.structs import replace

from swarm_es.agents import Adapter, read_output
from swarm_es.disk import attempt_files, files
from swarm_es.domain.work.agent_output import MAX_OUTPUT_BYTES
from swarm_es.domain.work.attempts import Outcome

TAIL_BYTES = 1 << 16
STOPPED = Outcome(error="it was stopped", trouble="lost")
_ENDED_FROM_OUTSIDE = (-1, -2, -9, -15)  # SIGHUP, SIGINT, SIGKILL, SIGTERM
_BAD_COMMAND = (None, errno.ENOENT, errno.ENOTDIR, errno.EACCES, errno.EPERM, errno.ENOEXEC, errno.E2BIG)


def read_attempt(stem: str, adapter: "Adapter | None" = None, *, watched: bool = False) -> Outcome:
    """A worker that was killed while no runner `watched` is lost, not failed: its machine may have shut down."""
    how, detail = attempt_files.ending(stem)
    if how == "unstarted":
        number, _, cause = detail.partition(" ")
        return not_started(stem, int(number) if number.isdigit() else None, cause)
    if how == "exited" and (watched or int(detail) not in _ENDED_FROM_OUTSIDE):
        return read_printed(stem, adapter, int(detail))
    found = read_printed(stem, adapter, None)
    if how == "disk_full":
        return replace(found, error=_disk_is_full(stem), trouble="limit")
    if how == "flooded":
        return replace(
            found, error=f"its output passed the limit of {MAX_OUTPUT_BYTES >> 20} MiB", trouble=None
        )
    if found.trouble not in (None, "lost"):  # What it was waiting for says more than how it was ended.
        return found
    if how == "timeout":
        return replace(found, error=too_slow(float(detail)), trouble=None)
    if how == "stopped":
        return replace(found, error=STOPPED.error, trouble="lost")
    return found


def read_printed(stem: str, adapter: "Adapter | None", exit_code: int | None) -> Outcome:
    stdout = files.read(f"{stem}.stdout", MAX_OUTPUT_BYTES) or b""
    stderr = attempt_files.tail(f"{stem}.stderr", TAIL_BYTES)
    return (adapter.read if adapter else read_output)(stdout, stderr, exit_code)


def too_slow(seconds: float) -> str:
    return f"it passed the time limit of {seconds:g} s"


def not_started(stem: str, number: int | None, cause: str) -> Outcome:
    """None of these is the worker's fault."""
    if number in files.DISK_FULL:
        return Outcome(error=_disk_is_full(stem), trouble="limit", tokens=0, usd=0)
    error = f"it could not be started: {cause}"
    return Outcome(error=error, trouble="setup" if number in _BAD_COMMAND else "passing", tokens=0, usd=0)


def _disk_is_full(stem: str) -> str:
    return f"the disk that holds {os.path.dirname(stem)} is full"
