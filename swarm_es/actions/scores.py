"""Getting verified scores onto the record: given ones, the scorer's file, and the script's."""

from collections.abc import Mapping
from typing import Any

from swarm_es.actions.transaction import Transaction
from swarm_es.domain import documents
from swarm_es.domain.errors import InvalidInput, RuntimeFailure
from swarm_es.domain.events import ScoresRecorded
from swarm_es.domain.records import Score, Settings
from swarm_es.domain.scoring import read_scores, unscored
from swarm_es.evidence.result_files import scores_version
from swarm_es.store import files


def record(tx: Transaction, scores: dict[str, Score]) -> None:
    if new := {name: score for name, score in scores.items() if tx.state.ants[name].score != score}:
        tx.emit(ScoresRecorded(iteration=tx.state.iteration, scores=new))


def scores_on_file(tx: Transaction) -> dict[str, Score]:
    """Raises Unusable."""
    state = tx.state
    data = files.read(tx.layout.scores_file(state.iteration), documents.MAX_BYTES)
    if data is None:
        return {}
    version = scores_version(tx.layout, state.iteration)
    scores = read_scores(state, documents.parse(data))
    return {name: score for name, score in scores.items() if state.ants[name].voided_scores != version}


class Scoring:
    """One command's scoring. The script is slow, so it runs between two transactions:

    while not scoring.is_settled(tx): leave the lock, `scoring.run_script()`, and come back.
    """

    def __init__(self, given: Mapping[str, Any] | None = None) -> None:
        self._given = given
        self._settings: Settings | None = None
        self._pending: dict[str, dict[str, Any]] = {}
        self._outcomes: dict[str, Score | str] = {}
        self._tried: set[str] = set()

    def is_settled(self, tx: Transaction) -> bool:
        state = tx.state
        self._record_script_outcomes(tx)
        try:
            on_file = scores_on_file(tx)
        except documents.Unusable as error:
            message = f"{tx.layout.scores_file(state.iteration)} {error}."
            raise RuntimeFailure(
                "invalid_scores", message, ("update", "--iter", str(state.iteration))
            ) from None
        record(tx, on_file | self._given_scores(tx))
        self._settings = state.settings
        wanted = (
            [name for name in unscored(state) if name not in self._tried] if state.settings.script else []
        )
        results = state.round.results() if state.round else {}
        self._pending = {
            name: results[name].body
            | {
                "path": state.space.names(results[name].path),
                "self_score": results[name].self_score,
                "self_confidence": results[name].self_confidence,
            }
            for name in wanted
        }
        return not self._pending

    def run_script(self) -> None:
        if self._pending and self._settings and self._settings.script:
            from swarm_es.actions.script_scoring import run_script

            timeout = self._settings.config.scoring.timeout_seconds
            self._outcomes = run_script(self._settings.script, self._pending, timeout)
            self._tried.update(self._pending)
            self._pending = {}

    def _given_scores(self, tx: Transaction) -> dict[str, Score]:
        try:
            return read_scores(tx.state, {"scores": documents.storable(self._given or {})})
        except documents.Unusable as error:
            raise InvalidInput("invalid_scores", f"`scores` {error}.", ("update",)) from None

    def _record_script_outcomes(self, tx: Transaction) -> None:
        """Only where they still apply: someone may have scored or closed the iteration meanwhile."""
        still = set(unscored(tx.state))
        outcomes = {name: outcome for name, outcome in self._outcomes.items() if name in still}
        self._outcomes = {}
        if outcomes:
            scores = {name: outcome for name, outcome in outcomes.items() if isinstance(outcome, Score)}
            failures = {name: outcome for name, outcome in outcomes.items() if isinstance(outcome, str)}
            tx.emit(ScoresRecorded(iteration=tx.state.iteration, scores=scores, failures=failures))
