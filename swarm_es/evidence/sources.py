"""Reading one outside file, and the times in it."""

from datetime import UTC, datetime
from typing import Any

from swarm_es.domain import documents
from swarm_es.domain.health import Clock
from swarm_es.domain.records import Finding, Record
from swarm_es.store import files
from swarm_es.store.layout import SESSION_FILE, Layout

_MILLISECONDS_FROM = 1e11  # As seconds this would be the year 5138.


class Source(Record, frozen=True, kw_only=True):
    """A JSON object, or why it could not be read. With neither, the file is absent."""

    item: str
    document: dict[str, Any] | None = None
    problem: str | None = None
    stamp: str = "absent"

    def unreadable(self, problem: str | None = None, *, may_hide_workers: bool = False) -> Finding:
        detail = f"it {problem or self.problem}"
        return Finding(
            item=self.item,
            kind="unreadable",
            detail=detail,
            stamp=self.stamp,
            may_hide_workers=may_hide_workers,
        )

    def clocks(self) -> tuple[Clock, ...]:
        updated = (self.document or {}).get("updated_at")
        return () if updated is None else (Clock(source=self.item, at=to_time(updated), stamp=self.stamp),)


def read_source(path: str, item: str, limit: int = documents.MAX_BYTES) -> Source:
    try:
        data = files.read(path, limit)
    except OSError as error:
        return Source(item=item, problem=f"cannot be read: {error.strerror}", stamp=f"errno {error.errno}")
    if data is None:
        return Source(item=item)
    try:
        return Source(item=item, document=documents.parse_object(data, limit), stamp=documents.digest(data))
    except documents.Unusable as error:
        return Source(item=item, problem=str(error), stamp=documents.digest(data))


def read_session_file(layout: Layout) -> Source:
    return read_source(layout.session_file, SESSION_FILE, documents.MAX_CONFIG_BYTES)


def to_time(value: Any) -> datetime | None:
    """ISO 8601 (local time if it names no zone), or epoch seconds or milliseconds."""
    try:
        if type(value) in (int, float):
            return datetime.fromtimestamp(value / 1000 if value > _MILLISECONDS_FROM else value, UTC)
        return datetime.fromisoformat(value).astimezone(UTC)
    except (TypeError, ValueError, OverflowError, OSError):
        return None


def modified_at(path: str) -> datetime | None:
    found = files.stamp(path)
    return datetime.fromtimestamp(found[0] / 1e9, UTC) if found else None
