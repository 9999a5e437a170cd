"""Adapters: how each kind of agent is started, and how its output is read."""

from swarm_es.agents.catalog import NAMES, Command, choose, read_output
from swarm_es.agents.clis.claude import Claude
from swarm_es.agents.clis.codex import Codex
from swarm_es.agents.clis.gemini import Gemini
from swarm_es.agents.clis.opencode import OpenCode
from swarm_es.agents.contract import Adapter, Launch, Task
from swarm_es.agents.model import Model
from swarm_es.agents.trouble import hide_secrets

__all__ = [
    "NAMES",
    "Adapter",
    "Claude",
    "Codex",
    "Command",
    "Gemini",
    "Launch",
    "Model",
    "OpenCode",
    "Task",
    "choose",
    "hide_secrets",
    "read_output",
]
