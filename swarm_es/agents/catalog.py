"""The agents that we know, and choosing one by name."""

import shutil
from importlib.util import find_spec

from swarm_es.agents.clis.base import Cli
from swarm_es.agents.clis.claude import Claude
from swarm_es.agents.clis.codex import Codex
from swarm_es.agents.clis.gemini import Gemini
from swarm_es.agents.clis.opencode import OpenCode
from swarm_es.agents.contract import Adapter
from swarm_es.agents.model import Model
from swarm_es.domain.documents import brief
from swarm_es.domain.errors import InvalidInput

CLIS: dict[str, type[Cli]] = {cli.name: cli for cli in (Claude, Codex, Gemini, OpenCode)}
NAMES = tuple(CLIS)
_HELP = ("run", "--help")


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
