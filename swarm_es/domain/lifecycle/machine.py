"""The lifecycle: one table, held and run by one `transitions` machine."""

from typing import Any, NamedTuple, cast, get_args

from transitions import EventData, Machine

from swarm_es.domain.events import ConfirmationAsked, DismissalAttempted, HealthObserved, TransitionAttempted
from swarm_es.domain.lifecycle import guards as g
from swarm_es.domain.lifecycle.guards import Case, Guard
from swarm_es.domain.lifecycle.health import Assessment
from swarm_es.domain.records import Phase, Trigger, Verdict
from swarm_es.domain.state import State


class Row(NamedTuple):
    trigger: Trigger
    sources: tuple[Phase, ...]
    target: Phase
    guards: tuple[Guard, ...]


OPEN: tuple[Phase, ...] = ("active", "paused")
STALE: tuple[Phase, ...] = ("stale_candidate",)
_RESUMABLE = (g.locator_matches, g.is_team_swarm, g.evidence_known, g.evidence_consistent, g.no_other_runner)
_AUDITED = (g.locator_matches, g.has_actor, g.has_reason, g.confirmed)
_EXTENSIBLE = (g.run_not_terminal, g.evidence_known, g.evidence_consistent)

TABLE = (
    Row("pause", OPEN, "paused", ()),
    Row("resume", OPEN, "active", (*_RESUMABLE, g.not_stale)),
    Row("resume", STALE, "active", (*_RESUMABLE, g.confirmed)),
    Row("dispatch", ("active",), "active", (*_RESUMABLE, g.not_stale)),
    Row("mark_stale", OPEN, "stale_candidate", (g.is_stale,)),
    Row("revive", STALE, "active", (g.shows_life, g.was_active)),
    Row("revive", STALE, "paused", (g.shows_life, g.was_paused)),
    Row("abandon", STALE, "abandoned", (g.is_stale, *_AUDITED)),
    Row("complete", OPEN, "completed", (g.no_live_worker, g.converged_or_reason)),
    Row("complete", STALE, "completed", (g.no_live_worker, g.still_quiet, *_AUDITED)),
    Row("fail", OPEN, "failed", (g.no_live_worker, g.has_reason)),
    Row("fail", STALE, "failed", (g.no_live_worker, g.still_quiet, *_AUDITED)),
    Row("extend", ("completed",), "active", _EXTENSIBLE),
    Row("extend", ("active",), "active", _EXTENSIBLE),
    Row("extend", ("paused",), "paused", _EXTENSIBLE),
    Row("cleanup", ("completed", "failed", "abandoned"), "archived", (g.is_idle, g.confirmed)),
)
DISMISSAL_GUARDS = (g.is_dismissible, *_AUDITED)
OWN_GUARDS = frozenset({"state_allows", *(guard.__name__ for row in TABLE for guard in row.guards)})


class _Attempt:
    """The model that the machine moves. There is one for each attempt, so threads share only the table."""

    def __init__(self, case: Case, state: Phase, tried: Any) -> None:
        self.case, self.state, self.tried = case, state, tried


class _Condition(NamedTuple):
    guard: Guard

    def __call__(self, event: EventData) -> bool:
        model: Any = event.model
        model.tried = event.transition
        return self.guard(model.case)[0]


def _users_guards_pass(event: EventData) -> bool:
    """The last condition of every transition. Which guards it stands for is in each session's config."""
    model: Any = event.model
    return all(verdict.passed for verdict in g.users_verdicts(model.case))


MACHINE = Machine(
    model=None,
    states=list(get_args(Phase)),
    initial="active",
    transitions=[
        {
            "trigger": row.trigger,
            "source": list(row.sources),
            "dest": row.target,
            "conditions": [*map(_Condition, (g.names_no_other_run, *row.guards)), _users_guards_pass],
        }
        for row in TABLE
    ],
    auto_transitions=False,  # Otherwise `to_abandoned()` would skip every guard.
    ignore_invalid_triggers=True,
    send_event=True,
)


def triggers_in(phase: Phase) -> tuple[Trigger, ...]:
    return cast("tuple[Trigger, ...]", tuple(MACHINE.get_triggers(phase)))


def decide(trigger: Trigger, case: Case) -> TransitionAttempted:
    """The audit record of an attempt, whether it is granted or refused."""
    phase, rows = case.state.phase, MACHINE.get_transitions(trigger)
    attempt, allowed = _Attempt(case, phase, rows[0]), trigger in triggers_in(phase)
    granted = allowed and MACHINE.events[trigger].trigger(attempt)
    sources = ", ".join(dict.fromkeys(str(row.source) for row in rows))
    seen = f"the session is {phase}, and {trigger} needs one of: {sources}"
    # The machine stops at the first condition that fails. The record has every verdict of that row.
    guards = [condition.func.guard for condition in attempt.tried.conditions[1:-1]]
    guards += [] if g.names_no_other_run(case)[0] else [g.locator_matches]
    return TransitionAttempted(
        trigger=trigger,
        source=phase,
        target=attempt.state if granted else None,
        reason=case.request.reason,
        guards=(
            Verdict(guard="state_allows", passed=allowed, evidence=seen),
            *g.consult(guards, case),
            *g.users_verdicts(case),
        ),
        health=case.found.health,
        evidence=case.found.evidence,
        iterations=case.request.iterations,
        by_runner=case.request.by_runner,
    )


def decide_dismissal(case: Case) -> DismissalAttempted:
    verdicts = g.consult(DISMISSAL_GUARDS, case)
    stamps = {sign.item: sign.stamp for sign in case.found.evidence.findings if sign.stamp}
    return DismissalAttempted(
        item=case.request.item,
        stamp=stamps.get(case.request.item) if all(verdict.passed for verdict in verdicts) else None,
        reason=case.request.reason,
        guards=verdicts,
        evidence=case.found.evidence,
    )


def question(case: Case, verdicts: tuple[Verdict, ...]) -> ConfirmationAsked | None:
    """What is recorded in place of a refusal, when all that is lacking is a confirmation not yet asked for."""
    request = case.request
    if request.confirm is not None or [one.guard for one in verdicts if not one.passed] != ["confirmed"]:
        return None
    action = f"{request.action} {request.item}".strip()
    return ConfirmationAsked(
        action=action, reason=request.reason, guards=verdicts, evidence=case.found.evidence
    )


def decide_staleness(case: Case) -> TransitionAttempted | None:
    """Marks the session stale, or revives it, if that is what the evidence shows."""
    found, phase = case.found, case.state.phase
    if found.health == "stale_candidate" and phase in OPEN:
        return decide("mark_stale", case)
    return decide("revive", case) if found.shows_life and phase in STALE else None


def note_health(state: State, found: Assessment, *, always: bool = False) -> HealthObserved | None:
    if always or found.health != state.health:
        return HealthObserved(health=found.health, reasons=found.reasons, evidence=found.evidence)
    return None


def arrows() -> list[tuple[str, str, str]]:
    """Every (source, target, trigger), for diagrams."""
    return [
        (str(row.source), str(row.dest), trigger)
        for trigger in MACHINE.events
        for row in MACHINE.get_transitions(trigger)
    ]


def diagram() -> str:
    lines = [f"    {source} --> {target}: {trigger}" for source, target, trigger in arrows()]
    return "\n".join(["stateDiagram-v2", "    [*] --> active: init", *lines])
