"""Taking the answers of ants, scorers and the mapper onto the ledger."""

from functools import partial
from typing import Any

from msgspec.structs import replace

from swarm_es.audit.rules import advice
from swarm_es.audit.rules.following import unreported
from swarm_es.audit.work import survey
from swarm_es.audit.work.survey import Placer
from swarm_es.disk import files
from swarm_es.disk.layout import Layout
from swarm_es.domain import documents
from swarm_es.domain.events import ResultRejected
from swarm_es.domain.findings import claims, filing, verdicts
from swarm_es.domain.findings.events import FindingFollowed, FindingReported, MapRecorded
from swarm_es.domain.findings.records import Look
from swarm_es.domain.records import Orders, iteration_of
from swarm_es.domain.search.scoring import for_this_iteration, new_scores
from swarm_es.domain.work.agent_output import parse_leniently
from swarm_es.domain.work.attempts import own_claim, scores_file_is_tainted
from swarm_es.domain.work.results import Judgement
from swarm_es.domain.work.workers import role_of, worker_name
from swarm_es.engine import results, rounds
from swarm_es.engine.scores import read_answer
from swarm_es.engine.transaction import Batch
from swarm_es.observe.result_files import scores_version


def take_result(tx: Batch, event: Judgement) -> None:
    """A part counts as read only if the answer is whole, and the text is still what the ant was shown."""
    if not (kept := results.record_judgement(tx, event)):
        return
    state, ledger, (ant_id, body) = tx.state, tx.state.ledger, kept
    orders = _orders_of(tx, ant_id)
    before = {part.file: ledger.files.get(part.file) for part in orders.reading}
    source = survey.current(tx, [*before, *(claim.file for claim in claims.read_claims(body)[0])])
    intact = source.intact(orders)
    if not orders.digests:  # Orders of format 2 have none, so the whole file must be as it was.
        intact = [one for one in intact if ledger.files.get(one.file) == before[one.file]]
    if isinstance(seen := body.get("text_digests"), list):  # It was salvaged from a damaged log.
        intact = [one for one in intact if source.digest(one) in seen]
    is_whole = not (isinstance(event, ResultRejected) or body.get("incomplete") is True)

    leads = advice.read_leads(ledger, body, partial(results.node_named, state))
    counted = [part for part in intact if is_whole and part.file in ledger.files]
    filed = filing.file_result(
        ledger, ant_id, body, source.read, leads=leads, reading=counted, placed=Placer(ledger, source).place
    )
    tx.emit_any(*filed)
    stale = {part.file for part in orders.reading if part not in intact}
    for report in filed:
        if isinstance(report, FindingReported):
            _take_report(tx, report, report.report.spot.file in stale)
    for entry in filter(None, map(ledger.entries.get, orders.rechecks if is_whole else ())):
        if entry.is_outdated and entry.file in before and entry.file not in stale:
            tx.emit(verdicts.judged(entry, unreported(entry.look)))


def _orders_of(tx: Batch, ant_id: str) -> Orders:
    if ant := tx.state.ants.get(ant_id):
        return ant.orders
    _, recorded = rounds.recorded_orders(tx.state, tx.journal.history(), iteration_of(ant_id))
    return next(orders for orders in recorded if orders.ant_id == ant_id)


def _take_report(tx: Batch, reported: FindingReported, is_of_old_text: bool) -> None:
    """A report brings back what was gone. With no scorer, it is also the new look at what is outdated."""
    entry = tx.state.ledger.entries[reported.finding]
    is_judged_by_it = entry.needs_recheck and not tx.state.needs_scorer
    if entry.state == "gone" or is_judged_by_it:
        look = Look(
            state="unchecked",
            severity=reported.report.claim.severity,
            lifts_dismissal=entry.lifts_dismissal,
            is_older=reported.report.is_older,
        )
        tx.emit(verdicts.judged(entry, look))
    elif entry.is_outdated and entry.is_older != reported.report.is_older:
        look = replace(entry.look, is_older=reported.report.is_older)  # The scorer is told the newer claim.
        tx.emit(FindingFollowed(finding=entry.id, moves=(), look=look))
    if is_of_old_text and entry.state == "unchecked" and not entry.is_outdated:
        tx.emit(FindingFollowed(finding=entry.id, moves=(), look=replace(entry.look, is_outdated=True)))


def take_answer(tx: Batch, worker: str, answer: Any) -> str | None:
    state = tx.state
    is_running = state.is_running(worker)
    if not state.round or iteration_of(worker) != state.iteration:
        return None
    has_a_batch, was_ordered = worker in state.helpers, state.round.n_helpers.get(role_of(worker))
    if is_running and was_ordered and not has_a_batch:  # It has answered, or was withdrawn.
        return None
    seq = state.seq
    problem = _take_file(tx, tx.layout, worker) if is_running else None
    if state.seq != seq and not problem:
        return None
    try:
        if (document := read_answer(answer, "parts" if role_of(worker) == "mapper" else "findings")) is None:
            return problem or "it gave no answer"
        _take(tx, worker, document)
    except documents.Unusable as error:
        return f"its answer {error}"
    return None


def take_files(tx: Batch, layout: Layout) -> str | None:
    """Those that `next` has asked for, and the scores file of a coordinator that uses `update`."""
    state, first = tx.state, worker_name("scorer", tx.state.iteration)
    if not state.round:
        return None
    workers = [name for name in state.helpers if name in state.requested]
    is_tainted = scores_file_is_tainted(state, scores_version(layout, state.iteration))
    if first not in state.helpers and not is_tainted:
        workers.append(first)
    problems = {name: _take_file(tx, layout, name) for name in workers}
    return next(filter(None, (problems[name] for name in workers if role_of(name) == "scorer")), None)


def _take_file(tx: Batch, layout: Layout, worker: str) -> str | None:
    state, path = tx.state, layout.answer_file(worker)
    version = scores_version(layout, state.iteration) if path == layout.scores_file(state.iteration) else None
    was_taken = version and state.round and version == state.round.scores_version
    if was_taken or (data := files.read(path, documents.MAX_BYTES)) is None:
        return None
    try:
        key = "parts" if role_of(worker) == "mapper" else "findings"
        document = read_answer(for_this_iteration(state, parse_leniently(data)), key) or {}
        _take(tx, worker, document)
    except documents.Unusable as error:
        return f"{path} {error}"
    tx.emit_any(own_claim(state, worker, document), new_scores(state, {}, version))
    return None


def _take(tx: Batch, worker: str, answer: dict[str, Any]) -> None:
    """Raises `Unusable`. A verdict counts only for the code that the scorer was shown."""
    state, ledger = tx.state, tx.state.ledger
    if role_of(worker) == "mapper":
        parts = advice.read_map(ledger, answer, partial(results.node_named, state))
        tx.emit(MapRecorded(worker=worker, parts=parts))
        return
    work = state.helpers.get(worker)
    asked = (
        work.findings if work else {entry.id: ledger.scope_of(entry) for entry in verdicts.to_judge(ledger)}
    )
    due = {id_: entry for id_ in asked if (entry := ledger.entries.get(id_))}
    verdicts.require_verdicts(ledger, [id_ for id_, entry in due.items() if entry.needs_verdict], answer)
    survey.current(tx, (entry.file for entry in due.values()))
    shown = [id_ for id_, entry in due.items() if ledger.scope_of(entry) == asked[id_]]
    given = verdicts.read_verdicts(ledger, answer.get("findings"))
    counting = {id_: verdict for id_, verdict in given.items() if id_ in shown or not (work or id_ in asked)}
    for event in verdicts.judge(ledger, counting, shown, worker):
        tx.emit(event)
