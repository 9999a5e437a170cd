"""`init`: from a config to a session."""

import contextlib
import os
from collections.abc import Iterator
from typing import NoReturn

from msgspec.structs import replace

from swarm_es.commands.locator import run_lies_elsewhere
from swarm_es.disk.layout import CONFIG, Layout, StrPath
from swarm_es.domain.errors import ChoiceNeeded, InvalidInput
from swarm_es.domain.events import SessionStarted
from swarm_es.domain.lifecycle import advice, refusals
from swarm_es.domain.records import SKILL, Settings
from swarm_es.domain.replies import Started
from swarm_es.domain.search.space import Space
from swarm_es.engine import lifecycle, new_session
from swarm_es.engine.config_file import ConfigFile, ConfigSource
from swarm_es.engine.journal import Journal
from swarm_es.engine.transaction import Batch, Transaction
from swarm_es.maestro import messages, wisdom

MAX_TASK_CHARACTERS = 100_000
_EVENTS_OF_INIT = 2


def init(
    journal: Journal,
    config: ConfigSource | None,
    task: str,
    skill_root: StrPath | None,
    actor: str,
    dry_run: bool,
    root: str | None = None,
    *,
    discover: bool = True,
) -> Started:
    """`root` is the project's folder; by default the working directory. An audit will `discover` its own files."""
    layout = journal.layout
    if len(task) > MAX_TASK_CHARACTERS:
        message = (
            f"The task goes into every prompt, and is over the limit of {MAX_TASK_CHARACTERS:,} characters."
        )
        raise InvalidInput("invalid_usage", message, ("init", "--task", "TEXT"))
    new_session.refuse_remains(journal)
    if new_session.has_log(layout) and (reply := _meet_existing(journal, config, task, actor, dry_run)):
        return reply
    if error := run_lies_elsewhere(layout, journal.run_id):  # A second one would pay for its ants again.
        raise error
    given = ConfigFile(layout.path(CONFIG) if config is None else config, new_session.CHECK_CONFIG)
    started = _first_event(journal, given, task, skill_root, root or os.getcwd(), discover)
    new_session.refuse_results_in_the_way(layout)
    if not dry_run:
        try:
            _create(journal, given, started, actor)
        except OSError as error:
            with contextlib.suppress(OSError):
                wisdom.note(layout, "issues", f"init failed and was retried: {error}")
            _create(journal, given, started, actor)
    space = Space(given.config.task_space, started.discovered)
    reply = _reply(layout, space, started.settings, started.identity.run_id, given.check.warnings, dry_run)
    reply = replace(reply, left_out=dict(given.left_out))
    words = advice.as_options({"--config": given.path, "--task": task, "--run-id": journal.run_id})
    return replace(reply, next=layout.command("init", *words)) if dry_run else reply


def rehearsed_start(journal: Journal, config: ConfigSource, root: str) -> SessionStarted:
    return _first_event(journal, ConfigFile(config, new_session.CHECK_CONFIG), "", None, root, discover=False)


def _first_event(
    journal: Journal, given: ConfigFile, task: str, skill_root: StrPath | None, root: str, discover: bool
) -> SessionStarted:
    discovered = given.discover(root, journal.goals[given.config.swarm.goal]) if discover else ()
    settings = given.settle(given.find_script(journal.layout, root))
    run_id = new_session.generated_run_id(task or given.config.ant_prompt.objective, journal)
    return new_session.first_event(
        new_session.new_identity(journal, run_id, root=root),
        settings,
        skill=SKILL,
        task=task,
        discovered=discovered,
        roles=new_session.find_roles(skill_root, root),
    )


def _create(journal: Journal, given: ConfigFile, started: SessionStarted, actor: str) -> None:
    layout = journal.layout
    with new_session.creating(journal, actor) as tx:
        if tx.state.seq and not _is_repeat(tx, given, started.task):
            _refuse(tx)
        if not tx.state.seq:
            new_session.place_config(layout, given)
            tx.emit(started)
            if tx.state.space.nodes:  # An audit has none yet, and its pass says what it will do.
                messages.announce(tx)
        journal.projector.start_over()
        tx.commit(strict=True)


def _meet_existing(
    journal: Journal, config: ConfigSource | None, task: str, actor: str, dry_run: bool
) -> Started | None:
    """None if the log holds no commit: an earlier `init` died while writing it."""
    with _rehearsal(journal, actor) if dry_run else new_session.creating(journal, actor) as tx:
        if not tx.state.seq:
            return None
        given = None
        with contextlib.suppress(InvalidInput):
            given = ConfigFile(
                journal.layout.path(CONFIG) if config is None else config, new_session.CHECK_CONFIG
            )
        if given is None or not _is_repeat(tx, given, task):
            _refuse(tx)
        if isinstance(tx, Transaction):
            journal.projector.start_over()
            tx.commit(strict=True)
        state = tx.state
        return _reply(tx.layout, state.space, state.settings, state.run_id, given.check.warnings, dry_run)


@contextlib.contextmanager
def _rehearsal(journal: Journal, actor: str) -> Iterator[Batch]:
    """What is staged here is never written."""
    with journal.on_scratch_state(write=False):
        yield Batch(journal, actor, journal.state)


def _is_repeat(tx: Batch, given: ConfigFile, task: str) -> bool:
    state = tx.state
    return (
        state.activity_seq <= _EVENTS_OF_INIT
        and not given.check.errors
        and given.config == state.config
        and task in ("", state.task)
        and tx.journal.run_id in (None, state.run_id)
        and tx.assess().health == "fresh"
    )


def _refuse(tx: Batch) -> NoReturn:
    answer = refusals.second_start(lifecycle.case_of(tx, "resume"))
    if isinstance(answer, ChoiceNeeded):
        raise answer
    tx.emit(answer.event)
    raise answer.error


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
        max_ants=settings.config.most_ants,
        warnings=tuple(warnings),
        dry_run=dry_run,
        next=layout.command("next"),
    )
