"""`run`: checking what can be checked before any ant is paid for, then starting or resuming."""

import contextlib

from swarm_es.agents import Adapter, Command
from swarm_es.commands.create import init
from swarm_es.domain.config_check import changed_keys
from swarm_es.domain.documents import listing
from swarm_es.domain.errors import InvalidInput
from swarm_es.domain.events import SessionStarted
from swarm_es.domain.replies import Report
from swarm_es.engine.journal import Journal
from swarm_es.engine.reporting import report
from swarm_es.engine.setup.config_file import ConfigFile, ConfigSource
from swarm_es.runner import launchers
from swarm_es.runner.loop import Options, Runner
from swarm_es.runner.pool import Pool


def run(journal: Journal, options: Options, config: ConfigSource | None = None, task: str = "") -> Report:
    ant, timeout = options.ant, options.timeout
    if not all(0 < limit < 1e9 for limit in (options.jobs, timeout, options.max_usd) if limit is not None):
        raise InvalidInput(
            "invalid_usage", "jobs, timeout and max_usd must be above zero.", ("run", "--help")
        )
    workers = {"ant": ant, "scorer": options.scorer, "analyst": options.analyst}
    if not options.was_given_a_scorer and isinstance(ant, Adapter) and not isinstance(ant, Command):
        workers = workers | {"scorer": ant}
    # Being the runner is this journal's own affair; the Session stays usable meanwhile.
    journal = journal.twin()
    with contextlib.ExitStack() as stack:
        chosen = launchers.choose(workers, options.executor, options.scheduler)
        for launcher in chosen.values():
            stack.callback(launcher.close)
        if not _exists(journal):
            init.init(journal, config, task, None, options.actor, dry_run=False)
        else:
            _require_same_job(journal, config, task)
        with journal.reading(any_run=True) as state:
            before, was_over = state.seq, state.phase == "completed"
            timeout = timeout or state.config.lifecycle.lease_seconds
        Runner(journal, Pool(chosen, timeout), options).run()
    return report.after_run(journal, before, was_over)


def _exists(journal: Journal) -> bool:
    try:
        with journal.reading(any_run=True):
            return True
    except InvalidInput:
        return False


def _require_same_job(journal: Journal, config: ConfigSource | None, task: str) -> None:
    """A config or a task that differs is never silently ignored, and never silently replaces the session's."""
    given = None if config is None else ConfigFile(config, ("run", "--help"))
    with journal.reading(any_run=True) as state:
        keys = changed_keys(state.config, given.config) if given else []
        history, other_task = journal.history(), task not in ("", state.task)
    if given:
        given.settle(None)
    if given and keys and given.config == history.event(SessionStarted, 1).settings.config:
        keys = []  # The session's own has been edited since.
    if other_task:
        keys = [*keys, "the task"]
    if keys:
        message = (
            f"This session exists, and what was given differs from its own in {listing(keys)}. "
            f"To change the session, edit {journal.layout.path('swarm-config.json')}; to start anew, name another."
        )
        raise InvalidInput("two_configs", message, ("run", "--ant", "CMD"))
