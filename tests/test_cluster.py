"""A real Dask scheduler and two worker processes, on loopback."""

import json
import os
import signal
import subprocess
import sys

import pytest

from tests.support import read, wait_until
from tests.workers import Swarm, kill, once_each

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@pytest.fixture
def cluster(tmp_path):
    from distributed import Client

    def dask(*words):
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        processes.append(subprocess.Popen([sys.executable, "-m", "dask", *words, *LOOPBACK], **quiet))

    processes, file = [], tmp_path / "scheduler.json"
    try:
        dask("scheduler", "--port", "0", "--scheduler-file", file)
        wait_until(lambda: file.exists() and file.read_text().endswith("}"))
        address = read(file)["address"]
        for _ in range(2):
            dask(
                "worker", address, "--nthreads", "2", "--no-nanny", "--local-directory", tmp_path / "scratch"
            )
        with Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=90)
        yield address
    finally:
        for process in processes:
            kill(process)


def test_a_run_survives_the_death_of_a_worker_and_of_the_runner(tmp_path, cluster):
    plan = {name: ["wait"] for name in once_each(4)}
    swarm = Swarm(tmp_path, plan, ants=4, iterations=2)
    runner = swarm.launch("--scheduler", cluster)
    swarm.wait_for(starts=4, done=0)
    kill(runner)
    assert swarm.run(code=4)["code"] == "on_a_cluster"

    runner = swarm.launch("--scheduler", cluster)
    wait_until(lambda: swarm.session.status().next.endswith("--follow"))
    victim = swarm.starts()[0]["parent"]
    lost = {start["name"] for start in swarm.starts() if start["parent"] == victim}
    os.kill(victim, signal.SIGKILL)
    swarm.go()

    assert json.loads(runner.communicate()[0])["ants"] == {
        "expected": 8,
        "accepted": 8,
        "rejected": 0,
        "missing": 0,
        "late": 0,
    }
    accepted = [event.ant_id for event in swarm.session.events(types=["result"])]
    assert sorted(accepted) == sorted(once_each(4) | once_each(4, iteration=2))
    assert {name for name, count in swarm.counts().items() if count > 1} == lost != set(plan)
    assert not list((tmp_path / "run/outputs").glob("ant-*")), (
        "the workers must not rely on the session's disk"
    )
