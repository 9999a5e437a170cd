"""What `why` says under the goal `best`: where pheromone and scores came from."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

from swarm_es.domain import events as e
from swarm_es.domain.documents import listing
from swarm_es.domain.errors import InvalidInput
from swarm_es.domain.records import Trail
from swarm_es.domain.replies import Deposit, Explanation, LedgerLine
from swarm_es.domain.search.pheromone import edge_key, evaporated
from swarm_es.domain.search.scoring import all_trails, over_claimed
from swarm_es.domain.search.space import Walked
from swarm_es.domain.state import State
from swarm_es.log.history import History


def why_place(state: State, history: History, subject: str, nodes: Sequence[int]) -> Explanation:
    return _edge(state, history, *nodes) if subject == "edge" else _node(state, history, *nodes)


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


def why_result(
    state: State, ant_id: str, received: e.ResultReceived | None, events: Sequence[e.Event]
) -> tuple[str, float | None]:
    if trail := next((trail for trail in all_trails(state) if trail.ant_id == ant_id), None):
        return _scoring(trail, received, events), trail.score
    if isinstance(received, e.ResultLate):
        return "Its result came late, so it is on record but was not scored.", None
    return "Its result is in, and its iteration has not closed." if received else "", None


def _scoring(trail: Trail, received: e.ResultReceived | None, events: Sequence[e.Event]) -> str:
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
