"""Which session is meant. A search only ever improves an error, and nothing picks among several."""

import contextlib
import os
from collections.abc import Callable, Iterator, Mapping
from functools import partial

from swarm_es.audit.work.goal import FindingsGoal
from swarm_es.commands import status
from swarm_es.commands.finder import Finder
from swarm_es.disk import files
from swarm_es.disk.layout import DEFAULT_RUNS, Layout, StrPath, from_root
from swarm_es.domain import documents
from swarm_es.domain.errors import InvalidInput, RuntimeFailure, SwarmError
from swarm_es.engine.best import BestGoal
from swarm_es.engine.goal import Goal
from swarm_es.engine.journal import EXPECTED, Clock, Journal
from swarm_es.engine.new_session import slug
from swarm_es.log.chain import LogDamaged
from swarm_es.log.waiting import Patience
from swarm_es.maestro.plugin import Maestro
from swarm_es.observe.json_files import claimed_run_id, named_run_dir, read_session_file
from swarm_es.observe.world import Broker

_GOALS: dict[str, Callable[[], Goal]] = {"best": BestGoal, "findings": FindingsGoal}
__all__ = ["EXPECTED", "explain"]


def locate(run_dir: StrPath | None, session: StrPath | None, run_id: str | None) -> Layout:
    if session is not None:
        layout = Layout(session)
        if run_dir is not None and Layout.of_run(run_dir).session != layout.session:
            raise InvalidInput(
                "invalid_usage", "--run-dir and --session name two different sessions.", ("list",)
            )
        return layout
    if run_dir is not None:
        return Layout.of_run(run_dir)
    if run_id and os.path.basename(run_id) == run_id and run_id.strip("."):
        return Layout.of_run(os.path.join(DEFAULT_RUNS, run_id))
    raise InvalidInput("no_locator", "Name a session with --run-dir or --session.", ("list",))


def default_run_dir(config: StrPath, task: str) -> str:
    """The same config file and task always give the same folder, so that a repeated command finds its session.

    Only the config's place within the project counts, so the project may be renamed meanwhile.
    """
    folder, file = os.path.split(os.path.abspath(config))
    in_project = from_root(os.path.join(os.path.realpath(folder), file), os.getcwd())
    name = slug(task or os.path.splitext(file)[0])

    def named_for(path: str) -> str:
        return os.path.join(DEFAULT_RUNS, f"{name}-{documents.digest(os.fsencode(path + task))[:6]}")

    # Sessions of format 1 are named for the config's absolute path, as it was where they were made.
    places = [in_project, os.path.join(folder, file)]
    places += [os.path.normpath(os.path.join(root, in_project)) for root in _earlier_roots(name)]
    return next(filter(os.path.isdir, map(named_for, places)), named_for(in_project))


def _earlier_roots(name: str) -> Iterator[str]:
    for entry in sorted(files.names_in(DEFAULT_RUNS)):
        if entry.startswith(f"{name}-"):
            run_dir = os.path.join(DEFAULT_RUNS, entry)
            first_place = named_run_dir(read_session_file(Layout.of_run(run_dir)))
            yield str(first_place).removesuffix(run_dir)


def open_journal(
    layout: Layout,
    run_id: str | None = None,
    clock: Clock | None = None,
    broker: Broker | None = None,
    patience: Patience = "usual",
    guards: Mapping[str, status.Guard] | None = None,
) -> Journal:
    journal = Journal(layout, run_id, clock, broker, [Maestro], _GOALS, partial(status.ask, guards or {}))
    journal.patience = patience
    return journal


def run_lies_elsewhere(layout: Layout, run_id: str | None) -> InvalidInput | None:
    """A run id alone names a default run dir. If that is empty, the id may be one that `list` printed."""
    if not run_id or layout.run_dir != os.path.abspath(os.path.join(DEFAULT_RUNS, run_id)):
        return None
    found = [other for other in map(Layout, Finder(".").sessions()) if _run_id_at(other) == run_id]
    if not found:
        return None
    places = documents.listing(other.run_dir or other.session for other in found)
    message = f"Run {run_id} is in {places}. --run-id checks a session, and does not search for one."
    return InvalidInput("no_session", message, found[0].command("status") if len(found) == 1 else ("list",))


def _run_id_at(layout: Layout) -> str | None:
    with contextlib.suppress(*EXPECTED), open_journal(layout, patience="brief").reading() as state:
        return state.run_id
    return claimed_run_id(read_session_file(layout).document or {})


def explain(error: Exception, layout: Layout | None) -> SwarmError:
    if isinstance(error, SwarmError):
        explained = error
        if layout and error.code == "no_session":
            explained = run_lies_elsewhere(layout, error.detail.get("run_id")) or error
    elif isinstance(error, LogDamaged):
        message = f"The log is damaged: {error}. Nothing was changed."
        explained = RuntimeFailure("log_damaged", message, ("repair",), line=error.line)
    else:
        message = f"{error}. Check the disk's space and permissions, then repeat the command."
        explained = RuntimeFailure("io_error", message)
    if layout and explained.next_words not in ((), ("list",)):
        explained.next, explained.next_words = layout.command(*explained.next_words), ()
    return explained
