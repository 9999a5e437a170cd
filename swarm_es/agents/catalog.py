"""The agents that we know, and any other program as a worker."""

import shutil
from dataclasses import dataclass
from importlib.util import find_spec

from msgspec.structs import replace

from swarm_es.agents import free_text
from swarm_es.agents.clis.base import Cli
from swarm_es.agents.clis.claude import Claude
from swarm_es.agents.clis.codex import Codex
from swarm_es.agents.clis.gemini import Gemini
from swarm_es.agents.clis.opencode import OpenCode
from swarm_es.agents.contract import Adapter, Launch, Task
from swarm_es.agents.events import Fields, events_in, last
from swarm_es.agents.model import Model
from swarm_es.agents.structured import TOO_MUCH, Structured, as_text
from swarm_es.domain import documents
from swarm_es.domain.documents import brief
from swarm_es.domain.errors import InvalidInput
from swarm_es.domain.work.agent_output import MAX_OUTPUT_BYTES, find_document, looks_like_result
from swarm_es.domain.work.attempts import Outcome

CLIS: dict[str, type[Cli]] = {cli.name: cli for cli in (Claude, Codex, Gemini, OpenCode)}
NAMES = tuple(CLIS)
_HELP = ("run", "--help")
_READERS: tuple[Structured, ...] = (Model(""), *(cli() for cli in CLIS.values()))


def choose(agent: str | None, model: str | None, *, explore: bool = False, runs_here: bool = True) -> Adapter:
    """The adapter for `--agent` and `--model`. What runs on a cluster need not be installed here."""
    if agent is None:
        return _model(model or "", runs_here)
    if agent not in CLIS:
        message = (
            f"There is no agent {brief(agent)}. Choose {', '.join(NAMES)}, or give any command as --ant."
        )
        raise InvalidInput("unknown_agent", message, _HELP)
    if runs_here and not shutil.which(agent):
        message = f"`{agent}` is not on the PATH."
        raise InvalidInput("agent_not_installed", message, f"npm install -g {CLIS[agent].package}")
    return CLIS[agent](model, explore=explore)


def _model(name: str, runs_here: bool) -> Model:
    provider, _, model = name.partition(":")
    if not (provider and model):
        message = f"Without --agent, --model is PROVIDER:NAME, such as openai:gpt-6.2-sol, not {brief(name)}."
        raise InvalidInput("invalid_model", message, _HELP)
    if runs_here and not find_spec("pydantic_ai"):
        message = "--model alone calls a model API, which needs the [models] extra."
        raise InvalidInput("missing_extra", message, 'pip install ".[models]"')
    return Model(name)


@dataclass(frozen=True)
class Command(Adapter):
    """Started as it is given, without a shell. Output in a known CLI's shape is read by that CLI's adapter."""

    words: tuple[str, ...]

    @property
    def program(self) -> str:
        return self.words[0]

    def launch(self, task: Task) -> Launch:
        return Launch(words=list(self.words))

    def read(self, stdout: bytes, stderr: bytes, exit_code: int | None) -> Outcome:
        return read_output(stdout, stderr, exit_code)

    def is_hopeless(self, stdout: bytes, stderr: bytes) -> bool:
        diagnostics = documents.decode(stderr)
        reader, events = _author(documents.decode(stdout), diagnostics)
        return bool(reader and reader.is_stuck(events, diagnostics))

    def is_finished(self, stdout: bytes) -> bool:
        """Only a known agent has a final word. What any other program has printed may be a draft."""
        reader, events = _author(documents.decode(stdout), "")
        return bool(reader and reader.has_ended(events))


def read_output(stdout: bytes, stderr: bytes, exit_code: int | None) -> Outcome:
    """Reads any attempt's output. `exit_code` is None if nobody saw the process end by itself."""
    if len(stdout) > MAX_OUTPUT_BYTES:
        return TOO_MUCH
    printed, diagnostics = as_text(stdout), as_text(stderr)
    reader, events = _author(printed, diagnostics)
    if reader:
        return reader.read_events(events, printed, diagnostics, exit_code)
    outcome = free_text.read(printed, diagnostics, exit_code)
    if exit_code != 0 and _says_nothing(printed):
        outcome = replace(outcome, answer=None)
    return replace(outcome, trouble="lost") if exit_code is None and not outcome.error else outcome


def _says_nothing(printed: str) -> bool:
    """An empty list of findings clears the code only if its program came to a good end."""
    result = find_document(printed, looks_like_result) or {}
    return result.get("findings") == [] and "self_score" not in result


def _author(printed: str, diagnostics: str) -> tuple[Structured | None, list[Fields]]:
    said = printed.strip()
    # Prose may well quote an event, and a wrapper may print its own result after an agent's events.
    events = events_in(said) if said.startswith(("{", "[")) or said.endswith(("}", "]")) else []
    final = last(events).value
    if (said and not events) or (isinstance(final, dict) and looks_like_result(final)):
        return None, []
    return next((reader for reader in _READERS if reader.recognises(events, diagnostics)), None), events
