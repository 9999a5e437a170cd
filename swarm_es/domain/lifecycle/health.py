"""The health classifier: from what was observed, to one verdict and its reasons."""

from collections.abc import Iterator, Mapping
from datetime import datetime

from msgspec.structs import replace

from swarm_es.domain.records import SKILL, TERMINAL, Health, HealthFacts, HealthSign, Phase, Record, SeenPhase
from swarm_es.domain.state import State
from swarm_es.domain.work.workers import Liveness, ant_status, is_alive

RUN_LIFECYCLES: dict[str, Phase] = {
    **dict.fromkeys(("created", "pending", "running"), "active"),
    **dict.fromkeys(("blocked", "paused"), "paused"),
    **dict.fromkeys(("completed", "sealed"), "completed"),
    **dict.fromkeys(("failed", "cancelled"), "failed"),
    "archived": "archived",
}
SESSION_STATUSES: dict[str, Phase] = {
    "active": "active",
    "converging": "active",
    "paused": "paused",
    "completed": "completed",
    "failed": "failed",
    "abandoned": "abandoned",
    "archived": "archived",
}


class Activity(Record, frozen=True, kw_only=True):
    """A time of activity. `at` is None if it could not be read."""

    source: str
    at: datetime | None
    stamp: str | None = None


class Observation(Record, frozen=True, kw_only=True):
    session_status: SeenPhase
    run_status: str | None = None
    other_statuses: tuple[tuple[str, str], ...] = ()
    """What other files say of a session without a log, by file."""
    signs: tuple[HealthSign, ...] = ()
    activity: tuple[tuple[Activity, ...], ...] = ()
    """Level by level. The first level that has a value decides."""
    delivered: tuple[str, ...] = ()
    """The ants whose valid result lies on disk, though no writer has taken it up."""


class Assessment(Record, frozen=True, kw_only=True):
    lifecycle: SeenPhase
    health: Health
    reasons: tuple[str, ...]
    evidence: HealthFacts
    delivered: tuple[str, ...]

    @property
    def cleanup_eligible(self) -> bool:
        return self.health == "idle"

    @property
    def is_trustworthy(self) -> bool:
        return self.health not in ("unknown", "inconsistent")

    @property
    def run_is_terminal(self) -> bool:
        return RUN_LIFECYCLES.get(self.evidence.run_status or "") in TERMINAL

    @property
    def has_other_runner(self) -> bool:
        return any(sign.item == "runner" for sign in self.of_kind("live"))

    @property
    def shows_life(self) -> bool:
        return bool(self.of_kind("live")) or _is_recent(self.evidence)

    def of_kind(self, kind: str) -> list[HealthSign]:
        return [sign for sign in self.evidence.findings if sign.kind == kind]


def assess(seen: Observation, now: datetime, stale_after: float, dismissed: Mapping[str, str]) -> Assessment:
    run = RUN_LIFECYCLES.get(seen.run_status or "")
    lifecycle = run if run and run in TERMINAL else seen.session_status
    activity = next((level for level in seen.activity if level), ())
    observed = [*seen.signs, *(_unreadable_time(one) for one in activity if one.at is None)]
    set_aside = [sign for sign in observed if sign.stamp and dismissed.get(sign.item) == sign.stamp]
    signs = [sign for sign in observed if sign not in set_aside]
    signs += _conflicts(seen, lifecycle, signs)
    times = [(one.at, one.source) for one in activity if one.at]
    last_activity, source = max(times) if times else (None, None)
    evidence = HealthFacts(
        run_status=seen.run_status,
        session_status=seen.session_status,
        findings=tuple(signs),
        dismissed=tuple(sign.item for sign in set_aside),
        last_activity=last_activity,
        activity_source=source,
        stale_after_seconds=stale_after,
        observed_at=now,
    )
    health, reasons = _classify(lifecycle, evidence)
    return Assessment(
        lifecycle=lifecycle,
        health=health,
        reasons=tuple(reasons),
        evidence=evidence,
        delivered=seen.delivered,
    )


def _classify(lifecycle: str, evidence: HealthFacts) -> tuple[Health, list[str]]:
    precedence: dict[str, Health] = {"conflict": "inconsistent", "unreadable": "unknown", "live": "fresh"}
    for kind, health in precedence.items():
        if found := [f"{sign.item}: {sign.detail}" for sign in evidence.findings if sign.kind == kind]:
            return health, found
    if lifecycle in TERMINAL:
        return "idle", [f"the session is {lifecycle}, and nothing is live"]
    if evidence.last_activity is None:
        return "unknown", ["there is no time of activity at all"]
    age = duration((evidence.observed_at - evidence.last_activity).total_seconds())
    reason = f"nothing is live, and the last activity ({evidence.activity_source}) was {age} ago"
    if _is_recent(evidence):
        return "fresh", [reason]
    return "stale_candidate", [f"{reason}, over the limit of {duration(evidence.stale_after_seconds)}"]


def _is_recent(evidence: HealthFacts) -> bool:
    last = evidence.last_activity
    return last is not None and (evidence.observed_at - last).total_seconds() <= evidence.stale_after_seconds


def _unreadable_time(activity: Activity) -> HealthSign:
    return HealthSign(
        item=activity.source, kind="unreadable", detail="its time cannot be read", stamp=activity.stamp
    )


def _conflicts(seen: Observation, lifecycle: str, signs: list[HealthSign]) -> list[HealthSign]:
    status, conflicts = seen.session_status, {}
    if lifecycle in TERMINAL and status not in TERMINAL:
        conflicts["run"] = f"the Run is {seen.run_status}, but the session is {status}"
    for item, said in seen.other_statuses:
        if said != status:
            conflicts[item] = f"it says {said}, but the session is {status}"
    if lifecycle in TERMINAL and (live := [sign.item for sign in signs if sign.kind == "live"]):
        conflicts["lifecycle"] = f"it is {lifecycle}, but {live[0]} is live"
    return [HealthSign(item=item, kind="conflict", detail=detail) for item, detail in conflicts.items()]


def own_signs(state: State, seen: Liveness) -> Iterator[HealthSign]:
    """What the log and the locks say: the built-in broker."""
    if seen.runner_alive and not seen.caller_is_runner:
        yield HealthSign(item="runner", kind="live", detail="a runner holds the session")
    attempts = {attempt.worker: attempt for attempt in state.running_attempts()}
    for name, attempt in attempts.items():
        if is_alive(state, attempt, seen):
            unproven = attempt.kind == "cluster" and not seen.runner_alive
            detail = f"attempt {attempt.number} is running"
            yield HealthSign(
                item=name, kind="live", detail=detail, stamp=str(attempt.seq) if unproven else None
            )
    for name, ant in state.ants.items():
        if ant.lease and name not in attempts and ant_status(state, name, seen) == "running":
            until = ant.lease.until
            detail = f"leased to {ant.lease.holder} until {until.isoformat(timespec='seconds')}"
            yield HealthSign(item=name, kind="live", detail=detail, stamp=until.isoformat())
    if state.dispute:
        yield disputed(state.dispute)


def disputed(claim: str) -> HealthSign:
    detail = f"its status was set to {claim} by hand, and no audited transition allows that"
    return HealthSign(item="team-session.json", kind="conflict", detail=detail)


def duration(seconds: float) -> str:
    for unit, size in (("d", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:.0f} {unit}"
    return f"{max(seconds, 0):.3g} s"


def with_conflict(found: Assessment, conflict: HealthSign) -> Assessment:
    evidence = replace(found.evidence, findings=(conflict, *found.evidence.findings))
    return replace(
        found, health="inconsistent", reasons=(f"{conflict.item}: {conflict.detail}",), evidence=evidence
    )


def with_wrong_run(found: Assessment, named: str | None, ours: str | None) -> Assessment:
    detail = f"run {named} was named, but this session is of {ours}"
    return with_conflict(found, HealthSign(item="locator", kind="conflict", detail=detail))


def is_resumable(found: Assessment, skill: object) -> bool:
    is_open = found.lifecycle in ("active", "paused")
    return is_open and found.is_trustworthy and skill == SKILL and not found.has_other_runner
