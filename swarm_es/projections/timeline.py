"""One readable line for each event."""

from collections.abc import Iterable

from swarm_es.domain import events as e
from swarm_es.domain.documents import counted, listing
from swarm_es.domain.findings import events as findings
from swarm_es.domain.findings.claims import summary_of
from swarm_es.domain.records import Reading
from swarm_es.domain.work.cost import Bill, Cost, total

AUDIT_TYPES = (
    e.SessionStarted,
    e.SessionImported,
    e.SessionForked,
    e.SessionEdited,
    e.DisputeChanged,
    e.ConfigChanged,
    e.LogRepaired,
    e.LogUpgraded,
    e.ConfirmationAsked,
    e.CommandRefused,
    e.TransitionAttempted,
    e.DismissalAttempted,
    e.WorkersKilled,
    e.HealthObserved,
    findings.BaselineTaken,
    findings.FindingDismissed,
    findings.FindingReopened,
    findings.FindingRated,
    findings.DecisionsUndone,
    findings.PassBegan,
    findings.OwedWaived,
    e.WorkWithdrawn,
)


def ants_of(event: e.Event) -> tuple[str, ...]:
    """The workers that an event is about."""
    match event:
        case e.ResultReceived() | e.ResultRejected() | e.Heartbeat():
            return (event.ant_id,) if event.ant_id else ()
        case e.AttemptStarted() | e.AttemptEnded() | e.UsageReported() | e.WorkOrdered():
            return (event.worker,)
        case e.RoleRequested() | findings.MapRecorded() | findings.FindingsReviewed():
            return (event.worker,) if event.worker else ()
        case e.IterationOpened():
            return tuple(orders.ant_id for orders in event.orders)
        case e.OrdersAdded():
            return (event.orders.ant_id,)
        case e.WorkWithdrawn():
            return event.workers
        case e.IterationEnded():
            return event.missing
        case e.AntsLeased():
            return event.ants
        case e.WorkersKilled():
            return (*event.workers, *event.leases)
        case e.ScoresRecorded():
            return (*event.scores, *event.failures)
        case e.IterationClosed():
            return (*(trail.ant_id for trail in event.trails), *event.missing)
        case e.MessageSent() | e.ForeignMessage():
            return (event.sender, event.to)
    return findings.ants_of(event)


def describe(event: e.Event) -> str:
    return _work(event) or findings.describe(event) or _session(event)


def ranges(parts: Iterable[Reading]) -> list[str]:
    return [f"{part.file}:{part.first_line}-{part.last_line}" for part in parts]


def _work(event: e.Event) -> str:
    match event:
        case e.MessageSent() | e.ForeignMessage():
            return f"{event.sender} to {event.to} [{event.kind}]: {event.summary}"
        case e.MailboxRead():
            return f"{event.role} read its mailbox"
        case e.Heartbeat():
            return f"{event.ant_id} is alive"
        case e.IterationOpened():
            ants = f" with {counted(len(event.orders), 'ant')}" if event.orders else ""
            return f"iteration {event.iteration} opened{ants}"
        case e.OrdersAdded(orders=orders):
            given = listing(ranges(orders.reading) or orders.suggested_path, 3)
            return f"{orders.ant_id} is given {given}; {orders.why}"
        case e.WorkOrdered():
            return f"{event.worker} is given {listing(event.findings, 5) or 'the outline'}"
        case e.WorkWithdrawn():
            return f"{listing(event.workers, 5)} withdrawn: {event.reason}"
        case e.AntsLeased():
            term = f"leased until {event.until:%Y-%m-%d %H:%M:%S}" if event.until else "handed to the runner"
            return f"{listing(event.ants, 5)} {term}"
        case e.AttemptStarted():
            return f"{event.worker} started, attempt {event.number}"
        case e.AttemptEnded():
            cost = total([Bill(tokens=event.tokens, usd=event.usd, at_least=event.at_least)])
            measured = "" if event.tokens is None and event.usd is None else f" ({cost})"
            return f"{event.worker} attempt {event.number}: {event.ending}{measured}{_aside(event.reason)}"
        case e.UsageReported():
            return f"{event.worker} cost {Cost(tokens=event.tokens, usd=event.usd)}"
        case e.RunnerStarted():
            return "a runner took over" + ", with a scorer" * event.has_scorer
        case e.ResultReceived():
            names, did = event.result.body.get("path"), "handed in its result"
            if isinstance(names, list) and event.result.self_confidence:
                did = f"walked {' > '.join(map(str, names))} and claims {event.result.self_score:g}"
            return f"{event.ant_id} {did}. {summary_of(event.result.body.get('candidate_solution'))}".rstrip()
        case e.ResultRejected():
            return f"{event.ant_id or event.file or 'a submission'}: {event.reason}"
        case e.ScoresRecorded():
            scores = [f"{name} {score.value:.4g}" for name, score in event.scores.items()]
            failures = [f"{name} failed: {why}" for name, why in event.failures.items()]
            return listing([*failures, *scores], 5) or "the scorer's file was read"
        case e.IterationClosed() | e.IterationEnded():
            missing = f"; missing {listing(event.missing, 5)}" if event.missing else ""
            return f"iteration {event.iteration} closed{_figures(event)}{missing}"
        case e.StopChecked():
            return "; ".join(f"stop: {check.detail}" for check in event.checks if check.fired) or "go on"
        case e.FeedbackGiven():
            return event.text
        case e.RoleRequested():
            return f"{event.worker or f'the {event.role}'} is due"
        case e.ReportWritten():
            return "the analyst's report" if event.analysis else "the built-in report"
    return ""


def _figures(event: e.IterationClosed | e.IterationEnded) -> str:
    """An audit of format 2 recorded some, but they mean nothing."""
    if isinstance(event, e.IterationEnded) or event.best.source == "findings":
        return ""
    return f": mean {event.mean_score:.4f}, best so far {event.best.score:.4f} by {event.best.ant_id}"


def _aside(reason: str) -> str:
    return f" ({reason})" if reason else ""


def _session(event: e.Event) -> str:
    match event:
        case e.SessionStarted():
            return f"run {event.identity.run_id} started. {event.task}".rstrip()
        case e.SessionImported():
            return f"imported from {event.source} as {event.status}. {'; '.join(event.notes)}".rstrip()
        case e.SessionForked():
            return f"run {event.identity.run_id} forked from {event.parent_run_id} at {event.parent_seq}"
        case e.SessionEdited():
            asked = f", asking for {event.status}" if event.status else ""
            kept, discarded = listing(event.kept) or "nothing", listing(event.discarded) or "nothing"
            return f"team-session.json was edited{asked}: kept {kept}; discarded {discarded}"
        case e.DisputeChanged():
            return f"the claim to be {event.claim} is disputed" if event.claim else "the dispute is settled"
        case e.ConfigChanged():
            removed = "".join(f"; removed the guard {guard}" for guard in event.guards_removed)
            return f"changed {listing(event.keys) or 'no setting'}{removed}"
        case e.WorkersKilled():
            return f"killed {listing(ants_of(event), 5) or 'nothing'}{_aside(event.reason)}"
        case e.LogRepaired():
            return f"{event.damage}; {event.lines_lost} lines were set aside in {event.kept_as}"
        case e.LogUpgraded():
            return f"the log is of format {event.format} from here on"
        case e.ConfirmationAsked():
            return f"{event.action}: a confirmation was asked for"
        case e.CommandRefused():
            return f"{event.command}: {_refused(event)}"
        case e.TransitionAttempted():
            outcome = f"{event.source} to {event.target}" if event.target else _refused(event)
            return f"{event.trigger}: {outcome}{_aside(event.reason)}"
        case e.DismissalAttempted():
            return f"dismiss {event.item}: {'granted' if event.stamp else _refused(event)} ({event.reason})"
        case e.HealthObserved():
            return f"{event.health}: {listing(event.reasons, 2)}"
    return event.type


def _refused(event: e.TransitionAttempted | e.DismissalAttempted | e.CommandRefused) -> str:
    return "refused by " + listing(verdict.guard for verdict in event.guards if not verdict.passed)
