"""What taking in a result's findings comes to under any goal."""

from typing import Any

from swarm_es.domain.events import ResultRejected
from swarm_es.domain.state import State
from swarm_es.domain.work.results import Judgement, find_node, has_findings_to_keep
from swarm_es.engine.batch import Batch


def node_named(state: State, name: str) -> str | None:
    number = find_node(state.space, name)
    return None if number is None else state.space.nodes[number]


def record_judgement(tx: Batch, event: Judgement) -> tuple[str, dict[str, Any]] | None:
    """Returns the ant and its result, if the findings in that are to be kept."""
    keep = has_findings_to_keep(tx.state, event)
    tx.emit(event)
    if not keep or event.ant_id is None:
        return None
    return event.ant_id, event.body if isinstance(event, ResultRejected) else event.result.body
