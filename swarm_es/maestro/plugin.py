"""Where the engine meets maestro-flow, and its broker."""

import contextlib
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from swarm_es.disk import files
from swarm_es.disk.layout import SESSION_FILE, Layout
from swarm_es.domain import documents
from swarm_es.domain.events import Event, MessageSent
from swarm_es.domain.records import SKILL
from swarm_es.domain.state import State
from swarm_es.engine.journal import Journal, has_files_without_log
from swarm_es.engine.transaction import Transaction
from swarm_es.maestro import hand_edits, wisdom
from swarm_es.maestro.message_file import MESSAGES, MessageFile, activity, to_line
from swarm_es.observe.json_files import read_json_file, read_session_file
from swarm_es.observe.world import Outside, ask
from swarm_es.projections import render

META = ".msg/meta.json"
WORKFLOW_FOLDER = ".workflow"
SHARED_FILES = {"wisdom": r"(?:learnings|decisions|issues)\.md", ".msg": r"messages\.jsonl"}
"""Folder by folder, the names that a cleanup takes with the session's own."""
_LIVE = ("queued", "running", "input_required")


class Maestro:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self.messages = MessageFile(layout.path(MESSAGES))

    @classmethod
    def of(cls, journal: Journal) -> "Maestro":
        for plugin in journal.plugins:
            if isinstance(plugin, cls):
                return plugin
        raise LookupError("the journal was opened without this plugin")

    def observe(self) -> Outside:
        layout = self._layout
        return Outside(ask(MaestroBroker(), "maestro", layout), activity(layout))

    def other_owner(self) -> str | None:
        layout = self._layout
        if (skill := (read_session_file(layout).document or {}).get("skill") or SKILL) != SKILL:
            return f"its {SESSION_FILE} is of the skill {documents.brief(skill)}"
        if has_files_without_log(layout):
            return None
        status = (read_json_file(layout.path(META), META).document or {}).get("status")
        return f"its {META} says {documents.brief(status)}" if status else None

    def catch_up(self, tx: Transaction) -> None:
        if tx.journal.projector.session_file.stamp != "absent":  # Else it is as we have just written it.
            hand_edits.take_in(tx)

    def committed(self, journal: Journal, events: Sequence[Event]) -> None:
        for event in events:
            if type(event) is MessageSent:
                self.messages.append(to_line(event))
        if journal.projector.is_behind:
            if journal.projector.starts_over:
                wisdom.create(self._layout)
            wisdom.note_events(self._layout, events)
            keep_meta_in_step(self._layout, journal.state)


def keep_meta_in_step(layout: Layout, state: State) -> None:
    """The file is another tool's, so only its status is touched, and only where it exists."""
    path = layout.path(META)
    if os.path.isfile(path):
        with contextlib.suppress(documents.Unusable):
            meta = documents.parse_object(files.read(path, documents.MAX_BYTES) or b"")
            if meta.get("status") != state.lifecycle:
                files.replace(path, [render.as_json(meta | {"status": state.lifecycle})], durable=True)


class MaestroBroker:
    """maestro-flow's jobs, for the members that the session's members.json lists."""

    def live_agents(self, session: str) -> Iterator[str]:
        members = read_json_file(os.path.join(session, "members.json"), "members.json")
        if members.problem:
            raise ValueError(f"members.json {members.problem}")
        listed = members.document["members"] if members.document is not None else []
        if job_ids := [str(member["job_id"]) for member in listed if member.get("job_id")]:
            for job_id, status, metadata in _jobs(job_ids):
                details = (
                    documents.parse(metadata.encode()) if isinstance(metadata, str) and metadata else metadata
                )
                if status in _LIVE and not (details or {}).get("cancelRequestedAt"):
                    yield job_id


def _jobs(job_ids: list[str]) -> list[tuple[str, Any, Any]]:
    home = os.environ.get("MAESTRO_HOME") or os.path.expanduser(os.path.join("~", ".maestro"))
    stem = os.path.abspath(os.path.join(home, "data", "async", "delegate-broker"))
    if os.path.exists(f"{stem}.sqlite"):
        return _jobs_in_database(f"{stem}.sqlite", job_ids)
    source = read_json_file(f"{stem}.json", "delegate-broker.json", documents.MAX_CONFIG_BYTES)
    if source.document is None:
        raise ValueError(f"{stem}.json {source.problem or 'is absent, and so is the database'}")
    jobs = source.document["jobs"]
    return [(name, jobs[name].get("status"), jobs[name].get("metadata")) for name in job_ids if name in jobs]


def _jobs_in_database(path: str, job_ids: list[str]) -> list[tuple[str, Any, Any]]:
    import sqlite3

    query = "SELECT job_id, status, metadata FROM delegate_jobs WHERE job_id = ?"
    with contextlib.closing(sqlite3.connect(f"{Path(path).as_uri()}?mode=ro", uri=True)) as database:
        return [row for job_id in job_ids for row in database.execute(query, (job_id,))]
