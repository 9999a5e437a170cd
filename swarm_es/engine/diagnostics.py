"""Diagnostics through structlog, which is slow to import and so is only touched once logging is set up."""

import logging
import sys
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from msgspec.structs import replace

from swarm_es.domain import events as e
from swarm_es.domain.replies import Reply

P = ParamSpec("P")
T = TypeVar("T")
_STANDARD = logging.getLogger("swarm_es")
_WARNINGS: ContextVar[list[str]] = ContextVar("warnings for the reply")


def _logger(level: int = logging.INFO) -> Any:
    """None unless the application has configured structlog, or the `swarm_es` logger takes that level."""
    if (loaded := sys.modules.get("structlog")) and loaded.is_configured():
        return loaded.get_logger("swarm_es")
    if _STANDARD.isEnabledFor(level):
        import structlog

        return structlog.wrap_logger(_STANDARD, processors=[structlog.processors.KeyValueRenderer()])
    return None


def info(event: str, **fields: Any) -> None:
    if log := _logger():
        log.info(event, **fields)


def warning(event: str, run_id: str, **fields: Any) -> None:
    if log := _logger(logging.WARNING):
        log.warning(event, run_id=run_id, **fields)


def projection_failed(run_id: str, seq: int, error: OSError) -> None:
    """Once in a command: a run tries again at every turn."""
    if not (warnings := _WARNINGS.get([])):
        warnings.append(f"The log is written, but team-session.json is behind it: {error}.")
        warning("projection.failed", run_id, seq=seq, error=str(error))


def with_warnings(command: Callable[P, T]) -> Callable[P, T]:
    """Adds to a command's reply what went wrong after a commit."""

    @wraps(command)
    def warned(*args: P.args, **kwargs: P.kwargs) -> T:
        token = _WARNINGS.set(warnings := list[str]())
        try:
            reply = command(*args, **kwargs)
        finally:
            _WARNINGS.reset(token)
        if warnings and isinstance(reply, Reply):
            return replace(reply, warnings=(*reply.warnings, *warnings))
        return reply

    return warned


def committed(run_id: str, events: Sequence[e.Event]) -> None:
    """Each event under its own type, with the level and the fields that an operator needs."""
    if log := _logger():
        for event in events:
            level, fields = _entry(event)
            log.bind(run_id=run_id, seq=event.seq, actor=event.actor).log(level, event.type, **fields)


def _entry(event: e.Event) -> tuple[int, dict[str, Any]]:
    match event:
        case e.AttemptStarted():
            return logging.INFO, {"worker": event.worker, "attempt": event.number, "retry": event.number > 1}
        case e.AttemptEnded():
            fields = {"worker": event.worker, "attempt": event.number} | _fields(
                event, "ending reason tokens usd"
            )
            return logging.INFO if event.ending == "done" else logging.WARNING, fields
        case e.ResultRejected():
            return logging.WARNING, {"worker": event.ant_id, "reason": event.reason}
        case e.ResultReceived():
            return logging.INFO, {"worker": event.ant_id}
        case e.TransitionAttempted():
            is_routine = event.target in ("active", "completed", "archived")
            return logging.INFO if is_routine else logging.WARNING, _fields(event, "trigger target reason")
        case e.WorkersKilled():
            return logging.WARNING, _fields(event, "workers leases reason")
        case e.CommandRefused():
            return logging.WARNING, {"command": event.command, "reason": event.guards[0].evidence}
        case e.IterationOpened() | e.IterationClosed():
            return logging.INFO, {"iteration": event.iteration}
        case e.Heartbeat() | e.MailboxRead():
            return logging.DEBUG, {}
    return logging.INFO, {}


def _fields(event: e.Event, names: str) -> dict[str, Any]:
    return {name: getattr(event, name) for name in names.split()}
