"""What commands answer. The CLI and the MCP server print exactly these fields."""

from datetime import datetime
from typing import Any, Literal

from msgspec import Struct, field

from swarm_es.domain.config import Guarded
from swarm_es.domain.events import Event
from swarm_es.domain.findings.records import FindingState
from swarm_es.domain.findings.replies import Coverage, Finding, Owed, Tally
from swarm_es.domain.records import (
    Ended,
    Health,
    HealthFacts,
    Phase,
    Reading,
    Record,
    Rejection,
    Role,
    RuleCheck,
    SeenPhase,
    Source,
    Trigger,
    Verdict,
)
from swarm_es.domain.search.pheromone import Stats
from swarm_es.domain.search.space import NodeEstimate
from swarm_es.domain.work.cost import Cost
from swarm_es.domain.work.workers import AntStatus


class Reply(Struct, frozen=True, kw_only=True):
    status: Literal["ok"] = "ok"
    command: str
    warnings: tuple[str, ...] = ()


class Head(Record, frozen=True, kw_only=True):
    seq: int
    hash: str


class Started(Reply, frozen=True, kw_only=True):
    command: str = "init"
    session: str
    run_id: str
    pheromone_path: str
    task_space_path: str
    n_nodes: int
    n_edges: int
    max_ants: int
    dry_run: bool
    next: str
    left_out: dict[str, int] = field(default_factory=dict)
    """How many files were not made nodes, by cause."""


class Assignment(Record, frozen=True, kw_only=True):
    """One ant's work."""

    ant_id: str
    iteration: int
    start_node: str
    max_path_length: int
    suggested_path: tuple[str, ...]
    why: str
    edge_preferences: dict[str, float]
    output_path: str
    prompt: str
    reading: tuple[Reading, ...] = ()


class BriefAssignment(Record, frozen=True, kw_only=True):
    """One ant's work, for a coordinator whose context is precious."""

    ant_id: str
    prompt_path: str
    output_path: str


class Selection(Reply, frozen=True, kw_only=True):
    command: str = "select"
    iteration: int
    n_assignments: int
    assignments: tuple[Assignment, ...]


class Receipt(Reply, frozen=True, kw_only=True):
    command: str = "submit"
    ant_id: str
    outcome: Literal["accepted", "late", "duplicate"]


class Update(Reply, frozen=True, kw_only=True):
    command: str = "update"
    iteration: int
    n_ants_processed: int
    mean_score: float | None = None
    best_score: float | None = None
    delta: float | None = None
    elite_updated: bool | None = None
    hallucinations_flagged: tuple[str, ...] = ()
    stats: Stats | None = None
    """These six are for the goal `best`."""
    rejected: tuple[Rejection, ...]
    missing: tuple[str, ...]


class Metrics(Record, frozen=True, kw_only=True):
    iteration: int
    iterations_completed: int
    entropy: float | None = None
    best_score: float | None = None
    mean_score: float | None = None
    iterations_since_best_change: int | None = None
    """These four are for the goal `best`."""
    total_tokens_used: int
    cost: Cost = Cost()


class StopVerdict(Reply, frozen=True, kw_only=True):
    command: str = "converged"
    converged: bool
    iteration: int
    triggered_by: tuple[str, ...]
    reason: str
    recommendation: str
    metrics: Metrics


class TrailLine(Record, frozen=True, kw_only=True):
    ant_id: str
    path: tuple[str, ...]
    self_score: float
    verified_score: float
    source: Source


class RankedPath(TrailLine, frozen=True, kw_only=True):
    """The best ant on a path, and what all ants on that path scored."""

    walks: int
    mean_score: float


class BestAnt(Record, frozen=True, kw_only=True, omit_defaults=True):
    ant_id: str
    iteration: int
    path: tuple[str, ...]
    score: float
    source: Source
    self_score: float
    candidate_solution: Any
    evidence: Any
    """A citation of a file or line that does not exist is marked."""
    updated_at: float
    standing: FindingState | None = None
    """Set if its summary is no open finding."""


class CurvePoint(Record, frozen=True, kw_only=True):
    iteration: int
    entropy: float
    tau_max: float
    tau_mean: float
    best_score: float
    mean_score: float


class AntCounts(Record, frozen=True, kw_only=True):
    expected: int
    accepted: int
    rejected: int
    """Results, not ants: an ant that corrected its result is both rejected and accepted."""
    missing: int
    late: int


class Report(Reply, frozen=True, kw_only=True):
    """What a search has found, and what it cost."""

    command: str = "report"
    run_id: str
    state: Phase
    goal: str
    findings: tuple[Finding, ...]
    """The open ones, worst first; at most 300."""
    tally: Tally
    coverage: Coverage | None = None
    owed: Owed | None = None
    unsupported_evidence: dict[str, tuple[str, ...]]
    """By ant, the citations that do not exist."""
    best: BestAnt | None = None
    top_k: tuple[RankedPath, ...] = ()
    convergence_curve: tuple[CurvePoint, ...] = ()
    final_pheromone_stats: Stats | None = None
    iterations_completed: int
    stop_reason: str
    total_tokens_used: int
    ants: AntCounts
    nodes: tuple[NodeEstimate, ...] = ()
    n_never_visited: int = 0
    never_visited: tuple[str, ...] = ()
    """At most the first 1,000."""
    markdown: str | None = None
    findings_path: str | None = None
    """best-solution.md, after a run."""
    ants_run: int | None = None
    """Those that this call of `run` started."""
    cost: Cost = Cost()


class Step(Reply, frozen=True, kw_only=True):
    command: str = "next"
    action: Literal["dispatch", "wait", "map", "score", "analyse", "done"]
    iteration: int
    message: str
    assignments: tuple[Assignment | BriefAssignment, ...] = ()
    waiting_for: tuple[str, ...] = ()
    rejected: tuple[Rejection, ...] = ()
    worker: str | None = None
    """The mapper, scorer or analyst to start."""
    prompt: str | None = None
    output_path: str | None = None
    closed: Update | None = None
    """The iteration that this call closed on its way."""
    best: BestAnt | None = None
    findings: Tally | None = None
    cost: Cost = Cost()
    prompt_path: str | None = None
    """In a brief reply, in place of the prompt."""


class Prompt(Reply, frozen=True, kw_only=True):
    command: str = "prompt"
    worker: str
    prompt: str


class Recorded(Reply, frozen=True, kw_only=True):
    seq: int
    message: str


class Transition(Reply, frozen=True, kw_only=True):
    state: Phase
    previous: Phase
    max_iterations: int
    guards: tuple[Verdict, ...]
    next: str


class Plan(Record, frozen=True, kw_only=True):
    finished: tuple[Assignment, ...]
    running: tuple[Assignment, ...]
    overdue: tuple[Assignment, ...]
    failed: tuple[Assignment, ...]
    respawn: tuple[Assignment, ...]
    scoring_owed: bool
    update_owed: bool


class Resumed(Transition, frozen=True, kw_only=True):
    plan: Plan


class Cleaned(Reply, frozen=True, kw_only=True):
    command: str = "cleanup"
    state: Phase = "archived"
    archive: str
    removed: tuple[str, ...]


class RunningWorker(Record, frozen=True, kw_only=True):
    worker: str
    attempt: int
    pid: int | None
    """None for a callable, and on a cluster."""
    age_seconds: float


class Status(Reply, frozen=True, kw_only=True):
    """Where a session stands. `state` is what its log says, and `health` what the world says."""

    command: str = "status"
    session: str
    run_id: str | None
    task: str = ""
    has_log: bool
    state: SeenPhase
    lifecycle: SeenPhase
    paused_by: dict[str, str] = {}
    """The reason of each actor whose pause holds."""
    health: Health
    resumable: bool
    cleanup_eligible: bool
    reasons: tuple[str, ...]
    evidence: HealthFacts
    iteration: int = 0
    iterations_completed: int = 0
    max_iterations: int = 0
    ants: dict[str, AntStatus] = {}
    best_score: float | None = None
    best_path: tuple[str, ...] = ()
    findings: Tally | None = None
    total_tokens_used: int = 0
    stop_reason: str | None = None
    ended: Ended | None = None
    head: Head | None = None
    triggers: tuple[Trigger, ...] = ()
    """The transitions that this state allows, guards aside."""
    next: str
    cost: Cost = Cost()
    workers: tuple[RunningWorker, ...] = ()


class Attempt(Record, frozen=True, kw_only=True):
    """What a user's guard is shown: who asks for which transition, why, and where the session stands."""

    trigger: Guarded
    actor: str
    reason: str
    status: Status


class Candidate(Record, frozen=True, kw_only=True):
    session: str
    run_dir: str | None
    run_id: str | None
    task: str = ""
    has_log: bool
    state: SeenPhase
    lifecycle: SeenPhase
    health: Health
    resumable: bool
    cleanup_eligible: bool = False
    last_activity: datetime | None
    ended: Ended | None = None
    cost: Cost | None = None
    open_findings: int | None = None
    """Under the goal `findings`."""
    reason: str
    next: str
    tied: bool = False


class Listing(Reply, frozen=True, kw_only=True):
    command: str = "list"
    sessions: tuple[Candidate, ...]


class Verified(Reply, frozen=True, kw_only=True):
    command: str = "verify"
    events: int
    head: str
    torn_bytes: int
    """Of a last commit that was never acknowledged."""


class Written(Reply, frozen=True, kw_only=True):
    folder: str
    written: tuple[str, ...]
    skipped: tuple[str, ...] = ()


class Message(Reply, frozen=True, kw_only=True):
    command: str = "msg"
    id: str | None
    ts: datetime | None
    sender: str = field(name="from")
    to: str
    type: str
    summary: str
    data: Any
    seq: int | None
    """None for another writer's line, which is not in the log."""


class Messages(Reply, frozen=True, kw_only=True):
    command: str = "msg"
    count: int
    messages: tuple[Message, ...]


class BusReport(Reply, frozen=True, kw_only=True):
    """By role: its latest message, its state, or its mailbox's counts."""

    command: str = "msg"
    roles: dict[str, dict[str, Any]]


class Brief(Record, frozen=True, kw_only=True):
    """A scorer's, a mapper's or an analyst's work."""

    role: Role
    iteration: int
    output_path: str
    prompt: str
    results: tuple[dict[str, Any], ...] = ()
    """For a scorer: what the ants found, without their self scores."""
    findings: tuple[dict[str, Any], ...] = ()
    """For a scorer: the findings to judge."""


class Progress(Record, frozen=True, kw_only=True):
    """How far a run is. `on_progress` gets one at every turn."""

    iteration: int
    max_iterations: int
    ants: dict[str, AntStatus]
    best_score: float | None
    open_findings: int | None = None
    new_findings: tuple[str, ...] = ()
    """A line for each that has been reported since the last call."""
    total_tokens_used: int
    note: str
    """What the run is waiting for, besides its own ants."""
    warnings: tuple[str, ...]
    cost: Cost = Cost()


class AntMoment(Record, frozen=True, kw_only=True):
    suggested_path: tuple[str, ...]
    leased_until: datetime | None
    attempts: int
    rejected: bool
    withdrawn: bool
    path: tuple[str, ...] | None
    self_score: float | None = None
    verified_score: float | None = None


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
    best: BestAnt | None = None
    trails: dict[str, TrailLine] = {}
    tau: dict[str, float] = {}
    tau_default: float | None = None
    node_tau: dict[str, float] = {}
    """These five are for the goal `best`."""
    audit_pass: int | None
    owed: Owed | None = None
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


class SessionUnreadable(Event, frozen=True, kw_only=True, tag="watch.unreadable"):
    """A session cannot be read now. Its events follow once it can. This is in no log, so its `seq` is 0."""

    code: str
    message: str
    next: str


class EventsMissed(Event, frozen=True, kw_only=True, tag="watch.missed"):
    """Events were deleted, or cut by a repair, before this consumer got them. This is in no log either."""

    first: int
    last: int
    message: str


Notice = SessionUnreadable | EventsMissed


class Watched(Record, frozen=True, kw_only=True):
    """One event, and the session that it is of."""

    session: str
    run_dir: str | None
    run_id: str | None
    cursor: str
    """Give it to `watch` to go on after this item."""
    event: Event
