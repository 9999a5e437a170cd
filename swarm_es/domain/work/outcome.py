"""What came of one attempt at an ant, a scorer or an analyst."""

from typing import Any, Literal

from swarm_es.domain.records import Record

Trouble = Literal["passing", "limit", "setup", "cap", "lost"]


class Outcome(Record, frozen=True, kw_only=True):
    """A worker's answer, and what it cost. A cost that is None is unknown, which is not the same as 0."""

    answer: Any = None
    """Text, or a document."""
    tokens: int | None = None
    usd: float | None = None
    at_least: bool = False
    """The cost is only a lower bound."""
    model: str | None = None
    session_id: str | None = None
    """The agent's own."""
    error: str | None = None
    """The cause, if something went wrong."""
    trouble: Trouble | None = None
    """The kind of error, unless it is a plain failure. `lost` means that nobody saw the attempt end."""
    wait_seconds: float | None = None
    """How long the provider asked us to wait, or until its limit resets."""
    traceback: str | None = None
    """Of the exception, if a Python worker raised one."""
