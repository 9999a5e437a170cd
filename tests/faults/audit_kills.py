"""Kills `audit` at random moments, repeats the command, and counts what was paid for.

Usage: python -m tests.faults.audit_kills [TRIALS]
"""

import json
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from tests.support import COMMAND, write
from tests.workers import reviewer


def audit_until_done(command, folder, chance):
    """Each try is killed a moment after it has recorded a few more events. Returns the reply, and the kills."""
    for kills in range(100):
        due = n_events(folder) + chance.randint(1, 12)
        with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE) as process:
            while process.poll() is None and n_events(folder) < due:
                time.sleep(0.002)
            try:
                printed, _ = process.communicate(timeout=chance.choice([0, 0, 0.01, 0.05, 0.1]))
            except subprocess.TimeoutExpired:
                process.kill()
                continue
        assert process.returncode == 0, printed
        return json.loads(printed), kills
    raise AssertionError("it never finished")


def n_events(folder):
    return sum(
        log.read_bytes().count(b"\n") for log in folder.glob(".swarm-es/runs/*/work/team/.msg/events.jsonl")
    )


def trial(folder, seed):
    """A first pass with a mapper, and then one after an edit. Returns the number of kills."""
    worker = reviewer(folder / "calls")
    command = [*COMMAND, "audit", "What is wrong?", "src", "--ant", worker, "--scorer", worker]
    command += ["--mapper", worker, "--ants", "5", "--jobs", "3"]
    filler = "if ready: step()\n" * 1400
    for number in range(12):
        write(folder / f"src/{number:02}.py", f"{filler}fail({number})  # BUG high: defect {number}\n")
    chance = random.Random(seed)

    first, kills = audit_until_done(command, folder, chance)
    write(folder / "src/11.py", f"{filler}other()  # BUG low: another\n")
    second, more = audit_until_done(command, folder, chance)

    assert first["tally"]["by_state"] == {"confirmed": 5}
    assert (second["tally"]["by_state"], second["tally"]["new"]) == ({"confirmed": 5, "gone": 1}, 1)
    calls = Counter((folder / "calls").read_text().splitlines())
    assert set(calls.values()) == {1} and sum("ANT-" in call for call in calls) == 6, calls
    assert sum("-map" in call for call in calls) == 1, calls
    return kills + more


if __name__ == "__main__":
    trials, total = int(sys.argv[1]) if sys.argv[1:] else 20, 0
    for seed in range(trials):
        with tempfile.TemporaryDirectory() as place:
            total += trial(Path(place), seed)
    print(f"{2 * trials} audits, {total} kills, no ant, scorer or mapper started twice")
