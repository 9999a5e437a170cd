"""Getting verified scores onto the record: given ones, the scorer's file, and the script's."""

import os
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from swarm_es.disk import files
from swarm_es.disk.layout import Layout
from swarm_es.domain import documents
from swarm_es.domain.findings import verdicts
from swarm_es.domain.prompts import finding_to_judge, results_to_score, scorer_prompt
from swarm_es.domain.records import Score
from swarm_es.domain.replies import Brief
from swarm_es.domain.search.scoring import (
    for_the_script,
    new_scores,
    read_scores,
    script_scores,
    without_score,
)
from swarm_es.domain.secrets import mask_document
from swarm_es.domain.work.agent_output import looks_like_scores, parse_leniently, read_document
from swarm_es.domain.work.attempts import own_claim, scores_file_is_tainted
from swarm_es.domain.work.workers import worker_name
from swarm_es.engine.loaded import load_reports
from swarm_es.engine.script import run_script
from swarm_es.engine.transaction import Batch
from swarm_es.observe.result_files import scores_version


def scorer_brief(tx: Batch, *, printed: bool) -> Brief:
    state, path = tx.state, tx.layout.scores_file(tx.state.iteration)
    due = verdicts.to_judge(state.ledger)
    reports = load_reports(state.ledger, [entry.reports[0] for entry in due], tx.journal.history(), tx.staged)
    to_judge = tuple(
        finding_to_judge(state.ledger, entry, reports[entry.reports[0]], state.ledger.awaiting)
        for entry in due
    )
    return Brief(
        role="scorer",
        iteration=state.iteration,
        output_path=path,
        prompt=scorer_prompt(state, to_judge, None if printed else path),
        results=tuple(results_to_score(state)),
        findings=to_judge,
    )


def take_answer(tx: Batch, worker: str, answer: Any) -> str | None:
    state = tx.state
    if state.round is None or worker != worker_name("scorer", state.iteration):
        return None
    is_its_own = state.is_running(worker)  # Otherwise `update` was given the answer.
    problem = record_file(tx, tx.layout) if is_its_own else None
    try:
        if (without_score(state) or not is_its_own) and (given := read_answer(answer, "scores")) is not None:
            try:
                tx.emit_any(new_scores(state, read_scores(state, given), None))
            finally:  # The verdicts are paid for, whatever is wrong with the scores.
                _record_verdicts(tx, given)
    except documents.Unusable as error:
        problem = f"its answer {error}"
    if not is_its_own:
        return problem
    missing = without_score(state)
    return (problem or f"it gave no score for {documents.listing(missing)}") if missing else None


def read_answer(answer: Any, key: str) -> dict[str, Any] | None:
    """What a scorer printed or returned. It may leave out the `key` around it. Raises `Unusable`."""

    def fits(document: dict[str, Any]) -> bool:
        return looks_like_scores(document) or any(
            name in (key, "findings") or name.startswith("F-") for name in document
        )

    if (given := read_document(answer, fits) if isinstance(answer, str) else answer) is None:
        return None
    document = documents.as_object(mask_document(documents.storable(given, lenient=True)))
    return document if document.keys() & {"scores", "findings", key} else {key: document}


def _record_verdicts(tx: Batch, answer: dict[str, Any]) -> None:
    state = tx.state
    ledger = tx.state.ledger
    scorer = tx.state.workers.get(worker_name("scorer", tx.state.iteration))
    began = scorer.running.seq if scorer and scorer.running else state.seq
    shown = [
        entry.id for entry in verdicts.to_judge(ledger) if ledger.reports[entry.reports[0]].logged[0] <= began
    ]
    given = verdicts.read_verdicts(ledger, answer.get("findings"))
    for event in verdicts.judge(ledger, given, [] if without_score(state) else shown):
        tx.emit(event)


def record_file(tx: Batch, layout: Layout) -> str | None:
    """Takes in the open iteration's scores file. Returns what is wrong with it."""
    state = tx.state
    path, version = layout.scores_file(state.iteration), scores_version(layout, state.iteration)
    if state.round is None or scores_file_is_tainted(state, version):
        return None
    if (data := files.read(path, documents.MAX_BYTES)) is None:
        return None
    is_new = version != state.round.scores_version  # A file that was read before must not undo a later score.
    try:
        scores = read_scores(state, answer := mask_document(parse_leniently(data)))
    except documents.Unusable as error:
        return f"{path} {error}"
    wanted = [
        name for name, ant in state.ants.items() if ant.voided_scores != version and (is_new or not ant.score)
    ]
    tx.emit_any(new_scores(state, {name: scores[name] for name in wanted if name in scores}, version))
    if is_new:
        tx.emit_any(own_claim(state, worker_name("scorer", state.iteration), answer))
        _record_verdicts(tx, answer)
    return None


class ScriptScoring:
    """One command's use of the scoring script: `prepare` under the lock, `run` outside it, `record` under it."""

    def __init__(self) -> None:
        self.tried: set[str] = set()
        self._job: Callable[[], dict[str, Score | str]] = dict
        self._outcomes: dict[str, Score | str] = {}

    def prepare(self, tx: Batch, ants: Iterable[str]) -> None:
        state, script = tx.state, os.path.join(tx.root, tx.state.settings.script or "")
        documents = {name: for_the_script(state, state.results[name]) for name in ants}
        self._job = partial(run_script, script, documents, state.config.scoring.timeout_seconds)
        self.tried.update(documents)

    def run(self) -> None:
        job, self._job = self._job, dict
        self._outcomes |= job()

    def record(self, tx: Batch) -> None:
        tx.emit_any(script_scores(tx.state, self._outcomes))
        self._outcomes = {}
