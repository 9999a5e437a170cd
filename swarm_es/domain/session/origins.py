"""The events with which a log begins, or begins again."""

from typing import Any

from swarm_es.domain.events import (
    FORMAT,
    SessionStarted,
)
from swarm_es.domain.records import Identity, Settings


def start(identity: Identity, settings: Settings, drawn_seed: int, **facts: Any) -> SessionStarted:
    """`facts` are the skill, the task, the discovered nodes and the role files."""
    seed = drawn_seed if settings.config.swarm.seed is None else settings.config.swarm.seed
    return SessionStarted(format=FORMAT, identity=identity, settings=settings, seed=seed, **facts)
