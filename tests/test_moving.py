"""A session moves with its project, and outlives what git does to it."""

import os
import shutil
import subprocess
import threading
from pathlib import Path

import pytest

from swarm_es import Refused, RuntimeFailure, Session
from swarm_es.disk.attempt_files import is_running
from swarm_es.domain.documents import digest
from swarm_es.log.waiting import holding
from tests.support import cli, config, log_of, obey, play, read, start, team, wait_until, write
from tests.workers import Swarm, is_gone, once_each

needs_git = pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")


def git(*words):
    settings = ("-c", "user.name=test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=false")
    subprocess.run(["git", *settings, *words], check=True, capture_output=True)


@pytest.fixture
def project(tmp_path, monkeypatch):
    """The working directory. Calling it renames it."""
    folder = write(tmp_path / "old/README", "").parent
    monkeypatch.chdir(folder)

    def rename():
        os.chdir(tmp_path)
        os.chdir(folder.rename(tmp_path / "new"))

    return rename


@pytest.fixture
def repository(project):
    git("init")
    git("add", "README")
    git("commit", "-m", "Begin")


def test_an_interrupted_run_resumes_in_a_renamed_project(tmp_path, project):
    swarm = Swarm(tmp_path, {"ANT-1-2": ["quota"]})
    write("conf/rule.py", "def score(result): return 0.25")
    write("conf/swarm.json", config(iterations=1, scoring={"mode": "script", "script_path": "rule.py"}))
    cli("skill", "install")
    words = ("run", "--config", "conf/swarm.json", "--ant", swarm.worker, "--jobs", 1)
    cli(*words, code=4)
    project()

    assert cli(*words)["best"]["score"] == 0.25
    assert swarm.counts() == {"ANT-1-1": 1, "ANT-1-2": 2}
    (found,) = Session.list().sessions
    assert read(Path(found.session, "team-session.json"))["run"]["run_dir"] == found.run_dir
    assert Path(read(Path(found.session, "role-binding.json"))["ant"]).is_relative_to(tmp_path / "new")
    assert not list(Session(found.run_dir).events(types=["session.edited"]))


def test_what_a_moved_session_hands_out_names_its_new_place(tmp_path, project):
    start(Path("runs/a"), [f"node {number}" for number in range(5000)]).select()
    project()
    assignment = Session("runs/a").select().assignments[0]
    assert assignment.output_path.startswith(str(tmp_path / "new"))
    assert str(tmp_path / "old") not in assignment.prompt


def test_a_folder_that_is_named_for_the_configs_absolute_path_is_still_found(project):
    path = write("swarm.json", config()).resolve()
    run_dir = f".swarm-es/runs/swarm-{digest(os.fsencode(path))[:6]}"
    Session.create(run_dir, path).select()
    for _ in range(2):
        assert run_dir in cli("init", "--config", "swarm.json", code=4)["next"].replace(os.sep, "/")
        if Path.cwd().name == "old":
            project()


@pytest.mark.parametrize("place", ["a", "kept/2030/a", "../far/away/a"])
def test_a_session_that_is_moved_alone_keeps_its_project(project, place):
    write("rule.py", "def score(result): return 0.25")
    start(Path("runs/a"), scoring={"mode": "script", "script_path": "rule.py"})
    os.renames("runs/a", place)
    assert play(Session(place)).status().best_score == 0.25


def test_a_run_whose_project_is_gone_is_refused_and_can_be_forked(tmp_path, project):
    session = start(tmp_path / "outside")
    project()
    with pytest.raises(Refused, match="is gone") as refusal:
        session.run(obey)
    assert "fork" in refusal.value.next and not list(session.events(types=["attempt"]))
    assert Session(session.fork("runs/b").run_dir).run(obey).state == "completed"


@needs_git
def test_git_leaves_the_default_folder_alone(repository):
    write("swarm.json", config())
    session = Session(session=cli("init", "--config", "swarm.json")["session"])
    git("stash", "-u")
    git("clean", "-fd")
    assert session.verify().events == 2 and not os.path.exists("swarm.json")


@needs_git
def test_a_committed_session_opens_in_a_clone_that_converts_line_endings(repository, monkeypatch):
    head = play(start(Path("runs/a"), iterations=2)).verify().head
    git("add", ".")
    git("commit", "-m", "Keep the session")
    git("clone", "--config", "core.autocrlf=true", ".", "../clone")
    monkeypatch.chdir("../clone")

    clone = Session("runs/a")
    assert b"\r\n" in (team(clone) / "team-session.json").read_bytes()
    assert clone.verify().head == head and clone.run(obey).iterations_completed == 2


def test_a_log_with_converted_line_endings_is_mended_whole(session):
    for _ in range(3):
        play(session).send("ant", "a\r\nb" * 20_000)
    whole = log_of(session).read_bytes()
    log_of(session).write_bytes(whole.replace(b"\n", b"\r\n"))
    (team(session) / ".msg/.gitattributes").unlink()
    with pytest.raises(RuntimeFailure, match="CRLF"):
        Session(session.run_dir).status()

    reply = Session(session.run_dir).repair()
    assert (reply.events_kept, reply.lines_lost) == (whole.count(b"\n"), 0) and "CRLF" in reply.damage
    assert log_of(session).read_bytes() == whole and (team(session) / ".msg/.gitattributes").exists()


@needs_git
@pytest.mark.parametrize("back_in_time", [True, False])
def test_no_ant_is_paid_twice_when_git_stashes_a_running_session(tmp_path, repository, back_in_time):
    swarm = Swarm(tmp_path, {"ANT-1-2": ["wait print"], "ANT-1-3": ["wait"]}, ants=3)
    swarm.words[1], swarm.session = "runs/a", Session("runs/a")
    with swarm.launch() as runner:
        swarm.wait_for(starts=3, done=1)
        wait_until(lambda: list(swarm.session.events(types=["attempt.ended"])))
        git("stash", "-u")
        assert b"ANT-1-2, ANT-1-3" in runner.stdout.read() and runner.wait() == 1
    if not back_in_time:
        swarm.go()
        wait_until(lambda: all(is_gone(one["parent"]) for one in swarm.starts()))
    git("stash", "pop")
    if back_in_time:
        wait_until(lambda: all(is_running(f"runs/a/work/team/.msg/attempts/ANT-1-{n}.1") for n in (2, 3)))
        assert swarm.session.status().ants["ANT-1-2"] == "running"
        swarm.go()

    assert swarm.run()["ants"]["accepted"] == 3 and swarm.counts() == once_each(3)


def test_calls_under_way_when_the_log_vanishes_are_not_paid_twice(session):
    calls, gone, both = [], threading.Event(), threading.Barrier(2)

    def ant(assignment):
        calls.append(assignment.ant_id)
        if assignment.iteration == 1:
            if both.wait() == 0:
                # Between the runner's turns: one that is under way would still record both results.
                with holding(os.path.join(session.folder, ".msg", "events.jsonl")):
                    os.rename(session.folder, "aside")
                gone.set()
            gone.wait()
        return obey(assignment)

    with pytest.raises(RuntimeFailure, match="ANT-1-1, ANT-1-2"):
        session.run(ant)
    os.rename("aside", session.folder)
    assert session.run(ant).state == "completed" and len(calls) == len(set(calls))
