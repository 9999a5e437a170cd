"""What many tests need: small sessions, results, a clock to turn, and the real command line."""

import json
import os
import subprocess
import sys
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from swarm_es import ChoiceNeeded, Session

COMMAND = [sys.executable, "-m", "swarm_es"]
DATA = Path(__file__).parent / "data"


class Clock:
    def __init__(self):
        self.now = datetime.now(UTC)

    def __call__(self):
        return self.now

    def advance(self, **span):
        self.now += timedelta(**span)


def config(nodes="abcd", ants=2, iterations=5, **sections):
    base = {
        "swarm": {"n_ants": ants, "seed": 1},
        "task_space": {"nodes": list(nodes)},
        "convergence": {"max_iterations": iterations},
    }
    return {name: base.get(name, {}) | sections.get(name, {}) for name in base | sections}


def result(ant_id, path="ab", score=0.5, **more):
    return {"ant_id": ant_id, "path": list(path), "self_score": score, "self_confidence": 1, **more}


def obey(assignment):
    """A simulated ant that walks its suggestion."""
    path = assignment.suggested_path
    return result(assignment.ant_id, path, sum(map(ord, path[0])) % 10 / 10, evidence=[f"{path[0]}:1"])


def play(session, rounds=1):
    for _ in range(rounds):
        for assignment in session.select().assignments:
            session.submit(obey(assignment))
        session.update()
    return session


def start(folder, *args, run_file=False, clock=None, broker=None, **kwargs):
    """A new session in the run dir `folder`, which with `run_file` belongs to the running Run `run-1`."""
    if run_file:
        write(folder / "run.json", {"run_id": "run-1", "status": "running"})
    return Session.create(
        folder, config(*args, **kwargs), task="a test", clock=clock, broker=broker, actor="ops"
    )


def confirmed(method, **arguments):
    with pytest.raises(ChoiceNeeded) as question:
        method(**arguments)
    return method(**arguments, confirm=question.value.confirm)


def failed_guards(error):
    return [verdict.guard for verdict in error.value.guards if not verdict.passed]


def team(session):
    return Path(session.folder)


def log_of(session):
    return team(session) / ".msg" / "events.jsonl"


def outputs(session):
    return Path(session.run_dir) / "outputs"


def read(path):
    return json.loads(Path(path).read_bytes())


def write(path, document):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(document if isinstance(document, str) else json.dumps(document), encoding="utf-8")
    return path


def contents(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes()
        for path in Path(folder).rglob("*")
        if path.is_file()
    }


def projections(folder):
    inputs = (".msg/", "wisdom/", "scores/", "artifacts/", "tasks/", "swarm-config.json")
    return {name: data for name, data in contents(folder).items() if not name.startswith(inputs)}


def run_cli(*words, cwd=None, env=None, stdin=None):
    return subprocess.run(
        [*COMMAND, *map(str, words)],
        capture_output=True,
        cwd=cwd,
        env=os.environ | (env or {}),
        input=stdin or b"",
    )


def cli(*words, code=0, **options):
    """Runs the command line, checks its exit code, and returns the one JSON object that it printed."""
    done = run_cli(*words, **options)
    assert done.returncode == code, done.stdout.decode() + done.stderr.decode()
    return json.loads(done.stdout)


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.02)
