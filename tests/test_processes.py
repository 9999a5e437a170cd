"""How workers' processes start and end, with simulated ants that misbehave."""

import contextlib
import json
import os
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import psutil
import pytest

from swarm_es import ChoiceNeeded, InvalidInput, SwarmError
from swarm_es.agents import Command
from swarm_es.disk import attempt_files
from swarm_es.domain.work.attempts import Outcome
from swarm_es.runner import processes
from tests.support import read, result, start, team, wait_until, write
from tests.unruly import Unruly, WithoutTools
from tests.workers import is_gone, kill

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs signals or resource limits")


def test_after_kill_9_of_the_runner_no_process_of_a_hung_ant_outlives_its_timeout(tmp_path):
    swarm = Unruly(tmp_path, "daemon deaf hang")
    runner = swarm.launch("--timeout", 5)
    swarm.wait_for(2)
    kill(runner)

    swarm.wait_until_all_are_gone()
    assert len(swarm.pids()) == 4
    assert [(e.ending, "time limit of 5 s" in e.reason) for e in swarm.take_up()] == [("failed", True)] * 2


def test_a_detached_helper_ends_with_an_ant_that_succeeds(tmp_path):
    swarm = Unruly(tmp_path, "daemon answer")
    assert swarm.session.run(swarm.ant).ants.accepted == 2 and len(swarm.pids("helper")) == 2
    swarm.wait_until_all_are_gone()


def test_any_process_can_end_an_attempt_and_it_is_not_the_ants_failure(tmp_path):
    swarm = Unruly(tmp_path, "daemon hang")
    runner = swarm.launch()
    swarm.wait_for(2)
    kill(runner)
    stems = [swarm.stem(1), swarm.stem(2)]
    wait_until(lambda: set(map(attempt_files.pid, stems)) == set(swarm.pids("ant")))

    attempt_files.end(*stems)

    assert not any(map(attempt_files.is_running, stems)) and attempt_files.pid(stems[0]) is None
    swarm.wait_until_all_are_gone()
    assert [event.ending for event in swarm.take_up()] == ["lost", "lost"]


def test_a_pid_that_has_passed_to_another_process_is_left_alone(tmp_path):
    with subprocess.Popen([sys.executable, "-S", "-c", "input()"], stdin=subprocess.PIPE) as bystander:
        write(tmp_path / "attempt.pid", str(bystander.pid))
        write(tmp_path / "attempt.stdout", "")
        attempt_files.end(str(tmp_path / "attempt"))
        bystander.communicate(b"\n")
    assert bystander.returncode == 0


def test_neither_an_ant_nor_its_helper_outlives_a_supervisor_that_is_killed(tmp_path):
    """The helper is found by its environment, which is also how it is always found on macOS."""
    swarm = Unruly(tmp_path, "daemon marked hang")
    runner = swarm.launch("--jobs", 1)
    swarm.wait_for(1)
    first = swarm.pids("ant")[0]
    psutil.Process(first).parent().kill()
    swarm.wait_for(2)
    kill(runner)
    attempt_files.end(swarm.stem(2), swarm.stem(1)[:-1] + "2")
    swarm.wait_until_all_are_gone()
    assert swarm.endings()[0].ending == "lost"


def test_a_printed_result_counts_though_the_ant_stays_until_its_timeout_and_a_draft_does_not(tmp_path):
    swarm = Unruly(tmp_path, "draft answer hang")
    report = swarm.session.run(swarm.ant, timeout=3)
    assert (report.ants.accepted, report.best.self_score, len(swarm.pids())) == (2, 0.5, 2)
    assert all(map(is_gone, swarm.pids()))


@dataclass(frozen=True)
class GivesUp(Command):
    def is_hopeless(self, stdout, stderr):
        return b"That was wrong" in stdout

    def read(self, stdout, stderr, exit_code):
        return Outcome(error="the key is wrong", trouble="limit")


def test_an_agent_that_shows_waiting_to_be_pointless_is_ended(tmp_path):
    swarm = Unruly(tmp_path, "draft hang")
    with pytest.raises(SwarmError, match="the key is wrong"):
        swarm.session.run(GivesUp(tuple(swarm.ant)), jobs=1, timeout=1000)
    assert [is_gone(pid) for pid in swarm.pids()] == [True]


@pytest.mark.parametrize("acts", ["flood", "flood stderr"])
def test_an_ant_that_prints_without_end_is_ended_at_the_limit(tmp_path, monkeypatch, acts):
    monkeypatch.setattr(processes, "MAX_OUTPUT_BYTES", 1 << 16)
    swarm = Unruly(tmp_path, acts)
    with pytest.raises(ChoiceNeeded, match="its output passed the limit"):
        swarm.session.run(swarm.ant)
    assert list(map(os.path.getsize, attempt_files.kept_output(swarm.stem()))) == [1 << 16]


@posix
def test_a_full_disk_pauses_the_run_and_buys_no_retry(tmp_path):
    import resource

    swarm = Unruly(tmp_path, "chatter answer")
    runner = swarm.launch(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 19, 1 << 19)))
    printed = runner.communicate()[0].decode()

    assert runner.returncode == 4 and f"the disk that holds {team(swarm.session)}" in printed
    assert len(swarm.pids()) == 2 and "failed" not in {event.ending for event in swarm.endings()}
    assert swarm.session.run(swarm.ant).ants.accepted == 2


def test_the_reason_for_a_failure_names_the_file_with_the_whole_output(tmp_path):
    swarm = Unruly(tmp_path, "chatter fail")
    with pytest.raises(ChoiceNeeded):
        swarm.session.run(swarm.ant, jobs=1)
    name = swarm.endings()[0].reason.partition("(all output: ")[2].rstrip(")")
    assert (team(swarm.session) / name).read_text().strip() == "x" * (1 << 20)


@pytest.mark.skipif(sys.platform != "linux", reason="needs a limit on memory")
def test_a_result_of_3_gib_is_refused_without_being_read(tmp_path):
    import resource

    swarm = Unruly(tmp_path, "huge")
    runner = swarm.launch(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (1500 << 20, 1500 << 20)))
    reply = json.loads(runner.communicate()[0])
    assert reply["code"] == "ants_failed" and "passed the limit" in reply["message"]


def test_the_run_goes_on_when_update_closes_the_round_of_an_ant_that_never_ends(tmp_path):
    swarm = Unruly(tmp_path, "hang")
    runner = swarm.launch()
    swarm.wait_for(2)
    swarm.session.submit(result("ANT-1-1"))
    swarm.session.update()

    assert json.loads(runner.communicate()[0])["ants"]["missing"] == 1
    swarm.wait_until_all_are_gone()


@pytest.mark.parametrize("executor", [contextlib.nullcontext, ThreadPoolExecutor])
def test_workers_start_in_the_projects_root_and_a_relative_script_is_still_found(
    tmp_path, monkeypatch, executor
):
    swarm = Unruly(tmp_path, "answer")
    shutil.copy(swarm.ant[2], write(tmp_path / "tools" / "ant.py", ""))
    monkeypatch.chdir(tmp_path / "tools")
    with pytest.raises(InvalidInput, match=r"ant\.py is not there"):
        swarm.session.run([sys.executable, "-m", "ant", *swarm.ant[3:]])
    assert not swarm.pids()

    python = sys.executable if sys.platform == "win32" else os.path.relpath(sys.executable)
    with executor() as pool:
        swarm.session.run([python, "ant.py", *swarm.ant[3:]], executor=pool)

    places = [event.result.body["cwd"] for event in swarm.session.events(types=["result.accepted"])]
    assert [tmp_path.samefile(place) for place in places] == [True, True]


@pytest.mark.parametrize("executor", [contextlib.nullcontext, ThreadPoolExecutor])
def test_an_adapter_serves_in_every_role_and_gets_the_schema_and_the_text(tmp_path, executor):
    for name in "ab":
        write(tmp_path / f"{name}.py", "".join(f"{name}{number} = 0\n" for number in range(1, 101)))
    agent, session = WithoutTools(str(tmp_path)), start(tmp_path / "run", ["a.py", "b.py"], iterations=1)

    with executor() as pool:
        report = session.run(agent, scorer=agent, analyst=agent, executor=pool, jobs=1, max_usd=5)

    assert (report.best.score, Path(report.findings_path).read_text()) == (0.7, "# Written up")
    assert "ANT-1-2" in read(tmp_path / "scorer.task")["schema"]["properties"]["scores"]["properties"]
    assert read(tmp_path / "analyst.task") == {"schema": None, "usd_left": 4.25}
    ants, scorer = ((tmp_path / f"{role}.prompts").read_text() for role in ("ant", "scorer"))
    assert re.search(r"\n100\| [ab]100 = 0\n\n(###.*?)?Print your result", ants, re.DOTALL)
    assert "90| a90 = 0" in scorer and "a10 = 0" not in scorer and str(team(session)) not in ants


@posix
def test_a_program_that_cannot_be_executed_stops_the_run_and_blames_no_ant(tmp_path):
    swarm, program = Unruly(tmp_path, ""), write(tmp_path / "ant", "no interpreter is named")
    program.chmod(0o755)
    with pytest.raises(SwarmError, match="could not be started"):
        swarm.session.run([program], jobs=1)
    assert [event.ending for event in swarm.endings()] == ["setup"]
