"""An iteration of the goal `best`: its opening, all its ants, then their scores, then the close."""

from collections.abc import Iterable, Sequence
from typing import Protocol

from swarm_es.domain import documents, plan
from swarm_es.domain.config import Aco
from swarm_es.domain.documents import listing
from swarm_es.domain.errors import RuntimeFailure
from swarm_es.domain.events import IterationClosed, IterationOpened
from swarm_es.domain.plan import Ask, Close, Due, Observed, Policy, RunScript, Start
from swarm_es.domain.prompts import briefing, orders
from swarm_es.domain.records import Rejection, Trail
from swarm_es.domain.search import scoring
from swarm_es.domain.search.pheromone import Deposited, Pheromone, Stats
from swarm_es.domain.search.space import Suggestion, Walked
from swarm_es.domain.state import State
from swarm_es.domain.work.budget import how_to_go_on, spent_budget
from swarm_es.domain.work.workers import AntStatus, ants_in, has_failed, most_failed, roll_call, worker_name


def due(state: State, observed: Observed, policy: Policy) -> Due:
    roll = roll_call(state, observed.liveness)
    owed = [] if most_failed(roll) else ants_in(roll, "queued", "to_start")
    if owed and (doubt := plan.doubt(state, observed)):
        return doubt
    free = plan.free_workers(observed, policy.jobs or len(roll))
    if starting := owed[: plan.room_for_ants(state, policy, free)]:
        return Start(tuple(starting))
    return (
        plan.hold_up(state, observed, roll, most_failed(roll))
        or _scoring(state, observed, policy)
        or _over_claims(state, roll, policy)
        or Close()
    )


def _scoring(state: State, observed: Observed, policy: Policy) -> Due | None:
    """The scorer comes first, and the script gets what it leaves."""
    scorer = worker_name("scorer", state.iteration)
    if scoring.without_score(state) and policy.scorer and state.needs_scorer:
        if not has_failed(state, scorer):
            return Start((scorer,))
        if not (policy.allow_unverified or state.settings.script):
            return Ask("unverified", f"the scorer failed twice ({state.workers[scorer].last_failure})")
    untried = scoring.owed_to_the_script(state, observed.script_tried)
    return RunScript(untried) if untried else None


def _over_claims(state: State, roll: dict[str, AntStatus], policy: Policy) -> Ask | None:
    boasters = [trail.ant_id for trail in scoring.trails(state) if scoring.over_claimed(trail)]
    unsound = len(boasters) + len(ants_in(roll, "failed"))
    if policy.asks_about_over_claims and 2 * unsound > len(roll):
        problem = f"{unsound} of {len(roll)} ants failed or over-claimed ({listing(boasters)})"
        return Ask("ants_over_claimed", problem)
    return None


class Numerics(Protocol):
    """What a close needs of the colony."""

    def deposit(
        self, pheromone: Pheromone, deposits: Iterable[tuple[Walked, float]], aco: Aco
    ) -> Deposited: ...

    def statistics(self, pheromone: Pheromone, n_edges: int, aco: Aco) -> Stats: ...


def ants_due(state: State) -> int:
    """How many the next iteration has. Past `max_ants`, someone has extended the session."""
    swarm = state.config.swarm
    left = (swarm.max_ants or 0) - state.n_ants_closed
    return min(swarm.n_ants, left) if left > 0 else swarm.n_ants


def opening(state: State, suggestions: Sequence[Suggestion]) -> IterationOpened:
    iteration = state.iteration + 1
    return IterationOpened(
        iteration=iteration,
        orders=orders(state, iteration, suggestions),
        briefing=briefing(state, suggestions),
    )


def closing(state: State, trails: Sequence[Trail], numerics: Numerics) -> IterationClosed:
    aco = state.config.aco
    best = scoring.ranked(state.config, [state.best.trail, *trails] if state.best else trails)[0]
    elite = aco.q * best.score
    deposited = numerics.deposit(
        state.pheromone, [*((t.path, t.deposit) for t in trails), (best.path, elite)], aco
    )
    counted = {trail.ant_id for trail in trails}
    return IterationClosed(
        iteration=state.iteration,
        trails=tuple(trails),
        best=best,
        elite_deposit=elite,
        deposited=deposited,
        stats=numerics.statistics(state.pheromone.after(aco, deposited), state.space.n_edges, aco),
        mean_score=sum(trail.score for trail in trails) / len(trails),
        rejected=rejections(state),
        missing=tuple(name for name in state.ants if name not in counted),
    )


def rejections(state: State) -> tuple[Rejection, ...]:
    return tuple(sorted(state.rejections, key=lambda rejection: (rejection.file or "", rejection.ant or "")))


def no_results(state: State, half_written: list[str]) -> RuntimeFailure:
    rejected = list(state.rejections)
    causes = [
        f"{rejection.file or rejection.ant}: {rejection.reason}" for rejection in rejected
    ] + half_written
    causes += [how_to_go_on(budget)] if (budget := spent_budget(state)) else []
    message = f"Iteration {state.iteration} has no valid result, and stays open. {documents.listing(causes)}"
    return RuntimeFailure(
        "no_results", message.strip(), ("next",), rejected=rejected, missing=list(state.ants)
    )


def unverified_error(state: State, otherwise: str = "no score was given") -> RuntimeFailure:
    def cause(name: str) -> str:
        voided = "its result is newer than the scores file" if state.ants[name].voided_scores else None
        return state.ants[name].score_failure or voided or otherwise

    ants = scoring.without_score(state)
    causes = documents.listing(f"{name} ({cause(name)})" for name in ants)
    message = (
        f"Iteration {state.iteration} stays open, with every result kept. No verified score for {causes}. "
        "Mend that and repeat, or accept self scores with --allow-unverified."
    )
    return RuntimeFailure("unverified", message, ("update", "--iter", str(state.iteration)), unverified=ants)


def no_verdicts(state: State, cause: str) -> RuntimeFailure:
    lacking = [
        *(finding for work in state.helpers.values() for finding in work.findings),
        *state.ledger.awaiting,
    ]
    message = (
        f"Iteration {state.iteration} stays open, with every result kept. No verdict for "
        f"{documents.listing(lacking, 5)} ({cause}). "
        "Mend that and repeat, or leave them unchecked with --allow-unverified."
    )
    return RuntimeFailure("unverified", message, ("next",), unverified=lacking)
