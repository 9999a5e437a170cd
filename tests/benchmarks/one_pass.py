"""One pass of an audit, with simulated workers that answer at once, in a process that remembers nothing."""

import fcntl
import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

from swarm_es import audit
from tests.findings import reader, sceptic

OBJECTIVE = "Where can this lose data?"
DETAIL = (
    "When the second call fails, the first is not undone, and the caller goes on with half a record. " * 3
)


class Measured(NamedTuple):
    run_dir: str
    ants: int
    lines: int
    seconds: float
    processor_seconds: float
    longest_lock: float
    """In processor time."""
    kilobytes: int


def ant(assignment):
    """It reports every marked line, at about the length of a model's report."""
    return {"findings": [found | {"detail": DETAIL} for found in reader(assignment)["findings"]]}


def first_files(brief):
    """A mapper."""
    names = re.findall(r"^(\S+\.py) \d", brief.prompt, re.MULTILINE)
    return {"parts": [[{"file": name}] for name in names[:40]]}


def watch_locks():
    """The list grows by how long each lock was held, as Python's audit events show it."""
    taken, held = {}, []

    def note(event, arguments):
        if event == "fcntl.flock" and arguments[1] != fcntl.LOCK_UN:
            taken[arguments[0]] = time.thread_time()
        elif event == "fcntl.flock":
            held.append(time.thread_time() - taken[arguments[0]])

    sys.addaudithook(note)
    return held


def measure(mapper=False, **options):
    held, parts = watch_locks(), []

    def counting(assignment):
        parts.extend(assignment.reading)
        return ant(assignment)

    clock, processor = time.perf_counter(), time.process_time()
    done = audit(OBJECTIVE, ant=counting, scorer=sceptic, mapper=mapper and first_files, **options)
    if not done.complete:
        raise RuntimeError(done.message)
    return Measured(
        run_dir=done.run_dir,
        ants=done.ants,
        lines=sum(part.last_line - part.first_line + 1 for part in parts),
        seconds=time.perf_counter() - clock,
        processor_seconds=time.process_time() - processor,
        longest_lock=max(held),
        kilobytes=int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]),
    )


def measured_pass(project, **options):
    command = [sys.executable, "-m", __name__, project, json.dumps(options)]
    return Measured(*json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout))


if __name__ == "__main__":
    os.chdir(sys.argv[1])
    print(json.dumps(measure(**json.loads(sys.argv[2]))))
