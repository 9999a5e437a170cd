"""Sessions of a given size, made through the public API with simulated ants."""

import os
import shutil
import sys
import tempfile
from pathlib import Path

from swarm_es import Session
from tests.support import config, obey, play, write

PROGRAM = Path(sys.executable).with_name("swarm-es")
NO_STOP = {
    "stagnation": {"enabled": False},
    "target_score": {"enabled": False},
    "entropy_floor": {"enabled": False},
}


def settings(nodes=14, ants=5):
    names = [f"src/part{number // 50}/module_{number}.py" for number in range(nodes)]
    return config(names, ants, iterations=10_000, convergence=NO_STOP)


def build(folder, *, events=0, nodes=14, rounds=3, ants=5):
    """Messages fill the log up to `events`. It is written in memory, where syncs are free, and then moved."""
    with tempfile.TemporaryDirectory(dir="/dev/shm" if os.path.isdir("/dev/shm") else None) as scratch:
        session = play(Session.create(scratch, settings(nodes, ants)), rounds)
        for number in range(events - session.at().seq):
            session.send("ant", "found it", type="progress", data={"step": number})
        shutil.copytree(scratch, folder)
    os.sync()
    return Session.open(folder)


def leave_results(session):
    """Opens an iteration if none is open, and puts its results where ants would."""
    for assignment in session.select().assignments:
        write(assignment.output_path, obey(assignment))
