"""Zip archives of a folder's files, synced before anything is removed."""

import os
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from swarm_es.disk import files, platform
from swarm_es.disk.files import HeldFile


def pack(archive: str, folder: str, names: Iterable[str]) -> None:
    with (
        files.replacing(archive, durable=True) as fd,
        open(fd, "wb", closefd=False) as file,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as packed,
    ):
        for name in names:
            platform.sync_file(os.path.join(folder, name))  # Else a power cut could leave another version.
            packed.write(os.path.join(folder, name), name)


def unchanged_since_packed(archive: str, folder: str, names: Iterable[str]) -> list[str]:
    """Of the named files, those that the archive holds as they are now."""
    with _opened(archive) as packed:
        checksums = {entry.filename: entry.CRC for entry in packed.infolist()}
    return [name for name in names if checksums.get(name) == _checksum(os.path.join(folder, name))]


def _checksum(path: str) -> int:
    checksum = 0
    with open(path, "rb") as file:
        while chunk := file.read(1 << 20):
            checksum = zlib.crc32(chunk, checksum)
    return checksum


def open_member(archive: str, name: str) -> HeldFile:
    """Unpacks into a nameless temporary file, since a log is read by seeking. An absent member reads as empty."""
    with _opened(archive) as packed, tempfile.TemporaryFile() as copy:
        if name in packed.namelist():
            with packed.open(name) as member:
                shutil.copyfileobj(member, copy)
        copy.flush()
        return HeldFile(os.dup(copy.fileno()))


@contextmanager
def _opened(archive: str) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(archive) as packed:
            yield packed
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
        raise OSError(f"the archive {archive} is damaged: {error}") from error
