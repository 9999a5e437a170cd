"""What is due in an open iteration. An ant gets its part when a worker is free, and scorers run beside the ants."""

from swarm_es.audit.rules import shares
from swarm_es.domain import plan
from swarm_es.domain.documents import counted
from swarm_es.domain.findings.verdicts import MAX_JUDGED_AT_ONCE
from swarm_es.domain.plan import Ask, Close, Due, Observed, Order, Policy, Start, Wait
from swarm_es.domain.records import Role
from swarm_es.domain.state import State
from swarm_es.domain.work.budget import budgets, how_to_go_on, spent_budget
from swarm_es.domain.work.workers import AntStatus, ants_in, has_failed, role_of, roll_call

_WORTH_A_SCORER = 15
"""While the last ants work, fewer findings than this wait for theirs."""


def due(state: State, observed: Observed, policy: Policy) -> Due:
    roll = roll_call(state, observed.liveness)
    free = plan.free_workers(observed, policy.jobs or _jobs(state))
    if (helpers := _helpers_to_start(state, policy)) and free:
        return Start(tuple(helpers[:1]))
    if any(role_of(name) == "mapper" for name in observed.under_way):
        return Wait()
    ordered, more = ants_in(roll, "queued", "to_start"), _ants_to_order(state, policy)
    is_failing = _is_failing(state, observed, roll, more)
    has_ants = bool(ordered or more) and not (is_failing or spent_budget(state))
    if has_ants and free and policy.mapper and needs_map(state):
        return Order("mapper")
    scoring = _scoring(state, policy, has_ants, bool(ants_in(roll, "running")))
    if isinstance(scoring, Order) and free:
        return scoring
    if has_ants and (doubt := plan.doubt(state, observed)):
        return doubt
    if has_ants and (room := plan.room_for_ants(state, policy, free)):
        return Start(tuple(ordered[:room])) if ordered else Order("ant", min(room, more))
    if any(map(state.is_running, state.helpers)):
        return Wait(tuple(ants_in(roll, "running")))
    return plan.hold_up(state, observed, roll, is_failing) or scoring or Close()


def _jobs(state: State) -> int:
    """A long pass gets more, so that it takes about ten ants' time."""
    last = state.ledger.last_pass if state.audit_pass else None
    return max(state.config.swarm.n_ants, last.ants // 10 if last else 0)


def _helpers_to_start(state: State, policy: Policy) -> list[str]:
    """A coordinator is offered a mapper once: without its answer, the measures serve."""

    def is_wanted(name: str) -> bool:
        if role_of(name) == "mapper":
            return policy.mapper and name not in state.requested
        return policy.scorer

    idle = (name for name in state.helpers if not state.is_running(name))
    return [name for name in idle if is_wanted(name) and not has_failed(state, name)]


def _ants_to_order(state: State, policy: Policy) -> int:
    """A coordinator's iteration has `n_ants`. A runner's stays open for all."""
    left = shares.ants_left(state)
    if not policy.starts_workers:
        left = min(left, state.config.swarm.n_ants - len(state.ants))
    return left if left > 0 and shares.has_work(state) else 0


def _is_failing(state: State, observed: Observed, roll: dict[str, AntStatus], more: int) -> bool:
    """Most of the ants have failed, or all of the latest."""
    n_ants, failed = state.config.swarm.n_ants, len(ants_in(roll, "failed"))
    latest = [ended.ending for ended in observed.endings[-4 * n_ants :] if role_of(ended.worker) == "ant"]
    has_lately_failed = failed >= n_ants and len(latest) >= 2 * n_ants and "done" not in latest
    return has_lately_failed or 2 * failed > max(len(roll), min(len(roll) + more, n_ants))


def needs_map(state: State) -> bool:
    """A mapper is asked once, before any ant, if the ants can read less than half of what is unread."""
    has_begun = state.ledger.mapped is not None or _count(state, "mapper") or state.ants
    if has_begun or shares.reach(state) == "owed":
        return False
    return 2 * shares.ants_left(state) * state.config.swarm.lines_per_ant < state.ledger.count_unread()


def _count(state: State, role: Role) -> int:
    return state.round.n_helpers.get(role, 0) if state.round else 0


def _scoring(state: State, policy: Policy, has_ants: bool, are_ants_running: bool) -> Order | Ask | None:
    if not (policy.scorer and state.needs_scorer):
        return None
    if failed := [name for name in state.helpers if role_of(name) == "scorer" and has_failed(state, name)]:
        problem = f"the scorer failed twice ({state.workers[failed[0]].last_failure})"
        return None if policy.allow_unverified else Ask("unverified", problem)
    waiting = len(state.ledger.awaiting)
    enough = _WORTH_A_SCORER if are_ants_running and policy.starts_workers else 1
    if waiting < (MAX_JUDGED_AT_ONCE if has_ants else enough):
        return None
    # The first scorer always starts. Under a budget the others wait their turn, and need something to be left.
    limits = budgets(state) if _count(state, "scorer") else []
    if spent := next((budget for budget in limits if budget.left <= 0), None):
        problem = f"{counted(waiting, 'finding')} had no scorer, and {how_to_go_on(spent)}"
        return None if policy.allow_unverified else Ask(spent.rule, problem)
    is_one_out = any(role_of(name) == "scorer" for name in state.helpers)
    return None if is_one_out and any(budget.is_spent for budget in limits) else Order("scorer")
