"""Everything that the replay shows, gathered in one pass over the log."""

import heapq
from collections import defaultdict, deque
from collections.abc import Iterable, Sequence
from operator import attrgetter

from swarm_es.disk.layout import Layout
from swarm_es.domain import events as e
from swarm_es.domain import views
from swarm_es.domain.evolve import evolve
from swarm_es.domain.findings.ledger import Ledger
from swarm_es.domain.lifecycle import machine
from swarm_es.domain.records import Record, ant_name
from swarm_es.domain.state import State
from swarm_es.projections.timeline import AUDIT_TYPES
from swarm_es.projections.view import limits, rows
from swarm_es.projections.view.ants import ScoredPath, Stories, Story, scored_path
from swarm_es.projections.view.graph import Graph, Ring
from swarm_es.projections.view.passes import Past

_BETWEEN_ITERATIONS = (e.SessionStarted, e.IterationClosed, e.IterationEnded)


class AfterIteration(Record, frozen=True, kw_only=True):
    """The colony after an iteration. The first is the colony before any. An audit's has only its `seq`."""

    seq: int
    entropy: float | None = None
    graph: Graph | None = None
    best: ScoredPath | None = None
    mean: float | None = None
    scores: tuple[float, ...] = ()


class Replay(Record, frozen=True, kw_only=True):
    head: int
    is_audit: bool
    n_nodes: int
    arrows: Sequence[tuple[str, str, str]]
    timeline: list[rows.Row]
    chatter_left_out: int
    facts: dict[str, list[tuple[int, object]]]
    """For each fact, the commits that changed it and its new value."""
    outcomes: list[AfterIteration]
    briefings: dict[int, str]
    ants: list[Story]
    audit: list[rows.AuditEntry]
    stop_checks: list[e.StopChecked]
    past: Past


def build(
    layout: Layout,
    last: State,
    ledger: Ledger,
    commits: Iterable[Sequence[e.Event]],
    foreign: Iterable[e.Event],
) -> Replay:
    """`last` is the state after all the commits, and `foreign` is other writers' messages, oldest first."""
    gathered = _Gatherer(layout, last, ledger)
    for commit in commits:
        gathered.take(commit)
    gathered.past.finish(last)
    timeline, left_out = gathered.timeline(list(foreign))
    return Replay(
        head=last.seq,
        is_audit=gathered.is_audit,
        n_nodes=len(last.space.nodes),
        arrows=machine.arrows(),
        timeline=timeline,
        chatter_left_out=left_out,
        facts=gathered.facts,
        outcomes=gathered.outcomes,
        briefings=gathered.briefings,
        ants=sorted(gathered.stories.by_name.values(), key=attrgetter("iteration")),
        audit=gathered.audit,
        stop_checks=gathered.stop_checks,
        past=gathered.past,
    )


class _Gatherer:
    def __init__(self, layout: Layout, last: State, ledger: Ledger) -> None:
        self.is_audit = last.config.swarm.goal == "findings"
        self.stories, self.past = Stories(layout, last, ledger), Past()
        self.facts: defaultdict[str, list[tuple[int, object]]] = defaultdict(list)
        self.outcomes: list[AfterIteration] = []
        self.briefings: dict[int, str] = {}
        self.audit: list[rows.AuditEntry] = []
        self.stop_checks: list[e.StopChecked] = []
        self._state, self._last, self._invented = State(), last, ledger.not_found
        self._ring = Ring(len(last.space.nodes), limits.EDGES.each(len(last.closed)))
        self._max_briefing = limits.CHARACTERS.each(last.iteration)
        self._rows: list[rows.Row] = []
        self._chatter: deque[tuple[e.Event, int]] = deque(maxlen=limits.CHATTER)

    def take(self, commit: Sequence[e.Event]) -> None:
        end = commit[-1].seq
        for event in commit:
            self.past.take(self._state, event)
            evolve(self._state, (event,))
            if isinstance(event, rows.CHATTER_TYPES):
                self._chatter.append((event, end))
            else:
                self._rows.append(rows.row(event, end, self._invented))
                self._record(event)
        if self._state.changed_seq >= commit[0].seq:
            for name, value in (_facts(self._state) | self._cost(commit)).items():
                if not self.facts[name] or self.facts[name][-1][1] != value:
                    self.facts[name].append((end, value))

    def _cost(self, commit: Sequence[e.Event]) -> dict[str, object]:
        """Each sum goes over all bills, so a large session has one only for each iteration."""
        is_last = self._state.changed_seq == self._last.changed_seq
        if is_last or len(self._last.bills) <= limits.WORKERS_SUMMED:
            return {"cost": str(self._state.cost)}
        if any(isinstance(event, _BETWEEN_ITERATIONS) for event in commit):
            return {"cost": f"{self._state.cost} as of event {commit[-1].seq}"}
        return {}

    def _record(self, event: e.Event) -> None:
        # Audits of format 2 recorded scores, which mean nothing, and are left out.
        trails = event.trails if isinstance(event, e.IterationClosed) and not self.is_audit else ()
        self.stories.take(self._state, event, {trail.ant_id: trail for trail in trails})
        if isinstance(event, AUDIT_TYPES):
            self.audit.append(rows.audit_entry(event))
        if isinstance(event, e.IterationOpened):
            first_ant = ant_name(event.iteration, 1)
            self.briefings[event.iteration] = limits.block(
                event.briefing, self._max_briefing, f"why ant {first_ant}"
            )
        elif isinstance(event, e.StopChecked):
            self.stop_checks.append(event)
        elif isinstance(event, _BETWEEN_ITERATIONS):
            self.outcomes.append(_outcome(self._state, event, self._ring))

    def timeline(self, foreign: list[e.Event]) -> tuple[list[rows.Row], int]:
        """The rows, and how many old ones were left out."""
        chatter = (rows.row(event, end, {}) for event, end in self._chatter)
        logged = heapq.merge(self._rows, chatter, key=attrgetter("seq"))
        others = (rows.row(event, 0, {}) for event in foreign[-limits.CHATTER :])
        merged, commit = list(heapq.merge(logged, others, key=attrgetter("at"))), self._rows[0].commit
        for row in merged:  # Another writer's message is shown with the state that it found.
            commit = row.commit = row.commit or commit
        return merged, self._state.seq + len(foreign) - len(merged)


def _facts(state: State) -> dict[str, object]:
    return {
        "run_id": limits.line(state.run_id),
        "task": limits.line(state.task or state.config.ant_prompt.objective),
        "state": state.phase,
        "reason": "" if state.lifecycle == "active" else limits.line(state.phase_reason),
        "health": state.health,
        "iteration": state.iteration,
        "max_iterations": state.max_iterations,
        "pass": state.ledger.last_pass.number if state.ledger.last_pass else 0,
    }


def _outcome(state: State, event: e.Event, ring: Ring) -> AfterIteration:
    if not (stats := views.pheromone_stats(state)):
        return AfterIteration(seq=event.seq)
    graph = ring.draw(state)
    if not isinstance(event, e.IterationClosed):
        return AfterIteration(seq=event.seq, entropy=stats.entropy, graph=graph)
    return AfterIteration(
        seq=event.seq,
        entropy=event.stats.entropy,
        graph=graph,
        best=scored_path(views.trail_line(state, event.best)),
        mean=event.mean_score,
        scores=tuple({trail.ant_id: round(trail.score, 4) for trail in event.trails}.values()),
    )
