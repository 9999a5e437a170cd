"""Events, as lines of the timeline and of the audit table."""

from collections.abc import Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from swarm_es.domain import events as e
from swarm_es.domain.documents import listing
from swarm_es.domain.findings.check import flagged
from swarm_es.domain.findings.events import FindingReported, ResultChecked
from swarm_es.domain.records import Record, Trail, Verdict
from swarm_es.projections.escaping import one_line
from swarm_es.projections.timeline import ants_of, describe
from swarm_es.projections.view.limits import line

CHATTER_TYPES = (e.MessageSent, e.Heartbeat, e.MailboxRead, e.ForeignMessage)
MISSING = "had no valid result at the close"


class Row(Struct, kw_only=True, array_like=True, gc=False):
    """Sent as an array, since there are many: `moment.js` names the fields again, in this order."""

    seq: int
    commit: int
    """The last event of its commit. State exists only there."""
    at: int
    type: str
    actor: str
    text: str
    about: str
    """The ant, if it concerns only one, or the first that is in trouble."""
    trouble: bool


class AuditEntry(Record, frozen=True, kw_only=True):
    seq: int
    guards: tuple[Verdict, ...] = ()
    seen: str = ""
    move: tuple[str, str, str] | None = None
    """The arrow that it took: source, target and trigger."""


def milliseconds(event: e.Event) -> int:
    return int(event.at.timestamp() * 1000)


def row(event: e.Event, commit: int, invented: Mapping[str, Sequence[str]]) -> Row:
    """`invented` has each ant's citations that do not exist."""
    troubles = _ants_in_trouble(event)
    ants = list(troubles)[:1] or ants_of(event)
    text = line(describe(event))
    if isinstance(event, e.IterationClosed) and troubles:
        text = line(f"{listing(map(' '.join, troubles.items()), 3)}; {text}")
    elif isinstance(event, e.ResultReceived | FindingReported):
        text = one_line(flagged(text, invented.get(ants[0], ())))
    return Row(
        seq=event.seq,
        commit=commit,
        at=milliseconds(event),
        type=event.type,
        actor=line(event.actor),
        text=text,
        about=line(ants[0]) if len(ants) == 1 or isinstance(event, e.MessageSent) else "",
        trouble=bool(troubles) or _is_trouble(event),
    )


def _ants_in_trouble(event: e.Event) -> dict[str, str]:
    """Of an event that concerns many, each with why."""
    if isinstance(event, e.ScoresRecorded):
        return event.failures
    if not isinstance(event, e.IterationClosed):
        return dict.fromkeys(event.missing, MISSING) if isinstance(event, e.IterationEnded) else {}
    far_off = {trail.ant_id: why_flagged(trail) for trail in event.trails if trail.flagged}
    return far_off | dict.fromkeys(event.missing, MISSING)


def misclaim(trail: Trail) -> str:
    """How a flagged ant's own score differs from the verified one."""
    return "" if not trail.flagged else "too much" if trail.self_score > trail.score else "too little"


def why_flagged(trail: Trail) -> str:
    return f"claimed {misclaim(trail)}: it claimed {trail.self_score:.4g} and scored {trail.score:.4g}"


def _is_trouble(event: e.Event) -> bool:
    """What someone who is looking for a fault should see first."""
    match event:
        case e.ResultRejected() | e.ResultLate() | e.LogRepaired() | e.CommandRefused() | e.WorkWithdrawn():
            return True
        case e.AttemptEnded():
            return event.ending != "done"
        case ResultChecked():
            return bool(event.not_found)
        case FindingReported():
            return event.report.spot.problem is not None
        case e.TransitionAttempted():
            return event.target in (None, "stale_candidate", "failed", "abandoned")
        case e.DismissalAttempted():
            return event.stamp is None
        case e.DisputeChanged():
            return event.claim is not None
        case e.HealthObserved():
            return event.health not in ("fresh", "idle")
    return False


def audit_entry(event: e.Event) -> AuditEntry:
    if not isinstance(
        event, e.TransitionAttempted | e.DismissalAttempted | e.ConfirmationAsked | e.CommandRefused
    ):
        return AuditEntry(seq=event.seq)
    move = None
    if isinstance(event, e.TransitionAttempted) and event.target:
        move = (event.source, event.target, event.trigger)
    signs = () if isinstance(event, e.CommandRefused) else event.evidence.findings
    is_question = isinstance(event, e.ConfirmationAsked)  # Its one guard that failed is what it asks for.
    guards = [verdict for verdict in event.guards if verdict.passed or not is_question]
    return AuditEntry(
        seq=event.seq,
        guards=tuple(replace(verdict, evidence=line(verdict.evidence)) for verdict in guards),
        seen=line(listing((f"{found.item}: {found.detail}" for found in signs), 3)),
        move=move,
    )
