"""The mapper, leads, and workers that never wait for each other."""

import threading

import pytest

import swarm_es
from swarm_es import Outcome, Session
from tests.faults.histories import perfect_ant, perfect_scorer
from tests.findings import project
from tests.support import cli, write
from tests.test_passes import LOST, QUESTION, audit, crash, filler, function
from tests.workers import reviewer

CHOICE = [
    [{"file": "src/f.py", "first_line": 30, "last_line": 90}, {"file": "src/b.py", "last_line": 700}],
    [{"file": "src/e.py"}],
]


@pytest.fixture(autouse=True)
def six_files():
    project({f"src/{name}.py": filler(name, 1480) + function(name, LOST) for name in "abcdef"})


def parts_given(**options):
    told = []
    done = audit(**{"ant": lambda one: told.append(one) or perfect_ant(one), "ants": 2, "jobs": 1} | options)
    return done, [[(part.file, part.first_line, part.last_line) for part in one.reading] for one in told]


def test_the_mappers_parts_go_first_in_whole_definitions_and_what_does_not_exist_is_dropped():
    briefs = []

    def mapper(brief):
        briefs.append(brief)
        return Outcome(
            answer={
                "parts": [[{"file": "../etc/passwd"}, {"file": "src/a.py", "first_line": 9999}], *CHOICE]
            },
            usd=0.5,
        )

    done, parts = parts_given(mapper=mapper)
    assert parts == [[("src/f.py", 21, 100), ("src/b.py", 1, 700)], [("src/e.py", 1, 1485)]]
    assert [QUESTION in brief.prompt and "a_3 61" in brief.prompt for brief in briefs] == [True]
    assert done.cost.usd == 0.5
    assert [len(event.parts) for event in Session(done.run_dir).events(types=["map"])] == [2]


def test_a_definition_that_a_range_only_grazes_is_not_read():
    ranges = [
        {"file": "src/a.py", "first_line": 39, "last_line": 82},
        {"file": "src/b.py", "first_line": 30, "last_line": 30},
    ]
    _, parts = parts_given(mapper=lambda brief: {"parts": [ranges]}, ants=1)
    assert parts == [[("src/a.py", 41, 80), ("src/b.py", 21, 40)]]


def test_the_tail_of_a_part_that_is_too_long_does_not_take_the_next_parts_ant():
    too_long = [{"file": "src/a.py"}, {"file": "src/b.py", "last_line": 200}]
    _, parts = parts_given(mapper=lambda brief: {"parts": [too_long, [{"file": "src/c.py"}]]})
    assert parts == [[("src/a.py", 1, 1485)], [("src/c.py", 1, 1485)]]


@pytest.mark.parametrize(
    ("objective", "paths", "shows_tests"),
    [("Find bugs.", ".", False), ("Which tests cannot fail?", ".", True), ("Find bugs.", "tests", True)],
)
def test_the_outline_has_tests_only_if_they_are_asked_for_or_little_else_is_unread(
    objective, paths, shows_tests
):
    project({f"tests/test_{name}.py": filler(name, 1500) for name in "xyz"})
    briefs = []

    def mapper(brief):
        briefs.append(brief.prompt)
        return {"parts": []}

    swarm_es.audit(objective, paths, ant=perfect_ant, mapper=mapper, ants=1)
    assert ["tests/test_x.py" in prompt for prompt in briefs] == [shows_tests]


def test_a_later_pass_shows_the_mapper_only_what_is_unread():
    parts_given(mapper=lambda brief: {"parts": CHOICE})
    briefs = []
    parts_given(ants=None, more=True, max_usd=1, ant=lambda one: Outcome(answer={"findings": []}, usd=0.1))
    project({f"src/{name}.py": filler(name, 1500) for name in "uvwxyz"})
    assert audit(allow_incomplete=True, ants=1, mapper=pytest.fail).owed.never_read == 7500
    parts_given(more=True, ants=1, mapper=lambda brief: briefs.append(brief.prompt) or {"parts": []})
    assert "src/e.py" not in briefs[0] and "src/z.py" in briefs[0]


@pytest.mark.parametrize("mapper", [crash, lambda brief: "I cannot say.", lambda brief: {"parts": "all"}])
def test_if_the_mapper_fails_the_measures_serve(mapper):
    done, parts = parts_given(mapper=mapper)
    assert done.complete and done.coverage.lines_read > 2800 and len(parts) == 2


@pytest.mark.parametrize("options", [{"ants": 3, "mapper": pytest.fail}, {"mapper": False}])
def test_no_mapper_is_paid_where_half_can_be_read_or_it_is_turned_off(options):
    done, _ = parts_given(**options)
    assert not list(Session(done.run_dir).events(types=["map"]))


def test_a_command_may_be_the_mapper():
    worker = reviewer("calls")
    done = cli("audit", QUESTION, "src", "--ants", 1, "--ant", worker, "--mapper", worker)
    assert [one["file"] for one in done["findings"]] == ["src/f.py"]


@pytest.mark.parametrize("is_asked_for", [True, False])
def test_next_has_the_action_map_only_if_the_config_asks(is_asked_for):
    swarm = {"goal": "findings", "n_ants": 2, "max_ants": 2, "mapper": is_asked_for}
    session = Session.create("run", {"swarm": swarm, "task_space": {"auto_discover_from": "src"}})
    step = session.next()
    assert step.action == ("map" if is_asked_for else "dispatch")
    if is_asked_for:
        write(step.output_path, {"parts": CHOICE})
        assert [one.reading[0].file for one in session.next().assignments] == ["src/f.py", "src/e.py"]


@pytest.mark.parametrize("pointer", [{"line": 1230}, {"name": "d_61"}])
def test_the_code_that_a_lead_names_is_read_by_an_ant_that_is_told_why(pointer):
    told = []

    def ant(assignment):
        told.append(assignment)
        return {"findings": [], "leads": [{"file": "src/d.py", "why": "It has the same handler", **pointer}]}

    audit(ant=ant, ants=2, jobs=1, mapper=lambda brief: {"parts": [[{"file": "src/a.py"}]]})
    assert "def d_61(a):" in told[1].prompt and "It has the same handler" in told[1].prompt


def test_no_worker_waits_for_the_slowest_ant_and_a_scorer_runs_beside_it():
    many = "".join(function(f"g{n}", f"store({n})  # BUG low: lost {n}") for n in range(20))
    project(
        {f"src/{name}.py": filler(name, 1400) + many.replace("def g", f"def {name}") for name in "abcdef"}
    )
    others, scored = [], threading.Event()

    def ant(assignment):
        if assignment.ant_id == "ANT-1-1":
            assert scored.wait(60)
        else:
            others.append(assignment.ant_id)
        return perfect_ant(assignment)

    def scorer(brief):
        if len(others) == 5:
            scored.set()
        return perfect_scorer(brief)

    done = audit(ant=ant, scorer=scorer, jobs=2)
    assert (done.ants, done.tally.by_state, done.warnings) == (6, {"confirmed": 120}, ())


def test_jobs_is_how_many_run_at_once_and_findings_are_shown_as_they_arrive():
    together, shown = threading.Barrier(6, timeout=60), []

    def ant(assignment):
        together.wait()
        return Outcome(answer=perfect_ant(assignment), usd=1)

    swarm_es.audit(QUESTION, "src", ant=ant, jobs=6, on_progress=shown.append)
    arrivals = [(line, now.cost.usd) for now in shown for line in now.new_findings]
    assert sorted(line for line, _ in arrivals) == [f"high: lost (src/{name}.py:1482)" for name in "abcdef"]
    assert all(usd for _, usd in arrivals)
