"""`import`, on a small session in the files of `aco.py`, with its pheromone worked out by hand."""

import json
import shutil
import zipfile

import pytest

from swarm_es import ChoiceNeeded, InvalidInput, Refused, Session
from tests.support import cli, config, contents, obey, read, result, team, write

UNTOUCHED = ("a::b", "a::c", "a::d", "b::c", "b::d", "c::d")
# Round 1: a-b scores 0.25, and is counted twice, and is the elite; c-d scores 0.1. Round 2: b-c scores 0.4.
TAU = [
    dict.fromkeys(UNTOUCHED, 0.8) | {"a::b": 1.55, "c::d": 0.9},
    dict.fromkeys(UNTOUCHED, 0.64) | {"a::b": 1.24, "c::d": 0.72, "b::c": 1.44},
]
WALKS = [
    [("ANT-1-1", "ab", 0.5), ("ANT-1-1", "ab", 0.5), ("ANT-1-2", "cd", 0.2)],
    [("ANT-2-1", "bc", 0.8)],
]


@pytest.fixture
def old(tmp_path):
    folder = tmp_path / "old"
    write(folder / "swarm-config.json", config(iterations=2))
    write(
        folder / "team-session.json",
        {"session_id": "TS-old", "task": "x\udc87", "status": "completed", "iteration": 0},
    )
    write(folder / "wisdom/learnings.md", "hard won")
    for number, (walks, tau) in enumerate(zip(WALKS, TAU, strict=True), 1):
        lines = [result(*walk) | {"verified_score": walk[2] / 2, "source": "fallback_self"} for walk in walks]
        write(folder / f"trails/{number}.jsonl", "\n".join(map(json.dumps, lines)))
        write(folder / f"pheromone/history/{number}.json", {"tau": tau})
        for walk in walks:
            write(folder / f"artifacts/{walk[0].lower()}.json", result(*walk, evidence=["a:1"]))
    write(folder / "artifacts/ant-1-ANT-1-1.json", result("ANT-1-1", evidence=["a:1"]))
    write(folder / "artifacts/ant-2-2.json", result("ANT-2-2", "ad", 0.9))
    return folder


def dense(moment):
    return dict.fromkeys(UNTOUCHED, moment.tau_default) | moment.tau


def test_import_reproduces_the_history_reports_its_faults_and_can_go_on(old):
    before = contents(old)
    reply = cli("--run-dir", "new", "import", old)
    session = Session.open("new")

    assert (reply["run_id"], reply["state"], reply["snapshots_reproduced"]) == ("TS-old", "completed", 2)
    notes = " | ".join(reply["notes"])
    assert "ANT-1-1 was counted twice" in notes and "ant-2-2.json (ANT-2-2) was never counted" in notes
    assert [dense(session.replay(iteration=number)) for number in (1, 2)] == [
        pytest.approx(tau) for tau in TAU
    ]
    assert contents(old) == before and (team(session) / "wisdom/learnings.md").read_text() == "hard won"
    assert [deposit.amount for deposit in session.why("edge", "a", "b").ledger[0].deposits] == [0.25] * 3

    session.extend(1)
    report = session.run(obey)
    assert (report.iterations_completed, report.ants.accepted, report.ants.late) == (3, 5, 1)


def test_pheromone_that_does_not_follow_from_the_trails_is_kept_and_reported(old):
    write(old / "pheromone/history/2.json", {"tau": TAU[1] | {"a::d": 3.0}})
    session = Session("new")
    reply = session.import_from(old)
    assert reply.snapshots_reproduced == 1 and any("do not follow" in note for note in reply.notes)
    assert session.at().tau["a::d"] == 3.0


def test_adopting_in_place_archives_the_originals(old):
    before = contents(old)
    for command in ("init", "resume"):
        assert " import " in cli("--session", old, command, code=3)["next"]
    assert contents(old) == before

    reply = cli("import", old)

    with zipfile.ZipFile(reply["originals"]) as archive:
        assert archive.read("team-session.json") == before["team-session.json"]
        assert archive.read("pheromone/history/1.json") == before["pheromone/history/1.json"]
    assert read(old / "team-session.json")["iteration"] == 2
    with pytest.raises(Refused, match="has a log"):
        Session(session=old).import_from(old)


def test_an_unfinished_iteration_comes_in_open_and_its_absent_ants_are_not_guessed_dead(old):
    (old / "trails/2.jsonl").unlink()
    (old / "artifacts/ant-2-2.json").unlink()
    write(old / "team-session.json", {"status": "active"})
    session = Session("new")
    session.import_from(old)

    assert session.status().ants == {"ANT-2-1": "done", "ANT-2-2": "overdue"}
    with pytest.raises(ChoiceNeeded):
        session.next()
    assert session.run(obey, respawn=True).ants.accepted == 4


def test_an_unaudited_abandonment_is_not_believed(old):
    write(old / "team-session.json", {"status": "abandoned"})
    assert Session("new").import_from(old).state == "paused"


def test_a_session_with_something_live_is_not_adopted(old):
    write(old / "tasks/1.json", {"status": "in_progress"})
    with pytest.raises(Refused, match=r"tasks/1\.json"):
        Session(session=old).import_from(old)


def test_unreadable_trails_stop_the_import_by_name(old, tmp_path):
    write(old / "trails/2.jsonl", "{")
    with pytest.raises(InvalidInput, match=r"2\.jsonl"):
        Session("new").import_from(old)
    shutil.rmtree(old)
    with pytest.raises(InvalidInput, match="no session"):
        Session("new").import_from(old)
    assert not (tmp_path / "new").exists()
