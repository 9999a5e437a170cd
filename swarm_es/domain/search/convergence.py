"""The stop rules."""

from swarm_es.domain.events import StopChecked
from swarm_es.domain.records import RuleCheck
from swarm_es.domain.search.scoring import is_trusted
from swarm_es.domain.state import State
from swarm_es.domain.work.budget import budgets


def check_rules(state: State) -> tuple[RuleCheck, ...]:
    """The enabled rules, in the order in which they are reported. None applies before an iteration closes."""
    if not state.closed:
        return ()
    rules = state.config.convergence
    has_rounds_since_extend = len(state.closed) > state.extended_after  # `extend` restarts most rules.
    checks = [("max_iterations", _max_iterations(state))]
    most = state.config.swarm.max_ants
    before_extend = sum(closed.n_ants for closed in state.closed[: state.extended_after])
    if state.audit_pass and state.ledger.last_pass:
        sent, most = state.audit_pass.n_ants, state.ledger.last_pass.ants
        fired = sent >= most and has_rounds_since_extend
        checks = [("max_ants", (fired, f"{sent} of the pass's {most} ants were dispatched"))]
    elif most and before_extend < most:  # An `extend` past it lifts it.
        sent = state.n_ants_closed
        checks.append(("max_ants", (sent >= most, f"{sent} of {most} ants were dispatched")))
    has_scores = len(state.scored) == len(state.closed) and state.scored[-1].best.source != "findings"
    if has_rounds_since_extend and not has_scores:
        checks.append(("nothing_new", _nothing_new(state)))
    elif has_rounds_since_extend:
        if rules.entropy_floor.enabled and state.space.n_edges:
            checks.append(("entropy_floor", _entropy_floor(state)))
        if rules.target_score.enabled:
            checks.append(("target_score", _target_score(state)))
        if rules.stagnation.enabled:
            checks.append(("stagnation", _stagnation(state)))
    checks += [(budget.rule, (budget.is_spent, budget.describe())) for budget in budgets(state)]
    return tuple(RuleCheck(rule=rule, fired=fired, detail=detail) for rule, (fired, detail) in checks)


def fired_rules(state: State) -> tuple[str, ...]:
    return tuple(check.rule for check in check_rules(state) if check.fired)


def has_converged(state: State) -> bool:
    return state.round is None and bool(fired_rules(state))


def _max_iterations(state: State) -> tuple[bool, str]:
    done = state.n_rounds_used
    return done >= state.max_iterations, f"{done} of {state.max_iterations} iterations are closed"


def _nothing_new(state: State) -> tuple[bool, str]:
    if state.closed[-1].is_exhausted or "nothing_new" in state.stop_reasons:
        return True, "nothing that is due is left to hand out"
    return False, "there is more to hand out"


def _entropy_floor(state: State) -> tuple[bool, str]:
    entropy, floor = state.scored[-1].stats.entropy, state.config.convergence.entropy_floor.threshold
    return entropy < floor, f"entropy is {entropy:.4f}, and the floor is {floor}"


def _target_score(state: State) -> tuple[bool, str]:
    target = state.config.convergence.target_score.value
    trails = (trail for closed in state.scored[state.extended_after :] for trail in closed.trails)
    best = max((trail.score for trail in trails if is_trusted(state.config, trail)), default=None)
    if best is None:
        return False, f"no verified score yet, and the target is {target}"
    return best >= target, f"the best score is {best:.4f}, and the target is {target}"


def _stagnation(state: State) -> tuple[bool, str]:
    rule = state.config.convergence.stagnation
    watched = len(state.closed) - state.extended_after
    if watched < rule.patience:
        return False, f"{watched} of the {rule.patience} iterations of patience have passed"
    rise = round(
        best_after(state, len(state.closed)) - best_after(state, len(state.closed) - rule.patience), 12
    )
    detail = f"the best rose by {rise:.4f} in {rule.patience} iterations, and {rule.min_delta} is needed"
    return 0 <= rise < rule.min_delta, detail  # A fall is a first verified score replacing a self score.


def best_after(state: State, iteration: int) -> float:
    return state.scored[iteration - 1].best.score if iteration else 0.0


def note_stop(state: State) -> StopChecked | None:
    """The stop rules' verdicts, if they have changed."""
    checks = check_rules(state)
    fired = tuple(check.rule for check in checks if check.fired)
    is_news = state.stop is None or (fired != state.stop_reasons and not state.is_terminal)
    if checks and is_news and not state.round:
        return StopChecked(iteration=state.iteration, checks=checks)
    return None
