"""The log: its chain, its commits, its damage, and the projections made from it."""

import hashlib
import json
import os
import pickle
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from swarm_es import ChoiceNeeded, Refused, RuntimeFailure, Session, SwarmError
from swarm_es.log import snapshots
from tests.support import (
    cli,
    config,
    confirmed,
    contents,
    log_of,
    obey,
    outputs,
    play,
    projections,
    start,
    team,
)


def test_jq_reads_the_log(session):
    if not shutil.which("jq"):
        pytest.skip("jq is not installed")
    play(session).send("ant", "a\u2028b")
    seqs = subprocess.run(["jq", ".seq", log_of(session)], capture_output=True, check=True).stdout.split()
    assert list(map(int, seqs)) == list(range(1, session.verify().events + 1))


def test_rebuild_restores_every_byte(tmp_path):
    session = play(start(tmp_path), 2)
    (team(session) / "swarm-config.json").write_text(json.dumps(config(aco={"rho": 0.5})))
    session.run(obey)
    session.send("ant", "after the end")
    before = contents(tmp_path)
    for name in [*projections(session.folder), ".msg/messages.jsonl"]:
        (team(session) / name).unlink()
    shutil.rmtree(team(session) / "pheromone")
    shutil.rmtree(outputs(session))

    cli("--run-dir", tmp_path, "rebuild")

    assert contents(tmp_path) == before and "work/team/pheromone/history/5.json" in before


def test_projections_left_behind_by_a_crash_are_no_edit_and_are_mended(session):
    old = projections(play(session).folder)
    play(session, 2).pause()
    new = projections(session.folder)
    for name in new:
        (team(session) / name).unlink()
    for name, data in old.items():
        (team(session) / name).write_bytes(data)

    assert "behind the log" in session.status().reasons[-1]

    Session.open(session.run_dir).send("ant", "any write will do")

    assert projections(session.folder) == new and session.status().state == "paused"


def test_projections_are_rewritten_only_when_they_change(session):
    files = [team(session) / name for name in projections(play(session).folder)]
    before = [path.stat().st_mtime_ns for path in files]
    session.send("ant", "hello")
    assert session.rebuild().written == () and [path.stat().st_mtime_ns for path in files] == before


def test_a_last_commit_cut_at_any_byte_was_never_acknowledged(tmp_path):
    session = start(tmp_path, "ab")
    session.send("ant", "acknowledged")
    whole, described = log_of(session).read_bytes(), (team(session) / "team-session.json").read_bytes()
    session.fail(reason="two events")
    commit = log_of(session).read_bytes()[len(whole) :]
    assert commit.count(b"\n") == 2

    for size in range(len(commit)):
        log_of(session).write_bytes(whole + commit[:size])
        (team(session) / "team-session.json").write_bytes(described)
        reopened = Session.open(tmp_path)
        assert reopened.verify().torn_bytes == size
        assert reopened.send("ant", "next").seq == 4
        assert log_of(session).read_bytes().startswith(whole) and reopened.verify().events == 4
        for kept in (team(session) / ".msg").glob("torn-*"):
            assert kept.read_bytes() == commit[:size]
            kept.unlink()


def test_any_changed_byte_is_an_error_with_its_line(tmp_path):
    session = start(tmp_path, "ab")
    for number in range(2):
        session.send("ant", f"message {number}")
    good = log_of(session).read_bytes()
    format_digit = good.index(b'"format":') + 9  # Raised, it reads as a newer format.
    for offset in set(range(len(good))) - {format_digit}:
        log_of(session).write_bytes(good[:offset] + bytes([good[offset] ^ 1]) + good[offset + 1 :])
        with pytest.raises(RuntimeFailure) as error:
            Session.open(tmp_path).status()
        assert error.value.detail["line"] == good.count(b"\n", 0, offset) + 1


def test_damage_stops_readers_and_writers_alike(session):
    damaged = log_of(play(session)).read_bytes().replace(b'"self_score":0.', b'"self_score":1.', 1)
    log_of(session).write_bytes(damaged)
    for command in ("verify", "log", "status", "next", "rebuild"):
        reply = cli("--run-dir", session.run_dir, command, code=1)
        assert (reply["code"], reply["line"]) == ("log_damaged", 6) and reply["next"].endswith("repair")
    assert log_of(session).read_bytes() == damaged


def test_a_log_that_is_cut_short_or_gone_is_never_taken_for_an_older_or_new_session(session):
    early = log_of(session).read_bytes()
    play(session)
    log_of(session).write_bytes(early)
    for opened in (session, Session.open(session.run_dir)):
        with pytest.raises(RuntimeFailure, match="damaged"):
            opened.send("ant", "hello")
    assert log_of(session).read_bytes() == early

    log_of(session).unlink()
    assert cli("--run-dir", session.run_dir, "init", code=1)["code"] == "log_missing"
    assert session.import_from(session.folder).snapshots_reproduced == 1


def test_verify_checks_a_head_that_was_kept_elsewhere(session):
    early = log_of(session).read_bytes()
    session.send("ant", "then")
    head = session.verify().head
    session.send("ant", "now")
    assert cli("--run-dir", session.run_dir, "verify", "--head", head)["events"] == 4

    log_of(session).write_bytes(early)
    assert cli("--run-dir", session.run_dir, "verify", "--head", head, code=1)["code"] == "head_not_found"


def test_a_newer_format_is_refused_by_name(session):
    log_of(session).write_bytes(log_of(session).read_bytes().replace(b'"format":3', b'"format":4'))
    for command in ("status", "repair"):
        assert "states format 4" in cli("--run-dir", session.run_dir, command, code=1)["message"]


@pytest.mark.parametrize("call", ["write", "fdatasync"])
def test_a_failed_append_or_sync_changes_nothing_and_a_retry_is_safe(session, monkeypatch, call):
    assignment = session.select().assignments[0]
    before, state = contents(session.run_dir), session.at()

    def full(fd, data=b""):
        real_write(fd, data[:10])
        raise OSError(28, "No space left on device")

    real_write = os.write
    with monkeypatch.context() as patch, pytest.raises(RuntimeFailure, match="No space"):
        patch.setattr(os, call, full)
        session.submit(obey(assignment))

    assert contents(session.run_dir) == before and session.at() == state
    assert session.submit(obey(assignment)).outcome == "accepted"


def test_a_repeated_command_syncs_before_it_answers(session, monkeypatch):
    play(session)
    synced = []
    monkeypatch.setattr(os, "fdatasync", lambda fd: synced.append(os.fstat(fd).st_ino))
    Session(session.run_dir).update(1)
    assert synced == [log_of(session).stat().st_ino]


def test_threads_share_one_session_and_it_can_be_pickled(session):
    copy = pickle.loads(pickle.dumps(Session.open(session.run_dir)))
    with ThreadPoolExecutor(8) as pool:
        sent = list(
            pool.map(lambda number: (copy if number % 2 else session).send("ant", str(number)), range(200))
        )
    assert sorted(message.seq for message in sent) == list(range(3, 203)) and session.verify().events == 202


def test_snapshots_are_only_a_cache(session, monkeypatch):
    monkeypatch.setattr(snapshots, "SPACING_BYTES", 1000)
    session = play(Session.open(session.run_dir), 4)
    expected, folder = session.at(), team(session) / ".msg/snapshots"
    latest = max(folder.iterdir(), key=lambda path: int(path.name))

    latest.write_bytes(latest.read_bytes().replace(b'"tokens":0', b'"tokens":9'))
    assert Session.open(session.run_dir).at() == expected
    shutil.rmtree(folder)
    assert Session.open(session.run_dir).at() == expected


def test_destructive_commands_check_the_chain_behind_a_snapshot(session):
    for _ in range(20):
        session.send("ant", "x" * 30_000)
    log_of(session).write_bytes(log_of(session).read_bytes().replace(b"xxx", b"xyx", 1))
    assert Session.open(session.run_dir).status().state == "active"
    for command in ("resume", "abandon", "cleanup", "verify"):
        with pytest.raises(RuntimeFailure, match="line 3 "):
            getattr(Session.open(session.run_dir), command)()
    with pytest.raises(RuntimeFailure, match="line 3 "):
        Session.open(session.run_dir).run(obey)


def test_repair_shows_the_loss_keeps_the_file_and_pays_for_no_ant_twice(tmp_path):
    session = play(start(tmp_path, iterations=2))
    kept, state = session.verify().events, session.at()
    for assignment in session.next().assignments:
        (tmp_path / assignment.output_path).write_text(json.dumps(obey(assignment)))
    session.update()
    damaged = log_of(session).read_bytes().replace(b"iteration 2", b"iteration X")
    log_of(session).write_bytes(damaged)

    with pytest.raises(ChoiceNeeded) as question:
        session.repair()
    assert question.value.detail["lost"]["result.accepted"] == 2 and log_of(session).read_bytes() == damaged
    with pytest.raises(Refused):
        session.repair(confirm="0" * 16)
    reply = session.repair(confirm=question.value.confirm)

    assert reply.events_kept == kept and (tmp_path / reply.kept_as).read_bytes() == damaged
    assert Session.open(tmp_path).at().tau == state.tau and "trails/2.jsonl" not in projections(
        session.folder
    )
    assert Session.open(tmp_path).next().action == "analyse"
    assert session.repair().damage is None


def test_a_writer_that_was_open_during_a_repair_writes_to_the_new_log(session):
    session.send("ant", "first")
    with log_of(session).open("ab") as log:
        log.write(b"garbage\n")
    confirmed(Session.open(session.run_dir).repair)
    assert session.send("ant", "second").seq == Session.open(session.run_dir).verify().events == 5


def test_a_line_with_a_right_hash_that_is_no_event_is_damage(session):
    session.send("ant", "kept")
    covered = b'{"type":"ant.heartbeat","seq":4,"end":true,"hash":"'
    with log_of(session).open("ab") as log:
        log.write(
            covered + hashlib.sha256(session.verify().head.encode() + covered).hexdigest().encode() + b'"}\n'
        )
    with pytest.raises(SwarmError, match="line 4 is not an event"):
        session.status()
    assert confirmed(session.repair).events_kept == 3
