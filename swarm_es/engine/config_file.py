"""Reading a config, and settling what it points at: files to discover, and the scoring script."""

import os
from collections.abc import Mapping
from typing import Any

import msgspec

from swarm_es.disk import files
from swarm_es.disk.layout import Layout, StrPath, from_root
from swarm_es.domain import documents
from swarm_es.domain.config import SwarmConfig, as_list
from swarm_es.domain.config_check import ConfigCheck
from swarm_es.domain.errors import InvalidInput
from swarm_es.domain.records import Settings
from swarm_es.engine.goal import Goal
from swarm_es.projections.render import as_json
from swarm_es.source.discovery import EXCLUDED, count_causes
from swarm_es.source.globs import Globs
from swarm_es.source.project import Project

ConfigSource = Mapping[str, Any] | SwarmConfig | StrPath


class ConfigFile:
    """A config as it was given, checked as far as it can be without looking around."""

    def __init__(self, source: ConfigSource, next_command: tuple[str, ...]) -> None:
        self.path = path = os.path.abspath(source) if isinstance(source, str | os.PathLike) else None
        self._next = next_command = tuple(
            path if word == "FILE" and path and os.path.isfile(path) else word for word in next_command
        )
        self.folder = os.path.dirname(path) if path else os.getcwd()
        try:
            if path:
                self.data = _read(path)
                document = documents.parse_object(self.data, documents.MAX_CONFIG_BYTES)
            else:
                plain = msgspec.to_builtins(source) if isinstance(source, SwarmConfig) else source
                document = documents.as_object(documents.storable(plain))
                self.data = as_json(document)
        except documents.Unusable as error:
            raise InvalidInput("invalid_config", f"{path or 'The config'} {error}.", next_command) from None
        self.check = ConfigCheck(document)
        self.config = self.check.config
        self.left_out: dict[str, int] = {}
        """By cause, how many matches of its globs `discover` has left out."""

    def discover(self, root: str, goal: Goal) -> tuple[str, ...]:
        space = self.config.task_space
        found = (
            self._matching_nodes(root, goal) if as_list(space.auto_discover_from) and not space.nodes else ()
        )
        self.check.check_space(found)
        return found

    def _matching_nodes(self, root: str, goal: Goal) -> tuple[str, ...]:
        key = "task_space.auto_discover_from"
        try:
            globs = Globs(Project(root), self.config.task_space)
            found, left_out, warnings = goal.discover(globs, self.config)
        except Exception as error:  # wcmatch does not export its exceptions.
            self.check.fail(key, f"cannot be used, or `exclude` cannot: {error}")
            return ()
        self.check.warnings += warnings
        self.left_out = count_causes(left_out)
        self.left_out.pop(EXCLUDED, None)  # The user asked for that.
        counts = ", ".join(f"{count:,} {cause}" for cause, count in self.left_out.items())
        if not found:
            self.check.fail(key, f"matches no file from {root}" + (counts and f"; left out: {counts}"))
        elif counts:
            self.check.warnings.append(f"{key} left out: {counts}")
        self.check.warnings += [f"task_space.{warning}" for warning in globs.warnings()]
        return tuple(found)

    def settle(self, script: str | None) -> Settings:
        """Raises with every error that has been found so far."""
        self.check.raise_errors(self._next)
        return Settings(
            config=self.config,
            unknown_keys=self.check.unknown,
            script=script,
            file_digest=documents.digest(self.data),
        )

    def find_script(self, layout: Layout, root: str) -> str | None:
        name = self.config.scoring.script_path
        if not (name and self.config.scoring.uses_script):
            return None
        if "\0" in name:
            self.check.fail("scoring.script_path", "holds a NUL character, which no path can")
            return None
        # maestro-flow starts from the session's grandparent, which is the run's folder if there is one.
        grandparent = os.path.dirname(os.path.dirname(layout.session))
        places = [
            os.path.realpath(os.path.join(up, name.replace("\\", "/"))) for up in (self.folder, grandparent)
        ]
        places = list(dict.fromkeys(places))
        found = [place for place in places if os.path.isfile(place)][: 2 if layout.run_dir else 1]
        if len(found) == 1:
            return from_root(found[0], root)
        problem = f"is ambiguous: {' and '.join(found)}" if found else f"is not at {' or '.join(places)}"
        self.check.fail("scoring.script_path", f"{name} {problem}")
        return None


def _read(path: str) -> bytes:
    try:
        documents.check_size(os.path.getsize(path), documents.MAX_CONFIG_BYTES)
        return files.read(path) or b""
    except OSError as error:
        raise documents.Unusable(f"cannot be read: {error.strerror}") from None
