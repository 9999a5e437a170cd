"""The values that events carry. Their stored shape is part of the log format."""

from collections.abc import Container
from datetime import datetime
from typing import Any, Literal

from msgspec import Struct

from swarm_es.domain.config import SwarmConfig
from swarm_es.domain.search.space import Walked

Phase = Literal["active", "paused", "stale_candidate", "completed", "failed", "abandoned", "archived"]
SeenPhase = Phase | Literal["unknown"]
Health = Literal["fresh", "idle", "stale_candidate", "unknown", "inconsistent"]
Source = Literal["verified_llm", "verified_script", "fallback_self", "findings"]
Trigger = Literal[
    "pause", "resume", "dispatch", "mark_stale", "revive", "abandon", "complete", "fail", "extend", "cleanup"
]
Role = Literal["ant", "scorer", "mapper", "analyst"]
AttemptKind = Literal["process", "call", "cluster"]
Ending = Literal["done", "passing", "limit", "setup", "cap", "failed", "lost"]

TERMINAL = frozenset({"completed", "failed", "abandoned", "archived"})
SKILL = "team-swarm"
EVERYONE = "all"


class Record(Struct, frozen=True, kw_only=True):
    pass


class Identity(Record, frozen=True, kw_only=True):
    uid: str
    """Tells this session from any other, a fork or a namesake included."""
    run_id: str
    run_id_generated: bool
    run_dir: str | None
    has_run_file: bool
    root: str | None = None
    """The project's folder; relative to the session's if that lies within it, so that the two can move."""


class Settings(Record, frozen=True, kw_only=True):
    config: SwarmConfig
    unknown_keys: dict[str, Any]
    script: str | None
    """The scoring script's path; from the project's root, if it lies there."""
    file_digest: str
    """Of the swarm-config.json that was read, to notice a hand edit."""


class Reading(Record, frozen=True, kw_only=True):
    """Lines that an ant is given to read, counted from 1."""

    file: str
    first_line: int
    last_line: int


class Orders(Record, frozen=True, kw_only=True):
    """One ant's part of an iteration."""

    ant_id: str
    suggested_path: tuple[str, ...]
    why: str
    edge_preferences: dict[str, float]
    text: str
    """The start of its prompt; the iteration's briefing and the output path follow."""
    reading: tuple[Reading, ...] = ()
    digests: tuple[str, ...] = ()
    """Of the text of each part of `reading`, as the prompt showed it."""
    rechecks: tuple[str, ...] = ()
    """The findings that this ant judges again, by reporting them or not."""


class Result(Record, frozen=True, kw_only=True):
    path: Walked
    self_score: float
    self_confidence: float
    digest: str
    body: dict[str, Any]


class Rejection(Record, frozen=True, kw_only=True):
    file: str | None
    ant: str | None
    reason: str


class Score(Record, frozen=True, kw_only=True):
    value: float
    source: Source
    rationale: str = ""


class Trail(Record, frozen=True, kw_only=True, gc=False):
    ant_id: str
    path: Walked
    self_score: float
    score: float
    source: Source
    flagged: bool
    deposit: float


class Ended(Record, frozen=True, kw_only=True):
    """How a session ended, which archiving it does not change."""

    state: Phase
    reason: str
    at: datetime


class Verdict(Record, frozen=True, kw_only=True):
    guard: str
    passed: bool
    evidence: str


class HealthSign(Record, frozen=True, kw_only=True):
    """One thing seen in the world that bears on health."""

    item: str
    kind: Literal["live", "unreadable", "conflict"]
    detail: str
    stamp: str | None = None
    """Changes when the item does. An item without one cannot be dismissed."""
    may_hide_workers: bool = False


class HealthFacts(Record, frozen=True, kw_only=True):
    run_status: str | None
    session_status: str
    findings: tuple[HealthSign, ...]
    dismissed: tuple[str, ...]
    last_activity: datetime | None
    activity_source: str | None
    stale_after_seconds: float
    observed_at: datetime

    def possible_workers(self, but: Container[str] = ()) -> list[str]:
        """What is live, or could not be read and so might be."""
        suspects = (found for found in self.findings if found.kind == "live" or found.may_hide_workers)
        return [f"{found.item}: {found.detail}" for found in suspects if found.item not in but]


class RuleCheck(Record, frozen=True, kw_only=True):
    rule: str
    fired: bool
    detail: str


def ant_name(iteration: int, number: int) -> str:
    return f"ANT-{iteration}-{number}"


def iteration_of(ant_id: str) -> int:
    return int(ant_id.split("-")[1])


def ant_order(ant_id: str) -> list[int]:
    """By iteration, then by number."""
    return [int(part) for part in ant_id.split("-")[1:]]


def result_file_name(ant_id: str) -> str:
    return f"{ant_id.lower()}.json"
