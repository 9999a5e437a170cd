"""The parent of one worker. It enforces the limits, ends all that the worker started, and records the ending.

It is a process of its own so that this holds after the runner has died. It runs as a script, without the
package and without `site`, in order to start quickly. Its orders come on standard input; its standard output
and error are the attempt's files, which the worker inherits.
"""

import contextlib
import errno
import marshal
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable

TYPE_CHECKING = False  # Importing `typing` would add a quarter to the start-up time.
if TYPE_CHECKING:
    from typing import Any

ENDING_BYTES = 512
GRACE_SECONDS = 1.0
"""Between asking a worker to end, and killing it."""
_TICK_SECONDS = 0.1
_STDIN, _STDOUT, _STDERR = 0, 1, 2


if sys.platform == "win32":
    import ctypes

    _EXTENDED_LIMITS, _KILL_ON_JOB_CLOSE = 9, 0x2000

    def _own_descendants() -> "dict[str, Any]":
        """Joins a job object, whose members Windows kills when this process ends, however it ends."""
        kernel = ctypes.WinDLL("kernel32")
        kernel.CreateJobObjectW.restype = ctypes.c_void_p
        job = ctypes.c_void_p(kernel.CreateJobObjectW(None, None))
        limits = (ctypes.c_uint32 * (36 if sys.maxsize > 2**32 else 28))()
        limits[4] = _KILL_ON_JOB_CLOSE  # LimitFlags, which follows two 64-bit time limits.
        kernel.SetInformationJobObject(job, _EXTENDED_LIMITS, limits, ctypes.sizeof(limits))
        kernel.AssignProcessToJobObject(job, ctypes.c_void_p(-1))
        return {}

    def _wait(worker: "subprocess.Popen[bytes]") -> None:
        worker.wait()

    def _end_all(worker: "subprocess.Popen[bytes]", exited: threading.Event, stem: str) -> None:
        if not exited.is_set():
            _kill_family(stem)

    def _show_life(fd: int) -> None:
        """The open handle is the proof."""

    def _show_death() -> None:
        """The open handle is the proof of life, and it closes with the job."""

else:
    import fcntl

    _SET_PARENT_DEATH_SIGNAL, _SET_CHILD_SUBREAPER = 1, 36

    def _own_descendants() -> "dict[str, Any]":
        """On Linux, orphans become our children, and the worker dies if we are killed. Returns Popen options."""
        options: dict[str, Any] = {"start_new_session": True}
        if sys.platform == "linux":
            import ctypes

            prctl = ctypes.CDLL(None).prctl
            prctl(_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
            options["preexec_fn"] = lambda: prctl(_SET_PARENT_DEATH_SIGNAL, signal.SIGKILL, 0, 0, 0)
        return options

    def _wait(worker: "subprocess.Popen[bytes]") -> None:
        """Also reaps the orphans that end meanwhile."""
        while (ended := os.wait())[0] != worker.pid:
            pass
        worker.returncode = os.waitstatus_to_exitcode(ended[1])

    def _end_all(worker: "subprocess.Popen[bytes]", exited: threading.Event, stem: str) -> None:
        """SIGTERM first, since only the worker can end what is out of our reach, such as a container."""
        for number in (signal.SIGTERM, signal.SIGKILL):
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(worker.pid, number)
            exited.wait(GRACE_SECONDS)
        if sys.platform != "linux" or _has_children():
            _kill_family(stem)

    def _has_children() -> bool:
        with contextlib.suppress(ChildProcessError):
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass
            return True
        return False

    def _show_life(fd: int) -> None:
        fcntl.flock(fd, fcntl.LOCK_EX)

    def _show_death() -> None:
        """Frees the lock also for a helper that we may not kill."""
        fcntl.flock(_STDOUT, fcntl.LOCK_UN)


def _kill_family(stem: str) -> None:
    import runpy
    import site

    site.main()  # psutil is needed after all.
    strays = runpy.run_path(os.path.join(os.path.dirname(__file__), "strays.py"))
    strays["kill"](f"{stem}.assignment", and_descendants=True)


def _set_after(wait: Callable[[], object], over: threading.Event) -> None:
    def run() -> None:
        wait()
        over.set()

    threading.Thread(target=run, daemon=True).start()


def _size(file: int | str) -> int:
    try:
        return os.stat(file).st_size
    except OSError:
        return 0


def _has_room() -> bool:
    """Whether the output could still grow. A worker seldom says that a write failed, so we try one."""
    size = os.lseek(_STDOUT, 0, os.SEEK_END)
    try:
        for _ in range(2):  # A write that fits in part reports no error.
            os.write(_STDOUT, b"\n" * (1 << 15))
    except OSError as error:
        return error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
    finally:
        os.ftruncate(_STDOUT, os.lseek(_STDOUT, size, os.SEEK_SET))
    return True


class _Spare:
    """A second home for the attempt, once its files are deleted: `git stash -u` does that, and brings copies back.

    It lies outside the project, where it is in the way of nothing that returns.
    """

    def __init__(self, orders: "dict[str, Any]") -> None:
        self._folder, self._output, self._is_wanted = orders["spare"], orders["output"], not orders["tied"]
        self._fd: int | None = None

    def make_if_needed(self) -> None:
        if self._is_wanted and not os.fstat(_STDOUT).st_nlink:
            self._is_wanted = False
            with contextlib.suppress(OSError):
                os.mkdir(self._folder, 0o700)
                self._fd = os.open(os.path.join(self._folder, "stdout"), os.O_WRONLY | os.O_CREAT, 0o600)
                _show_life(self._fd)
                os.makedirs(os.path.dirname(self._output), exist_ok=True)

    def fill(self, ending: bytes) -> None:
        self.make_if_needed()
        if self._fd is not None:
            with open(_STDOUT, "rb", closefd=False) as printed, open(self._fd, "wb", closefd=False) as copy:
                printed.seek(0)
                copy.write(printed.read())
            with open(os.path.join(self._folder, "exit"), "wb") as record:
                record.write(ending)


def _supervise(orders: "dict[str, Any]", abandoned: threading.Event, stop_file: int, spare: _Spare) -> str:
    """Runs the worker, and returns how it ended: a word, and perhaps a detail."""
    if orders["tied"]:
        _set_after(lambda: os.read(_STDIN, 1), abandoned)
    if orders["copier"]:
        ending = _run(orders["copier"], orders, abandoned, stop_file, spare)
        if ending != "exited 0":
            failure = f"unstarted - the project could not be copied to {orders['folder']} ({ending})"
            return ending if ending in ("stopped", "disk_full") else failure
    return _run(orders["command"], orders, abandoned, stop_file, spare)


def _run(
    command: "Any", orders: "dict[str, Any]", abandoned: threading.Event, stop_file: int, spare: _Spare
) -> str:
    stem, timeout, limit = orders["stem"], orders["timeout"], orders["max_bytes"]
    try:
        with open(f"{stem}.prompt", "rb") as prompt:
            worker = subprocess.Popen(
                command,
                stdin=prompt,
                stdout=_STDOUT,
                stderr=_STDERR,
                cwd=orders["folder"],
                env=orders["env"],
                **_own_descendants(),
            )
    except OSError as error:
        return f"unstarted {error.errno} {error}"
    with contextlib.suppress(OSError), open(f"{stem}.pid", "w") as pid_file:
        pid_file.write(str(worker.pid))
    deadline = time.monotonic() + (timeout or float("inf"))
    exited, ending = threading.Event(), ""
    _set_after(lambda: _wait(worker), exited)
    while not ending:
        has_exited = exited.wait(_TICK_SECONDS)
        spare.make_if_needed()
        if max(map(_size, (_STDOUT, _STDERR, orders["output"]))) > limit:
            ending = "flooded"
        elif has_exited:
            ending = f"exited {worker.returncode}"
        elif abandoned.is_set() or _size(stop_file):
            ending = "stopped"
        elif time.monotonic() > deadline:
            ending = f"timeout {timeout:g}"
    _end_all(worker, exited, stem)
    for stream in (_STDOUT, _STDERR):
        if _size(stream) > limit:
            os.ftruncate(stream, limit)
    return ending if ending == "flooded" or _has_room() else "disk_full"


def _remove(folder: str) -> None:
    import shutil

    shutil.rmtree(folder, ignore_errors=True)


def main() -> None:
    orders, abandoned = marshal.load(sys.stdin.buffer), threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: abandoned.set())
    # Both stay open, so that they are found even if the project's folder is renamed.
    with open(orders["stem"] + ".stop", "ab") as stop, open(orders["stem"] + ".exit", "r+b") as record:
        spare = _Spare(orders)
        ending = _supervise(orders, abandoned, stop.fileno(), spare).encode(errors="replace")[:ENDING_BYTES]
        record.write(ending)
    spare.fill(ending)
    if orders["owns_folder"]:
        _remove(orders["folder"])
    _show_death()
    if orders["tied"] and abandoned.is_set():  # Nobody is left to remove its temporary folder.
        _remove(os.path.dirname(orders["stem"]))
    os._exit(0)


if __name__ == "__main__":
    main()
