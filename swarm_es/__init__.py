"""Ant-colony searches whose ants are LLM agents, on an append-only event log."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from swarm_es import agents as agents
    from swarm_es import events as events
    from swarm_es.public import *  # noqa: F403 - its __all__ is ours
else:
    # Loaded on first use, so that the command line can prepare the interpreter before it imports the rest.

    def __getattr__(name: str) -> object:
        if name in ("agents", "events"):
            return import_module(f"swarm_es.{name}")
        if name in (public := import_module("swarm_es.public")).__all__ or name == "__all__":
            return getattr(public, name)
        raise AttributeError(f"module 'swarm_es' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*globals(), "agents", "events", *import_module("swarm_es.public").__all__]
