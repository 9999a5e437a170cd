"""Search quality per ant, with simulated ants, beside random paths, the incumbent and Optuna's TPE."""

import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # before numpy loads: the matrices are small

import argparse
import sys
import tempfile
from collections import defaultdict
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from tests.benchmarks import search_report as report
from tests.benchmarks.search_ants import ANTS
from tests.benchmarks.search_cost import CASES, first_round_coverage, select_cost
from tests.benchmarks.search_policies import POLICIES, search
from tests.benchmarks.search_tasks import FAMILIES, SHAPES, SIZES, make_task

MAX_SECONDS, MAX_MEGABYTES = 0.5, 300


@contextmanager
def scratch():
    """In memory where possible: syncing a disk would take most of the time."""
    with tempfile.TemporaryDirectory(dir="/dev/shm" if os.path.isdir("/dev/shm") else None) as folder:
        yield Path(folder) / "run"


def measure(seeds, policies, n_ants):
    """Each seed gives one task of each kind. The sizes take turns, so every seed has all three."""
    curves = defaultdict(list)
    for seed in seeds:
        print(f"seed {seed}", end="\r", file=sys.stderr, flush=True)
        for turn, kind in enumerate(FAMILIES + SHAPES):
            task = make_task(kind, SIZES[(seed + turn) % len(SIZES)], seed)
            quality = task.quality_scale()
            budget = n_ants if kind in FAMILIES else report.REFERENCE_ANTS
            for ant in ANTS:
                for policy in policies if kind in FAMILIES else ("swarm_es", "random"):
                    with scratch() as folder:
                        bests = search(task, policy, ant, seed * 100 + turn, budget, folder)
                    curves[ant, policy, kind].append([quality(path) for path in bests])
    return {key: np.array(runs) for key, runs in curves.items()}


def print_costs(seeds):
    rows, first = [], None
    for n_nodes, past_ants in CASES:
        with scratch() as folder:
            seconds, megabytes = select_cost(n_nodes, past_ants, folder)
        limits = (MAX_SECONDS, MAX_MEGABYTES) if first is None else (10 * first[0], 10 * first[1])
        target = f"{MAX_SECONDS} s, {MAX_MEGABYTES} MB" if first is None else "10 times the first row"
        met = report.verdict(seconds < limits[0] and megabytes < limits[1])
        rows.append(
            [f"{n_nodes:,}", f"{past_ants:,}", f"{seconds:.2f}", f"{megabytes:.0f}", f"{target}: {met}"]
        )
        first = first or (seconds, megabytes)
    report.table("`select` in a fresh process", ["Nodes", "Past ants", "Seconds", "Peak MB", "Target"], rows)
    covered = 0
    for seed in seeds:
        with scratch() as folder:
            covered += first_round_coverage(seed, folder) == 14
    print(f"\n14 nodes, 4 ants, paths of 5: round 1 visits every node on {covered} of {len(seeds)} seeds")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=30, help="seeds from 0 on; tune on 1000 and above")
    parser.add_argument("--ants", type=int, default=200, choices=(100, 200))
    parser.add_argument("--no-tpe", action="store_true", help="skip Optuna, the slowest policy")
    parser.add_argument("--only", choices=("quality", "cost"))
    parser.add_argument("--curves", type=Path, default=Path("docs/search-curves.png"))
    options = parser.parse_args()
    seeds = range(options.seeds)
    if options.only != "cost":
        policies = [policy for policy in POLICIES if not (options.no_tpe and policy == "Optuna TPE")]
        print(
            f"Simulated ants, {len(seeds)} seeds. Quality is 0 for an average random path, 1 for the optimum."
        )
        curves = measure(seeds, policies, options.ants)
        report.print_families(curves, policies)
        report.print_against_random(curves)
        report.draw(curves, policies, options.curves)
    if options.only != "quality":
        print_costs(seeds)


if __name__ == "__main__":
    main()
