"""What an edit of the config changes, and when."""

from msgspec.structs import replace

from swarm_es.domain.config import Lifecycle, TaskSpace
from swarm_es.domain.config_check import changed_keys
from swarm_es.domain.events import ConfigChanged
from swarm_es.domain.records import Settings
from swarm_es.domain.state import State

_AT_ONCE = ("scoring.", "convergence.", "lifecycle.")


def is_fixed(key: str) -> bool:
    return key.startswith("task_space.") or key in ("aco.tau_init", "swarm.goal")


def change(state: State, settings: Settings) -> ConfigChanged:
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
    return None if edited.guards == old.guards else change(state, replace(state.settings, config=config))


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
