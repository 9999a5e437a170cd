"""Checking a config, with every error named at once, and what an edit of it changes."""

import difflib
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any, TypeVar, get_args

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from swarm_es.domain.config import MAX_NODES, Guarded, Lifecycle, SwarmConfig, TaskSpace, as_list
from swarm_es.domain.documents import brief, listing
from swarm_es.domain.errors import InvalidInput
from swarm_es.domain.events import ConfigChanged
from swarm_es.domain.lifecycle.machine import OWN_GUARDS
from swarm_es.domain.records import Settings
from swarm_es.domain.search.space import Space
from swarm_es.domain.state import State

Section = TypeVar("Section", bound=Struct)
_CHOICES = {
    "swarm.goal": "best or findings",
    "scoring.mode": "fallback, script, hybrid or llm",
    "task_space.start_nodes": '"any", "weighted" or a list of nodes',
    "task_space.edges": '"complete" or a list of pairs of nodes',
}
_AT_ONCE = ("scoring.", "convergence.", "lifecycle.")


class ConfigCheck:
    """Collects what is wrong with a document. A bad value falls back to its default so that checking goes on."""

    def __init__(self, document: dict[str, Any]) -> None:
        self.errors: dict[str, str] = {}
        self.warnings: list[str] = []
        self.unknown: dict[str, Any] = {}
        self.config = self._section(SwarmConfig, {"task_space": {}} | _given(document), "")
        self._check_relations()

    def fail(self, key: str, problem: str) -> None:
        self.errors.setdefault(key, problem)

    def check_space(self, discovered: tuple[str, ...] = ()) -> None:
        space = Space(self.config.task_space, discovered)
        if len(space.nodes) > MAX_NODES:
            self.fail("task_space.auto_discover_from", f"matches more than the limit of {MAX_NODES:,} files")
        elif space.nodes:
            for key, problem in _space_problems(space):
                self.fail(f"task_space.{key}", problem)

    def raise_errors(self, next_command: tuple[str, ...]) -> None:
        if self.errors:
            lines = "".join(f"\n  {key}: {problem}" for key, problem in self.errors.items())
            errors = [{"key": key, "message": problem} for key, problem in self.errors.items()]
            raise InvalidInput(
                "invalid_config", f"The config is invalid:{lines}", next_command, errors=errors
            )

    def _section(self, shape: type[Section], document: dict[str, Any], prefix: str) -> Section:
        fields = {field.name: field.type for field in msgspec.structs.fields(shape)}
        values = {}
        for name, value in _given(document).items():
            key, kind = prefix + name, fields.get(name)
            if kind is None:
                self._unknown_key(key, name, value, list(fields))
            elif not (isinstance(kind, type) and issubclass(kind, Struct)):
                try:
                    values[name] = msgspec.convert(value, kind, strict=False)
                except msgspec.ValidationError as error:
                    self.fail(key, _explain(key, value, error))
            else:
                if not isinstance(value, dict):
                    self.fail(key, f"must be an object, not {brief(value)}")
                values[name] = self._section(kind, value if isinstance(value, dict) else {}, f"{key}.")
        return shape(**values)

    def _unknown_key(self, key: str, name: str, value: Any, known: list[str]) -> None:
        if likely := difflib.get_close_matches(name.lower(), known, n=1, cutoff=0.75):
            self.fail(key, f"unknown key; did you mean {likely[0]}?")
        else:
            self.unknown[key] = value
            self.warnings.append(f"{key} is not a known key; it is kept and has no effect")

    def _check_relations(self) -> None:
        aco, space, scoring = self.config.aco, self.config.task_space, self.config.scoring
        if not aco.tau_min <= aco.tau_init <= aco.tau_max:
            found = f"{aco.tau_min}, {aco.tau_init}, {aco.tau_max}"
            self.fail("aco.tau_init", f"needs tau_min <= tau_init <= tau_max, and they are {found}")
        globs = as_list(space.auto_discover_from)
        if bool(space.nodes) == bool(globs) and "task_space.auto_discover_from" not in self.errors:
            self.fail("task_space.nodes", "give exactly one of nodes (not empty) and auto_discover_from")
        seeks_findings = self.config.swarm.goal == "findings"
        if scoring.uses_script and seeks_findings:
            self.fail("scoring.mode", "is llm or fallback under the goal findings, where no script scores")
        elif scoring.uses_script and not scoring.script_path:
            self.fail("scoring.script_path", f"is needed in {scoring.mode} mode")
        if scoring.script_path and not scoring.uses_script:
            self.warnings.append(f"scoring.script_path has no effect in {scoring.mode} mode")
        if space.nodes and as_list(space.exclude):
            self.warnings.append("task_space.exclude has no effect without auto_discover_from")
        if taken := OWN_GUARDS.intersection(chain(*self.config.lifecycle.guards.values())):
            self.fail("lifecycle.guards", f"{min(taken)} is the name of a built-in guard; choose another")
        target = self.config.convergence.target_score
        has_only_self_scores = not (scoring.verifies or seeks_findings)
        if target.enabled and has_only_self_scores and target.value > scoring.self_score_discount:
            self.warnings.append(
                f"convergence.target_score {target.value} cannot be reached by self scores, "
                f"which scoring.self_score_discount caps at {scoring.self_score_discount}"
            )


def _given(document: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in document.items() if value is not None and not key.startswith("_")}


def _explain(key: str, value: Any, error: msgspec.ValidationError) -> str:
    if key == "lifecycle.guards":
        return f"must give lists of names for any of {listing(get_args(Guarded))}; found {brief(value)}"
    if key in _CHOICES and isinstance(value, str):
        return f"must be {_CHOICES[key]}, not {brief(value)}"
    return f"{error}; found {brief(value[:20] if isinstance(value, list) else value)}"


def _space_problems(space: Space) -> Iterator[tuple[str, str]]:
    settings: TaskSpace = space.settings
    if len(space.index) < len(space.nodes):
        repeated = (brief(name) for name, times in Counter(space.nodes).items() if times > 1)
        yield "nodes", f"names must be distinct, and these repeat: {listing(repeated)}"
    starts = () if isinstance(settings.start_nodes, str) else settings.start_nodes
    edges = () if isinstance(settings.edges, str) else settings.edges
    if settings.start_nodes == ():
        yield "start_nodes", "must not be an empty list"
    mentions = {"start_nodes": starts, "edges": chain.from_iterable(edges), "heuristic": settings.heuristic}
    for key, names in mentions.items():
        if strangers := list(islice((brief(name) for name in names if space.find(name) is None), 10)):
            yield key, f"names nodes that are not in the task space: {listing(strangers)}"
    if loops := [brief(a) for a, b in edges if space.find(a) == space.find(b)]:
        yield "edges", f"an edge cannot join a node to itself: {listing(loops)}"


def changed_keys(old: Struct, new: Struct, prefix: str = "") -> list[str]:
    keys = []
    for name in old.__struct_fields__:
        before, after = getattr(old, name), getattr(new, name)
        if isinstance(before, Struct) and isinstance(after, Struct):
            keys += changed_keys(before, after, f"{prefix}{name}.")
        elif before != after:
            keys.append(prefix + name)
    return keys


def to_document(config: SwarmConfig, unknown: dict[str, Any]) -> dict[str, Any]:
    """The config as a file, with its unknown keys back in place."""
    document: dict[str, Any] = msgspec.to_builtins(config)
    for key, value in unknown.items():
        section = document
        while isinstance(section.get(key.partition(".")[0]), dict):
            name, _, key = key.partition(".")
            section = section[name]
        section[key] = value
    return document


def is_fixed(key: str) -> bool:
    return key.startswith("task_space.") or key in ("aco.tau_init", "swarm.goal")


def config_change(state: State, settings: Settings) -> ConfigChanged:
    limit = settings.config.max_iterations
    return ConfigChanged(
        keys=tuple(changed_keys(state.config, settings.config)),
        settings=replace(settings, config=replace(settings.config, task_space=TaskSpace())),
        max_iterations=state.max_iterations if limit == state.config.max_iterations else limit,
        guards_removed=tuple(
            f"{name} on {trigger}"
            for trigger, names in state.config.lifecycle.guards.items()
            for name in names
            if name not in settings.config.lifecycle.guards.get(trigger, ())
        ),
    )


def change_of_guards(state: State, edited: Lifecycle) -> ConfigChanged | None:
    """The rest of the edit waits for its usual time, which for a session that has ended never comes."""
    old = state.config.lifecycle
    config = replace(state.config, lifecycle=replace(old, guards=edited.guards))
    return (
        None if edited.guards == old.guards else config_change(state, replace(state.settings, config=config))
    )


def part_for_the_open_iteration(state: State, change: ConfigChanged) -> ConfigChanged:
    """A budget or a scorer may be all that keeps it from closing. The rest waits: it was dispatched under the old."""
    old, keys = state.config, tuple(key for key in change.keys if key.startswith(_AT_ONCE))
    if keys == change.keys:
        return change
    config = replace(change.settings.config, swarm=old.swarm, aco=old.aco, ant_prompt=old.ant_prompt)
    return replace(
        change,
        keys=keys,
        settings=replace(change.settings, config=config, file_digest=state.settings.file_digest),
        max_iterations=change.max_iterations
        if "convergence.max_iterations" in keys
        else state.max_iterations,
    )
