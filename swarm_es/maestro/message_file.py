""".msg/messages.jsonl, which other tools append to and may rewrite. We only append."""

import os
import re
from collections.abc import Iterator
from datetime import datetime
from itertools import islice, takewhile
from typing import Any

import msgspec

from swarm_es.disk import archive, files, platform
from swarm_es.disk.files import HeldFile
from swarm_es.disk.layout import Layout
from swarm_es.domain import documents
from swarm_es.domain.events import MessageSent
from swarm_es.domain.lifecycle.health import Activity
from swarm_es.domain.replies import Message
from swarm_es.observe.json_files import modified_at, to_time

MESSAGES = ".msg/messages.jsonl"
_OURS = re.compile(rb'"log_seq": ?(\d+)\}\s*$')
_ID = re.compile(rb'"id"\s*:\s*"MSG-(\d{1,15})"')
_RESCANNED_BYTES = 1 << 16
_LINES_READ_FOR_ACTIVITY = 1000


class _Line(msgspec.Struct, gc=False):
    id: str
    ts: datetime
    sender: str = msgspec.field(name="from")
    to: str
    type: str
    summary: str
    data: Any
    log_seq: int


_encode = msgspec.json.Encoder().encode


def message_id(number: int) -> str:
    return "MSG-" + str(number).zfill(3)


def to_line(sent: MessageSent) -> bytes:
    name = message_id(sent.number)
    return (
        _encode(_Line(name, sent.at, sent.sender, sent.to, sent.kind, sent.summary, sent.data, sent.seq))
        + b"\n"
    )


def log_seq_of(line: bytes) -> int | None:
    """None for another writer's line."""
    found = _OURS.search(line, max(len(line) - 48, 0))
    return int(found[1]) if found else None


def lines_backward(layout: Layout) -> Iterator[bytes]:
    """From the archive, once a cleanup has put the file there."""
    try:
        file = HeldFile(platform.open_file(layout.path(MESSAGES), os.O_RDONLY))
    except (FileNotFoundError, NotADirectoryError):
        if not os.path.exists(layout.archive):
            return
        file = archive.open_member(layout.archive, MESSAGES)
    yield from files.lines_backward(file.fd, os.fstat(file.fd).st_size)


class MessageFile:
    """For use under the log's lock: `highest_id`, then the commit, then `append`."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._file: HeldFile | None = None
        self._size = 0
        self._ends_mid_line = False
        self._highest = 0

    def highest_id(self) -> int:
        """Reads back only to our last line, whose id exceeded everything before it."""
        file = self._file
        try:
            status = os.stat(self._path)
        except FileNotFoundError:
            status = None
        reopened = not (file and file.usable and status and file.is_same_file(status))
        if file is None or status is None or reopened:
            file = self._file = HeldFile(platform.open_file(self._path, os.O_RDWR | os.O_APPEND | os.O_CREAT))
            status = os.fstat(file.fd)
        elif status.st_size == self._size:
            return self._highest
        self._size = size = status.st_size
        # A rewrite may have put new lines ahead of ours, so a file that is new to us gets a longer look.
        start = max(size - (_RESCANNED_BYTES if reopened else 1), 0)
        tail = platform.read_at(file.fd, size - start, start)
        self._ends_mid_line = bool(tail) and not tail.endswith(b"\n")
        ids = _ID.findall(tail) if reopened else []
        for line in files.lines_backward(file.fd, size):
            if log_seq_of(line) is not None:
                ids += _ID.findall(line, 0, 40)
                break
            ids += _ID.findall(line)
        self._highest = max(map(int, ids), default=0)
        return self._highest

    def append(self, lines: bytes) -> None:
        if self._file and lines:
            data = b"\n" + lines if self._ends_mid_line else lines
            files.write_all(self._file.fd, data)
            self._size += len(data)
            self._ends_mid_line = False


def foreign_message(line: bytes) -> Message | None:
    """None for one of ours, and for a line that is torn or is no JSON object."""
    document = _parse(line) if log_seq_of(line) is None else {}
    if not document:
        return None
    return Message(
        id=str(document["id"]) if document.get("id") else None,
        ts=to_time(_time_field(document)),
        sender=str(document.get("from") or ""),
        to=str(document.get("to") or "coordinator"),
        type=str(document.get("type") or "message"),
        summary=str(document.get("summary") or ""),
        data=document.get("data"),
        seq=None,
    )


def activity(layout: Layout) -> list[Activity]:
    """Lines before our last are older than it, and the log has its time."""
    if not os.path.lexists(layout.path(MESSAGES)):
        return []
    found = []
    try:
        recent = takewhile(lambda line: log_seq_of(line) is None, lines_backward(layout))
        for line in islice(recent, _LINES_READ_FOR_ACTIVITY):
            written = _time_field(_parse(line))
            # A line that gives no time, a torn one for instance, is no newer than the file.
            at = modified_at(layout.path(MESSAGES)) if written is None else to_time(written)
            found.append(
                Activity(source=MESSAGES, at=at, stamp=documents.digest(line) if at is None else None)
            )
    except OSError as error:
        return [Activity(source=MESSAGES, at=None, stamp=f"errno {error.errno}")]
    unreadable = [one for one in found if one.at is None]
    return [one for one in found if one.at] + unreadable[:1]


def _parse(line: bytes) -> dict[str, Any]:
    try:
        return documents.parse_object(line)
    except documents.Unusable:
        return {}


def _time_field(document: dict[str, Any]) -> Any:
    return document.get("ts") or document.get("timestamp")
