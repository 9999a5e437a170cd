"""What the log adds up to. Only `evolve` changes it.

It holds what the next decision needs. Messages, old prompts and old results stay in the log, so that
a long history does not slow a command down.
"""

from datetime import datetime
from functools import cached_property
from itertools import chain, islice
from typing import Any, Literal

from msgspec import Struct, field

from swarm_es.domain.config import Aco, SwarmConfig, TaskSpace
from swarm_es.domain.events import (
    EPOCH,
    FORMAT,
    AttemptStarted,
    MessageSent,
    SessionForked,
    StopChecked,
    WorkOrdered,
)
from swarm_es.domain.findings.ledger import Ledger
from swarm_es.domain.records import (
    EVERYONE,
    TERMINAL,
    Ended,
    Health,
    Identity,
    Orders,
    Phase,
    Record,
    Rejection,
    Result,
    Score,
    Settings,
    Trail,
)
from swarm_es.domain.search.pheromone import Pheromone, Stats
from swarm_es.domain.search.space import Space
from swarm_es.domain.work.cost import Bill, Cost, total

SHAPE = "state-11"
"""Names this shape and its fold in snapshots. Change it with either, and old snapshots are ignored."""


class Lease(Record, frozen=True, kw_only=True):
    holder: str
    until: datetime
    unclaimed: bool
    """Granted by `resume`, and no ant has shown life under it."""


class Ant(Struct, kw_only=True):
    orders: Orders
    lease: Lease | None = None
    result: Result | None = None
    voided_scores: str | None = None
    score: Score | None = None
    score_failure: str | None = None
    rejected: bool = False
    is_withdrawn: bool = False


class Worker(Struct, kw_only=True):
    """The runner's attempts at one ant, scorer or analyst."""

    attempts: int = 0
    failures: int = 0
    last_failure: str = ""
    running: AttemptStarted | None = None


class OpenRound(Struct, kw_only=True):
    iteration: int
    opened_seq: int
    briefing: str
    feedback: tuple[str, ...]
    ants: dict[str, Ant]
    helpers: dict[str, WorkOrdered] = {}
    """The scorers and mappers that work beside the ants, and have yet to answer."""
    n_helpers: dict[str, int] = {}
    """How many of each role there have been."""
    rejections: list[Rejection] = []
    scores_version: str | None = None
    tainted_scores: str | None = None
    """The version of a scores file that was written while an ant ran."""


class ClosedRound(Record, frozen=True, kw_only=True):
    iteration: int
    opened_seq: int
    closed_seq: int
    n_ants: int
    n_rounds: int
    """Against `max_iterations`. One that was kept open for more ants counts for as many as those fill."""
    is_exhausted: bool


class ScoredRound(Record, frozen=True, kw_only=True):
    iteration: int
    closed_seq: int
    aco: Aco
    trails: tuple[Trail, ...]
    best: Trail
    mean_score: float
    stats: Stats


class Pass(Struct, kw_only=True):
    """What one pass of an audit has used, over all its resumptions."""

    n_ants: int = 0
    first_bill: int = 0
    """Its workers follow this many others in `State.bills`."""


class Best(Record, frozen=True, kw_only=True):
    trail: Trail
    iteration: int
    found_at: datetime
    candidate_solution: Any
    evidence: Any


class Abandonment(Record, frozen=True, kw_only=True):
    audited: bool = True
    actor: str
    reason: str
    at: datetime


class Bus(Struct, kw_only=True):
    last_number: int = 0
    latest: dict[str, MessageSent] = {}
    sent: dict[str, int] = {}
    states: dict[str, dict[str, Any]] = {}
    received: dict[str, int] = {}
    read: dict[str, int] = {}
    cursors: dict[str, int] = {}

    def addressed_to(self, role: str) -> int:
        return sum(self.received.get(name, 0) for name in {role, EVERYONE})


_UNBORN = Identity(uid="", run_id="", run_id_generated=False, run_dir=None, has_run_file=False)
_UNSET = Settings(config=SwarmConfig(task_space=TaskSpace()), unknown_keys={}, script=None, file_digest="")


class State(Struct, kw_only=True, dict=True):
    format: int = FORMAT
    identity: Identity = _UNBORN
    skill: str = ""
    task: str = ""
    seed: int = 0
    settings: Settings = _UNSET
    first_aco: Aco = _UNSET.config.aco
    discovered: tuple[str, ...] = ()
    roles: dict[str, str] = {}
    created_at: datetime = EPOCH
    fork: SessionForked | None = None
    lost_heads: tuple[str | None, ...] = ()
    """One for each repair."""
    extra_keys: dict[str, Any] = {}

    seq: int = 0
    changed_seq: int = 0
    """The last event that can show in a projection: anything but messages and heartbeats."""
    changed_at: datetime = EPOCH
    activity_seq: int = 0
    activity_at: datetime = EPOCH

    phase: Phase = "active"
    lifecycle: Phase = "active"
    """The phase, except while it is stale_candidate: then the one that it left."""
    phase_reason: str = ""
    paused_by: dict[str, str] = {}
    """The reason of each actor who has paused it since it was last active. A run's own pause is not here."""
    ended: Ended | None = None
    health: Health = "fresh"
    dispute: str | None = None
    dismissed: dict[str, str] = {}
    abandonment: Abandonment | None = None

    max_iterations: int = 0
    extended_after: int = 0
    driven_by_runner: bool = False
    was_given_a_scorer: bool = False
    stop: StopChecked | None = None
    requested: dict[str, datetime] = {}
    """By worker, when a coordinator was asked to start it, since the last iteration opened."""
    report_seq: int = 0
    feedback: tuple[str, ...] = ()

    round: OpenRound | None = None
    closed: list[ClosedRound] = []
    scored: list[ScoredRound] = []
    """The closed iterations whose ants got scores and laid pheromone. They come before any others."""
    audit_pass: Pass | None = None
    """While there is one, it says how many ants may run, and the config does not."""
    best: Best | None = None
    pheromone: Pheromone = Pheromone(default=1.0)
    workers: dict[str, Worker] = {}
    left_behind: dict[str, Literal["missing", "late"]] = {}
    """The ants that their iteration closed without. One whose result has come since is late."""
    rejected_digests: set[str] = set()
    n_rejected: int = 0
    bills: dict[str, list[Bill]] = {}
    """By worker. What no worker can be found for is under an empty name."""

    ledger: Ledger = field(default_factory=Ledger)
    nodes_seq: int = 0
    """The last event that added nodes."""

    bus: Bus = field(default_factory=Bus)

    @cached_property
    def space(self) -> Space:
        return Space(self.config.task_space, self.discovered)

    @property
    def config(self) -> SwarmConfig:
        return self.settings.config

    @property
    def objective(self) -> str:
        """Empty if none was given. Each goal then has its own."""
        return "\n".join(dict.fromkeys(filter(None, [self.config.ant_prompt.objective, self.task])))

    @property
    def aim(self) -> str:
        """All that says what is looked for."""
        return "\n".join(dict.fromkeys(filter(None, [self.objective, *self.feedback])))

    @property
    def nodes_are_files(self) -> bool:
        """Most of them: a topic may happen to be a file's name."""
        return 2 * (len(self.ledger.files) + len(self.ledger.removed)) > len(self.space.nodes)

    @property
    def run_id(self) -> str:
        return self.identity.run_id

    @property
    def may_rename(self) -> bool:
        return self.identity.run_id_generated and not self.iteration

    @property
    def iteration(self) -> int:
        """The last one opened."""
        return self.round.iteration if self.round else len(self.closed)

    @property
    def n_ants_closed(self) -> int:
        """The ants of the closed iterations."""
        return sum(closed.n_ants for closed in self.closed)

    @property
    def n_rounds_used(self) -> int:
        return sum(closed.n_rounds for closed in self.closed)

    def opened_seq(self, iteration: int) -> int:
        """The event that opened one of the iterations so far."""
        if self.round and iteration == self.round.iteration:
            return self.round.opened_seq
        return self.closed[iteration - 1].opened_seq

    @property
    def ants(self) -> dict[str, Ant]:
        """Those of the open iteration."""
        return self.round.ants if self.round else {}

    @property
    def helpers(self) -> dict[str, WorkOrdered]:
        """Those of the open iteration."""
        return self.round.helpers if self.round else {}

    @property
    def results(self) -> dict[str, Result]:
        """Those of the open iteration, by ant."""
        return {name: ant.result for name, ant in self.ants.items() if ant.result}

    @property
    def rejections(self) -> tuple[Rejection, ...]:
        """Those of the open iteration."""
        return tuple(self.round.rejections) if self.round else ()

    def left_behind_as(self, status: Literal["missing", "late"]) -> list[str]:
        return [name for name, found in self.left_behind.items() if found == status]

    @property
    def is_terminal(self) -> bool:
        return self.phase in TERMINAL

    @property
    def stop_reasons(self) -> tuple[str, ...]:
        """The rules that fired when they were last recorded."""
        return tuple(check.rule for check in self.stop.checks if check.fired) if self.stop else ()

    @property
    def cost(self) -> Cost:
        """Work that is still out has a cost too, which is not known yet."""
        out = (Bill() for name, ant in self.ants.items() if ant.lease and not self.bills.get(name))
        return total(chain(out, *self.bills.values()))

    @property
    def budgeted_bills(self) -> dict[str, list[Bill]]:
        """Those of the audit's pass, or else all."""
        return dict(islice(self.bills.items(), self.audit_pass.first_bill if self.audit_pass else 0, None))

    @property
    def tokens(self) -> int:
        """Those that are known."""
        return self.cost.tokens or 0

    @property
    def needs_scorer(self) -> bool:
        return self.config.scoring.mode == "llm" or self.was_given_a_scorer

    def is_running(self, worker: str) -> bool:
        """Whether a runner has begun an attempt at it, and the end of that is not on record."""
        return worker in self.workers and self.workers[worker].running is not None

    def running_attempts(self) -> list[AttemptStarted]:
        return [worker.running for worker in self.workers.values() if worker.running]
