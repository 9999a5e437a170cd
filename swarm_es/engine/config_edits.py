"""Taking in a change to swarm-config.json."""

from collections.abc import Mapping

from swarm_es.disk import files
from swarm_es.disk.layout import CONFIG, Layout
from swarm_es.domain import documents
from swarm_es.domain.config_check import (
    changed_keys,
    config_change,
    is_fixed,
    part_for_the_open_iteration,
    to_document,
)
from swarm_es.domain.errors import InvalidInput
from swarm_es.domain.events import ConfigChanged
from swarm_es.domain.search.convergence import has_converged, note_stop
from swarm_es.domain.state import State
from swarm_es.engine import lifecycle
from swarm_es.engine.config_file import ConfigFile
from swarm_es.engine.transaction import Batch
from swarm_es.projections.render import as_json


def take_in(tx: Batch) -> InvalidInput | None:
    """Returns what is wrong with the file, if anything."""
    state, path, judged = tx.state, tx.layout.path(CONFIG), tx.journal.judged_files
    stamp = files.stamp(path)
    if state.phase not in ("active", "paused", "completed") or stamp is None or judged.get(path) == stamp:
        return None
    if documents.digest(files.read(path, documents.MAX_CONFIG_BYTES) or b"") == state.settings.file_digest:
        judged[path] = stamp
        return None
    try:
        change = changed_config(state, tx.layout, tx.root, ConfigFile(path, ("next",)))
    except InvalidInput as error:
        return error
    if state.round is None:
        _apply(tx, change)
    elif (part := part_for_the_open_iteration(state, change)).keys:
        _apply(tx, part)
    return None


def changed_config(state: State, layout: Layout, root: str, given: ConfigFile) -> ConfigChanged:
    keys = changed_keys(state.config, given.config)
    for key in filter(is_fixed, keys):
        given.check.fail(key, "cannot change once the session has started; put it back, or start another")
    same_script = state.settings.script and not {"scoring.script_path", "scoring.mode"} & set(keys)
    script = state.settings.script if same_script else given.find_script(layout, root)
    return config_change(state, given.settle(script))


def _apply(tx: Batch, change: ConfigChanged) -> None:
    state, had_converged = tx.state, has_converged(tx.state)
    if (more := change.max_iterations - state.max_iterations) > 0:
        lifecycle.attempt(tx, "extend", reason=f"max_iterations was raised in {CONFIG}", iterations=more)
    tx.emit(change)
    if state.phase == "completed" and had_converged and not has_converged(state):
        lifecycle.attempt(tx, "extend", reason=f"the rule that stopped it was changed in {CONFIG}")
    tx.emit_any(note_stop(state))


def set_keys(tx: Batch, **sections: Mapping[str, object]) -> None:
    """As an edit of the session's own config, so that the file and the log go on agreeing."""
    if error := take_in(tx):
        raise error
    path = tx.layout.path(CONFIG)
    data = files.read(path)
    old = (
        documents.parse_object(data, documents.MAX_CONFIG_BYTES) if data else to_document(tx.state.config, {})
    )
    new = old | {name: {**(old.get(name) or {}), **keys} for name, keys in sections.items()}
    if any(
        (old.get(name) or {}).get(key) != value
        for name, keys in sections.items()
        for key, value in keys.items()
    ):
        files.replace(path, [as_json(new)], durable=True)
        take_in(tx)
