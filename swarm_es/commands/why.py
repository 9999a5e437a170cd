"""`why`: the events behind a figure or a state."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

from msgspec.structs import replace

from swarm_es.audit.rules.owed import owed
from swarm_es.commands.status import status
from swarm_es.domain import events as e
from swarm_es.domain import views
from swarm_es.domain.documents import brief, counted, listing
from swarm_es.domain.errors import InvalidInput
from swarm_es.domain.findings import events as f
from swarm_es.domain.findings import verdicts
from swarm_es.domain.findings.fold import FOLDS
from swarm_es.domain.findings.records import count_lines
from swarm_es.domain.records import Trail, iteration_of
from swarm_es.domain.replies import Deposit, Explanation, LedgerLine
from swarm_es.domain.search.pheromone import edge_key, evaporated
from swarm_es.domain.search.scoring import all_trails, over_claimed
from swarm_es.domain.search.space import Walked
from swarm_es.domain.state import State
from swarm_es.domain.work.results import is_ant_id, was_dispatched
from swarm_es.engine import rounds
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
        return _state(journal, state, history) if subject == "state" else _stop(state, history)
    nodes = [_node_number(state, name) for name in names]
    if not state.has_scores:
        return _reading(state, history, subject, state.space.names(nodes))
    return _edge(state, history, *nodes) if subject == "edge" else _node(state, history, *nodes)


def _node_number(state: State, name: str) -> int:
    if (number := state.space.find(name)) is None:
        raise InvalidInput("no_such_node", f"{brief(name)} is not a node of the task space.", ("report",))
    return number


def _reading(state: State, history: History, subject: str, names: Sequence[str]) -> Explanation:
    """An audit lays no pheromone. What it knows of a file is who was given it, and what was found there."""
    ledger, to_read, said = state.ledger, owed(state.ledger).to_read, []
    for name in names:
        found = [
            f"{entry.id} ({entry.state})" for entry in ledger.ranked() if name in (entry.file, entry.node)
        ]
        if name in ledger.files:
            unread, due = count_lines(ledger.unread(name)), count_lines(to_read.get(name, ()))
            said.append(
                f"{name} has {counted(ledger.files[name][1], 'line')}: {unread:,} unread, {due:,} owed."
            )
        said.append(f"Findings in {name}: {listing(found) or 'none'}.")

    given = {
        orders.ant_id
        for iteration in range(1, state.iteration + 1)
        for orders in rounds.recorded_orders(state, history, iteration)[1]
        if {*orders.suggested_path, *(part.file for part in orders.reading)}.intersection(names)
    }
    dealt = history.of_type(e.IterationOpened, e.OrdersAdded)
    events = tuple(event for event in dealt if given.intersection(timeline.ants_of(event)))
    return Explanation(subject=f"{subject} {' - '.join(names)}", summary=" ".join(said), events=events)


def _closings(state: State, history: History) -> Iterator[e.IterationClosed]:
    return (history.event(e.IterationClosed, closed.closed_seq) for closed in state.scored)


def _line(
    closed: e.IterationClosed, before: float, kept: float, after: float, share: Callable[[Walked], float]
) -> LedgerLine:
    """`share` says how much of a path's deposit comes here."""
    walks = [(trail, trail.deposit, False) for trail in closed.trails]
    laid = tuple(
        Deposit(ant_id=trail.ant_id, score=trail.score, amount=amount * part, elite=elite)
        for trail, amount, elite in [*walks, (closed.best, closed.elite_deposit, True)]
        if (part := share(trail.path))
    )
    clipping = after - kept - sum(deposit.amount for deposit in laid)
    return LedgerLine(
        iteration=closed.iteration,
        seq=closed.seq,
        before=before,
        evaporation=kept - before,
        deposits=laid,
        clipping=clipping if abs(clipping) > 1e-12 else 0.0,
        after=after,
    )


def _edge(state: State, history: History, a: int, b: int) -> Explanation:
    moves, key = state.space.moves, edge_key(a, b)
    subject = "edge " + " - ".join(state.space.names((a, b)))
    if a == b or (moves is not None and not moves & {(a, b), (b, a)}):
        raise InvalidInput("no_such_edge", f"The task space has no {subject}.", ("report",))

    def times_walked(path: Walked) -> int:
        return sum(edge_key(*hop) == key for hop in pairwise(path))

    tau, ledger = state.first_aco.tau_init, []
    for closed in _closings(state, history):
        kept = evaporated(tau, state.scored[closed.iteration - 1].aco)
        after = next((value for x, y, value in closed.deposited.edges if edge_key(x, y) == key), kept)
        ledger.append(_line(closed, tau, kept, after, times_walked))
        tau = after
    return _pheromone(subject, tau, f", against {state.pheromone.default:.4f} on an untouched edge", ledger)


def _node(state: State, history: History, node: int) -> Explanation:
    tau, ledger = state.first_aco.tau_init, []
    for closed in _closings(state, history):
        after = dict(closed.deposited.nodes).get(node, tau)
        ledger.append(_line(closed, tau, tau, after, lambda path: path.count(node) / 2))
        tau = after
    remark = "; a node gets half of each deposit, and does not evaporate"
    return _pheromone(f"node {state.space.nodes[node]}", tau, remark, ledger)


def _pheromone(subject: str, tau: float, remark: str, ledger: list[LedgerLine]) -> Explanation:
    ants = [deposit.ant_id for line in ledger for deposit in line.deposits if not deposit.elite]
    walkers = f"Walked by {listing(ants)}." if ants else "No ant of a closed iteration walked it."
    summary = f"Its pheromone is {tau:.4f}{remark}. {walkers}"
    return Explanation(subject=subject, summary=summary, value=tau, ledger=tuple(ledger))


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
    trails = all_trails(state) if state.has_scores else ()
    trail = next((trail for trail in trails if trail.ant_id == ant_id), None)
    summary = _scoring(trail, received, events) if trail else _unscored(state, received, events)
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
        value=trail.score if trail else None,
        assignment=assignment,
        result=received.result.body if received else None,
    )


def _scoring(trail: Trail, received: e.ResultReceived | None, events: tuple[e.Event, ...]) -> str:
    text = f"It claimed {trail.self_score:g}, and scored {trail.score:.4g} ({trail.source})"
    given = [event.scores.get(trail.ant_id) for event in events if isinstance(event, e.ScoresRecorded)]
    if trail.source == "fallback_self" and received:
        text += (
            f": its claim, times its confidence of {received.result.self_confidence:g}, times the discount"
        )
    elif given and given[-1] and given[-1].rationale:
        text += f": {given[-1].rationale}"
    halved = ", halved because it over-claimed" if over_claimed(trail) else ""
    flagged = " The gap flags it." if trail.flagged else ""
    return f"{text}.{flagged} It laid {trail.deposit:.4g} on each edge of its path{halved}."


def _unscored(state: State, received: e.ResultReceived | None, events: tuple[e.Event, ...]) -> str:
    if received and not state.has_scores:
        return f"It made {counted(sum(isinstance(event, f.FindingReported) for event in events), 'report')}."
    if isinstance(received, e.ResultLate):
        return "Its result came late, so it is on record but was not scored."
    if received:
        return "Its result is in, and its iteration has not closed."
    return "It has no valid result." + (f" Last: {timeline.describe(events[-1])}." if events else "")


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


def _stop(state: State, history: History) -> Explanation:
    causes = [f"{check.rule}: {check.detail}" for check in views.stop_causes(state)]
    reason = views.stop_reason(state)
    summary = (
        "It has not stopped." if reason == "in_progress" else f"It stopped on {'; '.join(causes) or reason}."
    )
    if not state.has_scores and not (due := owed(state.ledger)).is_complete:
        summary += f" Still owed: {due}."
    last_pass = state.ledger.last_pass
    found = history.of_type(
        f.PassBegan, e.StopChecked, e.TransitionAttempted, first=last_pass.seq if last_pass else 1
    )
    events = tuple(event for event in found if not _is_routine(event))
    return Explanation(subject="stop", summary=summary, checks=views.stop_checks(state), events=events)
