"""Which projections a change touches, and writing them."""

import re
from collections.abc import Callable, Iterable, Iterator

from swarm_es.disk import files
from swarm_es.disk.layout import SESSION_FILE, Layout
from swarm_es.domain.events import IterationClosed
from swarm_es.domain.findings.views import fallen_summaries
from swarm_es.domain.replies import Head
from swarm_es.domain.search.pheromone import Pheromone
from swarm_es.domain.state import State
from swarm_es.projections import render

CURRENT = "pheromone/current.json"
ROLE_BINDING = "role-binding.json"
FROM_THE_START = (ROLE_BINDING, "task-space.json", "pheromone/init.json")
_NUMBERED = {"trails": re.compile(r"(\d+)\.jsonl"), "pheromone/history": re.compile(r"(\d+)\.json")}

Closings = Callable[[], Iterable[IterationClosed]]


def changed_since(
    layout: Layout, state: State, head: Head, seq: int, closings: Closings
) -> Iterator[tuple[str, bytes]]:
    """The projections that events after `seq` can have changed.

    team-session.json comes last: the others are synced by then, and the head that it names vouches for them.
    """
    if not seq:
        initial = render.initial_pheromone(state)
        contents = (render.role_binding(layout, state), render.task_space(state), initial)
        yield from zip(FROM_THE_START, contents, strict=True)
        if not state.scored:
            yield CURRENT, initial
    elif state.nodes_seq > seq:
        yield "task-space.json", render.task_space(state)
    if state.scored and state.scored[-1].closed_seq > seq:
        latest = b""
        for iteration, pheromone in _pheromones_since(state, seq, closings):
            latest = render.pheromone_after(state, state.scored[iteration - 1], pheromone)
            trails = render.trails(state, state.scored[iteration - 1])
            yield from zip(_of_iteration(iteration), (trails, latest), strict=True)
        yield CURRENT, latest
        yield "best.json", render.best(state)
    elif state.best and state.best.trail.ant_id in fallen_summaries(state.ledger):
        yield "best.json", render.best(state)
    yield SESSION_FILE, render.as_json(render.session_document(state, head, render.run_dir_of(layout, state)))


def _of_iteration(iteration: int) -> tuple[str, str]:
    return f"trails/{iteration}.jsonl", f"pheromone/history/{iteration}.json"


def _pheromones_since(state: State, seq: int, closings: Closings) -> Iterator[tuple[int, Pheromone]]:
    """State has the latest. Earlier ones are folded again, which only a rebuild or a crash calls for."""
    if len(state.scored) > 1 and state.scored[-2].closed_seq > seq:
        pheromone = Pheromone(default=state.first_aco.tau_init)
        for closed, event in zip(state.scored[:-1], closings(), strict=False):
            pheromone = pheromone.after(closed.aco, event.deposited)
            if closed.closed_seq > seq:
                yield closed.iteration, pheromone
    yield len(state.scored), state.pheromone


def write(layout: Layout, projections: Iterable[tuple[str, bytes]]) -> list[str]:
    """Returns those that changed. A linked folder may lead anywhere, even to outputs, so none is followed."""
    return [
        name
        for name, data in projections
        if not layout.behind_link(name)
        and files.replace_if_changed(layout.path(name), data, durable=name != SESSION_FILE)
    ]


def look_whole(layout: Layout, state: State) -> bool:
    """A cheap test for files that someone removed, emptied or put back. `rebuild` is the thorough one."""
    latest = len(state.scored)
    names = [*FROM_THE_START, *(_of_iteration(latest) if latest else ())]
    return (
        all((found := files.stamp(layout.path(name))) and found[1] for name in names)
        and not (
            state.lost_heads and any(files.stamp(layout.path(name)) for name in _of_iteration(latest + 1))
        )
        and files.read(layout.path(ROLE_BINDING)) == render.role_binding(layout, state)
        and render.is_pheromone_of(files.read(layout.path(CURRENT), 100) or b"", latest)
        and (not latest or files.read(layout.path("best.json")) == render.best(state))
    )


def remove_surplus(layout: Layout, state: State) -> None:
    """After a repair, projections may tell of iterations that the log no longer has."""
    if not state.lost_heads:
        return
    surplus = [] if state.scored else ["best.json"]
    for folder, pattern in _NUMBERED.items():
        matches = map(pattern.fullmatch, files.names_in(layout.path(folder)))
        surplus += [
            f"{folder}/{found[0]}" for found in matches if found and int(found[1]) > len(state.scored)
        ]
    for name in surplus:
        if not layout.behind_link(name):
            files.remove(layout.path(name))
