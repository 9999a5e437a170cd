"""Taking in a change to swarm-config.json."""

from typing import TYPE_CHECKING

from msgspec.structs import replace

from swarm_es.actions import lifecycle
from swarm_es.actions.transaction import Transaction
from swarm_es.domain import documents
from swarm_es.domain.config import TaskSpace
from swarm_es.domain.events import ConfigChanged
from swarm_es.domain.state import State
from swarm_es.store import files
from swarm_es.store.layout import CONFIG, Layout

if TYPE_CHECKING:
    from swarm_es.actions.settings import ConfigFile


def take_in(tx: Transaction) -> None:
    """Between iterations only: the open one was dispatched under the old settings."""
    path = tx.layout.path(CONFIG)
    if tx.state.round is None and tx.state.phase in ("active", "paused", "completed"):
        data = files.read(path, documents.MAX_CONFIG_BYTES)
        if data is not None and documents.digest(data) != tx.state.settings.file_digest:
            from swarm_es.actions.settings import ConfigFile

            apply(tx, changed_config(tx.state, tx.layout, ConfigFile(path, ("next",))))


def changed_config(state: State, layout: Layout, given: "ConfigFile") -> ConfigChanged:
    from swarm_es.domain.config_check import changed_keys

    keys = changed_keys(state.config, given.config)
    for key in keys:
        if key.startswith("task_space.") or key == "aco.tau_init":
            given.check.fail(key, "cannot change once the session has started; put it back, or start another")
    same_script = state.settings.script and not {"scoring.script_path", "scoring.mode"} & set(keys)
    settings = given.settle(state.settings.script if same_script else given.find_script(layout))
    limit = given.config.max_iterations
    return ConfigChanged(
        keys=tuple(keys),
        settings=replace(settings, config=replace(given.config, task_space=TaskSpace())),
        max_iterations=state.max_iterations if limit == state.config.max_iterations else limit,
    )


def apply(tx: Transaction, change: ConfigChanged) -> None:
    if (more := change.max_iterations - tx.state.max_iterations) > 0:
        lifecycle.attempt(tx, "extend", reason=f"max_iterations was raised in {CONFIG}", iterations=more)
    tx.emit(change)
    lifecycle.record_stop(tx)
