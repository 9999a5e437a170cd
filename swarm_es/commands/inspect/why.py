"""`why`: the events behind a figure or a state."""

from collections.abc import Callable, Iterator
from itertools import pairwise

from msgspec.structs import replace

from swarm_es.commands.lifecycle.status import status
from swarm_es.domain import events as e
from swarm_es.domain import views
from swarm_es.domain.debug_replies import Deposit, Explanation, LedgerLine
from swarm_es.domain.documents import brief, counted, listing
from swarm_es.domain.errors import InvalidInput
from swarm_es.domain.findings import events as f
from swarm_es.domain.findings import verdicts
from swarm_es.domain.findings.fold import FOLDS
from swarm_es.domain.records import Trail, iteration_of
from swarm_es.domain.search.pheromone import edge_key, evaporated
from swarm_es.domain.search.scoring import all_trails, over_claimed
from swarm_es.domain.search.space import Walked
from swarm_es.domain.state import State
from swarm_es.domain.work.results import was_dispatched
from swarm_es.engine import rounds
from swarm_es.engine.journal import Journal
from swarm_es.engine.reporting.book import Book
from swarm_es.log.history import History
from swarm_es.projections import timeline

_ARGUMENTS = {"edge": 2, "node": 1, "ant": 1, "finding": 1, "state": 0, "stop": 0}


def why(journal: Journal, subject: str, names: tuple[str, ...]) -> Explanation:
    if _ARGUMENTS.get(subject) != len(names):
        message = "Ask one of: why edge A B, why node N, why ant ID, why finding ID, why state, why stop."
        raise InvalidInput("invalid_usage", message, ("why", "stop"))
    state, history = journal.read_state()
    if subject == "ant":
        return _ant(journal, state, history, names[0])
    if subject == "finding":
        return _finding(Book(state, history), names[0])
    if subject in ("state", "stop"):
        return _state(journal, state, history) if subject == "state" else _stop(state, history)
    nodes = [_node_number(state, name) for name in names]
    return _edge(state, history, *nodes) if subject == "edge" else _node(state, history, *nodes)


def _node_number(state: State, name: str) -> int:
    if (number := state.space.find(name)) is None:
        raise InvalidInput("no_such_node", f"{brief(name)} is not a node of the task space.", ("report",))
    return number


def _closings(state: State, history: History) -> Iterator[e.IterationClosed]:
    return (history.event(e.IterationClosed, closed.closed_seq) for closed in state.scored)


def _deposits(
    closed: e.IterationClosed, touches: Callable[[Walked], int], share: float
) -> tuple[Deposit, ...]:
    laid = [
        *((trail, trail.deposit, False) for trail in closed.trails),
        (closed.best, closed.elite_deposit, True),
    ]
    return tuple(
        Deposit(ant_id=trail.ant_id, score=trail.score, amount=amount * share * times, elite=elite)
        for trail, amount, elite in laid
        if (times := touches(trail.path))
    )


def _line(
    closed: e.IterationClosed, before: float, kept: float, laid: tuple[Deposit, ...], after: float
) -> LedgerLine:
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
    tau, ledger = state.first_aco.tau_init, []
    for closed in _closings(state, history):
        kept = evaporated(tau, state.scored[closed.iteration - 1].aco)
        after = next((value for x, y, value in closed.deposited.edges if edge_key(x, y) == key), kept)
        laid = _deposits(closed, lambda path: sum(edge_key(*hop) == key for hop in pairwise(path)), 1)
        ledger.append(_line(closed, tau, kept, laid, after))
        tau = after
    summary = f"Its pheromone is {tau:.4f}, against {state.pheromone.default:.4f} on an untouched edge."
    return Explanation(
        subject=subject, summary=f"{summary} {_walkers(ledger)}", value=tau, ledger=tuple(ledger)
    )


def _node(state: State, history: History, node: int) -> Explanation:
    tau, ledger = state.first_aco.tau_init, []
    for closed in _closings(state, history):
        after = dict(closed.deposited.nodes).get(node, tau)
        ledger.append(_line(closed, tau, tau, _deposits(closed, lambda path: path.count(node), 0.5), after))
        tau = after
    summary = f"Its pheromone is {tau:.4f}; a node gets half of each deposit, and does not evaporate."
    subject = f"node {state.space.nodes[node]}"
    return Explanation(
        subject=subject, summary=f"{summary} {_walkers(ledger)}", value=tau, ledger=tuple(ledger)
    )


def _walkers(ledger: list[LedgerLine]) -> str:
    ants = [deposit.ant_id for line in ledger for deposit in line.deposits if not deposit.elite]
    return f"Walked by {listing(ants)}." if ants else "No ant of a closed iteration walked it."


def _ant(journal: Journal, state: State, history: History, ant_id: str) -> Explanation:
    if not was_dispatched(state, ant_id):
        raise InvalidInput("no_such_ant", f"No ant {brief(ant_id)} was dispatched.", ("log",))
    briefing, all_orders = rounds.recorded_orders(state, history, iteration_of(ant_id))
    orders = next(orders for orders in all_orders if orders.ant_id == ant_id)
    kinds = (e.AntsLeased, e.AttemptStarted, e.AttemptEnded, e.ScoresRecorded, e.WorkWithdrawn)
    later = history.of_type(
        *kinds,
        e.ResultAccepted,
        e.ResultLate,
        e.ResultRejected,
        f.ResultChecked,
        f.FindingReported,
        first=state.opened_seq(iteration_of(ant_id)),
    )
    events = tuple(event for event in later if ant_id in timeline.ants_of(event))
    received = next((event for event in events if isinstance(event, e.ResultReceived)), None)
    trail = next((trail for trail in all_trails(state) if trail.ant_id == ant_id), None)
    summary = _scoring(trail, received, events) if trail else _unscored(state, received, events)
    raised = [event.traceback for event in events if isinstance(event, e.AttemptEnded) and event.traceback]
    if invented := state.ledger.not_found.get(ant_id):
        summary += f" Its evidence is unsupported: {listing(invented)} not found."
    assignment = rounds.to_assignment(journal.layout, state, orders, briefing)
    if orders.digests and rounds.CHANGED in assignment.prompt:
        summary += " Some of the text that it was shown has changed since, so its prompt no longer has that."
    if notes := [event.note for event in events if isinstance(event, e.AttemptStarted)]:
        assignment = replace(assignment, prompt=notes[-1] + assignment.prompt)
    return Explanation(
        subject=f"ant {ant_id}",
        summary=summary,
        value=trail.score if trail else None,
        assignment=assignment,
        result=received.result.body if received else None,
        traceback=raised[-1] if raised else None,
        events=events,
    )


def _scoring(trail: Trail, received: e.ResultReceived | None, events: tuple[e.Event, ...]) -> str:
    if trail.source == "findings":
        return f"Its new open findings earned it {trail.score:.4g}. A repeat earns nothing."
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
    if isinstance(received, e.ResultLate):
        return "Its result came late, so it is on record but was not scored."
    if received and not views.pheromone_stats(state):
        return f"It made {counted(sum(isinstance(event, f.FindingReported) for event in events), 'report')}."
    if received:
        return "Its result is in, and its iteration has not closed."
    return "It has no valid result." + (f" Last: {timeline.describe(events[-1])}." if events else "")


def _finding(book: Book, name: str) -> Explanation:
    ledger, entry = book.ledger, verdicts.named(book.ledger, name)
    ids = {entry.id, *(duplicate for duplicate in ledger.merged if ledger.find(duplicate) is entry)}
    logged = book.history.of_type(*(kind for kind in FOLDS if issubclass(kind, f.FindingEvent)))
    events = tuple(event for event in logged if event.finding in ids or getattr(event, "to", None) in ids)
    ants = ledger.ants_of(entry)
    origin = [] if entry.is_new else ["It is known from the baseline."]
    if ants:
        origin.append(f"Reported by {listing(ants)}.")
    reason = entry.reason or (
        "no scorer has judged it" if entry.state == "unchecked" else "no reason was given"
    )
    return Explanation(
        subject=f"finding {entry.id}",
        summary=" ".join([f"It is {entry.state}: {reason.rstrip('.')}.", *origin]),
        finding=book.findings([entry])[0],
        events=events,
    )


def _state(journal: Journal, state: State, history: History) -> Explanation:
    now = status(journal)
    audit = history.of_type(*timeline.AUDIT_TYPES, first=2)
    events = tuple(event for event in audit if not _is_routine(event))
    moves = [event for event in events if isinstance(event, e.TransitionAttempted) and event.target]
    cause = (
        f"since {moves[-1].actor} did {timeline.describe(moves[-1])} at event {moves[-1].seq}"
        if moves
        else ""
    )
    summary = (
        f"It is {state.phase} {cause or 'as it began'}. Health is {now.health}: {listing(now.reasons, 3)}."
    )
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
    found = history.of_type(e.StopChecked, e.TransitionAttempted)
    events = tuple(event for event in found if not _is_routine(event))
    return Explanation(subject="stop", summary=summary, checks=views.stop_checks(state), events=events)
