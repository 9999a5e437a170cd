"""What an audit costs beside its workers, who are simulated."""

import sys
import time
from contextlib import chdir
from pathlib import Path

from swarm_es import Session, audit
from tests.benchmarks import sleeper
from tests.benchmarks.measuring import compare, figure, process, span
from tests.benchmarks.one_pass import OBJECTIVE, measured_pass
from tests.benchmarks.projects import edit_a_line, generated, standard_library
from tests.benchmarks.sessions import PROGRAM

JOBS, LINES_PER_ANT = 4, 1500


def busy_workers(folder):
    from distributed import LocalCluster

    def share(seed, **options):
        program = [sys.executable, "-S", sleeper.__file__, str(seed)]
        began = time.perf_counter()
        done = audit(OBJECTIVE, ant=program, scorer=program, ants=48, jobs=JOBS, **options)
        elapsed, started = (
            time.perf_counter() - began,
            Session(done.run_dir).events(types=["attempt.started"]),
        )
        return sum(sleeper.duration(seed, attempt.worker) for attempt in started) / (JOBS * elapsed)

    def measure(name, where, **options):
        shares = [share(seed, run_dir=folder / f"{name}-{seed}", **options) for seed in range(2)]
        detail = " and ".join(f"{one:.0%}" for one in shares)
        figure(f"48 ants and a scorer, four at once, {where}: workers busy", detail)

    with chdir(generated(folder / "project", 48 * LINES_PER_ANT, 48 * 3)):
        measure("here", "on one machine")
        with LocalCluster(n_workers=2, threads_per_worker=2, dashboard_address=None) as cluster:
            measure("dask", "on a local Dask cluster", scheduler=cluster.scheduler_address)


def many_ants(folder):
    def first_pass(ants):
        project = generated(folder / str(ants), ants * LINES_PER_ANT, ants * 25)
        return measured_pass(project, ants=ants, jobs=JOBS).processor_seconds

    few, many = first_pass(60), first_pass(600)
    compare("600 ants with 25 findings each: processor time against 60", [many], [few])


def many_findings(folder):
    measured_pass(generated(folder, 600_000, 30_000), ants=400)
    edit_a_line(folder / "src/part0/module_0.py")
    later = measured_pass(folder)
    with chdir(folder):
        sarif = process(PROGRAM, "findings", "--format", "sarif")
    for work, (elapsed, kilobytes) in (
        ("the next pass", (later.seconds, later.kilobytes)),
        ("`findings --format sarif`", sarif),
    ):
        figure(f"30,000 findings, {work}: peak memory", f"{kilobytes / 1000:.0f} MB, in {span([elapsed])}")


def lock_held(folder):
    project = standard_library(folder / "project")
    for seed, how in enumerate(("no mapper", "a mapper")):
        options = {"run_dir": str(folder / how), "mapper": how == "a mapper"}
        first = measured_pass(project, **options)
        edit_a_line(project / "shutil.py", seed)
        passes = (first, measured_pass(project, **options), measured_pass(project, more=True, **options))
        detail = ", ".join(span([one.longest_lock]) for one in passes)
        figure(f"the standard library, {how}: longest lock in a first pass, an edit and `--more`", detail)


def many_passes(folder):
    run_dir = Path(measured_pass(generated(folder, 18_000, 300)).run_dir)
    files, times = sorted(folder.glob("src/*/*.py")), []
    for number in range(100):
        edit_a_line(files[number % len(files)], number)
        times.append(measured_pass(folder).processor_seconds)
    size = sum(file.stat().st_size for file in run_dir.rglob("*") if file.is_file())
    work = "100 passes of one-line edits, 300 findings"
    compare(f"{work}: processor time of the last five against the first five", times[-5:], times[:5])
    figure(f"{work}: size on disk", f"{size / 1e6:.1f} MB")


def small_edit(folder):
    measured_pass(generated(folder, 200_000, 300), ants=134)
    edit_a_line(folder / "src/part0/module_0.py")
    for what in ("a one-line edit", "no edit"):
        done = measured_pass(folder)
        detail = (
            f"ants: {done.ants}, lines read: {done.lines}, {span([done.processor_seconds])} of processor time"
        )
        figure(f"200,000 lines, a pass after {what}", detail)
