"""Running the simulated worker under the real runner."""

import json
import os
import shlex
import subprocess
import sys
from collections import Counter
from pathlib import Path

import psutil

from swarm_es import Session
from swarm_es.disk.platform import join_command
from tests.support import COMMAND, cli, config, wait_until, write

PROGRAMS = Path(__file__).parent / "programs"


class Swarm:
    def __init__(self, folder, plan=None, ants=5, iterations=1, **sections):
        self.folder = folder
        write(folder / "plan.json", plan or {})
        self.worker = shlex.join([sys.executable, "-S", str(PROGRAMS / "worker.py"), str(folder)])
        path = write(folder / "config.json", config("abcdefgh", ants, iterations, **sections))
        self.words = ["--run-dir", str(folder / "run"), "run", "--config", str(path), "--ant", self.worker]
        self.session = Session(folder / "run")

    def run(self, *options, code=0):
        return cli(*self.words, *options, code=code)

    def launch(self, *options):
        return subprocess.Popen(
            [*COMMAND, *self.words, *options], stdout=subprocess.PIPE, start_new_session=True
        )

    def starts(self):
        path = self.folder / "starts.jsonl"
        lines = path.read_text().split("\n")[:-1] if path.exists() else []
        return [json.loads(line) for line in lines]

    def counts(self):
        return dict(Counter(start["name"] for start in self.starts()))

    def wait_for(self, starts, done):
        wait_until(lambda: len(self.starts()) >= starts)
        wait_until(lambda: len(list(self.session.events(types=["result.accepted"]))) >= done)

    def go(self):
        write(self.folder / "go", "")


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def once_each(ants=5, iteration=1):
    return {f"ANT-{iteration}-{number}": 1 for number in range(1, ants + 1)}


def kill(process):
    process.kill()
    process.communicate()


def reviewer(calls):
    """The command of a simulated ant, scorer and mapper for audits, which notes each call in a file."""
    return join_command([sys.executable, str(PROGRAMS / "reviewer.py"), os.path.abspath(calls)])
