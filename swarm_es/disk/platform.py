"""Everything that differs between POSIX and Windows."""

import contextlib
import os
import sys
from typing import Any

if sys.platform == "win32":
    import msvcrt
    import subprocess
    import threading

    from swarm_es.disk import windows_command, windows_files

    _LOCKED_BYTE = 2**31 - 2  # Windows locks also block reads, so lock a byte far from the text.
    _seeking = threading.Lock()

    open_file = windows_files.open_file
    replace = windows_files.replace
    remove = windows_files.remove
    is_held = windows_files.is_open_for_writing

    def read_at(fd: int, size: int, offset: int) -> bytes:
        with _seeking:
            os.lseek(fd, offset, os.SEEK_SET)
            return os.read(fd, size)

    def _set_lock(fd: int, mode: int) -> None:
        with _seeking:
            os.lseek(fd, _LOCKED_BYTE, os.SEEK_SET)
            msvcrt.locking(fd, mode, 1)

    def try_lock(fd: int, exclusive: bool) -> bool:
        try:
            _set_lock(fd, msvcrt.LK_NBLCK)
        except PermissionError:
            return False
        return True

    def unlock(fd: int) -> None:
        with contextlib.suppress(PermissionError):  # It was not locked, which flock allows too.
            _set_lock(fd, msvcrt.LK_UNLCK)

    def sync(fd: int) -> None:
        os.fsync(fd)

    def sync_folder(path: str) -> None:
        """Windows cannot open a folder to sync it."""

    def sync_file(path: str) -> None:
        """Windows syncs only what is open for writing, and this file may not be writable."""

    def hold(fd: int) -> None:
        """On Windows the open handle is itself the proof of life."""

    def detached(held_fd: int) -> dict[str, Any]:
        """With a hidden console of its own, it outlives the user's."""
        return {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW}

    def kill_group(pid: int) -> None:
        """Windows has no process groups to signal; walking the tree is all there is."""

    def after_fork(callback: Any) -> None:
        """Windows does not fork."""

    split_command = windows_command.split
    join_command = windows_command.join

    def command_line(words: list[str]) -> tuple[str | list[str], dict[str, str]]:
        if not words[0].lower().endswith((".cmd", ".bat")):
            return words, {}
        return windows_command.through_cmd(
            os.path.join(os.environ["SYSTEMROOT"], "System32", "cmd.exe"), words
        )

else:
    import errno
    import fcntl
    import shlex
    import signal

    _UNSUPPORTED = (errno.ENOTSUP, errno.EINVAL, errno.ENOTTY)

    read_at = os.pread
    split_command = shlex.split
    join_command = shlex.join

    def command_line(words: list[str]) -> tuple[str | list[str], dict[str, str]]:
        """What to give Popen so that each word arrives as it is, and the variables which that needs."""
        return words, {}

    def open_file(path: str, flags: int) -> int:
        return os.open(path, flags, 0o666)

    def try_lock(fd: int, exclusive: bool) -> bool:
        try:
            fcntl.flock(fd, (fcntl.LOCK_EX if exclusive else fcntl.LOCK_SH) | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        return True

    def unlock(fd: int) -> None:
        fcntl.flock(fd, fcntl.LOCK_UN)

    def replace(source: str, target: str, may_overwrite: bool) -> None:
        """`may_overwrite` lets Windows write into a target that a reader keeps open."""
        os.replace(source, target)

    def remove(path: str) -> None:
        os.unlink(path)

    def sync(fd: int) -> None:
        if sys.platform != "darwin":
            return os.fdatasync(fd)
        try:
            fcntl.fcntl(fd, fcntl.F_FULLFSYNC)  # There, fsync stops at the drive's cache.
        except OSError as error:
            if error.errno not in _UNSUPPORTED:  # SMB, WebDAV and ZFS each refuse in their own way.
                raise
            os.fsync(fd)
        return None

    def sync_folder(path: str) -> None:
        fd = os.open(path, os.O_RDONLY)
        try:
            (sync if sys.platform == "darwin" else os.fsync)(fd)
        except OSError as error:
            if error.errno not in _UNSUPPORTED:  # A network share may have no way to sync a folder.
                raise
        finally:
            os.close(fd)

    sync_file = sync_folder

    def hold(fd: int) -> None:
        """Marks a file as held until every process that has this descriptor is gone."""
        fcntl.flock(fd, fcntl.LOCK_EX)

    def is_held(path: str) -> bool:
        try:
            with open(path, "rb") as file:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except FileNotFoundError:
            return False
        except BlockingIOError:
            return True
        return False

    def detached(held_fd: int) -> dict[str, Any]:
        """Popen options for a child that outlives us, and holds `held_fd` even if it redirects its output."""
        return {"start_new_session": True, "pass_fds": (held_fd,)}

    def kill_group(pid: int) -> None:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(pid, signal.SIGKILL)

    def after_fork(callback: Any) -> None:
        os.register_at_fork(after_in_child=callback)
