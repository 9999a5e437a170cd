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


def audit_until_done(command, folder, chance, longest):
    """Each try may live a little longer. Returns the reply and the number of kills."""
    for kills in range(100):
        with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE) as process:
            try:
                printed, _ = process.communicate(timeout=chance.uniform(0.15, 0.7) * longest * 1.1**kills)
            except subprocess.TimeoutExpired:
                process.kill()
                continue
        assert process.returncode == 0, printed
        return json.loads(printed), kills
    raise AssertionError("it never finished")


def trial(folder, seed):
    """A first pass with a mapper, and then one after an edit. Returns the number of kills."""
    worker = reviewer(folder / "calls")
    command = [*COMMAND, "audit", "What is wrong?", "src", "--ant", worker, "--scorer", worker]
    command += ["--mapper", worker, "--ants", "5", "--jobs", "3"]
    filler = "if ready: step()\n" * 1400
    for number in range(12):
        write(folder / f"src/{number:02}.py", f"{filler}fail({number})  # BUG high: defect {number}\n")
    began = time.monotonic()
    subprocess.run([*command, "--dry-run"], cwd=folder, capture_output=True, check=True)
    chance, longest = random.Random(seed), 4 * (time.monotonic() - began)

    first, kills = audit_until_done(command, folder, chance, longest)
    write(folder / "src/11.py", f"{filler}other()  # BUG low: another\n")
    second, more = audit_until_done(command, folder, chance, longest * 0.7)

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
