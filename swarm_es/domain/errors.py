"""The four ways in which a command can fail. Each is an exit code."""

from collections.abc import Sequence
from typing import Any, ClassVar

import msgspec

from swarm_es.domain.records import Verdict


class SwarmError(Exception):
    """`code` is stable, `message` names the cause, and `next` is the command that gets the user out."""

    exit_code: ClassVar[int]
    status: ClassVar[str] = "error"

    def __init__(self, code: str, message: str, next: Sequence[str] = ("status",), **detail: object) -> None:
        """`next` is a whole command line, or words that the session will put after its own locator."""
        super().__init__(code, message)
        self.code = code
        self.message = message
        self.next_words = () if isinstance(next, str) else tuple(next)
        self.next = next if isinstance(next, str) else " ".join(["swarm-es", *next])
        self.detail: dict[str, Any] = detail

    def __str__(self) -> str:
        return self.message

    @property
    def guards(self) -> Sequence[Verdict]:
        """The verdict of every guard, when a transition was tried."""
        verdicts: Sequence[Verdict] = self.detail.get("guards", ())
        return verdicts

    def to_json(self, command: str) -> dict[str, Any]:
        head = {"status": self.status, "command": command, "code": self.code, "message": self.message}
        return {**msgspec.to_builtins(self.detail), **head, "next": self.next}


class RuntimeFailure(SwarmError):
    """Exit 1. Nothing was lost, and the command is safe to repeat."""

    exit_code = 1


class InvalidInput(SwarmError):
    """Exit 2: a config, a result or an argument is wrong."""

    exit_code = 2


class Refused(SwarmError):
    """Exit 3: a guard refused."""

    exit_code = 3


class ChoiceNeeded(SwarmError):
    """Exit 4: an operator must choose, and nothing was chosen for them."""

    exit_code = 4
    status = "needs_choice"

    @property
    def confirm(self) -> str | None:
        """The token for the second call, when the choice is a confirmation."""
        return self.detail.get("confirm")


class QuotaReached(Exception):
    """Raised by a callable ant, scorer or analyst to say "try later". The session pauses."""
