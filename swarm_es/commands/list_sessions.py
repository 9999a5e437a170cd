"""`list`: the sessions below a folder. It ranks them, and never chooses."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any, get_args

from msgspec.structs import replace

from swarm_es.commands.finder import Finder
from swarm_es.commands.locator import EXPECTED, explain, open_journal
from swarm_es.commands.status import status
from swarm_es.disk.layout import Layout, StrPath
from swarm_es.domain.documents import brief, listing
from swarm_es.domain.errors import ChoiceNeeded, InvalidInput, SwarmError
from swarm_es.domain.records import Phase
from swarm_es.domain.replies import Candidate, Listing
from swarm_es.engine.journal import Clock
from swarm_es.observe.json_files import claimed_run_id, read_session_file

Names = str | Sequence[str]
Age = timedelta | float | str
_HEALTH_ORDER = ("fresh", "idle", "stale_candidate", "unknown", "inconsistent")
_UNITS = {"s": 1, "m": 60, "min": 60, "h": 3600, "d": 86400, "w": 7 * 86400}


def list_sessions(
    root: StrPath = ".",
    clock: Clock | None = None,
    state: Names = (),
    health: Names = (),
    older_than: Age | None = None,
    newer_than: Age | None = None,
) -> Listing:
    tests = _filters(clock() if clock else datetime.now(UTC), state, health, older_than, newer_than)
    everything = (_candidate(Layout(folder), clock) for folder in Finder(root).sessions())
    found = [one for one in everything if one and all(test(one) for test in tests)]
    ranks = Counter(map(_rank, found))
    return Listing(
        sessions=tuple(replace(one, tied=ranks[_rank(one)] > 1) for one in sorted(found, key=_rank))
    )


def choose_a_session() -> ChoiceNeeded:
    """For `resume` without a locator. Even a single candidate is only offered."""
    sessions = list_sessions().sessions
    message = f"No session was named, and none is chosen for you. {len(sessions)} found here."
    return ChoiceNeeded("choose_a_session", message, "swarm-es --run-dir RUN_DIR resume", sessions=sessions)


def _filters(
    now: datetime, state: Names, health: Names, older_than: Age | None, newer_than: Age | None
) -> list[Callable[[Candidate], bool]]:
    """A session whose age is unknown is neither older nor newer."""
    tests: list[Callable[[Candidate], bool]] = []
    if states := _chosen(state, (*get_args(Phase), "unknown"), "state"):
        tests.append(lambda one: one.state in states or one.lifecycle in states)
    if healths := _chosen(health, _HEALTH_ORDER, "health"):
        tests.append(lambda one: one.health in healths)

    def age(one: Candidate) -> float:
        return (now - one.last_activity).total_seconds() if one.last_activity else float("nan")

    if older_than is not None:
        least = _seconds(older_than)
        tests.append(lambda one: age(one) > least)
    if newer_than is not None:
        most = _seconds(newer_than)
        tests.append(lambda one: age(one) <= most)
    return tests


def _chosen(given: Names, known: Sequence[str], what: str) -> set[str]:
    names = {
        name.strip() for word in ([given] if isinstance(given, str) else given) for name in word.split(",")
    }
    if unknown := names - set(known):
        raise _usage(f"There is no {what} {brief(min(unknown))}. There are: {listing(known, 9)}")
    return names


def _seconds(age: Age) -> float:
    if isinstance(age, timedelta):
        return age.total_seconds()
    if isinstance(age, int | float):
        return age
    found = re.fullmatch(r"(\d+(?:\.\d+)?) ?([a-z]+)", age.strip().lower())
    if not found or found[2] not in _UNITS:
        raise _usage(f"{brief(age)} is not an age such as 90s, 30m, 12h, 7d or 2w")
    return float(found[1]) * _UNITS[found[2]]


def _usage(problem: str) -> InvalidInput:
    return InvalidInput("invalid_usage", f"{problem}.", "swarm-es list --help")


def _rank(candidate: Candidate) -> tuple[bool, int, float]:
    recency = candidate.last_activity.timestamp() if candidate.last_activity else float("-inf")
    return (not candidate.resumable, _HEALTH_ORDER.index(candidate.health), -recency)


def _candidate(layout: Layout, clock: Clock | None) -> Candidate | None:
    place: dict[str, Any] = {"session": layout.session, "run_dir": layout.run_dir}
    try:
        found = status(open_journal(layout, clock=clock, patience="brief"))
    except EXPECTED as error:
        if isinstance(error, SwarmError) and error.code == "no_session":
            return None
        return Candidate(
            **place,
            run_id=claimed_run_id(read_session_file(layout).document or {}),
            has_log=True,
            state="unknown",
            lifecycle="unknown",
            health="unknown",
            resumable=False,
            last_activity=None,
            reason=f"its log cannot be read: {error}",
            next=explain(error, layout).next,
        )
    return Candidate(
        **place,
        run_id=found.run_id,
        task=found.task,
        has_log=found.has_log,
        state=found.state,
        lifecycle=found.lifecycle,
        health=found.health,
        resumable=found.resumable,
        cleanup_eligible=found.cleanup_eligible,
        last_activity=found.evidence.last_activity,
        ended=found.ended,
        cost=found.cost if found.has_log else None,
        open_findings=found.findings.open if found.findings else None,
        reason=found.reasons[0],
        next=found.next,
    )
