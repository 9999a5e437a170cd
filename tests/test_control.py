"""Controlling a session that others use too: pauses, kills, and what an operator is told."""

import json
import logging
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import pytest

import swarm_es
from swarm_es import ChoiceNeeded, QuotaReached, Refused, Session
from tests.support import (
    COMMAND,
    cli,
    confirmed,
    failed_guards,
    log_of,
    obey,
    run_cli,
    start,
    team,
    wait_until,
    write,
)
from tests.workers import Swarm, is_gone, kill


def out_of_quota(job):
    raise QuotaReached


def test_another_actors_pause_holds_until_a_resume(session, clock):
    session.pause(actor="security", reason="a leaked key")
    session.pause(reason="mine too")
    session.extend(1)
    with pytest.raises(Refused, match=r"paused by security \(a leaked key\)") as refusal:
        session.run(obey, max_usd=5)
    assert refusal.value.code == "paused_by_another" and " resume " in refusal.value.next
    assert [event.type for event in session.events(last=1, audit=True)] == ["command.refused"]
    assert not list(session.events(types=["config", "attempt"]))
    assert session.status().paused_by == {"security": "a leaked key", "ops": "mine too"}

    clock.advance(days=2)
    assert session.reconcile().state == "stale_candidate"
    with pytest.raises(Refused, match="paused by security"):
        session.run(obey)
    confirmed(session.resume)
    assert session.run(obey).state == "completed"


def test_a_run_takes_up_its_actors_pause_and_that_of_any_run(session):
    session.pause(reason="lunch")
    with pytest.raises(ChoiceNeeded, match="met a limit"):
        session.run(out_of_quota)
    assert Session(session.run_dir, actor="another").run(obey).state == "completed"


def test_a_pause_on_top_of_an_audits_own_holds():
    write("src/a.py", "a = 1\n")
    with pytest.raises(ChoiceNeeded):
        swarm_es.audit("Any defects?", "src", ant=out_of_quota, run_dir="run", actor="ci")
    Session("run", actor="security").pause(reason="a leaked key")
    with pytest.raises(Refused, match="paused by security"):
        swarm_es.audit("Any defects?", "src", ant=out_of_quota, run_dir="run", actor="ci")


def test_fail_with_kill_ends_leases_in_one_step_and_keeps_what_comes_later(tmp_path):
    session = start(tmp_path / "run", ants=3)
    first, second, _ = session.next().assignments
    ended = cli("--run-dir", "run", "--actor", "kim", "fail", "--kill", "--reason", "wrong space")
    assert (ended["state"], session.status().health) == ("failed", "idle")
    [killed] = session.events(audit=True, types=["workers"])
    assert (killed.actor, killed.reason, len(killed.leases)) == ("kim", "wrong space", 3)
    write(first.output_path, obey(first))
    assert session.submit(obey(second)).outcome == "late"
    assert session.fork("child").results_kept == 2


def test_fail_with_kill_needs_a_reason_and_cannot_end_another_tools_task(session):
    session.next()
    write(team(session) / "tasks/1.json", {"status": "open"})
    with pytest.raises(Refused) as refusal:
        session.fail(kill=True)
    assert failed_guards(refusal) == ["no_live_worker", "has_reason"] and "ANT" not in refusal.value.message
    assert set(session.status().ants.values()) == {"running"}


@pytest.mark.parametrize("runner_lives", [True, False])
def test_fail_with_kill_ends_processes(tmp_path, runner_lives):
    swarm = Swarm(tmp_path, {"ANT-1-1": ["wait"], "ANT-1-2": ["wait"]}, ants=3)
    runner = swarm.launch()
    swarm.wait_for(starts=3, done=1)
    if not runner_lives:
        kill(runner)
    assert swarm.session.fail(kill=True, reason="wrong space").state == "failed"
    wait_until(lambda: all(is_gone(start["pid"]) for start in swarm.starts()))
    if runner_lives:
        assert json.loads(runner.communicate()[0])["message"] == "The session is failed: wrong space."
    found = swarm.session.status()
    assert (found.health, found.workers, len(swarm.starts())) == ("idle", (), 3)


def test_a_thread_that_answers_after_a_kill_is_kept(session):
    started, go = threading.Semaphore(0), threading.Event()

    def ant(job):
        started.release()
        return go.wait() and obey(job)

    with ThreadPoolExecutor() as pool:
        running = pool.submit(session.run, ant, jobs=1)
        started.acquire()
        session.fail(kill=True, reason="wrong space")
        assert isinstance(running.exception(), Refused)
    go.set()
    wait_until(lambda: (team(session).parents[1] / "outputs/ant-1-1.json").exists())
    assert session.fork("child").results_kept == 1


@pytest.mark.parametrize("before", ["pause", "fail"])
def test_a_kill_is_on_the_audit_trail_in_any_state(session, before):
    getattr(session, before)(reason="first")
    session.pause(kill=True, actor="kim", reason="they run on")
    killed = session.events(audit=True, types=["workers"])
    assert [(event.actor, event.reason) for event in killed] == [("kim", "they run on")]


def test_a_python_ants_traceback_is_kept_without_its_secrets(tmp_path, monkeypatch):
    monkeypatch.setenv("MY_API_KEY", secret := "sk-" + "a1b2" * 8)

    def parse_reply(reply):
        return reply[secret]

    session = start(tmp_path / "run", ants=3, iterations=1)
    session.run(lambda job: parse_reply({}) if job.ant_id == "ANT-1-1" else obey(job))
    trace = session.why("ant", "ANT-1-1").traceback
    assert "in parse_reply" in trace and "KeyError" in trace and secret not in log_of(session).read_text()
    assert b"in parse_reply" in run_cli("--run-dir", "run", "--text", "why", "ant", "ANT-1-1").stdout
    assert session.why("ant", "ANT-1-2").traceback is None


def test_a_list_entry_has_the_task(session):
    assert [one.task for one in Session.list().sessions] == ["a test"]
    assert b"a test" in run_cli("list", "--text").stdout


def test_a_failed_write_of_the_session_file_is_logged_and_in_the_reply(session, caplog):
    with mock.patch("os.replace", side_effect=OSError(28, "No space")), caplog.at_level(logging.WARNING):
        replies = [session.feedback("look at c"), session.pause()]
    assert all("team-session.json" in reply.warnings[0] for reply in replies)
    assert ["projection.failed" in record.message for record in caplog.records] == [True, True]
    assert session.resume().warnings == ()


def test_the_wait_for_a_lock_follows_log_json(session):
    fcntl = pytest.importorskip("fcntl")
    with open(log_of(session)) as log:
        fcntl.flock(log, fcntl.LOCK_EX)
        command = [*COMMAND, "--run-dir", session.run_dir, "--log-json", "status"]
        waiter = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        line = waiter.stderr.readline()
    waiter.communicate()
    assert json.loads(line)["level"] == "warning" and "is locked by" in json.loads(line)["event"]


@pytest.mark.parametrize("words", [["status", "--nonsense"], ["nonsense"]])
def test_a_usage_error_follows_the_text_option(words):
    for done in (run_cli(*words, env={"SWARM_ES_TEXT": "1"}), run_cli(*words, "--text")):
        assert (done.returncode, done.stdout) == (2, b"") and b"nonsense" in done.stderr
    assert cli(*words, "--json", env={"SWARM_ES_TEXT": "1"}, code=2)["code"] == "invalid_usage"
