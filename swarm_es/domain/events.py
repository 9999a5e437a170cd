"""Every fact that a log can hold. Tags and fields are the stored format: see docs/log-format.md."""

from datetime import UTC, datetime
from typing import Annotated, Any, ClassVar

from msgspec import Meta, Struct, field

from swarm_es.domain.records import (
    AttemptKind,
    Ending,
    Health,
    HealthFacts,
    Identity,
    Orders,
    Phase,
    Rejection,
    Result,
    RuleCheck,
    Score,
    Settings,
    Trail,
    Trigger,
    Verdict,
)
from swarm_es.domain.search.pheromone import Deposited, Stats

FORMAT = 3
EPOCH = datetime.fromtimestamp(0, UTC)


class Event(Struct, frozen=True, kw_only=True, tag_field="type", gc=False):
    """A fact. Its first three fields are stamped when it is committed."""

    since: ClassVar[int] = 1
    """The oldest format that can hold this event as it is written today."""

    seq: int = 0
    at: datetime = EPOCH
    actor: str = ""

    @property
    def type(self) -> str:
        return str(self.__struct_config__.tag)


class SessionStarted(Event, frozen=True, kw_only=True, tag="session.started"):
    format: Annotated[int, Meta(le=FORMAT)]
    identity: Identity
    skill: str
    task: str
    seed: int
    settings: Settings
    discovered: tuple[str, ...]
    roles: dict[str, str]


class SessionImported(Event, frozen=True, kw_only=True, tag="session.imported"):
    source: str
    status: Phase
    notes: tuple[str, ...]


class SessionForked(Event, frozen=True, kw_only=True, tag="session.forked"):
    since: ClassVar[int] = 2
    identity: Identity
    parent_run_id: str
    parent_session: str
    parent_seq: int
    parent_hash: str


class SessionEdited(Event, frozen=True, kw_only=True, tag="session.edited"):
    """Someone wrote team-session.json by hand."""

    kept: dict[str, Any] = {}
    discarded: dict[str, Any] = {}
    run_id: str | None = None
    status: str | None = None
    unreadable: str | None = None


class DisputeChanged(Event, frozen=True, kw_only=True, tag="session.disputed"):
    """A hand edit claims a status that the guards refused; with no claim, that is settled."""

    claim: str | None


class ConfigChanged(Event, frozen=True, kw_only=True, tag="config.changed"):
    since: ClassVar[int] = 3  # An older version would pass users' guards by.
    keys: tuple[str, ...]
    settings: Settings
    """Without the task space, which cannot change."""
    max_iterations: int
    guards_removed: tuple[str, ...] = ()
    """Each as `NAME on TRIGGER`."""


class LogRepaired(Event, frozen=True, kw_only=True, tag="log.repaired"):
    damage: str
    lines_lost: int
    kept_as: str
    lost_head: str | None
    """The hash that team-session.json named. Until that file is rebuilt, it must not condemn the new log."""


class LogUpgraded(Event, frozen=True, kw_only=True, tag="log.upgraded"):
    """The lines that follow may be of this format. Those before it stay as they are."""

    format: Annotated[int, Meta(le=FORMAT)]


class IterationOpened(Event, frozen=True, kw_only=True, tag="iteration.opened"):
    since: ClassVar[int] = 2
    iteration: int
    orders: tuple[Orders, ...]
    briefing: str


class OrdersAdded(Event, frozen=True, kw_only=True, tag="orders.added"):
    """One more ant for the open iteration."""

    since: ClassVar[int] = 3
    orders: Orders


class WorkOrdered(Event, frozen=True, kw_only=True, tag="work.ordered"):
    """For a mapper or a scorer that works beside the ants."""

    since: ClassVar[int] = 3
    worker: str
    findings: dict[str, str] = {}
    """For a scorer: the ids to judge, each with the digest of its code."""


class WorkWithdrawn(Event, frozen=True, kw_only=True, tag="work.withdrawn"):
    """These workers are not started again, nor waited for. A result that still comes is kept."""

    since: ClassVar[int] = 3
    workers: tuple[str, ...]
    reason: str


class AntsLeased(Event, frozen=True, kw_only=True, tag="ants.leased"):
    """With no `until`, the ants are handed to the runner, which proves life with locks."""

    ants: tuple[str, ...]
    until: datetime | None
    respawn: bool


class Heartbeat(Event, frozen=True, kw_only=True, tag="ant.heartbeat"):
    ant_id: str


class RunnerStarted(Event, frozen=True, kw_only=True, tag="runner.started"):
    since: ClassVar[int] = 2
    has_scorer: bool
    """It was given one, so a later run that has none would let verification lapse."""


class UsageReported(Event, frozen=True, kw_only=True, tag="usage.reported"):
    """A coordinator's figures for a worker that it started. They replace the worker's own claim."""

    since: ClassVar[int] = 2
    worker: str
    tokens: int | None
    usd: float | None


class AttemptStarted(Event, frozen=True, kw_only=True, tag="attempt.started"):
    since: ClassVar[int] = 2
    worker: str
    number: int
    kind: AttemptKind
    note: str
    """What precedes the prompt on a retry."""
    scores_version: str | None = None


class AttemptEnded(Event, frozen=True, kw_only=True, tag="attempt.ended"):
    since: ClassVar[int] = 2
    worker: str
    number: int
    ending: Ending
    reason: str
    tokens: int | None
    """Measured by the agent's CLI. It replaces what the ant claimed during this attempt."""
    usd: float | None = None
    at_least: bool = False
    model: str | None = None
    session_id: str | None = None
    wait_seconds: float | None = None
    scores_version: str | None = None
    """If it is not the one at the start, the scores file changed while this worker ran."""
    traceback: str | None = None
    """Of a Python worker that raised."""


class WorkersKilled(Event, frozen=True, kw_only=True, tag="workers.killed"):
    """An operator ended these attempts and leases. A result that still comes is kept."""

    since: ClassVar[int] = 3
    workers: tuple[str, ...]
    leases: tuple[str, ...]
    reason: str


class ResultReceived(Event, frozen=True, kw_only=True):
    ant_id: str
    file: str | None
    tokens: int
    result: Result


class ResultAccepted(ResultReceived, frozen=True, kw_only=True, tag="result.accepted"):
    warnings: tuple[str, ...]
    voided_scores: str | None = None
    """The version of a scores file that was written before this result."""


class ResultLate(ResultReceived, frozen=True, kw_only=True, tag="result.late"):
    pass


class ResultRejected(Event, frozen=True, kw_only=True, tag="result.rejected"):
    ant_id: str | None
    file: str | None
    tokens: int
    reason: str
    digest: str
    body: Any


class ScoresRecorded(Event, frozen=True, kw_only=True, tag="scores.recorded"):
    iteration: int
    scores: dict[str, Score]
    failures: dict[str, str] = {}
    file_version: str | None = None


class IterationClosed(Event, frozen=True, kw_only=True, tag="iteration.closed"):
    iteration: int
    trails: tuple[Trail, ...]
    best: Trail
    """The best so far, this iteration included."""
    elite_deposit: float
    deposited: Deposited
    stats: Stats
    mean_score: float
    rejected: tuple[Rejection, ...]
    missing: tuple[str, ...]


class IterationEnded(Event, frozen=True, kw_only=True, tag="iteration.ended"):
    """The close of an iteration whose ants get no scores."""

    since: ClassVar[int] = 3
    iteration: int
    rejected: tuple[Rejection, ...]
    missing: tuple[str, ...]
    is_exhausted: bool
    """There was nothing more to hand out."""


class StopChecked(Event, frozen=True, kw_only=True, tag="stop.checked"):
    iteration: int
    checks: tuple[RuleCheck, ...]


class FeedbackGiven(Event, frozen=True, kw_only=True, tag="feedback.given"):
    text: str


class RoleRequested(Event, frozen=True, kw_only=True, tag="role.requested"):
    """`next` has asked the coordinator for a scorer, a mapper or an analyst."""

    role: str
    worker: str | None = None


class ReportWritten(Event, frozen=True, kw_only=True, tag="report.written"):
    analysis: str | None
    """The analyst's best-solution.md, if there is one."""


class TransitionAttempted(Event, frozen=True, kw_only=True, tag="transition.attempted"):
    trigger: Trigger
    source: Phase
    target: Phase | None
    """None if it was refused."""
    reason: str
    guards: tuple[Verdict, ...]
    health: Health
    evidence: HealthFacts
    iterations: int = 0
    """How many an `extend` adds."""
    by_runner: bool = False
    """A pause that a run made itself, which any later run may take up."""


class ConfirmationAsked(Event, frozen=True, kw_only=True, tag="confirmation.asked"):
    """Every other guard passed, and the operator was asked. It is no refusal."""

    since: ClassVar[int] = 2
    action: str
    reason: str
    guards: tuple[Verdict, ...]
    evidence: HealthFacts


class CommandRefused(Event, frozen=True, kw_only=True, tag="command.refused"):
    """A guard stopped a command that is no transition."""

    since: ClassVar[int] = 2
    command: str
    guards: tuple[Verdict, ...]


class HealthObserved(Event, frozen=True, kw_only=True, tag="health.observed"):
    health: Health
    reasons: tuple[str, ...]
    evidence: HealthFacts


class DismissalAttempted(Event, frozen=True, kw_only=True, tag="dismissal.attempted"):
    item: str
    stamp: str | None
    """None if it was refused."""
    reason: str
    guards: tuple[Verdict, ...]
    evidence: HealthFacts


class MessageSent(Event, frozen=True, kw_only=True, tag="message.sent"):
    number: int
    sender: str = field(name="from")
    to: str
    kind: str
    summary: str
    data: dict[str, Any] | None


class MailboxRead(Event, frozen=True, kw_only=True, tag="mailbox.read"):
    role: str
    through: int
    unread: int = 0
    """Those that came for the role while these were being delivered."""


class ForeignMessage(Event, frozen=True, kw_only=True, tag="message.foreign"):
    """Another writer's line in messages.jsonl. It is not in the log, so its `seq` is 0."""

    id: str | None
    sender: str = field(name="from")
    to: str
    kind: str
    summary: str
    data: Any


def upgrade_before(event: Event, current_format: int) -> LogUpgraded | None:
    """A log keeps its format until an event needs a newer one."""
    return LogUpgraded(format=FORMAT) if event.since > current_format else None
