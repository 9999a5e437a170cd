"""What commands cost: against their imports, on long logs, and on large spaces."""

import asyncio
import shutil
import sys
from functools import partial

from swarm_es import Session
from tests.benchmarks.measuring import in_turn, process, ratio, row, seconds, span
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
        work = f"`{name}`, over its imports" + (" with numpy" if name == "next" else "")
        row(
            work,
            ratio(taken["ours"], taken["base"]),
            1.6,
            1.3,
            detail=f"{span(taken['ours'])} against {span(taken['base'])}",
        )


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
        detail = f"{span(long_time)} against {span(short_time)}"
        row(
            f"`{name}` on 1,000,000 events against 100: time",
            ratio(long_time, short_time),
            2,
            1.2,
            detail=detail,
        )
        row(f"`{name}` on 1,000,000 events against 100: memory", ratio(long_memory, short_memory), 2, 1.2)


def large_space(folder):
    def python_round(nodes):
        session = Session.create(folder / f"python-{nodes}", settings(nodes))
        return lambda: seconds(lambda: play(session))

    def cli_round(nodes):
        command = commands_on(Session.create(folder / f"cli-{nodes}", settings(nodes)))["next"]
        return lambda: command()[0]

    for face, contender in (("Python", python_round), ("`next`", cli_round)):
        taken = in_turn(9, **{str(nodes): contender(nodes) for nodes in (14, 2000, 100_000)})
        for nodes, required, goal in ((2000, 1.5, None), (100_000, 4, 2)):
            detail = f"{span(taken[str(nodes)])} against {span(taken['14'])}"
            row(
                f"a round on {nodes:,} nodes against 14, {face}",
                ratio(taken[str(nodes)], taken["14"]),
                required,
                goal,
                detail=detail,
            )
    size = sum(map(len, contents(play(Session.create(folder / "size", settings(2000)), 5).run_dir).values()))
    row("five rounds on 2,000 nodes, over 2 MB", size / 2e6, 1, detail=f"{size / 1e6:.2f} MB")


def many_sessions(folder):
    model = build(folder / "model")
    model.select()
    for number in range(1000):
        shutil.copytree(model.run_dir, folder / f".workflow/sessions/s/runs/{number}")
    taken = in_turn(
        5,
        many=lambda: process(PROGRAM, "list", folder)[0],
        one=lambda: process(PROGRAM, "--run-dir", model.run_dir, "status")[0],
    )
    detail = f"{span(taken['many'])} against {span(taken['one'])}"
    row("`list` of 1,000 sessions, over one `status`", ratio(taken["many"], taken["one"]), 15, detail=detail)


def sleeping_ants(folder):
    async def ant(assignment):
        await asyncio.sleep(5)
        return obey(assignment)

    session = Session.create(folder, settings(2000, ants=200) | {"convergence": {"max_iterations": 1}})
    elapsed = seconds(lambda: session.run(ant))
    row("200 simulated async ants, over one ant's sleep of 5 s", elapsed / 5, 1.3, detail=span([elapsed]))
