"""What is due in an open iteration of the goal `best`: all its ants, then their scores, then the close."""

from swarm_es.domain import plan
from swarm_es.domain.documents import listing
from swarm_es.domain.plan import Ask, Close, Due, Observed, Policy, RunScript, Start
from swarm_es.domain.search import scoring
from swarm_es.domain.state import State
from swarm_es.domain.work.workers import Standing, ants_in, has_failed, most_failed, roll_call, worker_name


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


def _over_claims(state: State, roll: dict[str, Standing], policy: Policy) -> Ask | None:
    boasters = [trail.ant_id for trail in scoring.trails(state) if scoring.over_claimed(trail)]
    unsound = len(boasters) + len(ants_in(roll, "failed"))
    if policy.asks_about_over_claims and 2 * unsound > len(roll):
        problem = f"{unsound} of {len(roll)} ants failed or over-claimed ({listing(boasters)})"
        return Ask("ants_over_claimed", problem)
    return None
