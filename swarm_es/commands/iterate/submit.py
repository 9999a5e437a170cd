"""`submit`: handing in one worker's answer."""

import os
from typing import Any

from swarm_es.disk import files
from swarm_es.domain import documents
from swarm_es.domain.errors import InvalidInput
from swarm_es.domain.events import ResultAccepted, ResultRejected
from swarm_es.domain.records import Rejection
from swarm_es.domain.replies import Receipt
from swarm_es.domain.search.scoring import without_score
from swarm_es.domain.work import budget
from swarm_es.domain.work.agent_output import find_document, looks_like_result
from swarm_es.domain.work.attempts import report_usage
from swarm_es.domain.work.results import is_ant_id, owner, to_submission, warnings_about
from swarm_es.domain.work.workers import role_of
from swarm_es.engine import lifecycle
from swarm_es.engine.goal import goal_of
from swarm_es.engine.journal import Journal
from swarm_es.engine.reporting import finish
from swarm_es.engine.results import take_result
from swarm_es.engine.transaction import changing
from swarm_es.observe import result_files


def submit(
    journal: Journal, result: Any, worker: str | None, actor: str, tokens: int | None, usd: float | None
) -> Receipt:
    path = os.fspath(result) if isinstance(result, str | os.PathLike) else None
    if path is not None and not os.path.exists(path):
        raise InvalidInput("no_such_file", f"There is no file {path}.", ("submit", "FILE"))
    if worker is not None:  # Its answer is taken as it gave it, with any words around it.
        result, path = result if path is None else files.read(path, documents.MAX_BYTES), None
        answer = documents.decode(result) if isinstance(result, bytes) else result
        if not is_ant_id(worker):
            return _submit_answer(journal, answer, worker, actor, tokens, usd)
        result = find_document(answer, looks_like_result) or result
    submission, unfinished = (
        (to_submission(result, worker), False) if path is None else result_files.read_submission(path)
    )
    if unfinished:
        raise InvalidInput("invalid_result", f"{path} {submission.problem}.", ("submit", path or "FILE"))
    with changing(journal, actor) as tx:
        event = take_result(tx, submission, path)
        if ant_id := owner(tx.state, submission):  # Even a result that is rejected was paid for.
            tx.emit_any(report_usage(tx.state, ant_id, tokens, usd))
        lifecycle.revive(tx)
        warnings = (*warnings_about(tx.staged), *budget.warnings(tx.state))
        finish.revise(tx)
        if isinstance(event, ResultRejected):
            rejection = Rejection(file=event.file, ant=event.ant_id, reason=event.reason)
            message = f"{event.file or event.ant_id or 'Rejected'}: {event.reason}."
            if not ant_id:
                message += " For the answer of a scorer or a mapper, give the `worker` that next named."
            raise InvalidInput("invalid_result", message, ("submit", path or "FILE"), rejected=[rejection])
        return Receipt(
            ant_id=ant_id or "",
            outcome="accepted" if isinstance(event, ResultAccepted) else "late" if event else "duplicate",
            warnings=warnings,
        )


def _submit_answer(
    journal: Journal, answer: Any, worker: str, actor: str, tokens: int | None, usd: float | None
) -> Receipt:
    """Of a scorer or a mapper. One that nothing waits for any more changes only the cost."""
    with changing(journal, actor) as tx:
        state = tx.state
        if role_of(worker) not in ("scorer", "mapper") or worker not in state.bills:
            message = f"next has asked no scorer or mapper called {documents.brief(worker)} for an answer."
            raise InvalidInput("no_such_ant", message, ("next",))
        tx.emit_any(report_usage(state, worker, tokens, usd))
        if not (state.round and worker in state.requested):
            return Receipt(ant_id=worker, outcome="duplicate")
        seq = state.seq
        problem = goal_of(journal, state).take_answer(tx, worker, answer)
        if problem or (state.seq == seq and without_score(state)):
            message = f"{worker}: {problem or 'it gave no score'}."
            raise InvalidInput("invalid_result", message, ("submit", "FILE", "--worker", worker))
        lifecycle.revive(tx)
        return Receipt(ant_id=worker, outcome="accepted", warnings=budget.warnings(state))
