"""The base of the adapters whose agents print JSON events."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import ClassVar

from msgspec.structs import replace

from swarm_es.agents import free_text, trouble
from swarm_es.agents.contract import Adapter
from swarm_es.agents.events import Fields, events_in
from swarm_es.agents.trouble import hide_variables
from swarm_es.domain import documents
from swarm_es.domain.work.agent_output import MAX_OUTPUT_BYTES, holds_answer
from swarm_es.domain.work.attempts import Outcome

TOO_MUCH = Outcome(error=f"it printed more than the limit of {MAX_OUTPUT_BYTES >> 20} MiB")


class Structured(Adapter):
    advice: ClassVar[str]
    """How to mend a set-up error."""

    @abstractmethod
    def recognises(self, events: list[Fields], diagnostics: str) -> bool:
        """Whether this agent printed them."""

    @abstractmethod
    def outcome(self, events: list[Fields], diagnostics: str) -> Outcome:
        """The answer, the cost, and the error if the agent itself reports one."""

    @abstractmethod
    def has_ended(self, events: list[Fields]) -> bool:
        """Whether the last of them is the agent's final word."""

    def is_stuck(self, events: list[Fields], diagnostics: str) -> bool:
        """Whether it keeps retrying what cannot succeed."""
        return False

    def read(self, stdout: bytes, stderr: bytes, exit_code: int | None) -> Outcome:
        if len(stdout) > MAX_OUTPUT_BYTES:
            return TOO_MUCH
        printed = as_text(stdout)
        return self.read_events(events_in(printed), printed, as_text(stderr), exit_code)

    def read_events(
        self, events: list[Fields], printed: str, diagnostics: str, exit_code: int | None
    ) -> Outcome:
        outcome = self.outcome(events, diagnostics)
        if not (outcome.error or self.has_ended(events)):
            outcome = free_text.ending(outcome, "" if events else printed, diagnostics, exit_code)
            if not outcome.error:
                unseen = exit_code is None
                error = None if unseen else "it ended without its final word"
                outcome = replace(outcome, error=error, trouble="lost" if unseen else None)
        return trouble.with_advice(outcome, self.advice)

    def is_hopeless(self, stdout: bytes, stderr: bytes) -> bool:
        return self.is_stuck(events_in(documents.decode(stdout)), documents.decode(stderr))

    def is_finished(self, stdout: bytes) -> bool:
        return self.has_ended(events_in(documents.decode(stdout)))


def as_text(output: bytes) -> str:
    return hide_variables(documents.decode(output))


def answer_among(messages: Sequence[str]) -> str | None:
    """The last message. If only earlier ones hold a result or scores, it is a remark on them, and all count."""
    said = [message for message in messages if message.strip()]
    if len(said) > 1 and not holds_answer(said[-1]) and holds_answer(joined := "\n\n".join(said)):
        return joined
    return said[-1] if said else None
