"""State, as users see it: nodes by name."""

from copy import deepcopy

from swarm_es.domain.events import IterationClosed, IterationEnded
from swarm_es.domain.findings.check import flagged
from swarm_es.domain.findings.views import fallen_summaries
from swarm_es.domain.prompts import ant_prompt
from swarm_es.domain.records import Orders, RuleCheck, Trail, iteration_of
from swarm_es.domain.replies import AntCounts, Assignment, BestAnt, CurvePoint, TrailLine, Update
from swarm_es.domain.search.convergence import best_after, check_rules, fired_rules
from swarm_es.domain.search.pheromone import Stats, untouched_stats
from swarm_es.domain.state import State
from swarm_es.domain.work import budget


def assignment(state: State, orders: Orders, briefing: str, text: str, output_path: str) -> Assignment:
    ant = state.ants.get(orders.ant_id)
    was_handed_back = ant and ant.lease and ant.lease.unclaimed  # By `resume`, to a coordinator.
    return Assignment(
        ant_id=orders.ant_id,
        iteration=iteration_of(orders.ant_id),
        start_node=orders.suggested_path[0],
        max_path_length=state.space.max_path_length,
        suggested_path=orders.suggested_path,
        why=orders.why,
        edge_preferences=dict(orders.edge_preferences),
        output_path=output_path,
        prompt=ant_prompt(
            orders, briefing, text, output_path, printed=state.driven_by_runner and not was_handed_back
        ),
        reading=orders.reading,
    )


def trail_line(state: State, trail: Trail) -> TrailLine:
    return TrailLine(
        ant_id=trail.ant_id,
        path=state.space.names(trail.path),
        self_score=trail.self_score,
        verified_score=trail.score,
        source=trail.source,
    )


def best_ant(state: State) -> BestAnt | None:
    if not (best := state.best):
        return None
    return BestAnt(
        ant_id=best.trail.ant_id,
        iteration=best.iteration,
        path=state.space.names(best.trail.path),
        score=best.trail.score,
        source=best.trail.source,
        self_score=best.trail.self_score,
        candidate_solution=deepcopy(best.candidate_solution),  # The caller may edit what it is given.
        evidence=flagged(deepcopy(best.evidence), state.ledger.not_found.get(best.trail.ant_id, ())),
        updated_at=best.found_at.timestamp(),
        standing=fallen_summaries(state.ledger).get(best.trail.ant_id),
    )


def update(state: State, closed: IterationClosed | IterationEnded) -> Update:
    if isinstance(closed, IterationEnded):
        return Update(
            iteration=closed.iteration,
            n_ants_processed=state.closed[closed.iteration - 1].n_ants - len(closed.missing),
            rejected=closed.rejected,
            missing=closed.missing,
            warnings=budget.warnings(state),
        )
    return Update(
        iteration=closed.iteration,
        n_ants_processed=len(closed.trails),
        mean_score=round(closed.mean_score, 4),
        best_score=round(closed.best.score, 4),
        delta=round(closed.best.score - best_after(state, closed.iteration - 1), 4),
        elite_updated=iteration_of(closed.best.ant_id) == closed.iteration,
        hallucinations_flagged=tuple(trail.ant_id for trail in closed.trails if trail.flagged),
        stats=closed.stats,
        rejected=closed.rejected,
        missing=closed.missing,
        warnings=budget.warnings(state),
    )


def curve(state: State) -> tuple[CurvePoint, ...]:
    return tuple(
        CurvePoint(
            iteration=closed.iteration,
            entropy=closed.stats.entropy,
            tau_max=closed.stats.max,
            tau_mean=closed.stats.mean,
            best_score=closed.best.score,
            mean_score=closed.mean_score,
        )
        for closed in state.scored
    )


def ant_counts(state: State) -> AntCounts:
    expected = state.n_ants_closed + len(state.ants)
    missing = len(state.left_behind.keys() | {name for name, ant in state.ants.items() if ant.result is None})
    late = len(state.left_behind_as("late"))
    return AntCounts(
        expected=expected,
        accepted=expected - missing,
        rejected=state.n_rejected,
        missing=missing - late,
        late=late,
    )


def pheromone_stats(state: State) -> Stats | None:
    if state.config.swarm.goal == "findings":  # Its ants lay no pheromone.
        return None
    return state.scored[-1].stats if state.scored else untouched_stats(state.space.n_edges, state.config.aco)


def stop_checks(state: State) -> tuple[RuleCheck, ...]:
    """Each rule's verdict as it was recorded, else as it stands."""
    return state.stop.checks if state.stop else check_rules(state)


def stop_causes(state: State) -> list[RuleCheck]:
    """No rule stops a session while an iteration is open."""
    return [] if state.round else [check for check in stop_checks(state) if check.fired]


def stop_reason(state: State) -> str:
    """The rule that fired, else what an operator did."""
    if state.round is None and (fired := state.stop_reasons or fired_rules(state)):
        return fired[0]
    if state.lifecycle == "active":
        return "in_progress"
    return f"{state.lifecycle}: {state.phase_reason}" if state.phase_reason else state.lifecycle
