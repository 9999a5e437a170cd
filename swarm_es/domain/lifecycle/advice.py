"""The next command: for a session as it stands, and as the way out of a refusal.

Advice is never more destructive than what was asked for.
"""

from collections.abc import Mapping, Sequence

from swarm_es.domain.errors import ChoiceNeeded, Refused, SwarmError
from swarm_es.domain.lifecycle.guards import Case
from swarm_es.domain.lifecycle.health import Assessment
from swarm_es.domain.lifecycle.machine import question
from swarm_es.domain.records import SKILL, Verdict
from swarm_es.domain.state import State

Words = tuple[str, ...]
FORK = ("fork", "--to", "NEW_RUN_DIR")


def next_step(state: State, found: Assessment) -> Words:
    if state.phase == "archived":
        return ("report",)
    if not found.is_trustworthy:
        return _mend(state, found)
    if state.is_terminal:
        return ("report", "--markdown") if state.phase == "completed" else FORK
    if state.skill != SKILL:
        return _with_reason("complete")
    if found.has_other_runner:
        return ("log", "--follow")
    if found.health == "stale_candidate" or state.phase == "stale_candidate" or state.paused_by:
        return ("resume",)
    if state.driven_by_runner:  # Its command line is not on record: it may hold a secret.
        return ("run", "--ant", "CMD")
    return ("next",) if state.phase == "active" else ("resume",)


def _mend(state: State, found: Assessment) -> Words:
    conflicts = {sign.item for sign in found.of_kind("conflict")}
    if "locator" in conflicts:
        return ("list",)
    if "team-session.json" in conflicts:
        return ("rebuild",)
    if "run.json" in conflicts:
        return FORK
    if "run" in conflicts and not found.of_kind("live") and not found.of_kind("unreadable"):
        return _with_reason("complete")
    return _dismissal(found)


def _dismissal(found: Assessment) -> Words:
    for sign in found.of_kind("unreadable") + found.of_kind("live"):
        if sign.stamp:
            return _with_reason("reconcile", "--dismiss", sign.item)
    return ("log", "--follow") if found.of_kind("live") else ("status",)


def as_options(values: Mapping[str, str | None]) -> Words:
    """Those that have a value, as the words of a command line."""
    return tuple(word for option, value in values.items() if value for word in (option, value))


def _with_reason(*words: str) -> Words:
    return (*words, "--reason", "WHY")


def refusal(case: Case, verdicts: Sequence[Verdict], command: Words, **detail: object) -> SwarmError:
    """The error for a refused attempt. `command` repeats the request, without its reason and token."""
    request, found = case.request, case.found
    failed = {verdict.guard: verdict.evidence for verdict in verdicts if not verdict.passed}
    detail |= {"guards": tuple(verdicts), "health": found.health, "evidence": found.evidence}
    given = {"--reason": request.reason, "--actor": request.actor.strip(), "--run-id": request.run_id}
    again = (*command, *as_options(given))
    if question(case, tuple(verdicts)):
        message = f"Confirm {' '.join(command)} for run {case.state.run_id}. Health is {found.health}: "
        words = (*again, "--confirm", case.token)
        return ChoiceNeeded(
            "confirmation_needed", f"{message}{found.reasons[0]}.", words, confirm=case.token, **detail
        )
    if request.confirm is None:
        failed.pop("confirmed", None)
    causes = "; ".join(f"{evidence} ({guard})" for guard, evidence in failed.items())
    way_out = _way_out(case, next(iter(failed)), command, again)
    return Refused("guard_refused", f"{request.action} was refused: {causes}.", way_out, **detail)


def _way_out(case: Case, guard: str, command: Words, again: Words) -> Words:
    state, found = case.state, case.found
    if guard == "state_allows" and found.is_trustworthy:
        if case.request.action in ("abandon", "cleanup") and not state.is_terminal:
            return _with_reason("complete")  # The mildest ending: `extend` undoes it.
        if case.request.action in ("resume", "dispatch", "extend") and state.is_terminal:
            return ("extend", "1") if state.phase == "completed" and not found.run_is_terminal else FORK
        if state.phase == "paused":
            return ("resume",)
    if guard in case.users_guards:  # Only its owner knows what would satisfy it.
        return ("why", "state")
    ways = {
        "confirmed": again,
        "has_reason": _with_reason(*command),
        "converged_or_reason": _with_reason(*command),
        "has_actor": (*again, "--actor", "NAME"),
        "no_live_worker": _dismissal(found),
        "run_not_terminal": FORK,
        "is_dismissible": ("status",),
    }
    if guard == "locator_matches" and case.request.run_id not in (None, state.run_id):
        return ("list",)
    return ways.get(guard) or next_step(state, found)
