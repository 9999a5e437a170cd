"""What an audit costs beside its workers, who are simulated."""

import fcntl
import statistics
import sys
import time
from contextlib import chdir
from functools import partial
from pathlib import Path

from swarm_es import Session
from tests.benchmarks import sleeper
from tests.benchmarks.audits import (
    LINES_PER_ANT,
    ant,
    edit_a_line,
    generated,
    make_a_pass,
    mapper,
    standard_library,
)
from tests.benchmarks.measuring import compare, figure, in_turn, process, seconds, span
from tests.benchmarks.sessions import PROGRAM

JOBS = 4
A_PASS = f"""
import sys
sys.path.insert(0, {str(Path(__file__).parents[2])!r})
from tests.benchmarks.audits import make_a_pass
make_a_pass()
"""


def busy_workers(folder):
    from distributed import LocalCluster

    def share(seed, **options):
        program = [sys.executable, "-S", sleeper.__file__, str(seed)]
        began = time.perf_counter()
        done = make_a_pass(ant=program, scorer=program, ants=48, jobs=JOBS, **options)
        elapsed, started = (
            time.perf_counter() - began,
            Session(done.run_dir).events(types=["attempt.started"]),
        )
        return sum(sleeper.duration(seed, attempt.worker) for attempt in started) / (JOBS * elapsed)

    def measure(name, where, **options):
        shares = [share(seed, run_dir=folder / f"{name}-{seed}", **options) for seed in range(3)]
        detail = f"{statistics.mean(shares):.0%}, from {min(shares):.0%} to {max(shares):.0%}"
        figure(f"48 ants and a scorer, four at once, {where}: workers busy", detail)

    with chdir(generated(folder / "project", 48 * LINES_PER_ANT, 48 * 3)):
        measure("here", "on one machine")
        with LocalCluster(n_workers=2, threads_per_worker=2, dashboard_address=None) as cluster:
            measure("dask", "on a local Dask cluster", scheduler=cluster.scheduler_address)


def many_ants(folder):
    def first_pass(ants):
        project, runs = generated(folder / str(ants), ants * LINES_PER_ANT, ants * 25), iter(range(100))

        def measure():
            with chdir(project):
                run_dir = folder / f"run-{ants}-{next(runs)}"
                return seconds(lambda: make_a_pass(ants=ants, jobs=JOBS, run_dir=run_dir), time.process_time)

        return measure

    taken = in_turn(2, few=first_pass(60), many=first_pass(600))
    compare("600 ants with 25 findings each: processor time against 60", taken["many"], taken["few"])


def many_findings(folder):
    with chdir(generated(folder, 600_000, 30_000)):
        make_a_pass(ants=400)
        edit_a_line(next(folder.rglob("*.py")))
        for work, words in (
            ("the next pass", (sys.executable, "-c", A_PASS)),
            ("`findings --format sarif`", (PROGRAM, "findings", "--format", "sarif")),
        ):
            elapsed, kilobytes = process(*words)
            figure(
                f"30,000 findings, {work}: peak memory", f"{kilobytes / 1000:.0f} MB, in {span([elapsed])}"
            )


class LockWatch:
    """Times each lock that this process takes and gives back, by Python's audit events."""

    def __init__(self):
        self.taken, self.held = {}, []
        sys.addaudithook(self._note)

    def _note(self, event, arguments):
        if event == "fcntl.flock":
            (file, operation), now = arguments, (time.thread_time(), time.perf_counter())
            if operation != fcntl.LOCK_UN:
                self.taken[file] = now
            elif began := self.taken.pop(file, None):
                self.held.append((now[0] - began[0], now[1] - began[1]))

    def longest(self, work):
        self.held.clear()
        work()
        processor, clock = map(max, zip(*self.held, strict=True))
        return f"{span([processor])} of processor time, {span([clock])} by the clock"


def lock_held(folder):
    watch, project = LockWatch(), standard_library(folder / "project")
    for how, chosen in (("no mapper", None), ("a mapper", mapper)):
        a_pass = partial(make_a_pass, run_dir=folder / how, mapper=chosen)
        with chdir(project):
            figure(f"the standard library, {how}, first pass: longest lock", watch.longest(a_pass))
            edit_a_line(project / "shutil.py")
            later = watch.longest(lambda run=a_pass: (run(), run(more=True)))
            figure(f"the standard library, {how}, an edit and then `--more`: longest lock", later)


def many_passes(folder):
    with chdir(generated(folder, 18_000, 300)):
        run_dir, files, times = Path(make_a_pass().run_dir), sorted(folder.glob("src/*/*.py")), []
        for number in range(100):
            edit_a_line(files[number % len(files)], number)
            times.append(seconds(make_a_pass, time.process_time))
    size = sum(file.stat().st_size for file in run_dir.rglob("*") if file.is_file())
    first, last = times[:5], times[-5:]
    work = "100 passes of one-line edits, 300 findings"
    compare(f"{work}: processor time of the last five against the first five", last, first)
    figure(f"{work}: size on disk", f"{size / 1e6:.1f} MB")


def small_edit(folder):
    read = []

    def counting(assignment):
        read.append(sum(part.last_line - part.first_line + 1 for part in assignment.reading))
        return ant(assignment)

    with chdir(generated(folder, 200_000, 300)):
        make_a_pass(ants=134)
        edit_a_line(next(folder.rglob("*.py")))
        for what in ("a one-line edit", "no edit"):
            read.clear()
            elapsed = seconds(lambda: make_a_pass(ant=counting))
            figure(
                f"200,000 lines, a pass after {what}",
                f"ants: {len(read)}, lines: {sum(read)}, {span([elapsed])}",
            )
