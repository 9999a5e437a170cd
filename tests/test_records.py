"""What must be on the record, what must not be cut from it, and what an operator is told."""

import json
import logging
import os
import shlex
import time

import pytest
import structlog
from structlog.testing import capture_logs

from swarm_es import ChoiceNeeded, Refused, RuntimeFailure, Session
from swarm_es.log.chain import Position, seal
from tests.support import cli, confirmed, log_of, obey, outputs, play, read, result, start, team, write


@pytest.fixture(autouse=True)
def _unconfigured_logging():
    yield
    structlog.reset_defaults()


def append_chained(session, event):
    head = session.verify()
    line = {
        "type": event.pop("type"),
        "seq": head.events + 1,
        "at": "2030-01-01T00:00:00Z",
        "actor": "x",
        **event,
    }
    data, _ = seal(
        [json.dumps(line, separators=(",", ":")).encode()], Position(head.events, 0, head.head.encode())
    )
    with log_of(session).open("ab") as log:
        log.write(data)


@pytest.mark.parametrize("behind_damage", [False, True])
@pytest.mark.parametrize("event", [{"type": "ant.promoted"}, {"type": "log.upgraded", "format": 99}])
def test_a_line_from_a_newer_version_is_no_damage_and_is_never_cut(session, event, behind_damage):
    play(session).feedback("a remark")
    session.feedback("another")
    append_chained(session, dict(event))
    if behind_damage:
        log_of(session).write_bytes(log_of(session).read_bytes().replace(b"a remark", b"a remork"))
    before, again = log_of(session).read_bytes(), Session(session.run_dir)
    for command in (
        [again.repair] if behind_damage else [again.status, again.verify, again.next, again.repair]
    ):
        with pytest.raises(RuntimeFailure, match="upgrade swarm-es") as error:
            command()
        assert error.value.code == "newer_format"
    assert log_of(session).read_bytes() == before


def test_every_refusal_that_shows_guards_is_an_event(tmp_path):
    session = play(start(tmp_path / "run", iterations=1))

    def refused(command, call):
        with pytest.raises(Refused) as error:
            call()
        *_, last = session.events(audit=True)
        assert (last.type, last.command, last.guards) == ("command.refused", command, error.value.guards)

    refused("select", session.select)
    refused("select", lambda: session.select(7))
    refused("update", lambda: session.update(7))
    refused("heartbeat", lambda: session.heartbeat("ANT-1-1"))
    session.extend(1)
    session.select()
    session.submit(result("ANT-2-1"))
    session.submit(result("ANT-2-2"))
    session.pause()
    refused("update", session.update)
    session.fail(reason="enough")
    refused("feedback", lambda: session.feedback("too late"))
    refused("init", session.init)


def test_asking_for_a_confirmation_is_not_recorded_as_a_refusal(session):
    session.complete(reason="enough")
    confirmed(session.cleanup)
    asked, granted = list(session.events(audit=True))[-2:]
    assert (asked.type, asked.action, granted.target) == ("confirmation.asked", "cleanup", "archived")
    assert all(event.target for event in session.events(types=["transition"]))


def test_advice_is_no_more_destructive_than_what_was_asked_and_leads_out(session):
    session.pause()
    advice = cli("--run-dir", session.run_dir, "cleanup", code=3)["next"]
    assert cli(*shlex.split(advice)[1:])["state"] == "completed"
    with pytest.raises(ChoiceNeeded):
        session.cleanup()

    session.extend(1)
    session.fail(reason="wrong")
    for command in (session.pause, session.next, lambda: session.feedback("x")):
        with pytest.raises(Refused) as error:
            command()
        assert " fork " in error.value.next


def test_a_budget_that_is_lowered_stops_the_next_ant(tmp_path):
    session = start(tmp_path / "run", ants=6)

    def ant(assignment):
        edited = read(team(session) / "swarm-config.json")
        edited["convergence"]["budget_tokens"] = {"enabled": True, "max": 500}
        write(team(session) / "swarm-config.json", edited)
        return obey(assignment) | {"cost_tokens": 1000}

    assert session.run(ant, jobs=1).total_tokens_used == 1000


def test_an_edited_json_report_is_kept_and_an_untouched_one_is_replaced(tmp_path):
    session = start(tmp_path / "run", iterations=1)
    session.run(obey)
    session.extend(1)
    session.run(obey)
    assert not list(outputs(session).glob("*.earlier-*"))

    write(outputs(session) / "swarm-report.json", read(outputs(session) / "swarm-report.json") | {"mine": 1})
    session.extend(1)
    session.run(obey)
    assert [read(path)["mine"] for path in outputs(session).glob("swarm-report.earlier-*")] == [1]


def test_a_runner_that_waits_syncs_nothing(tmp_path, monkeypatch):
    syncs, turns, seen = [], [], []
    for name in ("fsync", "fdatasync"):
        monkeypatch.setattr(os, name, syncs.append, raising=False)

    def ant(assignment):
        before, target = len(syncs), len(turns) + 4
        while len(turns) < target:
            time.sleep(0.01)
        seen.append(len(syncs) - before)
        return obey(assignment)

    start(tmp_path / "run", iterations=1).run(ant, jobs=1, on_progress=turns.append)
    assert seen == [0, 0] and syncs


def test_an_operator_is_told_of_starts_endings_retries_and_pauses(tmp_path):
    session = start(tmp_path / "run", run_file=True)
    with capture_logs() as entries, pytest.raises(ChoiceNeeded):
        session.run(lambda assignment: 1 / 0, jobs=1)
    assert all(entry["run_id"] == "run-1" for entry in entries)
    of_one = [
        (entry["event"], entry["log_level"], entry["attempt"])
        for entry in entries
        if entry.get("worker") == "ANT-1-1"
    ]
    assert of_one == [
        ("attempt.started", "info", 1),
        ("attempt.ended", "warning", 1),
        ("attempt.started", "info", 2),
        ("attempt.ended", "warning", 2),
    ]
    assert [entry["log_level"] for entry in entries if entry.get("trigger") == "pause"] == ["warning"]


def test_a_projection_that_fails_is_a_warning_and_the_commit_stands(session, caplog):
    (team(session) / "best.json").mkdir()
    with caplog.at_level(logging.INFO, "swarm_es"):
        play(session)
    assert any(
        record.levelname == "WARNING" and "projection.failed" in record.message for record in caplog.records
    )
    assert len(list(session.events(types=["iteration.closed"]))) == 1


def test_an_ant_cannot_verify_itself(tmp_path):
    script = write("score.py", "def score(result):\n    return 0.1\n")
    session = start(tmp_path / "run", iterations=1, scoring={"mode": "script", "script_path": str(script)})

    def ant(assignment):
        write(team(session) / "scores/iter-1-scores.json", {"scores": {"ANT-1-1": 1.0, "ANT-1-2": 1.0}})
        return obey(assignment)

    assert session.run(ant, jobs=1).best.score == 0.1
