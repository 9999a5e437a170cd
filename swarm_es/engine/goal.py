"""All that the core knows of a goal: what work is due, its prompt, how an answer is taken, and what is shown."""

from collections.abc import Callable, Collection, Sequence
from typing import Any, Protocol

from swarm_es.disk.layout import Layout
from swarm_es.domain.config import SwarmConfig
from swarm_es.domain.events import Event, ResultReceived
from swarm_es.domain.findings.ledger import Entry
from swarm_es.domain.findings.replies import Owed
from swarm_es.domain.plan import Due, Observed, Policy
from swarm_es.domain.replies import Assignment, Brief, Explanation, Moment, Report, Update
from swarm_es.domain.state import State
from swarm_es.domain.work.answer_schemas import Schema
from swarm_es.domain.work.results import Judgement
from swarm_es.engine.journal import Journal
from swarm_es.engine.loaded import LoadedSession
from swarm_es.engine.transaction import Batch
from swarm_es.log.history import History
from swarm_es.source.globs import Globs

Chore = Callable[[], None]
"""Slow work, to be done outside the lock before the step is tried again."""


class Goal(Protocol):
    needs_tools: bool
    """Whether its agents must be able to open files."""

    def discover(
        self, globs: Globs, config: SwarmConfig
    ) -> tuple[Collection[str], dict[str, str], list[str]]:
        """The nodes that a config's patterns give, by name why others are left out, and any warnings."""

    def due(self, state: State, observed: Observed, policy: Policy) -> Due:
        """Within an open iteration."""

    def arrange(self, tx: Batch, due: Due) -> Chore | None:
        """Records what a step needs: the opening of an iteration, or more work."""

    def work(self, tx: Batch, worker: str, *, printed: bool, with_text: bool = False) -> Assignment | Brief:
        """For an ant, a scorer or a mapper. `with_text` is for one that can open no file."""

    def schema(self, state: State, worker: str) -> Schema:
        """Of that worker's answer."""

    def take_result(self, tx: Batch, event: Judgement) -> None:
        """Records the judgement of an ant's result, and with it the result's findings."""

    def take_answer(self, tx: Batch, worker: str, answer: Any) -> str | None:
        """What a scorer or a mapper wrote, printed or returned. Returns what is wrong, if work is left undone."""

    def take_files(self, tx: Batch, layout: Layout) -> str | None:
        """The answers that a coordinator's scorers and mapper have written. Returns what is wrong with one."""

    def close(self, tx: Batch, allow_unverified: bool) -> Update: ...

    def unscored(self, state: State) -> list[str]:
        """The ants whose results still need a score."""

    def owed(self, state: State) -> Owed | None:
        """What is left to do before its answer is true of the tree."""

    def why_place(self, state: State, history: History, subject: str, nodes: Sequence[int]) -> Explanation:
        """For a node or an edge."""

    def why_result(
        self, state: State, ant_id: str, received: ResultReceived | None, events: Sequence[Event]
    ) -> tuple[str, float | None]:
        """What came of an ant's result, if it has one, and its score."""

    def moment(self, state: State, common: Moment) -> Moment:
        """Adds its own parts."""

    def report(self, loaded: LoadedSession, common: Report) -> Report:
        """Adds its own parts."""

    def markdown(self, loaded: LoadedSession, report: Report, listed: Sequence[Entry]) -> str: ...


def goal_of(journal: Journal, state: State) -> Goal:
    goal: Goal = journal.goals[state.config.swarm.goal]
    return goal
