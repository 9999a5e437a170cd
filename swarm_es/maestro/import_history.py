"""Turning an old session's iterations into events, as they happened, faults included."""

import math
from collections import Counter
from typing import Any, get_args

from msgspec.structs import replace

from swarm_es.disk.layout import Layout
from swarm_es.domain import documents
from swarm_es.domain.errors import InvalidInput
from swarm_es.domain.events import (
    AntsLeased,
    IterationClosed,
    IterationOpened,
    ResultAccepted,
    ResultRejected,
)
from swarm_es.domain.records import Orders, Result, Score, Source, Trail, ant_name
from swarm_es.domain.search.pheromone import Deposited, edge_key
from swarm_es.domain.search.rounds import closing
from swarm_es.domain.search.scoring import to_trail
from swarm_es.domain.search.space import Walked
from swarm_es.domain.state import State
from swarm_es.domain.work.results import Submission, claimed_tokens, number_of, owner
from swarm_es.engine import best, results, scores
from swarm_es.engine.transaction import Draft
from swarm_es.maestro import old_session
from swarm_es.maestro.old_session import OldPheromone, OldTrail
from swarm_es.observe import result_files

_SOURCES: dict[str, Source] = {source: source for source in get_args(Source)}


class HistoryImport:
    """Each iteration is its own commits, so that a replay or a fork can stop at any of them."""

    def __init__(self, tx: Draft, source: Layout) -> None:
        self.notes: list[str] = []
        self.reproduced = 0
        self._tx, self._source = tx, source
        self._files: dict[int, list[Submission]] = {}
        for file in result_files.find(source.result_folders):
            submission, _ = result_files.read_submission(file.path, file.sender)
            self._files.setdefault(file.iteration, []).append(submission)

    def replay(self, trails: list[list[OldTrail]]) -> None:
        for iteration, lines in enumerate(trails, 1):
            self._closed_iteration(iteration, lines)
        if self._tx.state.iteration + 1 in self._files:
            self._open_iteration()
        for submissions in self._files.values():
            self.notes += [f"{found.file} belongs to no iteration that ran" for found in submissions]

    def _closed_iteration(self, iteration: int, lines: list[OldTrail]) -> None:
        tx, files = self._tx, self._files.pop(iteration, [])
        lines = self._usable(iteration, lines)
        names = self._open(iteration, lines, files)
        trails = []
        for line in lines:
            name = names[line.ant_id]
            result = tx.state.ants[name].result or self._accept(name, line, files)
            walked = replace(
                result, path=tuple(map(tx.state.space.number, line.path)), self_score=line.self_score
            )
            score = Score(value=line.verified_score, source=_SOURCES.get(line.source, "fallback_self"))
            trails.append(to_trail(tx.state.config, name, walked, score))
        for name, times in Counter(line.ant_id for line in lines).items():
            if times > 1:
                how_often = "twice" if times == 2 else f"{times} times"
                self.notes.append(f"{name} was counted {how_often} in iteration {iteration}")
        tx.emit(self._closing(trails))
        for submission in files:
            if _claimed_id(submission) not in names:
                self._take(submission, "was never counted")
        tx.end_commit()

    def _usable(self, iteration: int, lines: list[OldTrail]) -> list[OldTrail]:
        space = self._tx.state.space
        usable = [
            line for line in lines if line.path and all(space.find(node) is not None for node in line.path)
        ]
        self.notes += [
            f"{line.ant_id} left the task space, and is left out" for line in lines if line not in usable
        ]
        if not usable:
            message = f"{self._source.path(f'trails/{iteration}.jsonl')} has no path through the task space."
            raise InvalidInput("invalid_session", message, ("import", "DIR"))
        return usable

    def _open(self, iteration: int, lines: list[OldTrail], files: list[Submission]) -> dict[str, str]:
        """Returns our name for each ant id in the trails. The prompts of that time were not kept."""
        state = self._tx.state
        given = [*(line.ant_id for line in lines), *map(_claimed_id, files)]
        numbers = {name: number for name in given if 0 < (number := number_of(name, iteration)) <= 1000}
        n_ants, names = max([state.config.swarm.n_ants, *numbers.values()]), {}
        for line in lines:
            if line.ant_id not in numbers:
                n_ants = numbers[line.ant_id] = n_ants + 1
                self.notes.append(f"{line.ant_id} is called {ant_name(iteration, n_ants)} here")
            names[line.ant_id] = ant_name(iteration, numbers[line.ant_id])
        starts = {names[line.ant_id]: line.path[0] for line in lines}
        self._tx.emit(_opening(state, n_ants, starts))
        return names

    def _accept(self, name: str, line: OldTrail, files: list[Submission]) -> Result:
        """It was counted then, so it is not judged again now."""
        file = next((found for found in files if _claimed_id(found) == line.ant_id), None)
        if file is None:
            self.notes.append(f"{line.ant_id} was counted, but its result file is gone")
        body = {"ant_id": line.ant_id, **(file.document if file else {}), "path": line.path}
        path = tuple(map(self._tx.state.space.number, line.path))
        return self._tx.emit(_counted(name, path, line.self_score, body, file.file if file else None)).result

    def _closing(self, trails: list[Trail]) -> IterationClosed:
        """The stored pheromone is what later ants were steered by, so where it differs from ours, it wins."""
        from swarm_es.colony import pheromone

        closed = closing(self._tx.state, trails, pheromone)
        state, stored = self._tx.state, old_session.read_pheromone(self._source, closed.iteration)
        if stored is None:
            self.notes.append(f"iteration {closed.iteration} has no stored pheromone to compare with")
            return closed
        extra = self._differences(closed.deposited, stored)
        if not extra.edges and not extra.nodes:
            self.reproduced += 1
            return closed
        count = len(extra.edges) + len(extra.nodes)
        self.notes.append(
            f"iteration {closed.iteration}: {count} stored values do not follow from its trails; kept"
        )
        edges = {(a, b): tau for a, b, tau in closed.deposited.edges + extra.edges}
        nodes = dict(closed.deposited.nodes + extra.nodes)
        deposited = Deposited(
            edges=tuple((a, b, tau) for (a, b), tau in edges.items()), nodes=tuple(nodes.items())
        )
        aco = state.config.aco
        stats = pheromone.statistics(state.pheromone.after(aco, deposited), state.space.n_edges, aco)
        return replace(closed, deposited=deposited, stats=stats)

    def _differences(self, deposited: Deposited, stored: OldPheromone) -> Deposited:
        state = self._tx.state
        index, aco = state.space.index, state.config.aco
        ours = state.pheromone.after(aco, deposited)
        edges, nodes = [], []
        for key, tau in stored.tau.items():
            a, b = (index.get(name, -1) for name in key.partition("::")[::2])
            if min(a, b) < 0 or tau <= 0:
                continue
            if not math.isclose(ours.edges.get(edge_key(a, b), ours.default), tau):
                edges.append((min(a, b), max(a, b), tau))
        for name, tau in stored.node_tau.items():
            if name in index and tau > 0 and not math.isclose(ours.nodes.get(index[name], aco.tau_init), tau):
                nodes.append((index[name], tau))
        return Deposited(edges=tuple(edges), nodes=tuple(nodes))

    def _open_iteration(self) -> None:
        """Its other ants may be slow or dead. They come in overdue, so that an operator decides."""
        tx = self._tx
        opened = tx.emit(best.opening(tx.layout, tx.state))
        tx.emit(AntsLeased(ants=tuple(tx.state.ants), until=tx.now, respawn=False))
        for submission in self._files.pop(opened.iteration):
            self._take(submission, f"waits for iteration {opened.iteration} to close")
        if problem := scores.record_file(tx, self._source):
            self.notes.append(problem)
        tx.end_commit()

    def _take(self, submission: Submission, fate: str) -> None:
        event = results.take_result(self._tx, submission)
        why = f": {event.reason}" if isinstance(event, ResultRejected) else ""
        self.notes.append(f"{submission.file} ({owner(self._tx.state, submission) or 'no ant'}) {fate}{why}")


def _claimed_id(submission: Submission) -> str:
    return str(submission.document.get("ant_id")) if isinstance(submission.document, dict) else ""


def _opening(state: State, n_ants: int, starts: dict[str, str]) -> IterationOpened:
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


def _counted(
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
