"""Ant-colony searches whose ants are LLM agents, on an append-only event log."""

from swarm_es import agents, events
from swarm_es.domain.config import SwarmConfig
from swarm_es.domain.errors import (
    ChoiceNeeded,
    InvalidInput,
    QuotaReached,
    Refused,
    RuntimeFailure,
    SwarmError,
)
from swarm_es.domain.events import Event
from swarm_es.domain.findings.replies import Finding
from swarm_es.domain.replies import Assignment, Attempt, Brief, Progress, Report, Status, Watched
from swarm_es.domain.work.attempts import Outcome
from swarm_es.observe.world import Broker

# The function `audit` takes the name of the package, so that is reached by `from swarm_es.audit... import`.
from swarm_es.session import Session, audit, audit_async, install_skill, schema, watch, watch_async

__all__ = [
    "Assignment",
    "Attempt",
    "Brief",
    "Broker",
    "ChoiceNeeded",
    "Event",
    "Finding",
    "InvalidInput",
    "Outcome",
    "Progress",
    "QuotaReached",
    "Refused",
    "Report",
    "RuntimeFailure",
    "Session",
    "Status",
    "SwarmConfig",
    "SwarmError",
    "Watched",
    "agents",
    "audit",
    "audit_async",
    "events",
    "install_skill",
    "schema",
    "watch",
    "watch_async",
]
