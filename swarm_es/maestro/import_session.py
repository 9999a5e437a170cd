"""`import`: giving a log to a session that `aco.py` made."""

import os
from typing import Any

from swarm_es.disk import archive, files
from swarm_es.disk.layout import ANALYSIS, BEFORE_IMPORT, CONFIG, SESSION_FILE, Layout, own_files
from swarm_es.domain import documents
from swarm_es.domain.config import MAX_ITERATIONS, MAX_NODES
from swarm_es.domain.errors import InvalidInput, Refused
from swarm_es.domain.events import LogRepaired, ReportWritten, SessionEdited, SessionImported, SessionStarted
from swarm_es.domain.lifecycle import advice
from swarm_es.domain.lifecycle.health import SESSION_STATUSES
from swarm_es.domain.records import SKILL, Phase
from swarm_es.domain.replies import Imported
from swarm_es.domain.search.convergence import note_stop
from swarm_es.engine import lifecycle, new_session
from swarm_es.engine.config_file import ConfigFile
from swarm_es.engine.journal import Journal, has_files_without_log
from swarm_es.engine.transaction import Draft
from swarm_es.maestro import old_session, wisdom
from swarm_es.maestro.import_history import HistoryImport
from swarm_es.maestro.message_file import MESSAGES
from swarm_es.maestro.plugin import SHARED_FILES
from swarm_es.maestro.without_log import is_audited, status_without_log
from swarm_es.observe.json_files import claimed_run_id, session_files_head
from swarm_es.projections import markdown_report
from swarm_es.projections.render import DERIVED_KEYS

_AGAIN = ("import", "DIR")


def import_session(journal: Journal, source: Layout, actor: str) -> Imported:
    layout = journal.layout
    in_place = os.path.realpath(source.session) == os.path.realpath(layout.session)
    _check_source(journal, source, in_place)
    if not in_place:
        new_session.refuse_leftovers(journal)
    described, notes = old_session.read_document(source, SESSION_FILE), list[str]()
    given = ConfigFile(source.path(CONFIG), _AGAIN)
    started = _first_event(journal, source, given, described, notes)
    trails = old_session.read_trails(source)  # Refuse what cannot be read before anything is touched.
    originals = _archive_originals(journal) if in_place else None
    with new_session.drafting(journal, actor) as tx:
        tx.emit(started)
        tx.end_commit()
        history = HistoryImport(tx, source)
        history.replay(trails)
        notes += history.notes
        if originals and (head := session_files_head(layout)):
            kept_as = documents.text(originals)
            tx.emit(LogRepaired(damage="the log was gone", lines_lost=0, kept_as=kept_as, lost_head=head))
        _conclude(tx, source, described, notes)
        if not in_place:
            new_session.place_config(layout, given)
            _copy_shared_files(source, layout)
        tx.install()
        return Imported(
            session=layout.session,
            run_id=tx.state.run_id,
            state=tx.state.phase,
            iterations_completed=len(tx.state.closed),
            snapshots_reproduced=history.reproduced,
            notes=tuple(notes),
            originals=originals,
            next=lifecycle.next_command(tx),
        )


def _check_source(journal: Journal, source: Layout, in_place: bool) -> None:
    if new_session.has_log(source):
        message = f"{source.session} has a log already. To copy it, fork it."
        raise Refused("has_log", message, source.command(*advice.FORK))
    if not has_files_without_log(source):
        raise InvalidInput(
            "no_session", f"There is no session to import in {source.session}.", "swarm-es list"
        )
    if in_place and not session_files_head(source):
        evidence = status_without_log(journal).evidence
        if busy := evidence.possible_workers():
            message = (
                f"Something may still be working there: {documents.listing(busy)}. Import a copy instead."
            )
            raise Refused("session_is_live", message, "swarm-es --run-dir NEW_RUN_DIR import DIR")


def _first_event(
    journal: Journal, source: Layout, given: ConfigFile, described: dict[str, Any], notes: list[str]
) -> SessionStarted:
    """The old controller checked little, so a fault in the config is noted, unless it is in the task space."""
    discovered: tuple[str, ...] = ()
    if not given.config.task_space.nodes:
        nodes = old_session.read_document(source, "task-space.json").get("nodes")
        if isinstance(nodes, list) and 0 < len(nodes) <= MAX_NODES and all(type(one) is str for one in nodes):
            discovered = tuple(nodes)
        else:
            given.check.fail("task_space.nodes", "are not in the config, nor in task-space.json")
    given.check.check_space(discovered)
    script = given.find_script(source, os.getcwd())
    tolerated = [key for key in given.check.errors if not key.startswith(("task_space.", "aco.tau"))]
    notes += [f"{key} in the config is ignored: {given.check.errors.pop(key)}" for key in tolerated]
    settings = given.settle(script)
    task = str(described.get("task_description") or described.get("task") or "")
    run_id = claimed_run_id(described) or new_session.generated_run_id(task, journal)
    if "skill" not in described:
        notes.append(f"{SESSION_FILE} names no skill; it is taken to be {SKILL}")
    return new_session.first_event(
        new_session.new_identity(journal, run_id, run_may_be_over=True),
        settings,
        skill=str(described.get("skill", SKILL)),
        task=task,
        discovered=discovered,
        roles=new_session.find_roles(None, os.getcwd()),
    )


def _conclude(tx: Draft, source: Layout, described: dict[str, Any], notes: list[str]) -> None:
    state, claimed = tx.state, described.get("status")
    phase: Phase | None = SESSION_STATUSES.get(str(claimed))
    kept = {key: value for key, value in described.items() if key not in DERIVED_KEYS}
    if phase == "abandoned" and is_audited(described):
        kept["abandonment_transition"] = described["abandonment_transition"]
    elif phase in (None, "abandoned", "archived"):
        notes.append(f"the status {documents.brief(claimed)} is not borne out; the session comes in paused")
        phase = "paused"
    if described.get("iteration", state.iteration) not in (state.iteration, len(state.closed)):
        said = documents.brief(described["iteration"])
        notes.append(f"{SESSION_FILE} says iteration {said}, but {len(state.closed)} were closed")
    if kept:
        tx.emit(SessionEdited(kept=kept))
    tx.emit(
        SessionImported(source=documents.text(source.session), status=phase or "paused", notes=tuple(notes))
    )
    tx.emit_any(note_stop(state))
    data = files.read(source.output(ANALYSIS)) or files.read(source.path(f"artifacts/{ANALYSIS}")) or b""
    if (analysis := documents.decode(data)).strip() and not markdown_report.is_untouched(analysis):
        tx.emit(ReportWritten(analysis=analysis))
    lifecycle.record_health(tx)


def _archive_originals(journal: Journal) -> str:
    layout = journal.layout
    path = f"{layout.archive.removesuffix('.zip')}{BEFORE_IMPORT}{os.urandom(3).hex()}.zip"
    archive.pack(path, layout.session, own_files(layout, MAX_ITERATIONS, SHARED_FILES))
    return path


def _copy_shared_files(source: Layout, target: Layout) -> None:
    for name in (MESSAGES, *(f"wisdom/{note}.md" for note in wisdom.HEADERS)):
        if (data := files.read(source.path(name))) is not None and not files.stamp(target.path(name)):
            files.replace(target.path(name), [data], durable=True)
