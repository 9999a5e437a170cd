"""What is due. `next` and `run` both execute this plan, and differ only by their `Policy`."""

from typing import Literal

from msgspec import Struct

from swarm_es.domain.documents import counted, listing
from swarm_es.domain.events import AttemptEnded
from swarm_es.domain.findings.verdicts import unjudged
from swarm_es.domain.records import Record
from swarm_es.domain.search import scoring
from swarm_es.domain.search.convergence import has_converged
from swarm_es.domain.state import State
from swarm_es.domain.work import backoff
from swarm_es.domain.work.budget import (
    budgets,
    holds_an_analyst,
    how_to_go_on,
    spent_budget,
    too_spent_to_judge,
    unknown_cost,
)
from swarm_es.domain.work.workers import (
    Liveness,
    Standing,
    analyst_name,
    ants_in,
    has_failed,
    most_failed,
    roll_call,
    scorer_name,
)


class Policy(Record, frozen=True, kw_only=True):
    """The defaults are a coordinator's, who calls `next` and starts the workers itself."""

    starts_workers: bool = False
    """A runner sees its workers end: it tries an analyst twice, and stops if a budget's costs are not reported.

    A coordinator is offered an analyst once, and is warned, since it may report the costs later.
    """
    jobs: int | None = None
    scorer: Literal["none", "when_needed", "always"] = "when_needed"
    analyst: bool = True
    allow_unverified: bool = False
    asks_about_over_claims: bool = True
    """A coordinator has someone to ask. A runner goes on, since only the verified scores count."""


class Observed(Record, frozen=True, kw_only=True):
    liveness: Liveness
    under_way: tuple[str, ...] = ()
    """The caller's own workers."""
    endings: tuple[AttemptEnded, ...] = ()
    """How the caller's own workers have ended, oldest first."""
    seconds_since_ending: float = 0.0
    interrupted: bool = False
    ended_run: str | None = None
    """The status of a Run that is over."""
    has_analysis: bool = False
    script_tried: frozenset[str] = frozenset()


class Open(Struct, frozen=True):
    """The next iteration."""


class Start(Struct, frozen=True):
    """Some ants, or one scorer or analyst."""

    workers: tuple[str, ...]


class Wait(Struct, frozen=True):
    ants: tuple[str, ...] = ()


class RunScript(Struct, frozen=True):
    """The scoring script, on these ants' results."""

    ants: tuple[str, ...]


class Close(Struct, frozen=True):
    """The open iteration."""


class Ask(Struct, frozen=True):
    """Only an operator can say how to go on."""

    code: str
    problem: str


class Finish(Struct, frozen=True):
    """The session, with its report."""


Due = Open | Start | Wait | RunScript | Close | Ask | Finish


def plan(state: State, observed: Observed, policy: Policy) -> Due:
    if state.phase == "completed":
        return Finish()
    if halt := _halt(state, observed):
        return halt
    if observed.liveness.runner_alive and not observed.liveness.caller_is_runner:
        return Wait()
    due = _within_round(state, observed, policy) if state.round else _between_rounds(state, observed, policy)
    if not (isinstance(due, Start) and policy.starts_workers):
        return due
    if observed.ended_run:
        return Ask("run_ended", f"the Run is {observed.ended_run}")
    return Wait() if observed.seconds_since_ending < backoff.delay(observed.endings) else due


def _halt(state: State, observed: Observed) -> Ask | None:
    if cause := backoff.reason_to_stop(observed.endings):
        return Ask(*cause)
    if observed.interrupted:
        return Ask("interrupted", "the run was interrupted")
    if state.phase != "active":
        return Ask(
            "not_active", f"the session is {state.phase} ({state.phase_reason or 'no reason was given'})"
        )
    return None


def _between_rounds(state: State, observed: Observed, policy: Policy) -> Due:
    if observed.under_way:
        return Wait()
    if not has_converged(state):
        return Open()
    analyst = analyst_name(state.iteration)
    # Without an analyst's report nothing is lost: the built-in one takes its place.
    had_its_turn = has_failed(state, analyst) if policy.starts_workers else "analyst" in state.requested
    is_due = policy.analyst and not (had_its_turn or observed.has_analysis) and holds_an_analyst(state)
    return Start((analyst,)) if is_due else Finish()


def _within_round(state: State, observed: Observed, policy: Policy) -> Due:
    roll = roll_call(state, observed.liveness)
    owed = [] if most_failed(roll) else ants_in(roll, "queued", "to_start")
    if owed and (problem := backoff.repeated_failure(observed.endings)):
        return Wait() if observed.under_way else Ask("ants_failed", problem)
    if owed and (problem := unknown_cost(state, observed.endings)):
        return Ask("cost_unknown", problem)
    if starting := owed[: _room(state, observed, policy, roll)]:
        return Start(tuple(starting))
    if (overdue := ants_in(roll, "overdue")) and not observed.under_way:
        return Ask("ants_overdue", f"{listing(overdue)} outran the lease, and may be slow or dead")
    if (running := ants_in(roll, "running")) or observed.under_way:
        return Wait(tuple(running))
    if most_failed(roll):
        return Ask("ants_failed", _failures(state, roll))
    if not state.results and (budget := spent_budget(state)):
        return Ask(budget.rule, f"no result is valid, and {how_to_go_on(budget)}")
    return _scoring(state, observed, policy) or _over_claims(state, roll, policy) or Close()


def _room(state: State, observed: Observed, policy: Policy, roll: dict[str, Standing]) -> int:
    """How many more ants may start now."""
    jobs = min(policy.jobs or len(roll), backoff.most_at_once(observed.endings)) - len(observed.under_way)
    for budget in budgets(state):
        is_blind = budget.dearest_ant is None and budget.unreported and not policy.starts_workers
        if budget.is_spent or not is_blind:  # A coordinator that reports no costs is only warned.
            jobs = min(jobs, budget.room())
    return int(max(jobs, 0))


def _failures(state: State, roll: dict[str, Standing]) -> str:
    failed = ants_in(roll, "failed")
    worker = state.workers.get(failed[0])
    cause = worker.last_failure if worker else "its result was rejected"
    return f"{len(failed)} of {len(roll)} ants failed ({failed[0]}: {cause})"


def _scoring(state: State, observed: Observed, policy: Policy) -> Due | None:
    """The scorer comes first, and the script gets what it leaves."""
    scorer = scorer_name(state.iteration)
    if scoring.awaiting_scorer(state) and (
        policy.scorer == "always" or (policy.scorer != "none" and state.needs_scorer)
    ):
        if budget := too_spent_to_judge(state):
            problem = (
                f"{counted(len(unjudged(state.ledger)), 'finding')} had no scorer, and {how_to_go_on(budget)}"
            )
            return None if policy.allow_unverified else Ask(budget.rule, problem)
        if not has_failed(state, scorer):
            return Start((scorer,))
        if not (policy.allow_unverified or state.settings.script):
            return Ask("unverified", f"the scorer failed twice ({state.workers[scorer].last_failure})")
    untried = scoring.owed_to_the_script(state, observed.script_tried)
    return RunScript(untried) if untried else None


def _over_claims(state: State, roll: dict[str, Standing], policy: Policy) -> Ask | None:
    boasters = [trail.ant_id for trail in scoring.trails(state) if scoring.over_claimed(trail)]
    unsound = len(boasters) + len(ants_in(roll, "failed"))
    if policy.asks_about_over_claims and 2 * unsound > len(roll):
        problem = f"{unsound} of {len(roll)} ants failed or over-claimed ({listing(boasters)})"
        return Ask("ants_over_claimed", problem)
    return None
