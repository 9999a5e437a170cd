"""One attempt's files, through which any process can see whether it runs, how it ended, or end it.

Each is the attempt's stem plus a suffix. `.stdout` is locked while the attempt lives, `.pid` names the worker,
a `.stop` that is not empty asks it to end, and `.exit` says how it ended. `.spare` names the folder in which
the supervisor keeps both `.stdout` and `.exit` if these files are deleted under it. `.folder` names the
folder that was made for the worker to start in.
"""

import contextlib
import os
import re
import shutil
import time

from swarm_es.disk import files, platform, strays

_PATIENCE_SECONDS = 5.0
_SPARE = re.compile(r"swarm-es-spare-[0-9a-f]{32}")
_OWN_FOLDER = re.compile(r"swarm-es-start-[0-9a-f]{32}")


def is_running(stem: str) -> bool:
    if platform.is_held(f"{stem}.stdout"):
        return True
    spare = _spare(stem)
    return spare is not None and platform.is_held(os.path.join(spare, "stdout"))


def name_a_spare(within: str) -> str:
    return os.path.join(within, f"swarm-es-spare-{os.urandom(16).hex()}")


def name_a_folder() -> str:
    """Agent CLIs obey files in the folders above theirs, so it is not among everyone's temporary files."""
    return os.path.join(os.path.expanduser("~"), ".cache", f"swarm-es-start-{os.urandom(16).hex()}")


def _spare(stem: str) -> str | None:
    folder = os.fsdecode(files.read(f"{stem}.spare") or b"")
    return folder if _SPARE.fullmatch(os.path.basename(folder)) and os.path.isdir(folder) else None


def _restore_from_spare(stem: str) -> None:
    if (spare := _spare(stem)) and not is_running(stem):
        for name in ("stdout", "exit"):
            if data := files.read(os.path.join(spare, name)):
                files.replace(f"{stem}.{name}", [data])
            files.remove(os.path.join(spare, name))
        with contextlib.suppress(OSError):
            os.rmdir(spare)


def pid(stem: str) -> int | None:
    """The worker's process, while it runs on this machine."""
    written = files.read(f"{stem}.pid") or b""
    return int(written) if written.isdigit() and is_running(stem) else None


def ending(stem: str) -> tuple[str, str]:
    """What the supervisor recorded: a word and its detail. Both are empty if it has recorded nothing."""
    _restore_from_spare(stem)
    how, _, detail = (files.read(f"{stem}.exit") or b"").decode(errors="replace").strip().partition(" ")
    return how, detail


def ask_to_stop(stem: str) -> None:
    """The request is a size, not a content, so that it can be made on a full disk."""
    files.make_folder(os.path.dirname(stem))
    with open(f"{stem}.stop", "ab") as file:
        file.truncate(1)


def is_asked_to_stop(stem: str) -> bool:
    return size(f"{stem}.stop") > 0


def end(*stems: str) -> None:
    """Ends these attempts, and all that they started. No recorded pid is signalled, so a reused one is safe.

    It returns once the processes on this machine are gone. Other attempts are ended by their runner.
    """
    for stem in stems:
        ask_to_stop(stem)
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while any(map(is_running, stems)) and time.monotonic() < deadline:
        time.sleep(0.02)
    for stem in filter(is_running, stems):
        kill_unsupervised(stem)


def kill_unsupervised(stem: str) -> None:
    """Kills what is left of an attempt whose supervisor was itself killed."""
    strays.kill(f"{stem}.assignment")


def size(path: str) -> int:
    found = files.stamp(path)
    return found[1] if found else 0


def tail(path: str, limit: int) -> bytes:
    with contextlib.suppress(FileNotFoundError), open(path, "rb", opener=platform.open_file) as file:
        file.seek(max(size(path) - limit, 0))
        return file.read(limit)
    return b""


def kept_output(stem: str) -> list[str]:
    """The files that hold what the worker printed."""
    return [path for path in (f"{stem}.stderr", f"{stem}.stdout") if size(path)]


def tidy(stem: str) -> None:
    """Removes all but what the worker printed or wrote. The log has the prompt and the ending."""
    own = os.fsdecode(files.read(f"{stem}.folder") or b"")
    if _OWN_FOLDER.fullmatch(os.path.basename(own)):  # It is still there if the supervisor was killed.
        shutil.rmtree(own, ignore_errors=True)
    folder, name = os.path.split(stem)
    kept = {*kept_output(stem), f"{stem}.output"}
    for entry in files.names_in(folder):
        if entry.startswith(f"{name}.") and (path := os.path.join(folder, entry)) not in kept:
            with contextlib.suppress(OSError):
                os.unlink(path)
