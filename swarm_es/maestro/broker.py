"""maestro-flow's broker, which knows of the agents that it started."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from swarm_es.domain import documents
from swarm_es.observe.json_files import read_json_file

_LIVE = ("queued", "running", "input_required")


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
