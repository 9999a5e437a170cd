"""The search policy, through the public API, with simulated ants."""

import random
from itertools import count, pairwise

import numpy as np
import pytest

from swarm_es import Session
from tests.benchmarks.search_policies import search
from tests.benchmarks.search_tasks import make_task


def names(n):
    return [f"n{i:03}" for i in range(n)]


@pytest.fixture
def swarm(tmp_path):
    folders = (tmp_path / f"run-{i}" for i in count())

    def create(nodes, *, n_ants=5, seed=1, aco=None, **space):
        settings = {"n_ants": n_ants, "seed": seed, "max_iterations": 50}
        config = {"swarm": settings, "aco": aco or {}, "task_space": {"nodes": nodes, **space}}
        return Session.create(next(folders), config)

    return create


def play(session, score, rounds=1, walk=tuple):
    """Runs some rounds, and returns their assignments."""
    given = []
    for _ in range(rounds):
        scores = {}
        for each in session.select().assignments:
            path = walk(each.suggested_path)
            scores[each.ant_id] = value = score(path)
            session.submit({"ant_id": each.ant_id, "path": path, "self_score": value, "self_confidence": 1})
            given.append(each)
        session.update(scores=scores)
    return given


def suggested(session):
    return [each.suggested_path for each in session.select().assignments]


def by_name(path):
    return random.Random(" ".join(path)).random()


def random_edges(n, per_node):
    rng, nodes = random.Random(n), names(n)
    return sorted({tuple(rng.sample(nodes, 2)) for _ in range(n * per_node)})


SPACES = {
    "complete": (40, {}),
    "one node": (1, {}),
    "two nodes": (2, {}),
    "single steps": (9, {"max_path_length": 1}),
    "long paths": (150, {"max_path_length": 120}),
    "start nodes": (900, {"start_nodes": ["n007", "n800"]}),
    "undirected": (20, {"edges": random_edges(20, 1)}),
    "directed": (900, {"edges": random_edges(900, 2), "directed": True}),
    "mostly isolated": (900, {"edges": [("n500", "n600")], "directed": True}),
    "no edges": (5, {"edges": []}),
    "largest powers": (30, {"aco": {"alpha": 100, "beta": 100}, "heuristic": {"n001": 1e9, "n002": 1e-300}}),
}


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize(("n", "space"), SPACES.values(), ids=SPACES)
def test_suggestions_are_valid_and_hinted(swarm, n, space):
    moves = set(space.get("edges", ()))
    moves |= set() if space.get("directed") else {(b, a) for a, b in moves}
    can_hop = n > 1 and space.get("max_path_length") != 1 and space.get("edges") != []

    given = play(swarm(names(n), **space), by_name, rounds=5)

    assert len(given) == 25
    for each in given:
        path = each.suggested_path
        assert 1 + can_hop <= len(set(path)) == len(path) <= each.max_path_length
        assert each.start_node == path[0] in space.get("start_nodes", names(n))
        assert each.why.split()[0] in ("refining", "exploring", "scouting")
        assert all(each.edge_preferences[f"{a}::{b}"] > 0.5 for a, b in pairwise(path))
        assert sum(each.edge_preferences.values()) == pytest.approx(len(path) - 1)
        assert "edges" not in space or {tuple(key.split("::")) for key in each.edge_preferences} <= moves


def test_the_seed_and_the_results_fix_the_assignments(swarm):
    def run(seed):
        given = play(swarm(names(60), seed=seed), by_name, rounds=4)
        return [(each.suggested_path, each.edge_preferences, each.why) for each in given]

    assert run(1) == run(1) != run(2)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("n", [14, 20])
def test_four_ants_visit_a_small_space_in_one_round(swarm, n, seed):
    assert set().union(*suggested(swarm(names(n), n_ants=4, seed=seed))) == set(names(n))


def test_a_large_round_does_not_overlap(swarm):
    assert len(set().union(*suggested(swarm(names(900), n_ants=70)))) == 70 * 5


def test_no_path_is_paid_for_twice_until_the_space_runs_out(swarm):
    given = play(swarm(names(3), n_ants=2, max_path_length=2), by_name, rounds=4)

    assert len({each.suggested_path for each in given[:6]}) == 6


def test_equal_scores_keep_the_colony_moving(swarm):
    session = swarm(names(60))

    given = play(session, lambda path: 0.5, rounds=6)

    report = session.report()
    assert len({each.suggested_path for each in given}) == 30
    assert report.n_never_visited == 0
    assert all(abs(node.value) < 1e-4 and 0 < node.uncertainty < 0.1 for node in report.nodes)


def test_ants_may_stop_short_and_start_elsewhere(swarm):
    given = play(swarm(names(30), start_nodes=["n000"]), by_name, rounds=6, walk=lambda path: path[1:3])

    assert {each.start_node for each in given} == {"n000"}


def test_beta_gives_the_users_weights_their_effect(swarm):
    def uses(beta):
        session = swarm(names(900), n_ants=10, aco={"beta": beta}, heuristic={"n123": 50})
        return sum("n123" in path for path in suggested(session))

    assert uses(0) <= 1 < 4 <= uses(2) <= uses(9)


def test_alpha_draws_ants_to_walked_edges(swarm):
    def hops_on_trails(alpha):
        given = play(swarm(names(25), aco={"alpha": alpha}), by_name, rounds=6)
        hops = [frozenset(hop) for each in given for hop in pairwise(each.suggested_path)]
        return len(hops) - len(set(hops))

    assert hops_on_trails(50) > 1.3 * hops_on_trails(0)


def test_the_report_ranks_nodes_and_names_the_unvisited(swarm):
    session = swarm(names(400))
    hot = suggested(session)[0][2]

    given = play(session, lambda path: 0.2 + 0.5 * (hot in path), rounds=8)

    report = session.report()
    best, *others = report.nodes
    assert (best.node, best.value) == (hot, pytest.approx(0.5, abs=2 * best.uncertainty))
    assert best.visits == sum(hot in each.suggested_path for each in given)
    assert 0 < best.uncertainty < best.value
    assert sorted([best.node, *(node.node for node in others), *report.never_visited]) == names(400)


def test_the_report_covers_nodes_beyond_the_training_set(swarm):
    session = swarm(names(999), n_ants=225, max_path_length=1)

    play(session, lambda path: 0.9 * (path[0] < "n500"), rounds=2)

    nodes = session.report().nodes
    assert len(nodes) > 400
    assert all((node.value > 0) == (node.node < "n500") for node in nodes)


def test_a_repeated_path_is_judged_on_all_its_scores(swarm):
    session = swarm(["lucky", "steady"], n_ants=6, max_path_length=1)
    paths, scores = iter([["lucky"]] * 3 + [["steady"]] * 3), iter([0.9, 0.1, 0.1, 0.6, 0.6, 0.6])

    play(session, lambda path: next(scores), walk=lambda path: next(paths))

    assert [node.node for node in session.report().nodes] == ["steady", "lucky"]


@pytest.mark.parametrize("ant", ["obedient", "judging"])
def test_the_colony_clearly_beats_random_paths(tmp_path, ant):
    leads = []
    for seed, kind in enumerate(["hot", "dirs", "cover", "mixed", "sparse"]):
        task = make_task(kind, 100, seed)
        ours, theirs = (search(task, p, ant, seed, 60, tmp_path / kind)[-1] for p in ("swarm_es", "random"))
        leads.append(task.value(ours) - task.value(theirs))

    assert np.mean(leads) > 0.1
