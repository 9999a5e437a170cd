"""Budgets of tokens and of dollars, and how many workers they still hold."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Literal

from swarm_es.domain.documents import listing
from swarm_es.domain.events import AttemptEnded
from swarm_es.domain.findings.verdicts import MAX_JUDGED_AT_ONCE
from swarm_es.domain.state import State
from swarm_es.domain.work.backoff import MAX_LOSSES
from swarm_es.domain.work.cost import money
from swarm_es.domain.work.workers import role_of

TIMES_CHEAPEST, TIMES_DEAREST = 11, 3
"""What is held for a worker under way. Costs vary a good tenfold, and the cheapest may well come first."""

Unit = Literal["tokens", "usd"]


class Budget:
    """One limit, against the bills so far."""

    def __init__(self, state: State, unit: Unit, limit: float) -> None:
        self.unit, self.limit, self.rule = unit, limit, f"budget_{unit}"
        self.spent = 0.0
        self.unreported: list[str] = []
        """Workers that have ended without a figure."""
        self.under_way = {name for name, ant in state.ants.items() if ant.lease}
        known: dict[str, list[float]] = defaultdict(list)
        for worker, bills in state.budgeted_bills.items():
            if bills and bills[-1].is_open and bills[-1].attempt:
                self.under_way.add(worker)
            for bill in bills:
                amount: float | None = getattr(bill, unit)
                self.spent += amount or 0
                if bill.is_open:
                    continue
                if amount is None or (bill.at_least and not amount):
                    self.unreported.append(worker)
                else:
                    known[role_of(worker)].append(amount)
        dearest = {role: max(amounts) for role, amounts in known.items()}
        self.dearest_ant = dearest.get("ant")
        # A scorer that has run and reported nothing is taken to be a program, and free.
        is_untried = state.needs_scorer and "scorer" not in map(role_of, self.unreported)
        per_call = dearest.get("scorer", (self.dearest_ant or 0) if is_untried else 0)
        calls = 1 + len(state.ledger.awaiting) // MAX_JUDGED_AT_ONCE if state.ledger.pieces else 1
        self.for_scorer = per_call * calls
        assumed = sum(dearest.get(role_of(worker), 0) for worker in self.unreported)
        self.left = round(limit - self.spent - assumed, 9)
        at_worst = {role: _at_worst(amounts) for role, amounts in known.items()}
        self.for_ant = at_worst.get("ant", 0)
        held = sum(at_worst.get(role_of(worker), self.dearest_ant or 0) for worker in self.under_way)
        self.free = self.left - held
        """What is left, should all that are under way turn out dear."""

    @property
    def is_spent(self) -> bool:
        """Whether too little is left to pay for one more ant and for scoring its findings."""
        return self.left <= 0 or round(self.left - self.for_scorer, 9) < (self.dearest_ant or 0)

    def room(self) -> int:
        """How many more ants may start now. All but the last must fit at their worst, so only one can pass it."""
        if self.is_spent:
            return 0
        if not self.dearest_ant:  # A cost of 0, as of a request that was refused, says nothing of the next.
            return 0 if self.under_way else 1
        spare = round(self.free - self.for_scorer - self.dearest_ant, 9)
        return max(1 + int(spare // self.for_ant), 0)

    def describe(self) -> str:
        if self.unit == "usd":
            spent = f"{money(self.spent)} of {money(self.limit)} are spent"
        else:
            spent = f"{self.spent:.0f} of {self.limit:.0f} tokens are spent"
        has_a_rest = self.is_spent and self.spent < self.limit
        return f"{spent}, which leaves too little for another ant" if has_a_rest else spent


def _at_worst(amounts: Sequence[float]) -> float:
    return max(TIMES_CHEAPEST * min(filter(None, amounts), default=0), TIMES_DEAREST * max(amounts))


def budgets(state: State) -> list[Budget]:
    rules = state.config.convergence
    limits: dict[Unit, float | None] = {
        "tokens": rules.budget_tokens.max if rules.budget_tokens.enabled else None,
        "usd": rules.max_usd,
    }
    return [Budget(state, unit, limit) for unit, limit in limits.items() if limit is not None]


def spent_budget(state: State) -> Budget | None:
    return next((budget for budget in budgets(state) if budget.is_spent), None)


def how_to_go_on(budget: Budget) -> str:
    means = (
        "convergence.budget_tokens.max" if budget.unit == "tokens" else "--max-usd, or convergence.budget_usd"
    )
    return f"{budget.describe()}; to go on, raise {means} in the session's swarm-config.json"


def unknown_cost(state: State, endings: Sequence[AttemptEnded]) -> str | None:
    """Why a budget cannot be kept, if a runner's ants have worked and nothing shows what one costs."""
    ants = [ended for ended in endings if role_of(ended.worker) == "ant"]
    worked = [ended for ended in ants if ended.ending in ("done", "failed", "cap")]
    if not worked and sum(ended.at_least for ended in ants) < MAX_LOSSES:  # A connection may drop by chance.
        return None
    last = ants[-1]
    for budget in budgets(state):
        if not budget.dearest_ant and last.worker in budget.unreported:
            cause = f" ({last.reason})" if last.reason else ""
            return (
                f"{last.worker} reported no cost in {budget.unit}{cause}, so the budget cannot be kept. Use a worker "
                f"that reports it, or take convergence.{budget.rule} out of the session's swarm-config.json"
            )
    return None


def holds_an_analyst(state: State) -> bool:
    return all(budget.left > 0 and budget.left >= (budget.dearest_ant or 0) for budget in budgets(state))


def usd_left(state: State, role: str) -> float | None:
    """The cap for an agent that has one of its own. A scorer may use what was kept back, whatever came of that."""
    if (limit := state.config.convergence.max_usd) is None:
        return None
    budget = Budget(state, "usd", limit)
    if role == "scorer":
        return max(budget.free, budget.for_scorer, budget.dearest_ant or 0) or None
    if role != "ant":
        return max(budget.free, budget.dearest_ant or 0) or None
    waiting = sum(
        not (ant.result or ant.is_withdrawn) and name not in budget.under_way
        for name, ant in state.ants.items()
    )
    share = (budget.free - budget.for_scorer) / max(min(budget.room(), waiting), 1)
    # An ant that meets its cap is paid for and gives nothing, so it may use all that is held for it.
    return max(share, min(budget.for_ant, budget.left - budget.for_scorer), 0) or None


def warnings(state: State) -> tuple[str, ...]:
    """A budget cannot hold what nobody reports."""
    found = []
    for budget in budgets(state):
        if budget.unreported or not (state.driven_by_runner or budget.dearest_ant is not None):
            who = listing(dict.fromkeys(filter(None, budget.unreported)), 5) or "any worker yet"
            how = f"; report it with submit --{budget.unit} N, or next --{budget.unit} ANT=N"
            problem = f"convergence.{budget.rule} counts only known costs, and none is known for {who}"
            found.append(problem if state.driven_by_runner else problem + how)
    return tuple(found)
