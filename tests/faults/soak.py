"""The long form of the fault tests. It stops at the first violation, and names its step and seed."""

import argparse
import contextlib
import os
import shutil
import tempfile
import time
from collections import Counter

from tests.faults import kills
from tests.faults.fuzz import TARGETS, fuzz
from tests.faults.histories import histories
from tests.faults.scenarios import SCENARIOS
from tests.faults.simulation import simulate
from tests.test_budgets import overshoot

_COLUMNS = ("steps", "kill", "power cut", "full disk", "failing syncs", "one error")


def row(name, *cells):
    print(f"{name:<28}" + "".join(f"{cell:>15}" for cell in cells), flush=True)


def crashes(seeds):
    row("Simulated faults", *_COLUMNS)
    total = Counter()
    for name in SCENARIOS:
        total += (tally := simulate(name, seeds))
        row(name, *(tally[column] for column in _COLUMNS))
    row("all", *(total[column] for column in _COLUMNS))


def fuzzing(examples):
    row("Fuzzing", "inputs", "taken")
    for name in TARGETS:
        row(name, examples, fuzz(name, range(examples)))


def real_kills(count):
    folder = tempfile.mkdtemp(prefix="swarm-es-soak-")
    print(f"kill -9 among {kills.WRITERS} writers, in {folder}", flush=True)
    for name, figure in kills.run_in_a_new_process(folder, count).items():
        print(f"{figure:>9}  {name}")
    shutil.rmtree(folder)  # After a violation it stays: no seed can bring real kills back.


def budgets(runs):
    excess, unscored = zip(*overshoots(runs), strict=True)
    print(f"{runs} budgets: passed by at most ${max(excess):.2f}; on average by ${sum(excess) / runs:.2f}")
    assert max(excess) <= 3 and not any(unscored)


def overshoots(runs):
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        return list(map(overshoot, range(runs)))


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.faults.soak", description=__doc__)
    parser.add_argument(
        "--seeds", type=int, default=6, help="seeded power cuts at each step; 0 skips the part"
    )
    parser.add_argument("--examples", type=int, default=2000, help="for each fuzzed reader; 0 skips the part")
    parser.add_argument("--kills", type=int, default=1000, help="0 skips the part")
    parser.add_argument("--budgets", type=int, default=200, help="runs on a dollar budget; 0 skips the part")
    parser.add_argument("--histories", type=int, default=1000, help="of an audited project; 0 skips the part")
    options = parser.parse_args()
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    for part, amount in (
        (crashes, options.seeds),
        (fuzzing, options.examples),
        (real_kills, options.kills),
        (budgets, options.budgets),
        (histories, options.histories),
    ):
        if amount:
            began = time.monotonic()
            part(amount)
            print(f"No violation, in {time.monotonic() - began:.0f} s.\n")


if __name__ == "__main__":
    main()
