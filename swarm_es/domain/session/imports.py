"""The events of a history that happened without a log. It is recorded, and not judged again."""

from typing import Any

from swarm_es.domain import documents
from swarm_es.domain.events import (
    IterationOpened,
    ResultAccepted,
)
from swarm_es.domain.records import Orders, Result, ant_name
from swarm_es.domain.search.space import Walked
from swarm_es.domain.state import State
from swarm_es.domain.work.results import claimed_tokens


def opening(state: State, n_ants: int, starts: dict[str, str]) -> IterationOpened:
    iteration = state.iteration + 1
    orders = tuple(
        Orders(
            ant_id=name,
            suggested_path=(starts.get(name, state.space.nodes[0]),),
            why="imported: the assignment was not recorded",
            edge_preferences={},
            text="",
        )
        for name in (ant_name(iteration, number) for number in range(1, n_ants + 1))
    )
    return IterationOpened(iteration=iteration, orders=orders, briefing="")


def counted(
    ant_id: str, path: Walked, self_score: float, body: dict[str, Any], file: str | None
) -> ResultAccepted:
    confidence = body.get("self_confidence")
    result = Result(
        path=path,
        self_score=self_score,
        self_confidence=confidence if isinstance(confidence, float) and 0 <= confidence <= 1 else 1.0,
        digest=documents.digest(body),
        body=body,
    )
    return ResultAccepted(ant_id=ant_id, file=file, tokens=claimed_tokens(body), result=result, warnings=())
