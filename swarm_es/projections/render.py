"""The bytes of each JSON projection."""

import os
from typing import Any

import msgspec

from swarm_es.disk.layout import Layout
from swarm_es.domain import documents, views
from swarm_es.domain.config import Aco
from swarm_es.domain.replies import Head
from swarm_es.domain.search.pheromone import Pheromone, Stats, edge_ends, pair_name, untouched_stats
from swarm_es.domain.state import ScoredRound, State
from swarm_es.skill import SKILL_FOLDER, role_file


def as_json(value: Any) -> bytes:
    """Indented for people, unless it is too large for them: deep nesting would swell a hundredfold."""
    compact = msgspec.json.encode(value)
    return (msgspec.json.format(compact, indent=2) if len(compact) < 1 << 18 else compact) + b"\n"


def run_dir_of(layout: Layout, state: State) -> str | None:
    """Where the session lies now. One that recorded no root cannot move, and keeps naming its first place."""
    return (
        (layout.run_dir and documents.text(layout.run_dir)) if state.identity.root else state.identity.run_dir
    )


def role_binding(layout: Layout, state: State) -> bytes:
    """The role files where they lie now. For one that is gone, the package's own."""
    if not state.identity.root:
        return as_json(state.roles)
    root, bound = layout.root(state.identity), {}
    for role, recorded in state.roles.items():
        path = os.path.normpath(os.path.join(root, recorded))
        bound[role] = documents.text(path if os.path.isfile(path) else role_file(SKILL_FOLDER, role))
    return as_json(bound)


def session_document(state: State, head: Head, run_dir: str | None) -> dict[str, Any]:
    """team-session.json, as plain JSON values."""
    working = [name for name, ant in state.ants.items() if ant.lease]
    working += [attempt.worker for attempt in state.running_attempts() if attempt.worker not in working]
    document: dict[str, Any] = {
        "session_id": state.run_id,
        "task_description": state.task,
        "status": state.lifecycle,
        "team_name": "swarm",
        "skill": state.skill,
        "iteration": state.iteration,
        "max_iterations": state.max_iterations,
        "n_ants_per_iter": state.config.swarm.n_ants,
        "config_path": "swarm-config.json",
        "pheromone_path": "pheromone/current.json",
        "roles": ["coordinator", "ant", "scorer", "analyst"],
        "scoring_mode": state.config.scoring.mode,
        "active_workers": [] if state.is_terminal else working,
        "completed_iterations": list(range(1, len(state.closed) + 1)),
        "completion_action": "interactive",
        "created_at": state.created_at.isoformat(),
        "updated_at": state.changed_at.isoformat(),
        "run": {"run_id": state.run_id, "run_dir": run_dir},
        "health": state.health,
        "head": {"seq": head.seq, "hash": head.hash},
    }
    if state.stop and state.stop_reasons:
        document |= {"converged_at": state.stop.at.isoformat(), "convergence_reason": state.stop_reasons[0]}
    if state.abandonment:
        document["abandonment_transition"] = msgspec.to_builtins(state.abandonment)
    return document | state.extra_keys


# What the log decides, so that a hand edit of it is discarded. All other keys are the editor's to set.
DERIVED_KEYS = frozenset(session_document(State(), Head(seq=0, hash=""), None)) - {"completion_action"} | {
    "converged_at",
    "convergence_reason",
    "abandonment_transition",
}


def task_space(state: State) -> bytes:
    space = state.space
    return as_json(
        {
            "nodes": space.nodes,
            "n_nodes": len(space.nodes),
            "max_path_length": space.max_path_length,
            "start_nodes": space.settings.start_nodes,
            "edges": space.settings.edges,
            "directed": space.settings.directed,
        }
    )


def initial_pheromone(state: State) -> bytes:
    aco = state.first_aco
    return _pheromone(
        state, 0, Pheromone(default=aco.tau_init), aco, untouched_stats(state.space.n_edges, aco)
    )


def pheromone_after(state: State, closed: ScoredRound, pheromone: Pheromone) -> bytes:
    return _pheromone(state, closed.iteration, pheromone, closed.aco, closed.stats)


def is_pheromone_of(opening: bytes, iteration: int) -> bool:
    """Tells a stale file by how it begins, without rendering it all."""
    return b"".join(opening.split()).startswith(b'{"version":"1.0","iteration":%d,' % iteration)


def _pheromone(state: State, iteration: int, pheromone: Pheromone, aco: Aco, stats: Stats) -> bytes:
    return as_json(
        {
            "version": "1.0",
            "iteration": iteration,
            "n_nodes": len(state.space.nodes),
            "matrix_type": "edge_weighted_sparse",
            "tau": named_edges(state, pheromone),
            "tau_default": pheromone.default,
            "node_tau": named_nodes(state, pheromone),
            "metadata": aco,
            "stats": stats,
        }
    )


def named_edges(state: State, pheromone: Pheromone) -> dict[str, float]:
    nodes, named = state.space.nodes, {}
    for key, tau in pheromone.edges.items():
        first, second = edge_ends(key)
        a, b = nodes[first], nodes[second]
        named[pair_name(a, b) if a < b else pair_name(b, a)] = tau
    return named


def named_nodes(state: State, pheromone: Pheromone) -> dict[str, float]:
    return dict(zip(state.space.names(pheromone.nodes), pheromone.nodes.values(), strict=True))


def trails(state: State, closed: ScoredRound) -> bytes:
    return msgspec.json.Encoder().encode_lines([views.trail_line(state, trail) for trail in closed.trails])


def best(state: State) -> bytes:
    return as_json(views.best_ant(state))
