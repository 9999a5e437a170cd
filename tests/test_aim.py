"""Aiming ants at files, through the public API."""

import math
import os
from collections import Counter
from itertools import count
from pathlib import Path

import pytest

from swarm_es import InvalidInput, Session
from swarm_es.disk import files
from tests.support import write

LOGIC = """\
def {0}_{1}(order):
    if order.total and not order.{2}:
        order.state = book.close()
    return order

"""
TABLE = "{0}_{1} = (\n    1,\n    {1},\n)\n\n"


def plant(name, n_lines, unit=LOGIC, word="paid"):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    lines = "".join(unit.format("step", i, word) for i in range(n_lines // 5 + 1)).splitlines(keepends=True)
    Path(name).write_text("".join(lines[:n_lines]))


def plant_packages(folders="abcdef", n_files=4, n_lines=200):
    for folder in folders:
        for number in range(n_files):
            plant(f"{folder}/{folder}{number}.py", n_lines)


@pytest.fixture
def swarm():
    numbers = count()

    def create(objective="Find bugs.", *, aco=None, space=None, **settings):
        config = {
            "swarm": {"goal": "findings", "n_ants": 2, "lines_per_ant": 400, "seed": 1, "max_iterations": 99}
            | settings,
            "aco": aco or {},
            "task_space": {"auto_discover_from": "**/*.{py,md}"} | (space or {}),
            "ant_prompt": {"objective": objective},
        }
        return Session.create(f"runs/{next(numbers)}", config)

    return create


def play(session, rounds=1, **answer):
    """Runs some rounds in which every ant gives this answer, and returns their assignments."""
    given = []
    for _ in range(rounds):
        for ant in session.select().assignments:
            walk = {"path": ant.suggested_path, "self_score": 0.5, "self_confidence": 1}
            session.submit({"ant_id": ant.ant_id, "findings": [], **walk, **answer})
            given.append(ant)
        session.update()
    return given


def lines_of(ants):
    return [
        (r.file, line) for ant in ants for r in ant.reading for line in range(r.first_line, r.last_line + 1)
    ]


def files_of(ants):
    return {each.file for ant in ants for each in ant.reading}


@pytest.mark.parametrize("lines_per_ant", [130, 400, 1000])
def test_the_fewest_ants_read_every_line_once(swarm, lines_per_ant):
    sizes = {
        "a/big.py": 1234,
        "a/small.py": 3,
        "b/one.py": 260,
        "b/two.py": 91,
        "tests/test_a.py": 412,
        "e.py": 0,
    }
    for name, size in sizes.items():
        plant(name, size)
    needed = math.ceil(sum(sizes.values()) / lines_per_ant)

    ants = play(swarm(lines_per_ant=lines_per_ant), rounds=math.ceil(needed / 2))[:needed]

    assert set(lines_of(ants)) == {(name, line + 1) for name, size in sizes.items() for line in range(size)}
    assert len(lines_of(ants[:-1])) == len(set(lines_of(ants[:-1])))
    assert all(len(lines_of([ant])) == len(set(lines_of([ant]))) <= lines_per_ant for ant in ants)


def test_ants_get_whole_functions_and_neighbouring_files(swarm):
    plant_packages("ab", n_files=2, n_lines=500)

    ants = swarm(lines_per_ant=1000).select().assignments
    few = swarm(lines_per_ant=333, max_iterations=1).select().assignments

    assert sorted(sorted(files_of([ant])) for ant in ants) == [["a/a0.py", "a/a1.py"], ["b/b0.py", "b/b1.py"]]
    assert all(each.first_line % 5 == 1 and each.last_line % 5 == 0 for ant in few for each in ant.reading)


def test_more_ants_than_code_read_it_again(swarm):
    plant("a.py", 30)

    first, second = swarm().select().assignments

    assert first.reading == second.reading
    assert (first.why.split(":")[0], second.why.split()[:2]) == (
        "reading the most promising of what is unread",
        ["reading", "again"],
    )


@pytest.mark.parametrize(
    ("objective", "first"),
    [
        ("Find bugs.", "app/orders.py"),
        ("Find bugs, but ignore the tests.", "app/orders.py"),
        ("Find flaky tests.", "tests/test_orders.py"),
        ("Find typos in the documentation.", "guide.md"),
    ],
)
def test_logic_comes_before_tables_tests_and_prose_unless_they_are_asked_for(swarm, objective, first):
    for name in ("app/orders.py", "tests/test_orders.py", "vendor/lib.py"):
        plant(name, 200)
    plant("app/table.py", 200, TABLE)
    plant("guide.md", 200, "# Part {1}\n\nIf an order is paid, we close it.\nReturn it for a refund.\n\n")

    assert swarm(objective, lines_per_ant=200).select().assignments[0].suggested_path == (first,)


@pytest.mark.parametrize("goal", ["best", "findings"])
def test_a_specific_objective_draws_the_first_ant(swarm, goal):
    plant_packages()
    plant("c/c2.py", 200, word="refundVoucher")

    def first_ant(**aco):
        return swarm("A refunded voucher is lost", goal=goal, aco=aco).select().assignments[0]

    assert first_ant().suggested_path[0] == "c/c2.py" != first_ant(beta=0).suggested_path[0]
    assert "the objective" in first_ant().why
    assert "the objective" not in first_ant(beta=0).why


@pytest.mark.parametrize("goal", ["best", "findings"])
def test_the_users_weights_outweigh_the_measures(swarm, goal):
    plant_packages()
    plant("table.py", 200, TABLE)

    def is_first(weight, **aco):
        session = swarm(goal=goal, aco=aco, space={"heuristic": {"table.py": weight}})
        return session.select().assignments[0].suggested_path[0] == "table.py"

    assert [is_first(1), is_first(10), is_first(10, beta=0)] == [False, True, False]


def test_paths_go_to_files_with_something_in_them(swarm):
    plant_packages("abc")
    for number in range(30):
        plant(f"a/stub{number}.py", number % 3)

    ants = swarm(goal="best").select().assignments

    assert not any("stub" in name for ant in ants for name in ant.suggested_path)


@pytest.mark.parametrize("objective", ['"a" OR (b* NEAR/2 -c) ^ {x}: \'', "_ __ ... 说明 é", ""])
def test_an_objective_is_words_and_never_a_query(swarm, objective):
    plant_packages("a")

    assert len(files_of(swarm(objective).select().assignments)) == 4


def test_findings_draw_ants_to_their_folder_and_imports(swarm):
    plant_packages()
    plant("f/f0.py", 200, "from d.d1 import book\n" + LOGIC.rstrip() + "\n")
    findings = [
        {"title": f"Fault {n}", "file": "f/f0.py", "line": 10 * n, "severity": "high"} for n in (1, 5, 9)
    ]
    read_first = dict.fromkeys(["a/a0.py", "b/b0.py", "c/c0.py", "f/f0.py"], 1.5)

    def second_round(alpha):
        session = swarm(aco={"alpha": alpha}, space={"heuristic": read_first})
        assert files_of(play(session, findings=findings)) == set(read_first)
        return session.select().assignments

    drawn, unmoved = second_round(1), second_round(0)

    assert files_of(drawn) == {"f/f1.py", "f/f2.py", "f/f3.py", "d/d1.py"} != files_of(unmoved)
    assert all(ant.why.startswith("reading near earlier findings") for ant in drawn)


def test_a_lead_is_followed_even_into_a_dull_file(swarm):
    plant_packages()
    plant("tests/table.py", 200, TABLE)
    session = swarm()
    play(session, leads=[{"file": "tests/table.py", "why": "It sets the limit."}])

    second, third = play(session), play(session)

    assert second[0].why == "following a lead: tests/table.py"
    assert "tests/table.py" in files_of(second) - files_of(third)


def test_what_has_changed_is_read_first(swarm):
    plant_packages()
    plant("table.py", 200, TABLE)
    session = swarm()
    play(session)
    plant("table.py", 205, TABLE)

    assert session.select().assignments[0].why == "reading what has changed: table.py"


@pytest.mark.parametrize("rounds_before", [0, 1])
@pytest.mark.parametrize("goal", ["best", "findings"])
def test_no_ant_is_sent_to_a_name_that_is_gone(swarm, goal, rounds_before):
    plant_packages("ab", n_files=2)
    session = swarm(goal=goal)
    play(session, rounds_before)
    os.rename("a/a0.py", "a/renamed.py")
    os.remove("b/b1.py")

    ants = play(session, rounds=2)

    assert {name for ant in ants for name in ant.suggested_path} == {"a/a1.py", "a/renamed.py", "b/b0.py"}
    assert not any("a0.py" in hop for ant in ants for hop in ant.edge_preferences)


def test_a_listed_node_is_followed_when_it_is_renamed(swarm):
    plant("a.py", 50)
    plant("b.py", 60)
    session = swarm(goal="best", space={"auto_discover_from": None, "nodes": ["a.py", "b.py", "a topic"]})
    play(session)
    os.rename("a.py", "c.py")
    write("unrelated.py", "")

    assert {name for ant in play(session) for name in ant.suggested_path} == {"b.py", "c.py", "a topic"}


def test_no_round_opens_when_every_file_is_gone(swarm):
    plant("a.py", 50)
    session = swarm()
    play(session)
    os.remove("a.py")

    with pytest.raises(InvalidInput, match="None of the session's files is left"):
        session.select()


def test_unchanged_files_are_not_read_for_every_round(swarm, monkeypatch):
    plant_packages("ab")
    monkeypatch.setattr("swarm_es.source.discovery.SETTLED_SECONDS", 0)
    session = swarm()
    play(session)
    reads, read = Counter(), files.read
    monkeypatch.setattr(
        files,
        "read",
        lambda path, *rest: reads.update([os.path.relpath(path)] * path.endswith(".py")) or read(path, *rest),
    )

    dealt = {part.file for one in session.select().assignments for part in one.reading}
    unchanged = set(reads) - dealt
    play(session)
    plant("a/a0.py", 20)
    session.select()

    assert unchanged == set() and len(reads) > len(dealt)
