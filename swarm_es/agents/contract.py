"""What every adapter promises: how to start an agent's process, and how to read what it printed."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal

from swarm_es.domain.work.attempts import Outcome

COPY = "swarm-es-project"
"""The name of the project's masked copy, in the folder where an agent starts."""


@dataclass(frozen=True, kw_only=True)
class Task:
    """What one attempt is for. Its prompt goes to the process's standard input."""

    role: str
    """`ant`, `scorer`, `mapper` or `analyst`."""
    stem: str
    """How the paths of the attempt's own files begin, on the machine where it runs."""
    schema: dict[str, Any] | None = None
    """The answer's JSON schema. None asks for text."""
    usd_left: float | None = None
    needs_tools: bool = False
    """The prompt does not hold the text to read."""
    off_limits: str | None = None
    """The project itself, with its secrets, whatever folders the user's settings open to an agent."""


@dataclass(frozen=True, kw_only=True)
class Launch:
    words: list[str]
    """The first is looked up on the PATH of the machine where it runs."""
    env: dict[str, str] = field(default_factory=dict)
    """Set on top of the runner's own environment."""
    files: dict[str, bytes] = field(default_factory=dict)
    """By path. They are written before the start, and are of no use after the end."""
    starts: Literal["in the project", "alone", "beside a copy"] = "in the project"
    """The last two mean a new folder of its own, which is where a relative path in `files` leads."""


class Adapter(ABC):
    """Holds plain values only, so that it can be pickled and sent to a cluster."""

    needs_text: ClassVar[bool] = False
    """It has no tools, so the text to read must be in its prompt."""

    @property
    @abstractmethod
    def program(self) -> str:
        """What must be installed where the agent runs."""

    @abstractmethod
    def launch(self, task: Task) -> Launch: ...

    @abstractmethod
    def read(self, stdout: bytes, stderr: bytes, exit_code: int | None) -> Outcome:
        """Never raises, whatever was printed. `exit_code` is None if nobody saw the process end by itself."""

    def is_hopeless(self, stdout: bytes, stderr: bytes) -> bool:
        """Whether the latest output of a running agent shows that waiting is pointless.

        Once it has been ended, `read` gives the cause.
        """
        return False

    def is_finished(self, stdout: bytes) -> bool:
        """Whether the output so far ends with the agent's final word, so that it has nothing to add."""
        return False
