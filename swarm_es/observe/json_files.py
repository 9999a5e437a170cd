"""Reading a JSON file that others may write, and what team-session.json says of its run and its log."""

from datetime import UTC, datetime
from typing import Any

from swarm_es.disk import files
from swarm_es.disk.layout import SESSION_FILE, Layout
from swarm_es.domain import documents
from swarm_es.domain.lifecycle.health import Activity
from swarm_es.domain.records import HealthSign, Record
from swarm_es.domain.replies import Head

_MILLISECONDS_FROM = 1e11  # As seconds this would be the year 5138.


class JsonFile(Record, frozen=True, kw_only=True):
    """A JSON object, or why it could not be read. With neither, the file is absent."""

    item: str
    document: dict[str, Any] | None = None
    problem: str | None = None
    stamp: str = "absent"

    def unreadable(self, problem: str | None = None, *, may_hide_workers: bool = False) -> HealthSign:
        detail = f"it {problem or self.problem}"
        return HealthSign(
            item=self.item,
            kind="unreadable",
            detail=detail,
            stamp=self.stamp,
            may_hide_workers=may_hide_workers,
        )

    def activity(self) -> tuple[Activity, ...]:
        updated = (self.document or {}).get("updated_at")
        return () if updated is None else (Activity(source=self.item, at=to_time(updated), stamp=self.stamp),)


def read_json_file(path: str, item: str, limit: int = documents.MAX_BYTES) -> JsonFile:
    try:
        data = files.read(path, limit)
    except OSError as error:
        return JsonFile(item=item, problem=f"cannot be read: {error.strerror}", stamp=f"errno {error.errno}")
    if data is None:
        return JsonFile(item=item)
    try:
        return JsonFile(item=item, document=documents.parse_object(data, limit), stamp=documents.digest(data))
    except documents.Unusable as error:
        return JsonFile(item=item, problem=str(error), stamp=documents.digest(data))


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


def read_session_file(layout: Layout) -> JsonFile:
    return read_json_file(layout.session_file, SESSION_FILE, documents.MAX_CONFIG_BYTES)


def claimed_run_id(document: dict[str, Any]) -> str | None:
    run = document.get("run")
    claimed = (run.get("run_id") if isinstance(run, dict) else None) or document.get("session_id")
    return claimed if isinstance(claimed, str) and claimed else None


def named_run_dir(session_file: JsonFile) -> object:
    run = (session_file.document or {}).get("run")
    return run.get("run_dir") if isinstance(run, dict) else None


def named_head(session_file: JsonFile) -> Head | None:
    head = (session_file.document or {}).get("head")
    if isinstance(head, dict) and type(head.get("seq")) is int and isinstance(head.get("hash"), str):
        return Head(seq=head["seq"], hash=head["hash"]) if head["seq"] > 0 else None
    return None


def session_files_head(layout: Layout) -> str | None:
    head = named_head(read_session_file(layout))
    return head.hash if head else None
