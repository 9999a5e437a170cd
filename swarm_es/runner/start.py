"""`run`: checking what can be checked before any ant is paid for, then starting or resuming."""

import contextlib
from collections.abc import Iterator

from swarm_es.agents import Adapter, Command
from swarm_es.commands import init
from swarm_es.domain.config_check import changed_keys
from swarm_es.domain.documents import listing
from swarm_es.domain.errors import InvalidInput
from swarm_es.domain.events import SessionStarted
from swarm_es.domain.replies import Report
from swarm_es.engine import report
from swarm_es.engine.config_file import ConfigFile, ConfigSource
from swarm_es.engine.journal import Journal
from swarm_es.runner import launchers
from swarm_es.runner.jobs import Launcher
from swarm_es.runner.loop import Options, Runner
from swarm_es.runner.pool import Pool


def run(journal: Journal, options: Options, config: ConfigSource | None = None, task: str = "") -> Report:
    with choosing(options) as chosen:
        if not _exists(journal):
            init.init(journal, config, task, None, options.actor, dry_run=False)
        else:
            _require_same_job(journal, config, task)
        with journal.reading(any_run=True) as state:
            before, was_over = state.seq, state.phase == "completed"
        drive(journal.twin(), chosen, options)  # The Session stays usable meanwhile.
    return report.after_run(journal, before, was_over)


@contextlib.contextmanager
def choosing(options: Options) -> Iterator[dict[str, Launcher]]:
    """Raises if a worker cannot be started. An agent that is the ant is also the scorer and the mapper."""
    limits = (options.jobs, options.timeout, options.max_usd)
    if not all(0 < limit < 1e9 for limit in limits if limit is not None):
        raise InvalidInput(
            "invalid_usage", "jobs, timeout and max_usd must be above zero.", ("run", "--help")
        )
    agent = options.ant if isinstance(options.ant, Adapter) and not isinstance(options.ant, Command) else None
    workers = {
        "ant": options.ant,
        "scorer": options.scorer or agent,
        "mapper": None if options.mapper is False else options.mapper or agent,
        "analyst": options.analyst,
    }
    with contextlib.ExitStack() as stack:
        chosen = launchers.choose(workers, options.executor, options.scheduler)
        for launcher in chosen.values():
            stack.callback(launcher.close)
        yield chosen


def drive(journal: Journal, chosen: dict[str, Launcher], options: Options) -> None:
    """Nothing else may use the journal until it returns."""
    with journal.reading(any_run=True) as state:
        timeout = options.timeout or state.config.lifecycle.lease_seconds
        history = journal.history()
    history.check_chain()  # Damage must show before any worker is paid.
    Runner(journal, Pool(chosen, timeout), options).run()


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
