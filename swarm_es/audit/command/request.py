"""What an audit was asked, and what follows from that alone."""

import os
from typing import Any

from msgspec.structs import asdict

from swarm_es.agents import Model
from swarm_es.agents.clis.base import Cli
from swarm_es.disk.layout import from_root, is_within
from swarm_es.disk.platform import join_command
from swarm_es.domain.errors import InvalidInput
from swarm_es.domain.findings.records import SEVERITIES, Severity
from swarm_es.domain.records import Record
from swarm_es.runner.loop import Options
from swarm_es.source import git
from swarm_es.source.project import Project, Unreadable, load

MAX_ANTS = 10_000
MAX_CONTEXT = 50_000
HELP = "swarm-es audit --help"
_ANTS_AT_ONCE = 4
_EXAMPLE = 'such as "Where can this lose data?"'


class Request(Record, frozen=True, kw_only=True):
    objective: str
    paths: tuple[str, ...]
    run_dir: str | None
    ants: int | None
    more: bool
    since: str | None
    exclude: tuple[str, ...]
    context: tuple[str, ...]
    baseline: str | None
    fail_on: Severity | None
    allow_incomplete: bool
    dry_run: bool
    start_only: bool
    options: Options

    def check(self) -> None:
        if problem := self._problem():
            raise InvalidInput("invalid_usage", problem, HELP)

    def _problem(self) -> str | None:
        if not self.objective.strip():
            return f"An audit needs an objective, {_EXAMPLE}."
        if os.path.exists(self.objective) and self.paths == (".",):
            return f"{self.objective} is a path. The objective comes first, {_EXAMPLE}."
        if missing := [path for path in (*self.paths, *self.context) if not os.path.exists(path)]:
            return f"There is no {missing[0]}."
        if not self.paths:
            return "An audit needs a path to read."
        if self.ants is not None and not (isinstance(self.ants, int) and 1 <= self.ants <= MAX_ANTS):
            return f"The number of ants is from 1 to {MAX_ANTS:,}."
        if self.fail_on not in (None, *SEVERITIES):
            return f"--fail-on is one of {', '.join(SEVERITIES)}."
        if self.since is not None and (self.more or self.baseline or not self.since):
            return (
                "--since names a commit, and reads only the change. It takes neither --more nor --baseline."
            )
        if self.start_only and self.options.ant:
            return "--start-only leaves the workers to `next`, so it takes no --agent, --model or --ant."
        if self.starts_workers and not self.options.ant:
            return "Say who reads the code: --agent NAME, --model PROVIDER:NAME or --ant CMD."
        return None

    @property
    def starts_workers(self) -> bool:
        return not (self.dry_run or self.start_only)

    @property
    def agent(self) -> Cli | Model | None:
        """The ant, if it is an agent that we know. It is then also the scorer and the mapper."""
        return self.options.ant if isinstance(self.options.ant, Cli | Model) else None

    @property
    def has_scorer(self) -> bool:
        return bool(self.agent or self.options.scorer or self.start_only)

    def root(self) -> str:
        """The top of the repository that holds the paths. Else the working directory, or the folder that does."""
        real = [os.path.realpath(path) for path in self.paths]
        shared = os.path.commonpath([path if os.path.isdir(path) else os.path.dirname(path) for path in real])
        near = os.getcwd() if is_within(shared, os.getcwd()) else shared
        top = git.top(shared)
        # A folder that its repository ignores, as in a home folder under git, is a project of its own.
        return top if top and not (is_within(near, top) and Project(top).why_left_out(near)) else near

    def paths_in(self, root: str) -> list[str]:
        return sorted({from_root(os.path.realpath(path), root) for path in self.paths})

    def config(self, root: str) -> dict[str, Any]:
        has_mapper = self.options.mapper is not False
        return {
            "swarm": {"goal": "findings", "n_ants": _ANTS_AT_ONCE, "mapper": has_mapper},
            "task_space": {"auto_discover_from": self.paths_in(root)},
            "scoring": {"mode": "llm" if self.has_scorer else "fallback"},
            "ant_prompt": {"objective": self.objective},
        }

    def read_context(self) -> str:
        """What the team knows, with its secrets masked."""
        try:
            text = "\n\n".join(load(path, path).content.strip() for path in self.context)
        except Unreadable as refusal:
            raise InvalidInput("invalid_usage", f"--context: {refusal}.", HELP) from None
        if len(text) > MAX_CONTEXT:
            message = (
                f"--context goes into every prompt, and is over the limit of {MAX_CONTEXT:,} characters."
            )
            raise InvalidInput("invalid_usage", message, HELP)
        return text

    def command(self, **changes: object) -> str:
        """As a command line."""
        options: dict[str, Any] = asdict(self.options) | asdict(self)
        options |= {"dry_run": False, "confirm": None, "actor": None} | changes
        if agent := self.agent:
            cli = {"agent": agent.name, "explore": agent.explore} if isinstance(agent, Cli) else {}
            options = {**cli, "model": agent.model, **options, "ant": None}
        elif not (options["ant"] or self.start_only):
            options["agent"] = "NAME"
        options["no_mapper"] = options["mapper"] is False
        words = ["swarm-es", "audit", options.pop("objective")]
        words += [] if (paths := options.pop("paths")) == (".",) else paths
        for option, value in options.items():
            for one in value if option in ("exclude", "context") else [value]:
                words += _as_words(f"--{option.replace('_', '-')}", one)
        return join_command(words)


def _as_words(option: str, value: object) -> list[str]:
    """Nothing for what a command line cannot say, such as a callable."""
    if isinstance(value, bool):
        return [option] * value
    if isinstance(value, list | tuple):
        return [option, join_command(list(map(str, value)))]
    if isinstance(value, float):
        return [option, f"{value:g}"]
    return [option, str(value)] if isinstance(value, str | int) else []
