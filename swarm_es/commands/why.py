"""`why`: the events behind a figure or a state."""

from msgspec.structs import replace

from swarm_es.commands.status import status
from swarm_es.domain import events as e
from swarm_es.domain import views
from swarm_es.domain.documents import brief, listing
from swarm_es.domain.errors import InvalidInput
from swarm_es.domain.findings import events as f
from swarm_es.domain.findings import verdicts
from swarm_es.domain.findings.fold import FOLDS
from swarm_es.domain.records import iteration_of
from swarm_es.domain.replies import Explanation
from swarm_es.domain.state import State
from swarm_es.domain.work.results import is_ant_id, was_dispatched
from swarm_es.engine import rounds
from swarm_es.engine.goal import goal_of
from swarm_es.engine.journal import Journal
from swarm_es.engine.loaded import LoadedSession
from swarm_es.log.history import History
from swarm_es.projections import timeline

_ARGUMENTS = {"edge": 2, "node": 1, "ant": 1, "finding": 1, "state": 0, "stop": 0}
_ABOUT_A_WORKER = (
    *(e.WorkOrdered, e.RoleRequested, e.AntsLeased, e.AttemptStarted, e.AttemptEnded, e.UsageReported),
    *(e.WorkWithdrawn, e.WorkersKilled, e.ResultAccepted, e.ResultLate, e.ResultRejected, e.ScoresRecorded),
    *(f.ResultChecked, f.FindingReported, f.FindingsReviewed, f.MapRecorded),
)


def why(journal: Journal, subject: str, names: tuple[str, ...]) -> Explanation:
    if _ARGUMENTS.get(subject) != len(names):
        message = "Ask one of: why edge A B, why node N, why ant ID, why finding ID, why state, why stop."
        raise InvalidInput("invalid_usage", message, ("why", "stop"))
    state, history = journal.read_state()
    if subject == "ant":
        return _ant(journal, state, history, names[0])
    if subject == "finding":
        return _finding(LoadedSession(state, history), names[0])
    if subject in ("state", "stop"):
        return _state(journal, state, history) if subject == "state" else _stop(journal, state, history)
    nodes = [_node_number(state, name) for name in names]
    return goal_of(journal, state).why_place(state, history, subject, nodes)


def _node_number(state: State, name: str) -> int:
    if (number := state.space.find(name)) is None:
        raise InvalidInput("no_such_node", f"{brief(name)} is not a node of the task space.", ("report",))
    return number


def _ant(journal: Journal, state: State, history: History, ant_id: str) -> Explanation:
    """Of any other worker, the log has no prompt and no result, so only its events are given."""
    is_ant = was_dispatched(state, ant_id)
    later = history.of_type(*_ABOUT_A_WORKER, first=state.opened_seq(iteration_of(ant_id)) if is_ant else 1)
    events = tuple(event for event in later if ant_id in timeline.ants_of(event))
    if not (is_ant or (events and not is_ant_id(ant_id))):
        raise InvalidInput("no_such_ant", f"No ant {brief(ant_id)} was dispatched.", ("log",))
    raised = [event.traceback for event in events if isinstance(event, e.AttemptEnded) and event.traceback]
    told = Explanation(subject=ant_id, summary="", traceback=raised[-1] if raised else None, events=events)
    if not is_ant:
        return replace(told, summary=f"Last: {timeline.describe(events[-1])}.")
    briefing, all_orders = rounds.recorded_orders(state, history, iteration_of(ant_id))
    orders = next(orders for orders in all_orders if orders.ant_id == ant_id)
    received = next((event for event in events if isinstance(event, e.ResultReceived)), None)
    summary, score = goal_of(journal, state).why_result(state, ant_id, received, events)
    if not summary:
        summary = "It has no valid result." + (f" Last: {timeline.describe(events[-1])}." if events else "")
    if invented := state.ledger.not_found.get(ant_id):
        summary += f" Its evidence is unsupported: {listing(invented)} not found."
    assignment = rounds.to_assignment(journal.layout, state, orders, briefing)
    if orders.digests and rounds.CHANGED in assignment.prompt:
        summary += " Some of the text that it was shown has changed since, so its prompt no longer has that."
    if notes := [event.note for event in events if isinstance(event, e.AttemptStarted)]:
        assignment = replace(assignment, prompt=notes[-1] + assignment.prompt)
    return replace(
        told,
        subject=f"ant {ant_id}",
        summary=summary,
        value=score,
        assignment=assignment,
        result=received.result.body if received else None,
    )


def _finding(loaded: LoadedSession, name: str) -> Explanation:
    ledger, entry = loaded.ledger, verdicts.named(loaded.ledger, name)
    ids = {entry.id, *(duplicate for duplicate in ledger.merged if ledger.find(duplicate) is entry)}

    def is_about(event: e.Event) -> bool:
        match event:
            case f.FindingEvent():
                return event.finding in ids or getattr(event, "to", None) in ids
            case f.FindingsMoved():
                return any(move.report in entry.reports for move in event.moves)
        return isinstance(event, f.FindingsReviewed | f.OwedWaived) and not ids.isdisjoint(event.findings)

    events = tuple(filter(is_about, loaded.history.of_type(*FOLDS)))
    origin = [] if entry.is_new else ["It is known from the baseline, or from a triage file."]
    if ants := ledger.ants_of(entry):
        origin.append(f"Reported by {listing(ants)}.")
    if entry.first_pass:
        origin.append(f"It was first found in pass {entry.first_pass}.")
    reason = entry.reason or (
        "no scorer has judged it" if entry.state == "unchecked" else "no reason was given"
    )
    return Explanation(
        subject=f"finding {entry.id}",
        summary=" ".join([f"It is {entry.state}: {reason.rstrip('.')}.", *origin]),
        finding=loaded.findings([entry])[0],
        events=events,
    )


def _state(journal: Journal, state: State, history: History) -> Explanation:
    now = status(journal)
    audit = history.of_type(*timeline.AUDIT_TYPES, first=2)
    events = tuple(event for event in audit if not _is_routine(event))
    moves = [event for event in events if isinstance(event, e.TransitionAttempted) and event.target]
    cause = "as it began"
    if moves:
        cause = f"since {moves[-1].actor} did {timeline.describe(moves[-1])} at event {moves[-1].seq}"
    summary = f"It is {state.phase} {cause}. Health is {now.health}: {listing(now.reasons, 3)}."
    return Explanation(subject="state", summary=summary, events=events)


def _is_routine(event: e.Event) -> bool:
    return (
        isinstance(event, e.TransitionAttempted) and event.trigger == "dispatch" and event.target is not None
    )


def _stop(journal: Journal, state: State, history: History) -> Explanation:
    causes = [f"{check.rule}: {check.detail}" for check in views.stop_causes(state)]
    reason = views.stop_reason(state)
    summary = (
        "It has not stopped." if reason == "in_progress" else f"It stopped on {'; '.join(causes) or reason}."
    )
    if (due := goal_of(journal, state).owed(state)) and not due.is_complete:
        summary += f" Still owed: {due}."
    last_pass = state.ledger.last_pass
    found = history.of_type(
        f.PassBegan, e.StopChecked, e.TransitionAttempted, first=last_pass.seq if last_pass else 1
    )
    events = tuple(event for event in found if not _is_routine(event))
    return Explanation(subject="stop", summary=summary, checks=views.stop_checks(state), events=events)
