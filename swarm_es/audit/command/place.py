"""Where an audit's session is. If one was ended, or got another baseline, NAME-2 takes over from NAME."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from swarm_es.audit.command.request import HELP, Request
from swarm_es.commands.finder import Finder
from swarm_es.commands.list_sessions import list_sessions
from swarm_es.commands.locator import open_journal
from swarm_es.disk import files
from swarm_es.disk.layout import DEFAULT_RUNS, Layout, from_root, is_within
from swarm_es.domain import documents
from swarm_es.domain.config import as_list
from swarm_es.domain.errors import ChoiceNeeded, InvalidInput
from swarm_es.domain.state import State
from swarm_es.engine.journal import EXPECTED
from swarm_es.engine.loaded import LoadedSession
from swarm_es.engine.new_session import slug
from swarm_es.source import git


class Place(NamedTuple):
    run_dir: str
    root: str
    session: LoadedSession | None
    """None if it is yet to be made."""
    earlier: LoadedSession | None
    """The session whose findings a new one takes over."""


def find(request: Request) -> Place:
    first, root = _first_run_dir(request), request.root()
    folder, name = os.path.split(first)
    later = (re.fullmatch(re.escape(name) + "-([1-9][0-9]*)", entry) for entry in files.names_in(folder))
    numbers = sorted({1, *(int(found[1]) for found in later if found)}, reverse=True)
    ours = _sessions_of(request, first, numbers)
    run_dir, last = next(ours, (first, None))
    baseline = _open_baseline(request.baseline) if request.baseline else None
    if not last:
        return Place(first, root, None, baseline)
    state, root = last.state, Layout.of_run(run_dir).root(last.state.identity)
    if not (state.iteration or state.ledger.seq or state.is_terminal):  # It was cut off as it began.
        return Place(run_dir, root, last, baseline or next(ours, ("", None))[1])
    built_on = state.ledger.baseline.uid if state.ledger.baseline else None
    is_another = baseline and baseline.state.identity.uid != built_on and not is_own_baseline(request)
    if is_another or state.phase in ("failed", "abandoned", "archived"):
        return Place(f"{first}-{numbers[0] + 1}", root, None, baseline if is_another else last)
    return Place(run_dir, root, last, None)


def _sessions_of(request: Request, first: str, numbers: list[int]) -> Iterator[tuple[str, LoadedSession]]:
    for number in numbers:
        run_dir = f"{first}-{number}" if number > 1 else first
        loaded = load(Layout.of_run(run_dir))
        if loaded and _is_of(request, run_dir, loaded.state):
            yield run_dir, loaded
        elif loaded and number == 1:
            other = "another objective, other paths or another --since"
            raise InvalidInput("two_configs", f"{run_dir} holds a session with {other}. Name another.", HELP)


def is_own_baseline(request: Request) -> bool:
    """Whether the baseline is one of this audit's own sessions. That is another way to ask for `more`."""
    if not request.baseline:
        return False
    own = re.escape(os.path.realpath(_first_run_dir(request))) + r"(-[1-9][0-9]*)?"
    return bool(re.fullmatch(own, os.path.realpath(request.baseline)))


def _first_run_dir(request: Request) -> str:
    """The default does not depend on where the project lies, so that the project may move."""
    if request.run_dir:
        return os.path.abspath(request.run_dir)

    def named_for(root: str) -> str:
        home = root if is_within(os.getcwd(), root) else os.getcwd()
        question = ["findings", request.objective, request.paths_in(root), from_root(root, home)]
        if request.since:
            question.append(request.since)
        mark = documents.digest(documents.storable(question))[:6]
        kind = "change" if request.since else "audit"
        return os.path.join(home, DEFAULT_RUNS, f"{kind}-{slug(request.objective)}-{mark}")

    # Sessions of format 2 took the working directory for the root.
    usual, stored = named_for(request.root()), named_for(os.getcwd())
    return stored if os.path.isdir(stored) and not os.path.isdir(usual) else usual


def _is_of(request: Request, run_dir: str, state: State) -> bool:
    config, paths = state.config, request.paths_in(Layout.of_run(run_dir).root(state.identity))
    question = (config.swarm.goal, config.ant_prompt.objective, as_list(config.task_space.auto_discover_from))
    is_alike = bool(state.ledger.base) == bool(request.since) or not (state.ledger.seq or state.iteration)
    return is_alike and question == ("findings", request.objective, paths)


def load(layout: Layout) -> LoadedSession | None:
    """None where no session has begun."""
    with suppress(InvalidInput):
        return LoadedSession(*open_journal(layout).read_state())
    return None


def _open_baseline(folder: str) -> LoadedSession:
    if loaded := load(Layout.of_run(folder)) or load(Layout(folder)):
        return loaded
    raise InvalidInput("no_baseline", f"The baseline {folder} holds no session.", "swarm-es list")


def only_audit() -> str:
    """The folder of the project's one audit. Among several, none is chosen."""
    root, audits, superseded = git.top(os.getcwd()) or os.getcwd(), {}, set()
    for folder in Finder(root).sessions():
        with suppress(*EXPECTED), open_journal(Layout(folder), patience="brief").reading() as state:
            if state.config.swarm.goal == "findings":
                series = re.sub(r"-[0-9]{1,5}$", "", Layout(folder).run_dir or folder)
                audits[folder] = (state.identity.uid, series)
                if state.ledger.baseline:
                    superseded.add((state.ledger.baseline.uid, series))
    found = [folder for folder, mark in audits.items() if mark not in superseded]
    if len(found) == 1:
        return found[0]
    if not found:
        message = f"There is no audit in {root}. Name a session with --run-dir."
        raise InvalidInput("no_locator", message, ("list",))
    sessions = tuple(one for one in list_sessions(root).sessions if one.session in found)
    message = f"This project has {len(found)} audits, and none is chosen for you."
    raise ChoiceNeeded("choose_a_session", message, "swarm-es --run-dir RUN_DIR findings", sessions=sessions)
