"""A real Dask scheduler and real worker processes, on loopback."""

import json
import subprocess
import sys

import psutil
import pytest

import swarm_es
from swarm_es import ChoiceNeeded
from tests.findings import project
from tests.support import read, start, wait_until
from tests.unruly import Unruly, WithoutTools
from tests.workers import PROGRAMS, Swarm, is_gone, kill, once_each, reviewer

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class Cluster:
    def __init__(self, folder):
        self.folder, self.processes = folder, []

    def _dask(self, *words):
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        command = [sys.executable, "-m", "dask", *words, *LOOPBACK]
        self.processes.append(
            subprocess.Popen(command, cwd=PROGRAMS.parents[1], **quiet)
        )  # They import tests/.
        return self.processes[-1]

    def start(self):
        file = self.folder / "scheduler.json"
        self.scheduler = self._dask("scheduler", "--port", "0", "--scheduler-file", file)
        wait_until(lambda: file.exists() and file.read_text().endswith("}"))
        self.address = read(file)["address"]

    def add_workers(self, count):
        from distributed import Client

        options = ("--nthreads", "2", "--no-nanny", "--local-directory", self.folder / "scratch")
        workers = [self._dask("worker", self.address, *options) for _ in range(count)]
        with Client(self.address, set_as_default=False) as client:
            client.wait_for_workers(count, timeout=90)
        return workers


@pytest.fixture
def cluster(tmp_path):
    cluster = Cluster(tmp_path)
    try:
        cluster.start()
        yield cluster
    finally:
        for process in cluster.processes:
            kill(process)


def test_a_run_survives_the_death_of_a_worker_and_of_the_runner(tmp_path, cluster):
    victim, _ = cluster.add_workers(2)
    plan = {name: ["wait"] for name in once_each(4)}
    swarm = Swarm(tmp_path, plan, ants=4, iterations=2)
    runner = swarm.launch("--scheduler", cluster.address)
    swarm.wait_for(starts=4, done=0)
    kill(runner)
    assert swarm.run(code=4)["code"] == "on_a_cluster"

    runner = swarm.launch("--scheduler", cluster.address)
    wait_until(lambda: swarm.session.status().next.endswith("--follow"))
    its_own = psutil.Process(victim.pid).children(recursive=True)
    lost = {start["name"] for start in swarm.starts() if start["pid"] in [child.pid for child in its_own]}
    kill(victim)
    wait_until(lambda: all(is_gone(child.pid) for child in its_own))
    swarm.go()

    assert json.loads(runner.communicate()[0])["ants"]["accepted"] == 8
    accepted = [event.ant_id for event in swarm.session.events(types=["result"])]
    assert sorted(accepted) == sorted(once_each(4) | once_each(4, iteration=2))
    assert {name for name, count in swarm.counts().items() if count > 1} == lost != set(plan)
    assert {e.worker for e in swarm.session.events(types=["attempt.ended"]) if e.ending == "lost"} == lost
    agent = WithoutTools(str(tmp_path))
    report = start(tmp_path / "other", ["a.py", "b.py"], iterations=1).run(
        agent, scorer=agent, analyst=agent, scheduler=cluster.address
    )
    assert (report.best.score, report.total_tokens_used) == (0.7, 40)
    assert not list((tmp_path / "run/outputs").glob("ant-*")), "workers must not rely on the session's disk"


def test_a_wait_for_workers_is_bounded_and_hung_ants_end_with_their_worker_or_scheduler(tmp_path, cluster):
    swarm, shown = Unruly(tmp_path, "daemon deaf hang"), []
    with pytest.raises(ChoiceNeeded, match=f"no worker of the Dask scheduler at {cluster.address}"):
        swarm.session.run(swarm.ant, scheduler=cluster.address, timeout=1, on_progress=shown.append)
    assert any("waiting for a worker" in warning for warning in shown[0].warnings)

    (worker,) = cluster.add_workers(1)
    runner = swarm.launch("--scheduler", cluster.address)
    swarm.wait_for(2)
    kill(worker)
    swarm.wait_until_all_are_gone()

    cluster.add_workers(1)
    swarm.wait_for(4)
    kill(cluster.scheduler)
    reply = json.loads(runner.communicate()[0])
    assert reply["code"] == "no_scheduler" and cluster.address in reply["message"]
    swarm.wait_until_all_are_gone()


def test_an_audits_mapper_ants_and_scorers_work_on_a_cluster(tmp_path, cluster):
    cluster.add_workers(2)
    project({f"src/{name}.py": "step()\n" * 1400 + f"fail()  # BUG high: in {name}\n" for name in "abcdefg"})
    worker = reviewer("calls")
    done = swarm_es.audit(
        "What is wrong?", "src", ant=worker, scorer=worker, mapper=worker, ants=3, scheduler=cluster.address
    )
    assert sorted((one.title, one.state) for one in done.findings) == [
        (f"in {name}", "confirmed") for name in "efg"
    ]
    started = swarm_es.Session(done.run_dir).events(types=["attempt.started"])
    assert [event.kind for event in started if "ANT" in event.worker] == ["cluster"] * 3
