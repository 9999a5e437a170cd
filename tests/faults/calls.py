"""Stepping in before each call that changes a file, and the errors that can be put in its place."""

import builtins
import errno
import io
import os
from collections.abc import Callable
from contextlib import ExitStack, contextmanager
from typing import NamedTuple
from unittest.mock import patch

from tests.faults.disk import Disk

_NEED_SPACE = ("write", "create", "mkdir", "rename")


class Step(NamedTuple):
    number: int
    call: str
    path: str

    def __str__(self):
        return f"step {self.number}, {self.call} {self.path}"


Hook = Callable[[Step], str | None]
"""Runs before a step. It may raise, or return SHORT for a write, or SKIP for a sync."""
SHORT, SKIP = "short", "skip"


class _RawFile(io.FileIO):
    """Makes buffered files reach the disk through `os.write`, where they can be seen."""

    def write(self, data):
        return os.write(self.fileno(), data)


@contextmanager
def intercepted(disk: Disk, *hooks: Hook):
    """Syncs go to the model alone, which also makes the simulation fast."""
    steps = []

    def before(call, target):
        path = _path_of(target)
        if not f"{path}/".startswith(f"{disk.root}/"):
            return None
        steps.append(Step(len(steps), call, path[len(disk.root) + 1 :] + "/" * os.path.isdir(path)))
        return [hook(steps[-1]) for hook in hooks]

    def announced(name, call, applies=lambda *_: True, argument=0):
        real = getattr(os, name)

        def wrapper(*args, **kwargs):
            if applies(*args):
                before(call, args[argument])
            return real(*args, **kwargs)

        return wrapper

    def write(fd, data, real=os.write):
        return real(fd, data[: (len(data) + 1) // 2] if SHORT in (before("write", fd) or ()) else data)

    def sync(fd):
        if (answers := before("sync", fd)) is not None and SKIP not in answers:
            disk.sync(_path_of(fd))

    def buffered(file, mode="r", *args, real=builtins.open, **kwargs):
        if mode not in ("wb", "ab"):
            return real(file, mode, *args, **kwargs)
        return io.BufferedWriter(_RawFile(file, mode, kwargs.get("closefd", True), _open_for_all))

    replacements = {
        "write": write,
        "fsync": sync,
        "fdatasync": sync,
        "replace": announced("replace", "rename", argument=1),
        "ftruncate": announced("ftruncate", "truncate"),
        "open": announced("open", "create", lambda path, flags, *_: flags & os.O_CREAT and _is_new(path)),
        "mkdir": announced("mkdir", "mkdir", _is_new),
        "unlink": announced("unlink", "unlink", os.path.lexists),
        "rmdir": announced("rmdir", "rmdir", lambda path: os.path.isdir(path) and not os.listdir(path)),
    }
    with ExitStack() as stack:
        stack.enter_context(patch.multiple(os, **replacements))
        stack.enter_context(patch.object(builtins, "open", buffered))
        yield steps


def _path_of(target):
    return os.readlink(f"/proc/self/fd/{target}") if isinstance(target, int) else os.path.abspath(target)


def _is_new(path, *_):
    return not os.path.lexists(path)


def _open_for_all(path, flags):
    return os.open(path, flags, 0o666)


def _fail(code):
    raise OSError(code, os.strerror(code))


def full_disk(first: Step) -> Hook | None:
    """From this step on nothing fits. If it is a write, half of it still does."""

    def hook(step):
        if step.number == first.number and step.call == "write":
            return SHORT
        return _fail(errno.ENOSPC) if step.number >= first.number and step.call in _NEED_SPACE else None

    return hook if first.call in _NEED_SPACE else None


def failing_syncs(first: Step) -> Hook | None:
    """This sync fails, and so does every later one."""

    def hook(step):
        return _fail(errno.EIO) if step.number >= first.number and step.call == "sync" else None

    return hook if first.call == "sync" else None


def one_error(only: Step) -> Hook:
    """This call fails, and the disk is well again at once."""
    return lambda step: _fail(errno.EIO) if step.number == only.number else None
