"""What a hand edit of team-session.json asks for."""

from collections.abc import Container
from typing import Any

from swarm_es.domain.events import SessionEdited
from swarm_es.domain.lifecycle.health import SESSION_STATUSES
from swarm_es.domain.records import Trigger
from swarm_es.domain.state import State

_REQUESTS: dict[str, Trigger] = {
    "active": "resume",
    "paused": "pause",
    "completed": "complete",
    "failed": "fail",
}


def judge_edit(changes: dict[str, Any], derived: Container[str], run_id: str | None = None) -> SessionEdited:
    """`derived` are the keys that the log decides. All others are the editor's to set."""
    kept = {
        key: value
        for key, value in changes.items()
        if (isinstance(value, str) if key == "task_description" else key not in derived)
    }
    return SessionEdited(
        kept=kept,
        discarded={key: value for key, value in changes.items() if key not in kept and key != "status"},
        run_id=run_id,
        status=str(changes["status"]) if "status" in changes else None,
    )


def asks_for_change(state: State, edit: SessionEdited) -> bool:
    return edit.status is not None and SESSION_STATUSES.get(edit.status) != state.lifecycle


def request_of(edit: SessionEdited) -> tuple[Trigger | None, str]:
    """The transition that an edit asks for, and its reason. There is none for `abandoned`."""
    trigger = _REQUESTS.get(SESSION_STATUSES.get(edit.status or "", ""))
    given = edit.kept.get("reason") or edit.discarded.get("convergence_reason")
    # Completing early needs a real reason; for the others, the edit is reason enough.
    return trigger, str(given or ("" if trigger == "complete" else f"status set to {edit.status} by hand"))
