"""`init`: from a config to a session."""

import contextlib
import os
import re
from collections.abc import Iterator
from datetime import datetime
from typing import TypeVar

from msgspec.structs import replace

from swarm_es.actions import lifecycle, messages
from swarm_es.actions.draft import Draft
from swarm_es.actions.journal import Journal, archived, has_files_without_log
from swarm_es.actions.settings import ConfigFile, ConfigSource
from swarm_es.actions.transaction import Transaction
from swarm_es.domain import advice, documents
from swarm_es.domain.config import SwarmConfig
from swarm_es.domain.config_check import changed_keys
from swarm_es.domain.errors import ChoiceNeeded, InvalidInput, Refused, SwarmError
from swarm_es.domain.events import FORMAT, SessionStarted
from swarm_es.domain.guards import Case
from swarm_es.domain.health import RUN_LIFECYCLES
from swarm_es.domain.lifecycle import decide
from swarm_es.domain.records import SKILL, TERMINAL, Identity, Settings, Verdict
from swarm_es.domain.replies import Started
from swarm_es.domain.space import Space
from swarm_es.evidence import result_files
from swarm_es.evidence.run_file import read_run
from swarm_es.projections import wisdom
from swarm_es.skill import ROLES, SKILL_FOLDER, role_file
from swarm_es.store import files, platform
from swarm_es.store.layout import CONFIG, Layout, StrPath

T = TypeVar("T", bound=Transaction)
MAX_TASK_CHARACTERS = 100_000
_EVENTS_OF_INIT = 2
_AGAIN = ("init", "--config", "FILE", "--dry-run")


def init(
    journal: Journal,
    config: ConfigSource | None,
    task: str,
    skill_root: StrPath | None,
    actor: str,
    dry_run: bool,
) -> Started:
    layout = journal.layout
    if len(task) > MAX_TASK_CHARACTERS:
        message = (
            f"The task goes into every prompt, and is over the limit of {MAX_TASK_CHARACTERS:,} characters."
        )
        raise InvalidInput("invalid_usage", message, ("init", "--task", "TEXT"))
    refuse_remains(journal)
    if has_log(layout) and (reply := _meet_existing(journal, config, task, actor, dry_run)):
        return reply
    given = ConfigFile(layout.path(CONFIG) if config is None else config, _AGAIN)
    started = first_event(journal, given, task, skill_root)
    refuse_results_in_the_way(layout)
    if not dry_run:
        try:
            _create(journal, given, started, actor)
        except OSError as error:
            with contextlib.suppress(OSError):
                wisdom.note(layout, "issues", f"init failed and was retried: {error}")
            _create(journal, given, started, actor)
    space = Space(given.config.task_space, started.discovered)
    reply = _reply(layout, space, started.settings, started.identity.run_id, given.check.warnings, dry_run)
    options = {"--config": given.path, "--task": task, "--run-id": journal.run_id}
    words = [word for option, value in options.items() if value for word in (option, value)]
    return replace(reply, next=layout.command("init", *words)) if dry_run else reply


def refuse_remains(journal: Journal) -> None:
    """What an earlier session left is never overwritten."""
    layout = journal.layout
    if os.path.exists(layout.archive):
        raise archived(layout)
    if has_files_without_log(layout) and not has_log(layout):
        raise journal.why_no_log()


def refuse_occupied(tx: Transaction) -> None:
    if tx.state.seq:
        message = f"{tx.layout.session} already holds the session of run {tx.state.run_id}."
        raise Refused("session_exists", message, tx.layout.command("status"))


def has_log(layout: Layout) -> bool:
    found = files.stamp(layout.log)
    return bool(found and found[1])


def first_event(journal: Journal, given: ConfigFile, task: str, skill_root: StrPath | None) -> SessionStarted:
    discovered = given.discover()
    settings = given.settle(given.find_script(journal.layout))
    return SessionStarted(
        format=FORMAT,
        identity=new_identity(
            journal, generated_run_id(task or given.config.ant_prompt.objective, journal.clock())
        ),
        skill=SKILL,
        task=task,
        seed=draw_seed(given.config),
        settings=settings,
        discovered=discovered,
        roles=find_roles(skill_root),
    )


def draw_seed(config: SwarmConfig) -> int:
    return int.from_bytes(os.urandom(4)) if config.swarm.seed is None else config.swarm.seed


def slug(text: str) -> str:
    return "-".join(re.findall(r"[a-z0-9]+", text.lower()))[:32].strip("-") or "swarm"


def generated_run_id(about: str, now: datetime) -> str:
    return f"TS-{slug(about)}-{now:%Y%m%d}"


def new_identity(journal: Journal, otherwise: str, *, run_may_be_over: bool = False) -> Identity:
    layout = journal.layout
    run = read_run(layout, journal.run_id)
    problems = [f"{finding.item}: {finding.detail}" for finding in run.findings]
    if RUN_LIFECYCLES.get(run.status or "") in TERMINAL and not run_may_be_over:
        problems.append(f"run.json: the Run is {run.status}")
    if problems:
        verdict = Verdict(guard="run_takes_a_session", passed=False, evidence=problems[0])
        message = f"No session can start in {layout.run_dir}. {problems[0]}."
        raise Refused("run_unusable", message, "swarm-es --run-dir NEW_RUN_DIR init", guards=(verdict,))
    return Identity(
        uid=os.urandom(16).hex(),
        run_id=journal.run_id or run.run_id or otherwise,
        run_id_generated=not (journal.run_id or run.run_id),
        run_dir=layout.run_dir and documents.text(layout.run_dir),
        has_run_file=run.run_id is not None,
    )


def find_roles(skill_root: StrPath | None) -> dict[str, str]:
    def complete(root: StrPath) -> bool:
        return all(os.path.isfile(role_file(root, role)) for role in ROLES)

    if skill_root is not None and not complete(skill_root):
        message = f"{os.fspath(skill_root)} lacks roles/<role>/role.md for one of: {', '.join(ROLES)}."
        raise InvalidInput("invalid_skill_root", message, "swarm-es skill install")
    in_project = os.path.join(".claude", "skills", SKILL)
    root = skill_root or (in_project if complete(in_project) else SKILL_FOLDER)
    return {role: documents.text(os.path.abspath(role_file(root, role))) for role in ROLES}


def refuse_results_in_the_way(layout: Layout) -> None:
    if found := [file.path for file in result_files.find(layout.result_folders)]:
        message = (
            f"These would be taken for this session's results; move them away: {documents.listing(found)}."
        )
        raise Refused("results_in_the_way", message, "swarm-es --run-dir NEW_RUN_DIR init", files=found)


def _create(journal: Journal, given: ConfigFile, started: SessionStarted, actor: str) -> None:
    layout = journal.layout
    with creating(Transaction, journal, actor) as tx:
        if tx.state.seq and not _is_repeat(tx, given, started.task):
            raise _conflict(tx)
        if not tx.state.seq:
            place_config(layout, given)
            tx.emit(started)
            _announce(tx)
        journal.projected_seq = 0
        tx.commit(strict=True)


@contextlib.contextmanager
def creating(kind: type[T], journal: Journal, actor: str) -> Iterator[T]:
    """A transaction on a log that may not exist yet. Its lock is what makes creating a session exclusive."""
    folder = journal.layout.path(".msg")
    files.make_folder(folder, durable=True)
    with kind(journal, actor, create=True, audited=True) as tx:
        if not journal.log.size and os.path.exists(journal.layout.archive):  # A cleanup has just finished.
            files.remove(journal.layout.log)
            raise archived(journal.layout)
        # The log is only as durable as each name on the way to it, and someone else may have made those.
        for _ in range(5 if journal.layout.run_dir else 3):
            with contextlib.suppress(PermissionError):
                platform.sync_folder(folder)
            folder = os.path.dirname(folder)
        yield tx


def place_config(layout: Layout, given: ConfigFile) -> None:
    path = layout.path(CONFIG)
    present = files.read(path)
    if present is None:
        files.replace(path, [given.data], durable=True)
    elif present != given.data and (keys := changed_keys(ConfigFile(path, _AGAIN).config, given.config)):
        message = f"{path} is there already, and differs from the given config in {documents.listing(keys)}."
        raise InvalidInput("two_configs", f"{message} Remove one of them.", ("init",))


def _announce(tx: Transaction) -> None:
    state = tx.state
    nodes, ants, limit = len(state.space.nodes), state.config.swarm.n_ants, state.max_iterations
    data = {"iteration": 0, "n_nodes": nodes, "n_ants": ants, "max_iterations": limit}
    summary = f"Swarm initialized: {nodes} nodes, {ants} ants/iter, max {limit} iterations"
    mode = {"scoring_mode": state.config.scoring.mode}
    messages.stage(tx, "coordinator", summary, "coordinator", "state_update", data | mode)


def _meet_existing(
    journal: Journal, config: ConfigSource | None, task: str, actor: str, dry_run: bool
) -> Started | None:
    """None if the log holds no commit: an earlier `init` died while writing it."""
    with creating(Draft if dry_run else Transaction, journal, actor) as tx:
        if not tx.state.seq:
            return None
        given = None
        with contextlib.suppress(InvalidInput):
            given = ConfigFile(journal.layout.path(CONFIG) if config is None else config, _AGAIN)
        if given is None or not _is_repeat(tx, given, task):
            raise _conflict(tx)
        if not dry_run:
            journal.projected_seq = 0
            tx.commit(strict=True)
        state = tx.state
        return _reply(tx.layout, state.space, state.settings, state.run_id, given.check.warnings, dry_run)


def _is_repeat(tx: Transaction, given: ConfigFile, task: str) -> bool:
    state = tx.state
    return (
        state.activity_seq <= _EVENTS_OF_INIT
        and not given.check.errors
        and given.config == state.config
        and task in ("", state.task)
        and tx.journal.run_id in (None, state.run_id)
        and tx.assess().health == "fresh"
    )


def _conflict(tx: Transaction) -> SwarmError:
    """Looks at this one session, and offers resume only if resume's guards would allow it."""
    found = lifecycle.reconcile(tx)
    case = Case(state=tx.state, request=lifecycle.request(tx, "resume"), found=found)
    verdicts = decide("resume", case).guards
    failed = [verdict.evidence for verdict in verdicts if not verdict.passed and verdict.guard != "confirmed"]
    detail = {
        "lifecycle": found.lifecycle,
        "health": found.health,
        "evidence": found.evidence,
        "guards": verdicts,
    }
    exists = f"Run {tx.state.run_id} already has a session, {found.lifecycle} and {found.health}"
    if failed:
        message = f"{exists}. It cannot be resumed: {'; '.join(failed)}."
        return Refused("session_exists", message, advice.next_step(tx.state, found), **detail)
    message = f"{exists}: {found.reasons[0]}. Nothing was changed."
    return ChoiceNeeded("session_exists", message, ("resume",), choices=["resume"], **detail)


def _reply(
    layout: Layout, space: Space, settings: Settings, run_id: str, warnings: list[str], dry_run: bool
) -> Started:
    return Started(
        session=layout.session,
        run_id=run_id,
        pheromone_path=layout.path("pheromone/current.json"),
        task_space_path=layout.path("task-space.json"),
        n_nodes=len(space.nodes),
        n_edges=space.n_edges,
        max_ants=settings.config.swarm.n_ants * settings.config.max_iterations,
        warnings=tuple(warnings),
        dry_run=dry_run,
        next=layout.command("next"),
    )
