"""The guards of commands that are no transition. Each returns a refusal, or None."""

from typing import NamedTuple

from swarm_es.domain.documents import listing
from swarm_es.domain.errors import ChoiceNeeded, Refused
from swarm_es.domain.events import CommandRefused
from swarm_es.domain.lifecycle.advice import FORK, Words, next_step
from swarm_es.domain.lifecycle.guards import Case
from swarm_es.domain.lifecycle.health import Assessment
from swarm_es.domain.lifecycle.machine import decide
from swarm_es.domain.records import Verdict
from swarm_es.domain.state import State
from swarm_es.domain.work.budget import how_to_go_on, spent_budget


class Refusal(NamedTuple):
    event: CommandRefused
    error: Refused


def _refuse(command: str, guard: str, seen: str, code: str, way_out: Words) -> Refusal:
    guards = (Verdict(guard=guard, passed=False, evidence=seen),)
    error = Refused(code, f"{command} was refused: {seen}.", way_out, guards=guards)
    return Refusal(CommandRefused(command=command, guards=guards), error)


def out_of_order(command: str, iteration: int, instead: str) -> Refusal:
    seen = f"iteration {iteration} was asked for, and {instead}"
    return _refuse(command, "iteration_is_due", seen, "out_of_order", ("next",))


def unless_within_budget(command: str, state: State) -> Refusal | None:
    if not (budget := spent_budget(state)):
        return None
    return _refuse(command, "within_budget", how_to_go_on(budget), budget.rule, ("report",))


def unless_verification_holds(state: State, has_scorer: bool) -> Refusal | None:
    if has_scorer or not state.was_given_a_scorer:
        return None
    seen = "it was last run with a scorer, and this run has none. To go on without, add --allow-unverified"
    return _refuse(
        "run", "keeps_its_scorer", seen, "scorer_needed", ("run", "--ant", "CMD", "--scorer", "CMD")
    )


def unless_pause_is_ours(command: str, state: State, actor: str) -> Refusal | None:
    """For a command that would resume by itself. Another actor's pause holds until an explicit `resume`."""
    others = [
        f"{who} ({why or 'no reason was given'})" for who, why in state.paused_by.items() if who != actor
    ]
    if not others:
        return None
    seen = f"the session was paused by {listing(others)}, and that holds until someone resumes it"
    return _refuse(command, "pause_is_ours", seen, "paused_by_another", ("resume", "--reason", "WHY"))


def unless_an_iteration_is_left(state: State) -> Refusal | None:
    if state.audit_pass or state.n_rounds_used < state.max_iterations:
        return None
    seen = f"all {state.max_iterations} iterations have run"
    return _refuse("select", "within_max_iterations", seen, "max_iterations", ("extend", "1"))


def cannot_close(state: State, found: Assessment) -> Refusal:
    seen = f"the session is {state.phase}, and iterations close only while it is active"
    return _refuse("update", "state_allows", seen, "guard_refused", next_step(state, found))


def unless_ant_is_awaited(state: State, ant_id: str) -> Refusal | None:
    if not state.is_terminal and ant_id in state.ants and not state.ants[ant_id].result:
        return None
    over = f"the session is {state.phase}" if state.is_terminal else "it is done, or its iteration closed"
    return _refuse(
        "heartbeat", "ant_is_awaited", f"{ant_id} has no lease: {over}", "lease_ended", ("status",)
    )


def unless_prompts_may_follow(state: State) -> Refusal | None:
    if state.phase not in ("failed", "abandoned"):
        return None
    seen = f"the session is {state.phase}, so no ant will be given a prompt again"
    return _refuse("feedback", "state_allows", seen, "guard_refused", FORK)


def second_start(case: Case) -> Refusal | ChoiceNeeded:
    """For `init` on a session that exists: resume is offered only if resume's guards would allow it."""
    found, guards = case.found, decide("resume", case).guards
    failed = [verdict.evidence for verdict in guards if not verdict.passed and verdict.guard != "confirmed"]
    detail = {
        "lifecycle": found.lifecycle,
        "health": found.health,
        "evidence": found.evidence,
        "guards": guards,
    }
    exists = f"Run {case.state.run_id} already has a session, {found.lifecycle} and {found.health}"
    if not failed:
        message = f"{exists}: {found.reasons[0]}. Nothing was changed."
        return ChoiceNeeded("session_exists", message, ("resume",), choices=["resume"], **detail)
    message = f"{exists}. It cannot be resumed: {'; '.join(failed)}."
    error = Refused("session_exists", message, next_step(case.state, found), **detail)
    return Refusal(CommandRefused(command="init", guards=guards), error)
