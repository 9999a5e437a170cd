"""What commands cost: against their imports, on long logs, and on large spaces."""

import asyncio
import select
import shutil
import subprocess
import sys
import time
from functools import partial

import psutil

from swarm_es import Session
from tests.benchmarks.measuring import compare, figure, in_turn, process, ratio, row, seconds, span
from tests.benchmarks.sessions import PROGRAM, build, leave_results, settings
from tests.support import contents, obey, play, write

IMPORTS = "import msgspec.json, transitions, click, hashlib"


def commands_on(session):
    """Each leaves the session ready for the next call, and does real work every time."""
    run = partial(process, PROGRAM, "--run-dir", session.run_dir)

    def waiting_ant():
        if "running" not in session.status().ants.values():
            session.next()
        ants = session.status().ants
        return next(found for found in session.select().assignments if ants[found.ant_id] != "done")

    def close_and_open():
        leave_results(session)
        return run("next")

    middle = session.at().seq // 2
    return {
        "status": lambda: run("status"),
        "heartbeat": lambda: run("heartbeat", waiting_ant().ant_id),
        "msg log": lambda: run("msg", "log", "--from", "ant", "--summary", "found it"),
        "submit": lambda: run("submit", write(f"{session.run_dir}/result.json", obey(waiting_ant()))),
        "next": close_and_open,
        "replay --at": lambda: run("replay", "--at", middle),
    }


def start_up(folder):
    for name in ("status", "heartbeat", "msg log", "submit", "next"):
        command = commands_on(build(folder / name, events=100))[name]
        imports = IMPORTS + (", numpy" if name == "next" else "")
        taken = in_turn(
            15, ours=lambda c=command: c()[0], base=lambda i=imports: process(sys.executable, "-c", i)[0]
        )
        compare(f"`{name}`: time against its imports", taken["ours"], taken["base"])


def long_log(folder):
    short, long = (
        commands_on(build(folder / "short", events=100)),
        commands_on(build(folder / "long", events=1_000_000)),
    )
    for name in short:
        taken = in_turn(9, short=short[name], long=long[name])
        (short_time, short_memory), (long_time, long_memory) = (
            zip(*taken[size], strict=True) for size in taken
        )
        detail = (
            f"{span(long_time)} against {span(short_time)}; memory {ratio(long_memory, short_memory):.2f}x"
        )
        row(f"`{name}` on 1,000,000 events: time against 100", ratio(long_time, short_time), detail)


def large_space(folder):
    def python_round(nodes):
        session = Session.create(folder / f"python-{nodes}", settings(nodes))
        return lambda: seconds(lambda: play(session))

    def cli_round(nodes):
        command = commands_on(Session.create(folder / f"cli-{nodes}", settings(nodes)))["next"]
        return lambda: command()[0]

    for face, contender in (("Python", python_round), ("`next`", cli_round)):
        taken = in_turn(9, **{str(nodes): contender(nodes) for nodes in (14, 2000, 100_000)})
        for nodes in (2000, 100_000):
            compare(f"a round on {nodes:,} nodes, {face}: time against 14", taken[str(nodes)], taken["14"])
    size = sum(map(len, contents(play(Session.create(folder / "size", settings(2000)), 5).run_dir).values()))
    figure("five rounds on 2,000 nodes: size on disk", f"{size / 1e6:.2f} MB")


def thousand_sessions(folder):
    """Half of them in maestro-flow's folder, and half where only a walk finds them. Returns one."""
    model = build(folder / "runs/0")
    model.select()
    for number in range(1, 1000):
        shutil.copytree(
            model.run_dir, folder / (".workflow/sessions/s/runs" if number % 2 else "runs") / str(number)
        )
    write(folder / ".gitignore", "*.pyc\nbuild/\ndist/\n.venv\n")
    return model


def many_sessions(folder):
    model = thousand_sessions(folder)
    if len(Session.list(folder).sessions) != 1000:
        raise RuntimeError("`list` does not find them all")
    taken = in_turn(
        5,
        many=lambda: process(PROGRAM, "list", folder)[0],
        one=lambda: process(PROGRAM, "--run-dir", model.run_dir, "status")[0],
    )
    compare("`list` of 1,000 sessions: time against one `status`", taken["many"], taken["one"])


def idle_watch(folder, idle_seconds=20):
    model = thousand_sessions(folder)
    words = [PROGRAM, "watch", folder, "--follow", "--cursor", "now"]
    with psutil.Popen(words, stdout=subprocess.PIPE) as watcher:
        while not select.select([watcher.stdout], [], [], 3)[0]:  # Once it prints, it has read them all.
            model.send("ant", "are you there?")
        before = sum(watcher.cpu_times()[:4])
        elapsed = seconds(lambda: time.sleep(idle_seconds))
        used = sum(watcher.cpu_times()[:4]) - before
        if watcher.poll() is not None:
            raise RuntimeError("`watch` has ended")
        watcher.kill()
    figure("`watch --follow` on 1,000 idle sessions: load", f"{used / elapsed:.1%} of a core")


def sleeping_ants(folder):
    async def ant(assignment):
        await asyncio.sleep(5)
        return obey(assignment)

    session = Session.create(folder, settings(2000, ants=200) | {"convergence": {"max_iterations": 1}})
    elapsed = seconds(lambda: session.run(ant))
    row("200 simulated async ants: time against one ant's sleep of 5 s", elapsed / 5, span([elapsed]))
