"""What is due. `next` and `run` both execute this plan, and differ only by their `Policy`."""

from collections.abc import Callable

from msgspec import Struct

from swarm_es.domain.documents import listing
from swarm_es.domain.events import AttemptEnded
from swarm_es.domain.records import Record, Role
from swarm_es.domain.search.convergence import has_converged
from swarm_es.domain.state import State
from swarm_es.domain.work import backoff
from swarm_es.domain.work.budget import budgets, holds_an_analyst, how_to_go_on, spent_budget, unknown_cost
from swarm_es.domain.work.workers import AntStatus, Liveness, ants_in, has_failed, worker_name


class Policy(Record, frozen=True, kw_only=True):
    """The defaults are a coordinator's, who calls `next` and starts the workers itself."""

    starts_workers: bool = False
    """A runner sees its workers end: it tries an analyst twice, and stops if a budget's costs are not reported.

    A coordinator is offered an analyst once, and is warned, since it may report the costs later.
    """
    jobs: int | None = None
    scorer: bool = True
    mapper: bool = False
    analyst: bool = True
    """Whether there is one to start, where one is needed."""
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

    n_ants: int = 0
    """How many must have their orders at once."""


class Order(Struct, frozen=True):
    """More work for the open iteration. It is recorded before anyone is started on it."""

    role: Role
    count: int = 1


class Start(Struct, frozen=True):
    """Some ants, or one other worker."""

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


Due = Open | Order | Start | Wait | RunScript | Close | Ask | Finish


def plan(
    state: State, observed: Observed, policy: Policy, within_round: Callable[[State, Observed, Policy], Due]
) -> Due:
    """What is due within an iteration is for the goal to say."""
    if state.phase == "completed":
        return Finish()
    if halt := _halt(state, observed):
        return halt
    if observed.liveness.runner_alive and not observed.liveness.caller_is_runner:
        return Wait()
    due = within_round(state, observed, policy) if state.round else _between_rounds(state, observed, policy)
    if not (isinstance(due, Start | Order) and policy.starts_workers):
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
    analyst = worker_name("analyst", state.iteration)
    # Without an analyst's report nothing is lost: the built-in one takes its place.
    had_its_turn = has_failed(state, analyst) if policy.starts_workers else analyst in state.requested
    is_due = policy.analyst and not (had_its_turn or observed.has_analysis) and holds_an_analyst(state)
    return Start((analyst,)) if is_due else Finish()


def free_workers(observed: Observed, jobs: int) -> int:
    return int(max(min(jobs, backoff.most_at_once(observed.endings)) - len(observed.under_way), 0))


def doubt(state: State, observed: Observed) -> Wait | Ask | None:
    """Why no further ant should start, by how the earlier ones have ended."""
    if problem := backoff.repeated_failure(observed.endings):
        return Wait() if observed.under_way else Ask("ants_failed", problem)
    problem = unknown_cost(state, observed.endings)
    return Ask("cost_unknown", problem) if problem else None


def room_for_ants(state: State, policy: Policy, free: int) -> int:
    """How many may start now."""
    for budget in budgets(state):
        is_blind = budget.dearest_ant is None and budget.unreported and not policy.starts_workers
        if budget.is_spent or not is_blind:  # A coordinator that reports no costs is only warned.
            free = min(free, budget.room())
    return free


def hold_up(
    state: State, observed: Observed, roll: dict[str, AntStatus], is_failing: bool
) -> Wait | Ask | None:
    """What keeps an iteration from closing, when no more ants start."""
    if (overdue := ants_in(roll, "overdue")) and not observed.under_way:
        return Ask("ants_overdue", f"{listing(overdue)} outran the lease, and may be slow or dead")
    if (running := ants_in(roll, "running")) or observed.under_way:
        return Wait(tuple(running))
    if is_failing:
        failed = ants_in(roll, "failed")
        worker = state.workers.get(failed[0])
        cause = worker.last_failure if worker else "its result was rejected"
        return Ask("ants_failed", f"{len(failed)} of {len(roll)} ants failed ({failed[0]}: {cause})")
    if roll and not state.results and (budget := spent_budget(state)):
        return Ask(budget.rule, f"no result is valid, and {how_to_go_on(budget)}")
    return None
