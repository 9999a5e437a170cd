"""The fold. It copies outcomes out of events, and never judges them again."""

from collections.abc import Callable, Sequence
from datetime import timedelta
from functools import reduce
from math import ceil
from operator import or_
from typing import Any

from msgspec.structs import replace

from swarm_es.domain import events as e
from swarm_es.domain.findings import fold as findings
from swarm_es.domain.findings.claims import evidence_of
from swarm_es.domain.findings.events import (
    FindingsReviewed,
    MapRecorded,
    PassBegan,
    SourceRecorded,
    TreeSurveyed,
)
from swarm_es.domain.records import Ended, Orders, Phase, Rejection, iteration_of
from swarm_es.domain.search.pheromone import Pheromone
from swarm_es.domain.state import (
    Abandonment,
    Ant,
    Best,
    ClosedRound,
    Lease,
    OpenRound,
    Pass,
    ScoredRound,
    State,
    Worker,
)
from swarm_es.domain.work.cost import Bill
from swarm_es.domain.work.results import is_ant_id
from swarm_es.domain.work.workers import MAX_FAILURES, role_of, worker_name


def open_bill(state: State, event: e.AttemptStarted) -> None:
    bills = state.bills.setdefault(event.worker, [])
    if bills and bills[-1] == Bill(is_open=True):  # A resume leased it, and left it for the runner to start.
        bills.pop()
    bills.append(Bill(attempt=event.number, is_open=True))


def close_bill(state: State, event: e.AttemptEnded) -> None:
    bill = _latest(state, event.worker)
    bill.tokens = bill.tokens if event.tokens is None else event.tokens
    bill.usd, bill.at_least, bill.model, bill.is_open = event.usd, event.at_least, event.model, False
    if event.ending in ("passing", "limit", "setup") and not (bill.tokens or bill.usd or bill.at_least):
        state.bills[event.worker].pop()  # It was turned away before anything was bought.


def close_all(state: State) -> None:
    """A fork will never see its parent's attempts end."""
    for bills in state.bills.values():
        for bill in bills:
            bill.is_open = False


def add_claim(state: State, worker: str | None, tokens: int) -> None:
    """A worker's own figure. With 0 it gave none, and all that is known is that it ran."""
    if worker or tokens:
        bill = _latest(state, worker or "")
        bill.is_open &= bill.attempt > 0
        if tokens and not bill.is_reported:
            bill.tokens = (bill.tokens or 0) + tokens


def take_report(state: State, event: e.UsageReported) -> None:
    bill = _latest(state, event.worker)
    bill.is_open &= bill.attempt > 0
    if event.tokens is not None:
        bill.tokens, bill.is_reported = event.tokens, True
    if event.usd is not None:
        bill.usd = event.usd


def _latest(state: State, worker: str) -> Bill:
    bills = state.bills.setdefault(worker, [])
    if not bills:
        bills.append(Bill())
    return bills[-1]


class DoesNotFollow(Exception):
    """An event speaks of something that the events before it never brought about."""

    def __init__(self, seq: int) -> None:
        self.seq = seq


def evolve(state: State, events: Sequence[e.Event]) -> None:
    """Folds in place: replay runs this for every line of the log."""
    for event in events:
        fold, is_activity, is_projected = _FOLDS[type(event)]
        try:
            fold(state, event)
        except (LookupError, ValueError, OverflowError) as error:
            raise DoesNotFollow(event.seq) from error
        if is_activity:
            _note_activity(state, event)
        if is_projected:
            state.changed_seq, state.changed_at = event.seq, event.at
    if events:
        state.seq = events[-1].seq


def _note_activity(state: State, event: e.Event) -> None:
    state.activity_seq, state.activity_at = event.seq, event.at


def _enter(state: State, event: e.Event, phase: Phase, reason: str) -> None:
    state.phase = phase
    if phase != "archived":
        state.ended = Ended(state=phase, reason=reason, at=event.at) if state.is_terminal else None
    if phase != "stale_candidate":
        state.lifecycle, state.phase_reason = phase, reason
    if state.lifecycle != "paused":
        state.paused_by = {}


def _started(state: State, event: e.SessionStarted) -> None:
    state.identity, state.skill, state.task, state.seed = event.identity, event.skill, event.task, event.seed
    state.settings, state.discovered, state.roles = event.settings, event.discovered, event.roles
    state.format, state.created_at, state.first_aco = event.format, event.at, state.config.aco
    state.max_iterations = state.config.max_iterations
    state.pheromone = Pheromone(default=state.config.aco.tau_init)


def _imported(state: State, event: e.SessionImported) -> None:
    _enter(state, event, event.status, "imported")


def _forked(state: State, event: e.SessionForked) -> None:
    _enter(state, event, "active", "")
    state.identity, state.fork, state.created_at = event.identity, event, event.at
    state.health, state.dispute, state.abandonment = "fresh", None, None
    state.left_behind = {name: how for name, how in state.left_behind.items() if name not in state.ants}
    state.dismissed, state.workers, state.report_seq, state.requested = {}, {}, 0, {}
    state.was_given_a_scorer = False
    close_all(state)
    for ant in state.ants.values():
        ant.lease, ant.rejected = None, False


def _edited(state: State, event: e.SessionEdited) -> None:
    kept = dict(event.kept)
    state.task = kept.pop("task_description", state.task)
    state.extra_keys = state.extra_keys | kept
    if event.run_id:
        state.identity = replace(state.identity, run_id=event.run_id, run_id_generated=False)


def _disputed(state: State, event: e.DisputeChanged) -> None:
    state.dispute = event.claim


def _config_changed(state: State, event: e.ConfigChanged) -> None:
    config = replace(event.settings.config, task_space=state.config.task_space)
    state.settings, state.max_iterations = replace(event.settings, config=config), event.max_iterations
    if config.swarm.seed is not None:
        state.seed = config.swarm.seed
    if {"scoring.mode", "scoring.script_path", "scoring.rubric"} & set(event.keys):
        for ant in state.ants.values():
            ant.score = ant.score_failure = None


def _opened(state: State, event: e.IterationOpened) -> None:
    state.round = OpenRound(
        iteration=event.iteration,
        opened_seq=event.seq,
        briefing=event.briefing,
        feedback=state.feedback,
        ants={},
    )
    if not state.audit_pass:
        findings.deal_afresh(state.ledger, unchecked_too=False)
    for orders in event.orders:
        _add_ant(state, orders)
    state.workers = {name: worker for name, worker in state.workers.items() if worker.running}
    state.stop, state.requested = None, {}


def _open_round(state: State) -> OpenRound:
    if state.round is None:
        raise LookupError("no iteration is open")
    return state.round


def _add_ant(state: State, orders: Orders) -> None:
    _open_round(state).ants[orders.ant_id] = Ant(orders=orders)
    findings.deal(state.ledger, orders)
    if state.audit_pass:
        state.audit_pass.n_ants += 1


def _orders_added(state: State, event: e.OrdersAdded) -> None:
    _add_ant(state, event.orders)


def _work_ordered(state: State, event: e.WorkOrdered) -> None:
    open_round, role = _open_round(state), role_of(event.worker)
    open_round.helpers[event.worker] = event
    open_round.n_helpers[role] = open_round.n_helpers.get(role, 0) + 1
    findings.mark_reviewed(state.ledger, event.findings)


def _withdrawn(state: State, event: e.WorkWithdrawn) -> None:
    for name in event.workers:
        if ant := state.ants.get(name):
            if ant.lease:  # It was started, and may have cost anything.
                add_claim(state, name, 0)
            ant.is_withdrawn, ant.lease = True, None
            if state.audit_pass:
                state.audit_pass.n_ants -= 1
        else:
            del _open_round(state).helpers[name]


def _leased(state: State, event: e.AntsLeased) -> None:
    lease = Lease(holder=event.actor, until=event.until, unclaimed=event.respawn) if event.until else None
    state.driven_by_runner &= event.respawn
    for name in event.ants:
        if lease and state.bills.get(name):  # It is started again, and what it cost before stands.
            state.bills[name].append(Bill(is_open=True))
        state.ants[name].lease, state.ants[name].rejected = lease, False
        if name in state.workers:
            state.workers[name].failures = 0


def _renew_lease(state: State, ant: Ant, event: e.Event) -> None:
    until = event.at + timedelta(seconds=state.config.lifecycle.lease_seconds)
    ant.lease = Lease(holder=ant.lease.holder if ant.lease else event.actor, until=until, unclaimed=False)


def _heartbeat(state: State, event: e.Heartbeat) -> None:
    _renew_lease(state, state.ants[event.ant_id], event)


def _attempt_started(state: State, event: e.AttemptStarted) -> None:
    state.driven_by_runner = True
    worker = state.workers.setdefault(event.worker, Worker())
    worker.attempts, worker.running = event.number, event
    open_bill(state, event)


def _attempt_ended(state: State, event: e.AttemptEnded) -> None:
    worker = state.workers[event.worker]
    started, worker.running = worker.running, None
    if state.round and started and is_ant_id(event.worker) and started.scores_version != event.scores_version:
        state.round.tainted_scores = event.scores_version
    if event.ending in ("failed", "cap"):  # What ran into its cap would only do so again.
        worker.failures = worker.failures + 1 if event.ending == "failed" else MAX_FAILURES
        worker.last_failure = event.reason
    close_bill(state, event)
    if ant := state.ants.get(event.worker):
        ant.lease, ant.rejected = None, False  # The process is gone, whatever its heartbeats promised.


def _killed(state: State, event: e.WorkersKilled) -> None:
    for name in event.leases:
        state.ants[name].lease = None
        add_claim(state, name, 0)  # It was started, and may have cost anything.


def _runner_started(state: State, event: e.RunnerStarted) -> None:
    state.was_given_a_scorer = event.has_scorer


def _accepted(state: State, event: e.ResultAccepted) -> None:
    ant = state.ants[event.ant_id]
    ant.result, ant.lease, ant.voided_scores = event.result, None, event.voided_scores
    add_claim(state, event.ant_id, event.tokens)


def _late(state: State, event: e.ResultLate) -> None:
    state.left_behind[event.ant_id] = "late"
    add_claim(state, event.ant_id, event.tokens)


def _rejected(state: State, event: e.ResultRejected) -> None:
    state.rejected_digests.add(event.digest)
    state.n_rejected += 1
    add_claim(state, event.ant_id, event.tokens)
    if state.round and (event.ant_id is None or event.ant_id in state.ants):
        state.round.rejections.append(Rejection(file=event.file, ant=event.ant_id, reason=event.reason))
        if ant := state.ants.get(event.ant_id or ""):
            ant.lease, ant.rejected = None, True


def _scored(state: State, event: e.ScoresRecorded) -> None:
    if state.round and event.file_version:
        state.round.scores_version = event.file_version
    for name, score in event.scores.items():
        state.ants[name].score, state.ants[name].score_failure = score, None
    for name, failure in event.failures.items():
        state.ants[name].score_failure = failure


def _closed(state: State, event: e.IterationClosed) -> None:
    if iteration_of(event.best.ant_id) == event.iteration:
        result = state.ants[event.best.ant_id].result
        body = result.body if result else {}
        state.best = Best(
            trail=event.best,
            iteration=event.iteration,
            found_at=event.at,
            candidate_solution=body.get("candidate_solution"),
            evidence=evidence_of(body),
        )
    state.scored.append(
        ScoredRound(
            iteration=event.iteration,
            closed_seq=event.seq,
            aco=state.config.aco,
            trails=event.trails,
            best=event.best,
            mean_score=event.mean_score,
            stats=event.stats,
        )
    )
    state.pheromone = state.pheromone.after(state.config.aco, event.deposited)
    _ended(state, event)


def _ended(state: State, event: e.IterationClosed | e.IterationEnded) -> None:
    is_scored = isinstance(event, e.IterationClosed)
    state.closed.append(
        ClosedRound(
            iteration=event.iteration,
            opened_seq=state.round.opened_seq if state.round else event.seq,
            closed_seq=event.seq,
            n_ants=len(state.ants),
            n_rounds=1 if is_scored else max(ceil(len(state.ants) / state.config.swarm.n_ants), 1),
            is_exhausted=isinstance(event, e.IterationEnded) and event.is_exhausted,
        )
    )
    for name in event.missing:
        state.left_behind[name] = "missing"
        if state.ants[name].lease:  # It was started, and may have cost anything.
            add_claim(state, name, 0)
    state.round = None


def _stop_checked(state: State, event: e.StopChecked) -> None:
    state.stop = event


def _feedback(state: State, event: e.FeedbackGiven) -> None:
    state.feedback += (event.text,)


def _role_requested(state: State, event: e.RoleRequested) -> None:
    worker = event.worker or f"{event.role}-{state.iteration}"
    state.requested[worker] = event.at
    if event.role != "analyst":
        state.bills.setdefault(worker, []).append(Bill())


def _report_written(state: State, event: e.ReportWritten) -> None:
    state.report_seq = event.seq
    analyst = worker_name("analyst", state.iteration)
    if event.analysis and analyst in state.requested:  # Only its report shows that one was started.
        add_claim(state, analyst, 0)


def _transition(state: State, event: e.TransitionAttempted) -> None:
    if event.target is None:
        return
    if event.trigger in ("mark_stale", "revive"):
        _enter(state, event, event.target, state.phase_reason)
        return
    if event.trigger == "resume" and state.lifecycle == "paused":
        for name in state.workers.keys() - state.ants.keys():  # A scorer or an analyst gets a fresh start.
            state.workers[name].failures = 0
    if event.trigger == "pause" and not event.by_runner:
        state.paused_by = state.paused_by | {event.actor: event.reason}
    if event.trigger == "extend":
        if event.iterations and state.audit_pass:  # An operator has taken over from the audit.
            state.audit_pass, state.max_iterations = None, state.n_rounds_used + bool(state.round)
        state.max_iterations += event.iterations
        state.ledger.n_fruitless = 0
        state.extended_after, state.stop, state.requested = len(state.closed), None, {}
    if event.trigger == "abandon":
        state.abandonment = Abandonment(actor=event.actor, reason=event.reason, at=event.at)
    _enter(state, event, event.target, event.reason)
    state.dispute = None
    _note_activity(state, event)


def _health_observed(state: State, event: e.HealthObserved) -> None:
    state.health = event.health


def _dismissal(state: State, event: e.DismissalAttempted) -> None:
    if event.stamp is not None:
        state.dismissed[event.item] = event.stamp


def _message(state: State, event: e.MessageSent) -> None:
    bus, sender = state.bus, event.sender
    bus.last_number = event.number
    bus.latest[sender] = event
    bus.sent[sender] = bus.sent.get(sender, 0) + 1
    bus.received[event.to] = bus.received.get(event.to, 0) + 1
    if event.kind == "state_update" and event.data:
        bus.states[sender] = bus.states.get(sender, {}) | event.data
    if state.round and (ant := state.round.ants.get(sender)) and ant.lease and not state.is_terminal:
        _renew_lease(state, ant, event)


def _mailbox_read(state: State, event: e.MailboxRead) -> None:
    state.bus.cursors[event.role] = event.through
    state.bus.read[event.role] = state.bus.addressed_to(event.role) - event.unread


def _repaired(state: State, event: e.LogRepaired) -> None:
    state.lost_heads += (event.lost_head,)


def _upgraded(state: State, event: e.LogUpgraded) -> None:
    state.format = event.format


def _for_the_record(state: State, event: e.Event) -> None:
    """It belongs to the audit trail, and changes nothing."""


def _in_ledger(state: State, event: e.Event) -> None:
    findings.fold(state.ledger, event)
    if isinstance(event, FindingsReviewed | MapRecorded):
        worker = event.worker or worker_name("scorer", state.iteration)
        state.requested.pop(worker, None)
        state.helpers.pop(worker, None)
    elif isinstance(event, SourceRecorded | TreeSurveyed) and (
        new := [name for name in event.files if name not in state.space.index]
    ):
        state.discovered, state.nodes_seq = (*state.discovered, *new), event.seq
        del state.space


def _pass_began(state: State, event: PassBegan) -> None:
    last = state.ledger.last_pass
    if event.number > (last.number if last else 1):
        state.audit_pass, state.was_given_a_scorer = Pass(first_bill=len(state.bills)), False
    elif not state.audit_pass:  # The first pass also has whatever the session did before it.
        withdrawn = sum(ant.is_withdrawn for ant in state.ants.values())
        state.audit_pass = Pass(n_ants=state.n_ants_closed + len(state.ants) - withdrawn)
    findings.fold(state.ledger, event)
    for ant in state.ants.values():
        if not (ant.result or ant.is_withdrawn):
            findings.deal(state.ledger, ant.orders)
    for work in state.helpers.values():
        findings.mark_reviewed(state.ledger, work.findings)
    state.max_iterations = len(state.closed) + 1
    state.extended_after, state.stop = len(state.closed), None


# Event: (its fold, whether it counts as activity, whether projections can show it). Looking is not activity.
_FOLDS: dict[type[e.Event], tuple[Callable[[State, Any], None], bool, bool]] = {
    e.SessionStarted: (_started, True, True),
    e.SessionImported: (_imported, True, True),
    e.SessionForked: (_forked, True, True),
    e.SessionEdited: (_edited, False, True),
    e.DisputeChanged: (_disputed, False, True),
    e.ConfigChanged: (_config_changed, False, True),
    e.LogRepaired: (_repaired, False, True),
    e.LogUpgraded: (_upgraded, False, False),
    e.IterationOpened: (_opened, True, True),
    e.OrdersAdded: (_orders_added, True, True),
    e.WorkOrdered: (_work_ordered, True, True),
    e.WorkWithdrawn: (_withdrawn, False, True),
    e.AntsLeased: (_leased, True, True),
    e.Heartbeat: (_heartbeat, True, False),
    e.RunnerStarted: (_runner_started, False, False),
    e.UsageReported: (take_report, False, True),
    e.AttemptStarted: (_attempt_started, True, True),
    e.AttemptEnded: (_attempt_ended, False, True),
    e.WorkersKilled: (_killed, False, True),
    e.ResultAccepted: (_accepted, True, True),
    e.ResultLate: (_late, True, True),
    e.ResultRejected: (_rejected, True, True),
    e.ScoresRecorded: (_scored, True, True),
    e.IterationClosed: (_closed, True, True),
    e.IterationEnded: (_ended, True, True),
    e.StopChecked: (_stop_checked, False, True),
    e.FeedbackGiven: (_feedback, True, True),
    e.RoleRequested: (_role_requested, True, True),
    e.ReportWritten: (_report_written, False, True),
    e.TransitionAttempted: (_transition, False, True),
    e.ConfirmationAsked: (_for_the_record, False, False),
    e.CommandRefused: (_for_the_record, False, False),
    e.HealthObserved: (_health_observed, False, True),
    e.DismissalAttempted: (_dismissal, False, True),
    e.MessageSent: (_message, True, False),
    e.MailboxRead: (_mailbox_read, False, False),
    **{kind: (_in_ledger, kind in findings.WORKERS_ANSWERS, True) for kind in findings.FOLDS},
    PassBegan: (_pass_began, False, True),
}
EVENT_TYPES = {str(kind.__struct_config__.tag): kind for kind in _FOLDS}
AnyEvent: Any = reduce(or_, _FOLDS)
