"""What the debugging commands, `fork` and `import` answer. Apart from `replies`, to keep other commands quick."""

from datetime import datetime
from typing import Any

from swarm_es.domain.events import Event
from swarm_es.domain.findings.replies import Finding, Owed
from swarm_es.domain.records import Health, Phase, Record, RuleCheck
from swarm_es.domain.replies import Assignment, BestAnt, Reply, TrailLine
from swarm_es.domain.work.cost import Cost


class AntMoment(Record, frozen=True, kw_only=True):
    suggested_path: tuple[str, ...]
    leased_until: datetime | None
    attempts: int
    rejected: bool
    withdrawn: bool
    path: tuple[str, ...] | None
    self_score: float | None
    verified_score: float | None


class Moment(Reply, frozen=True, kw_only=True):
    """The session just after one commit."""

    command: str = "replay"
    seq: int
    hash: str
    at: datetime
    run_id: str
    task: str
    state: Phase
    health: Health
    iteration: int
    iterations_completed: int
    max_iterations: int
    stop_reasons: tuple[str, ...]
    total_tokens_used: int
    cost: Cost
    config: dict[str, Any]
    feedback: tuple[str, ...]
    ants: dict[str, AntMoment]
    """Of the open iteration."""
    best: BestAnt | None
    trails: dict[str, TrailLine]
    tau: dict[str, float]
    tau_default: float | None
    node_tau: dict[str, float]
    """These five are for the goal `best`."""
    audit_pass: int | None
    owed: Owed | None
    findings: dict[str, str]
    """The state of each, by id."""
    severities: dict[str, str]
    n_messages: int
    role_states: dict[str, dict[str, Any]]
    written: tuple[str, ...] = ()


class Change(Record, frozen=True, kw_only=True):
    key: str
    left: Any
    right: Any


class Difference(Reply, frozen=True, kw_only=True):
    command: str = "diff"
    left_seq: int
    right_seq: int
    parts_at: int | None
    """The first event that the two histories do not share."""
    left_event: Event | None
    right_event: Event | None
    first_differing_ant: str | None
    changes: tuple[Change, ...]


class Deposit(Record, frozen=True, kw_only=True):
    ant_id: str
    score: float
    amount: float
    elite: bool = False


class LedgerLine(Record, frozen=True, kw_only=True):
    """before + evaporation + deposits + clipping = after."""

    iteration: int
    seq: int
    before: float
    evaporation: float
    deposits: tuple[Deposit, ...]
    clipping: float
    after: float


class Explanation(Reply, frozen=True, kw_only=True):
    command: str = "why"
    subject: str
    summary: str
    value: float | None = None
    """The pheromone of an edge or a node; an ant's score."""
    ledger: tuple[LedgerLine, ...] = ()
    assignment: Assignment | None = None
    result: dict[str, Any] | None = None
    traceback: str | None = None
    """Of the last attempt at which a Python ant raised."""
    finding: Finding | None = None
    checks: tuple[RuleCheck, ...] = ()
    events: tuple[Event, ...] = ()


class Forked(Reply, frozen=True, kw_only=True):
    command: str = "fork"
    session: str
    run_dir: str | None
    run_id: str
    parent_run_id: str
    parent_seq: int
    results_kept: int
    next: str


class Imported(Reply, frozen=True, kw_only=True):
    command: str = "import"
    session: str
    run_id: str
    state: Phase
    iterations_completed: int
    snapshots_reproduced: int
    notes: tuple[str, ...]
    originals: str | None
    """The archive of the files as they were, when a session was adopted where it lay."""
    next: str


class Repaired(Reply, frozen=True, kw_only=True):
    command: str = "repair"
    damage: str | None
    """None if there was nothing to repair."""
    events_kept: int
    lines_lost: int = 0
    kept_as: str | None = None
