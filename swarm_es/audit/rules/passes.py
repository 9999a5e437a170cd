"""Whether an `audit` begins a new pass, goes on with the last one, or has nothing to do."""

from math import ceil
from typing import Literal, NamedTuple

from msgspec.structs import replace

from swarm_es.audit.rules.owed import owed
from swarm_es.audit.rules.shares import ants_left
from swarm_es.domain.findings.events import PassBegan
from swarm_es.domain.search.convergence import has_converged
from swarm_es.domain.state import State
from swarm_es.domain.work.budget import spent_budget

DEFAULT_ANTS = 12


class Asked(NamedTuple):
    ants: int | None
    max_usd: float | None
    more: bool
    has_scorer: bool
    exclude: tuple[str, ...] = ()
    context: str = ""
    base: str | None = None


def next_pass(state: State, asked: Asked, tree_has_changed: bool) -> PassBegan | None:
    """For a ledger that is up to date with the tree. None if the answer on record stands."""
    last, due = _last_pass(state), owed(state.ledger)
    is_raised = last is not None and _is_raised(state, asked, last)
    reads: Literal["owed", "unread", "again"] = "owed"
    if not asked.base and (not last or due.nothing_read or asked.more or is_raised):
        # Text is read twice only if --ants is above both what all of it needs and the last --ants.
        needed = ceil(sum(size for _, size in state.ledger.files.values()) / state.config.swarm.lines_per_ant)
        asked_before = (last.asked_ants or 0) if last else 0
        reads = "again" if (asked.ants or 0) > max(needed, asked_before) else "unread"
    began = PassBegan(
        number=last.number + 1 if last else 1,
        reads=reads,
        ants=asked.ants or DEFAULT_ANTS,
        asked_ants=asked.ants or (last.asked_ants if last else None),
        asked_usd=asked.max_usd or (last.asked_usd if last else None),
        exclude=asked.exclude,
        context=asked.context,
        base=asked.base,
    )
    if not last:
        return began
    is_finished = state.phase == "completed" or has_converged(state)  # A fork of a finished one is active.
    # A pass that has used its budget or its ants must not keep a new commit from being read.
    is_used_up = spent_budget(state) or (state.audit_pass and ants_left(state) <= 0)
    is_interrupted = not is_finished and not (tree_has_changed and is_used_up)
    if is_interrupted or (is_raised and last.reads != "owed" and not (tree_has_changed or asked.more)):
        further = max(reads, last.reads, key=("owed", "unread", "again").index)
        return replace(began, number=last.number, reads=further, ants=asked.ants or last.ants)
    is_as_before = (asked.exclude, asked.base) == (last.exclude, last.base)
    return began if tree_has_changed or not is_as_before or has_work(state, began, asked.has_scorer) else None


def has_work(state: State, began: PassBegan, has_scorer: bool) -> bool:
    due = owed(state.ledger)
    reads_on = began.reads == "again" or (began.reads == "unread" and due.never_read)
    return bool(reads_on or due.to_read or due.to_judge_again or (has_scorer and due.to_judge))


def _last_pass(state: State) -> PassBegan | None:
    """What a session did before its first recorded pass counts as that pass."""
    if state.ledger.last_pass or not state.iteration:
        return state.ledger.last_pass
    ants = state.config.swarm.max_ants or state.config.swarm.n_ants * state.max_iterations
    return PassBegan(
        number=1, reads="unread", ants=ants, asked_ants=ants, asked_usd=state.config.convergence.max_usd
    )


def _is_raised(state: State, asked: Asked, last: PassBegan) -> bool:
    """Whether more ants or more dollars are asked for than before."""
    ants_used = state.audit_pass.n_ants if state.audit_pass else state.n_ants_closed
    ants_before, usd_before = last.asked_ants or ants_used, last.asked_usd or float("inf")
    return (asked.ants or 0) > ants_before or (asked.max_usd or 0) > usd_before
