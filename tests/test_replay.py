"""`log`, `replay`, `diff`, `why` and `fork`."""

import contextlib
import json
import random
import shutil
import signal
import subprocess
import threading

import pytest

from swarm_es import InvalidInput, Refused, Session, SwarmError
from swarm_es.commands.replay import moment
from swarm_es.engine.transaction import Transaction
from swarm_es.log import snapshots
from tests.support import (
    COMMAND,
    cli,
    config,
    contents,
    obey,
    play,
    projections,
    result,
    run_cli,
    start,
    team,
    write,
)

SCORER = """
from pathlib import Path
def score(result):
    with Path(__file__).with_name("calls").open("a") as calls:
        calls.write(".")
    return len(result["path"]) / 7
"""


def some_command(session, clock, rng):
    ant = f"ANT-{max(session.status().iteration, 1)}-{rng.randint(1, 3)}"
    path = rng.choices("abcdef", k=rng.randint(1, 3))
    commands = [
        session.select,
        session.update,
        *[lambda: session.submit(result(ant, path, rng.random(), cost_tokens=rng.randint(0, 9)))] * 4,
        lambda: session.heartbeat(ant),
        lambda: session.send(ant, "hi", type="state_update", data={"n": rng.random(), "t": (1, 2.0)}),
        lambda: session.read_mailbox("coordinator"),
        lambda: session.feedback("go on"),
        lambda: session.extend(1),
        lambda: session.complete(reason="enough"),
        lambda: write(team(session) / "team-session.json", {"note": rng.random()}) and session.reconcile(),
        lambda: clock.advance(hours=rng.choice([1, 30])) or session.reconcile(),
        session.pause,
        *[session.resume] * 2,
    ]
    with contextlib.suppress(SwarmError):
        rng.choice(commands)()


@pytest.mark.parametrize("seed", range(5))
def test_replay_equals_the_live_state_at_every_commit(tmp_path, clock, monkeypatch, seed):
    monkeypatch.setattr(snapshots, "SPACING_BYTES", 2000)
    scoring = {"mode": "script", "script_path": str(write("score.py", SCORER))}
    session = play(start(tmp_path / "run", "abcdef", ants=3, clock=clock, scoring=scoring))
    rng, lived = random.Random(seed), {}

    def noting(tx, **options):  # Some commands make several commits, and only this sees between them.
        written = commit(tx, **options)
        lived[tx.state.seq] = (
            moment(tx.journal, tx.state, tx.journal.history()),
            projections(session.folder),
        )
        return written

    commit = Transaction.commit
    with monkeypatch.context() as patch:
        patch.setattr(Transaction, "commit", noting)
        for _ in range(70):
            some_command(session, clock, rng)
    assert len(lived) > 25 and list((team(session) / ".msg/snapshots").iterdir())

    for attempt in ("with snapshots", "without"):
        before = contents(tmp_path / "run"), (tmp_path / "calls").read_text()
        for seq, (state, files) in lived.items():
            assert repr(Session.open(session.run_dir).at(seq)) == repr(state)
            session.replay(seq, to=tmp_path / attempt / str(seq))
            assert contents(tmp_path / attempt / str(seq)) == files
        assert (contents(tmp_path / "run"), (tmp_path / "calls").read_text()) == before
        shutil.rmtree(team(session) / ".msg/snapshots", ignore_errors=True)


def test_replay_by_iteration_time_and_seq(session, clock):
    moments = []
    for _ in range(3):
        clock.advance(minutes=10)
        moments.append(play(session).at())
    between = moments[1].at.isoformat()

    assert session.replay(iteration=2) == session.at(between) == session.at(moments[1].seq - 1) == moments[1]
    assert cli("--run-dir", session.run_dir, "replay", "--iteration", 0)["tau"] == {}
    for nonsense in (
        {"at": 0},
        {"at": 999},
        {"at": "2001-01-01"},
        {"at": "noon"},
        {"iteration": 4},
        {"to": session.folder},
    ):
        with pytest.raises(InvalidInput):
            session.replay(**nonsense)


def test_log_filters(session, clock):
    play(session)
    clock.advance(hours=1)
    play(session).pause(actor="night shift")

    def types(*options):
        return [
            json.loads(line)["type"]
            for line in run_cli("--run-dir", session.run_dir, "log", *options).stdout.splitlines()
        ]

    one_round = [
        "iteration.opened",
        "ants.leased",
        *["result.accepted"] * 2,
        "iteration.closed",
        "stop.checked",
    ]
    assert types("--iteration", 1) == one_round and len(types()) == session.verify().events
    assert types("--ant", "ANT-2-1", "--type", "result") == ["result.accepted"]
    assert types("--actor", "night shift") == types("--last", 1) == ["transition.attempted"]
    assert types("--since", clock.now.isoformat())[1:-1] == one_round
    assert [event.seq for event in session.events(until=session.at(1).at, after=7)] == [8, 9]
    assert cli("--run-dir", session.run_dir, "log", "--type", "reslut", code=2)["code"] == "invalid_usage"


def test_following_waits_for_new_events(session):
    events = session.events(follow=True, after=2)
    threading.Timer(0.1, session.send, ["ant", "news"]).start()
    assert next(events).summary == "news"

    command = [*COMMAND, "--run-dir", session.run_dir, "log", "--follow", "--type", "message", "--last", "1"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as follower:
        assert json.loads(follower.stdout.readline())["summary"] == "news"
        session.send("ant", "more")
        assert json.loads(follower.stdout.readline())["summary"] == "more"
        follower.send_signal(signal.SIGINT)
    assert follower.returncode == 0


def test_the_figures_of_why_add_up(tmp_path):
    session = play(start(tmp_path, ants=4, aco={"q": 3, "tau_max": 4, "rho": 0.5, "tau_min": 0.2}), 4)
    now, clipped = session.at(), False
    subjects = [(("edge", *key.split("::")), tau) for key, tau in now.tau.items()]
    for subject, tau in subjects + [(("node", node), tau) for node, tau in now.node_tau.items()]:
        found, value = session.why(*subject), 1.0
        for line in found.ledger:
            assert line.before == value and line.clipping <= 0
            value += line.evaporation + sum(deposit.amount for deposit in line.deposits) + line.clipping
            assert value == pytest.approx(line.after) and (not line.clipping or line.after == 4)
            value, clipped = line.after, clipped or line.clipping
        assert found.value == value == tau
    assert clipped


def test_why_ant_state_and_stop(tmp_path):
    session = start(tmp_path, iterations=1)
    told = session.select().assignments[0]
    with pytest.raises(InvalidInput):
        session.submit(result("ANT-1-1", "aa"))
    session.submit(result("ANT-1-1", score=0.9))
    session.update(scores={"ANT-1-1": {"verified_score": 0.2, "rationale": "the line is not there"}})
    session.pause(reason="lunch")

    ant = session.why("ant", "ANT-1-1")
    assert (ant.assignment, ant.result, ant.value) == (told, result("ANT-1-1", score=0.9), 0.2)
    assert "not there" in ant.summary and "halved" in ant.summary
    assert [event.type for event in ant.events][1:] == [
        "result.rejected",
        "result.accepted",
        "scores.recorded",
    ]
    assert "no valid result" in session.why("ant", "ANT-1-2").summary
    assert "ops did pause" in session.why("state").summary and session.why("state").events[-1].guards
    assert "1 of 1 iterations" in session.why("stop").summary
    for nonsense in (("ant", "ANT-9-9"), ("node", "ghost"), ("edge", "a"), ("edge", "a", "a")):
        with pytest.raises(InvalidInput):
            session.why(*nonsense)


def test_a_fork_has_its_own_identity_and_the_same_past(session):
    play(session, 3)
    before = contents(session.run_dir)
    reply = cli("--run-dir", session.run_dir, "fork", "--before-iteration", 2, "--to", "child")
    child = Session.open("child")

    assert (reply["parent_run_id"], reply["results_kept"]) == ("run-1", 2) and reply["run_id"] != "run-1"
    assert child.at().tau == session.replay(iteration=1).tau and child.status().health == "fresh"
    redone, original = child.select().assignments[0], session.select(2).assignments[0]
    assert redone.suggested_path == original.suggested_path and "child" in redone.output_path
    assert contents(session.run_dir) == before

    parted = session.diff(child)
    assert (parted.parts_at, parted.right_event.type) == (reply["parent_seq"] + 1, "session.forked")
    assert parted.first_differing_ant == "ANT-2-1"
    with pytest.raises(Refused):
        session.fork("child")


def test_a_fork_keeps_paid_results_and_inherits_no_lease(session):
    first, second = session.select().assignments
    session.submit(obey(first))
    session.fork("child")
    child = Session.open("child")

    assert child.status().ants == {"ANT-1-1": "done", "ANT-1-2": "to_start"}
    (again,) = child.next().assignments
    assert again.suggested_path == second.suggested_path and session.run_dir + "/" not in again.prompt


def test_work_goes_on_in_a_fork_after_the_run_is_sealed(session):
    session.run(obey)
    write("run/run.json", {"run_id": "run-1", "status": "sealed"})
    write("next-run/run.json", {"run_id": "run-2", "status": "running"})
    with pytest.raises(Refused) as error:
        session.extend(1)
    assert " fork " in error.value.next
    with pytest.raises(InvalidInput, match=r"task_space\.nodes"):
        session.fork("next-run", config=config("xy"))

    assert session.fork("next-run", config=config(ants=3, iterations=6)).run_id == "run-2"
    assert Session.open("next-run").run(obey).ants.accepted == 13


def test_diff_between_two_points(session):
    early = play(session).at()
    late = play(session).at()
    found = cli("--run-dir", session.run_dir, "diff", early.seq, late.seq)

    changes = {change["key"]: (change["left"], change["right"]) for change in found["changes"]}
    assert found["parts_at"] == early.seq + 1 and found["left_event"] is None
    assert changes["iteration"] == (1, 2) and changes["tau_default"] == (early.tau_default, late.tau_default)
    assert session.diff(late.seq).parts_at is None and not session.diff(late.seq).changes


@pytest.mark.parametrize("ended", ["not", "before the results", "after the results"])
def test_a_fork_keeps_results_and_scores_that_lie_on_disk(session, clock, ended):
    first, second = session.next().assignments
    clock.advance(hours=1)
    if ended == "before the results":
        session.fail(reason="sealed")
        session.submit(obey(first))
    for assignment in (first, second):
        write(assignment.output_path, obey(assignment))
    write(team(session) / "scores/iter-1-scores.json", {"scores": {"ANT-1-1": 0.91}})
    if ended == "after the results":
        session.fail(reason="sealed")

    assert session.fork("child").results_kept == 2
    assert Session.open("child").update().best_score == 0.91
