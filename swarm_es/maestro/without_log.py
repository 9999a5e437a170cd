"""The status of a session that has no log, from the files that its coordinator wrote."""

from typing import Any

from swarm_es.disk.layout import CONFIG, Layout
from swarm_es.domain.config import Lifecycle
from swarm_es.domain.documents import brief, text
from swarm_es.domain.lifecycle.health import (
    SESSION_STATUSES,
    Activity,
    Observation,
    assess,
    is_resumable,
    with_wrong_run,
)
from swarm_es.domain.records import HealthSign, Phase
from swarm_es.domain.replies import Status
from swarm_es.engine.journal import Journal
from swarm_es.maestro.plugin import META
from swarm_es.observe.json_files import (
    JsonFile,
    claimed_run_id,
    modified_at,
    read_json_file,
    read_session_file,
)
from swarm_es.observe.world import Outside, read_run


def status_without_log(journal: Journal) -> Status:
    layout = journal.layout
    session_file = read_session_file(layout)
    document = session_file.document or {}
    observed = _observe(layout, session_file, journal.outside_work())
    run_id = claimed_run_id(document)
    found = assess(observed, journal.clock(), _stale_after(journal), {})
    if journal.run_id not in (None, run_id):
        found = with_wrong_run(found, journal.run_id, run_id)
    owner = journal.other_owner()
    return Status(
        session=layout.session,
        run_id=run_id,
        task=text(str(document.get("task_description") or "")),
        has_log=False,
        state=observed.session_status,
        lifecycle=found.lifecycle,
        health=found.health,
        resumable=is_resumable(found, document.get("skill")),
        cleanup_eligible=found.cleanup_eligible and not owner,
        reasons=(f"it belongs to another team: {owner}", *found.reasons) if owner else found.reasons,
        evidence=found.evidence,
        next="swarm-es list" if owner else layout.command("import", layout.session),
    )


def _stale_after(journal: Journal) -> float:
    section = (read_json_file(journal.layout.path(CONFIG), CONFIG).document or {}).get("lifecycle")
    limit = section.get("stale_after_seconds") if isinstance(section, dict) else None
    return limit if isinstance(limit, int | float) and limit > 0 else Lifecycle().stale_after_seconds


def _observe(layout: Layout, session_file: JsonFile, outside: Outside) -> Observation:
    document = session_file.document or {}
    run = read_run(layout, claimed_run_id(document))
    meta = read_json_file(layout.path(META), META)
    signs, activity = outside
    signs += [source.unreadable() for source in (session_file, meta) if source.problem]
    # A team that only uses the message bus has no session file.
    status = _status((meta.document or {}) if session_file.stamp == "absent" else document)
    if status is None and not session_file.problem:
        signs.append(session_file.unreadable(f"gives no known status: {brief(document.get('status'))}"))
    if status == "abandoned" and not is_audited(document):
        detail = "it claims to be abandoned, without an audit record"
        signs.append(HealthSign(item=session_file.item, kind="conflict", detail=detail))
    folder = Activity(source="the folder's mtime", at=modified_at(layout.session))
    return Observation(
        session_status=status or "unknown",
        run_status=run.status,
        other_statuses=((META, said),) if status and (said := _status(meta.document or {})) else (),
        signs=(*run.signs, *signs),
        activity=(tuple(activity), meta.activity(), session_file.activity(), (folder,)),
    )


def is_audited(document: dict[str, Any]) -> bool:
    record = document.get("abandonment_transition")
    return isinstance(record, dict) and record.get("audited") is True


def _status(document: dict[str, Any]) -> Phase | None:
    return SESSION_STATUSES.get(str(document.get("status")))
