"""A model API as a worker."""

import json
import sys
from dataclasses import dataclass
from typing import ClassVar

import msgspec
from msgspec.structs import replace

from swarm_es.agents.contract import Launch, Task
from swarm_es.agents.events import Fields, last
from swarm_es.agents.structured import Structured
from swarm_es.domain.work.attempts import Outcome

EVENT = "swarm-es.model"


@dataclass(frozen=True)
class Model(Structured):
    """One call to `provider:name` through pydantic-ai, which that library's own variables set up.

    The call is a process of its own, so that its answer outlives a runner that is killed.
    """

    model: str
    needs_text: ClassVar[bool] = True
    advice = "Check the model's name, and the provider's variables for its key and address."

    @property
    def program(self) -> str:
        return sys.executable

    def launch(self, task: Task) -> Launch:
        # -P: the working directory is the user's project, whose modules must not be imported.
        words = [self.program, "-P", "-m", "swarm_es.agents.model_call", self.model]
        if task.schema is None:
            return Launch(words=words)
        path = f"{task.stem}.schema"
        return Launch(words=[*words, path], files={path: json.dumps(task.schema).encode()})

    def recognises(self, events: list[Fields], diagnostics: str) -> bool:
        return self.has_ended(events)

    def has_ended(self, events: list[Fields]) -> bool:
        return last(events).type == EVENT

    def outcome(self, events: list[Fields], diagnostics: str) -> Outcome:
        given = last(events)["outcome"]
        try:
            outcome = msgspec.convert(given.value, Outcome)
        except (msgspec.ValidationError, UnicodeError):
            return Outcome()
        return replace(outcome, **{key: given[key].number for key in ("tokens", "usd", "wait_seconds")})
