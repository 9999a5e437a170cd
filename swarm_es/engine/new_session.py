"""What `init`, `fork` and `import` share: a free place, an identity, and a log made exclusively."""

import contextlib
import os
import re
from collections.abc import Iterator
from typing import Any

from swarm_es.disk import files, platform
from swarm_es.disk.layout import CONFIG, Layout, StrPath, from_root
from swarm_es.domain import documents
from swarm_es.domain.config_check import changed_keys
from swarm_es.domain.errors import InvalidInput, Refused
from swarm_es.domain.events import FORMAT, SessionStarted
from swarm_es.domain.lifecycle.health import RUN_LIFECYCLES
from swarm_es.domain.records import SKILL, TERMINAL, Identity, Settings
from swarm_es.engine.config_file import ConfigFile
from swarm_es.engine.journal import Journal, archived, has_files_without_log
from swarm_es.engine.transaction import Draft, Transaction, changing
from swarm_es.log.history import History
from swarm_es.observe import result_files
from swarm_es.observe.world import read_run
from swarm_es.skill import ROLES, SKILL_FOLDER, role_file

CHECK_CONFIG = ("init", "--config", "FILE", "--dry-run")


def refuse_remains(journal: Journal) -> None:
    """What an earlier session left is never overwritten."""
    layout = journal.layout
    if os.path.exists(layout.archive):
        raise archived(layout)
    if not has_log(layout) and (has_files_without_log(layout) or journal.other_owner()):
        raise journal.why_no_log()


def refuse_leftovers(journal: Journal) -> None:
    """Before `drafting`, which refuses a session that is there under its lock."""
    refuse_remains(journal)
    if not has_log(journal.layout):
        refuse_results_in_the_way(journal.layout)


def refuse_results_in_the_way(layout: Layout) -> None:
    if found := [file.path for file in result_files.find(layout.result_folders)]:
        message = (
            f"These would be taken for this session's results; move them away: {documents.listing(found)}."
        )
        raise Refused(
            "results_in_the_way", message, "swarm-es --run-dir NEW_RUN_DIR init --config FILE", files=found
        )


def has_log(layout: Layout) -> bool:
    found = files.stamp(layout.log)
    return bool(found and found[1])


@contextlib.contextmanager
def creating(journal: Journal, actor: str) -> Iterator[Transaction]:
    """A transaction on a log that may not exist yet. Its lock is what makes creating a session exclusive."""
    files.make_folder(journal.layout.path(".msg"), durable=True)
    with changing(journal, actor, create=True, audited=True) as tx:
        _secure_place(journal)
        yield tx


@contextlib.contextmanager
def drafting(journal: Journal, actor: str, prefix: History | None = None) -> Iterator[Draft]:
    """As `creating`, for a session that begins with a history."""
    layout = journal.layout
    files.make_folder(layout.path(".msg"), durable=True)
    with journal.on_scratch_state(write=True):
        if journal.state.seq:
            message = f"{layout.session} already holds the session of run {journal.state.run_id}."
            raise Refused("session_exists", message, layout.command("status"))
        _secure_place(journal)
        yield Draft(journal, actor, prefix)


def _secure_place(journal: Journal) -> None:
    layout = journal.layout
    if not has_log(layout) and os.path.exists(layout.archive):  # A cleanup has just finished.
        files.remove(layout.log)
        raise archived(layout)
    # The log is only as durable as each name on the way to it, and someone else may have made those.
    folder = layout.path(".msg")
    for _ in range(5 if layout.run_dir else 3):
        with contextlib.suppress(PermissionError):
            platform.sync_folder(folder)
        folder = os.path.dirname(folder)


def place_config(layout: Layout, given: ConfigFile) -> None:
    path = layout.path(CONFIG)
    present = files.read(path)
    if present is None:
        files.replace(path, [given.data], durable=True)
    elif present != given.data and (
        keys := changed_keys(ConfigFile(path, CHECK_CONFIG).config, given.config)
    ):
        message = f"{path} is there already, and differs from the given config in {documents.listing(keys)}."
        raise InvalidInput("two_configs", f"{message} Remove one of them.", ("init",))


def new_identity(
    journal: Journal, otherwise: str, *, root: str | None = None, run_may_be_over: bool = False
) -> Identity:
    layout = journal.layout
    run = read_run(layout, journal.run_id)
    problems = [f"{sign.item}: {sign.detail}" for sign in run.signs]
    if RUN_LIFECYCLES.get(run.status or "") in TERMINAL and not run_may_be_over:
        problems.append(f"run.json: the Run is {run.status}")
    if problems:
        message = f"No session can start in {layout.run_dir}. {problems[0]}."
        raise Refused("run_unusable", message, "swarm-es --run-dir NEW_RUN_DIR init --config FILE")
    return Identity(
        uid=os.urandom(16).hex(),
        run_id=journal.run_id or run.run_id or otherwise,
        run_id_generated=not (journal.run_id or run.run_id),
        run_dir=layout.run_dir and documents.text(layout.run_dir),
        has_run_file=run.run_id is not None,
        root=documents.text(layout.record_root(root or os.getcwd())),
    )


def generated_run_id(about: str, journal: Journal) -> str:
    """The last part tells apart the sessions of one task that start on one day."""
    place = documents.digest(os.fsencode(journal.layout.session))[:6]
    return f"TS-{slug(about)}-{journal.clock():%Y%m%d}-{place}"


def slug(text: str) -> str:
    return "-".join(re.findall(r"[a-z0-9]+", text.lower()))[:32].strip("-") or "swarm"


def find_roles(skill_root: StrPath | None, project: str) -> dict[str, str]:
    def complete(root: StrPath) -> bool:
        return all(os.path.isfile(role_file(root, role)) for role in ROLES)

    if skill_root is not None and not complete(skill_root):
        message = f"{os.fspath(skill_root)} lacks roles/<role>/role.md for one of: {', '.join(ROLES)}."
        raise InvalidInput("invalid_skill_root", message, "swarm-es skill install")
    in_project = os.path.join(project, ".claude", "skills", SKILL)
    root = skill_root or (in_project if complete(in_project) else SKILL_FOLDER)
    paths = {role: os.path.abspath(role_file(root, role)) for role in ROLES}
    return {role: documents.text(from_root(path, project)) for role, path in paths.items()}


def first_event(identity: Identity, settings: Settings, **facts: Any) -> SessionStarted:
    """`facts` are the skill, the task, the discovered nodes and the role files."""
    if (seed := settings.config.swarm.seed) is None:
        seed = int.from_bytes(os.urandom(4))
    return SessionStarted(format=FORMAT, identity=identity, settings=settings, seed=seed, **facts)
