"""Catching up with the world: recording what was done on disk since the last commit."""

from typing import NamedTuple

from swarm_es.domain.errors import InvalidInput
from swarm_es.domain.work.results import Submission
from swarm_es.engine import attempts, config_edits, lifecycle
from swarm_es.engine.goal import goal_of
from swarm_es.engine.transaction import Transaction


class Leftovers(NamedTuple):
    """What lies on disk, and cannot be used as it is."""

    half_written: tuple[Submission, ...]
    scores_problem: str | None
    config_error: InvalidInput | None

    def require_config(self) -> None:
        """A bad edit is refused when an iteration is due, never over paid work."""
        if self.config_error:
            raise self.config_error


def catch_up(tx: Transaction) -> Leftovers:
    """Takes in dead attempts, result files, an edited config and the scores file. Returns what it could not.

    Results count as activity, so a command that must find a stale session stale passes its guards first.
    """
    half_written = attempts.take_in_answers(tx)
    lifecycle.revive(tx)
    config_error = config_edits.take_in(tx)
    return Leftovers(
        tuple(half_written.values()), goal_of(tx.journal, tx.state).take_files(tx, tx.layout), config_error
    )
