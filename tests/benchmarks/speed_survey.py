"""Every other command, once through each interface, on a small and on a large session."""

import asyncio
import contextlib
import shutil
import sys
import time

from mcp import Client, StdioServerParameters

from swarm_es import ChoiceNeeded, Session
from tests.benchmarks.measuring import process, seconds, span
from tests.benchmarks.sessions import PROGRAM, build, leave_results
from tests.support import obey

# In an order in which each is allowed: the command's words, the method, and the MCP tool if there is one.
STEPS = [
    ("status", lambda s: s.status(), ("status", {})),
    ("select", lambda s: s.select(), None),
    ("heartbeat ANT", lambda s: s.heartbeat(ant(s)), ("heartbeat", {"ant_id": "ANT"})),
    ("submit FILE", lambda s: s.submit(obey(s.select().assignments[0])), ("submit", {"result": "FILE"})),
    ("update", lambda s: s.update(), ("update", {})),
    ("converged", lambda s: s.converged(), None),
    ("feedback x", lambda s: s.feedback("x"), ("feedback", {"text": "x"})),
    ("report", lambda s: s.report(), ("report", {})),
    ("report --markdown", lambda s: s.report(markdown=True), ("report", {"markdown": True})),
    ("msg list", lambda s: s.messages(), ("team_msg", {"operation": "list"})),
    (
        "msg read --id MSG-001",
        lambda s: s.msg("read", id="MSG-001"),
        ("team_msg", {"operation": "read", "id": "MSG-001"}),
    ),
    (
        "msg read_mailbox --role ant",
        lambda s: s.read_mailbox("ant"),
        ("team_msg", {"operation": "read_mailbox", "role": "ant"}),
    ),
    ("log", lambda s: list(s.log()), None),
    ("log --audit", lambda s: list(s.log(audit=True)), None),
    ("log --last 20", lambda s: list(s.log(last=20)), None),
    ("replay --iteration 2", lambda s: s.replay(iteration=2), None),
    ("diff 10", lambda s: s.diff(10), None),
    ("why node src/part0/module_1.py", lambda s: s.why("node", "src/part0/module_1.py"), None),
    ("why ant ANT-1-1", lambda s: s.why("ant", "ANT-1-1"), None),
    ("why stop", lambda s: s.why("stop"), None),
    ("view --output OUT", lambda s: s.view(f"{s.run_dir}.html"), None),
    ("fork --to OUT", lambda s: s.fork(f"{s.run_dir}-fork"), None),
    ("verify", lambda s: s.verify(), None),
    ("rebuild", lambda s: s.rebuild(), None),
    ("repair", lambda s: s.repair(), None),
    ("reconcile", lambda s: s.reconcile(), ("lifecycle", {"action": "reconcile"})),
    ("pause", lambda s: s.pause(), ("lifecycle", {"action": "pause"})),
    ("resume", lambda s: s.resume(), ("lifecycle", {"action": "resume"})),
    ("extend 1", lambda s: s.extend(1), ("lifecycle", {"action": "extend"})),
    (
        "complete --reason x",
        lambda s: s.complete(reason="x"),
        ("lifecycle", {"action": "complete", "reason": "x"}),
    ),
    (
        "cleanup --confirm TOKEN",
        lambda s: s.cleanup(confirm=token(s)),
        ("lifecycle", {"action": "cleanup", "confirm": "TOKEN"}),
    ),
]


def ant(session):
    return f"ANT-{session.status().iteration}-1"


def token(session):
    with contextlib.suppress(KeyError):
        return _tokens[session.folder]
    try:
        session.cleanup()
    except ChoiceNeeded as question:
        return _tokens.setdefault(session.folder, question.confirm)


_tokens = {}


def stand_in(word, session, as_file):
    if word == "FILE":
        leave_results(session)
        assignment = session.select().assignments[0]
        return assignment.output_path if as_file else obey(assignment)
    makers = {"ANT": ant, "TOKEN": token, "OUT": lambda s: f"{s.run_dir}-{time.monotonic_ns()}"}
    return makers[word](session) if isinstance(word, str) and word in makers else word


def through_python(session):
    for words, method, _ in STEPS:
        for word in words.split():
            stand_in(word, session, as_file=False)
        yield seconds(lambda method=method: method(session))


def through_cli(session):
    for words, _, _ in STEPS:
        yield process(
            PROGRAM, "--run-dir", session.run_dir, *(stand_in(w, session, True) for w in words.split())
        )[0]


async def through_mcp(session):
    taken = []
    server = StdioServerParameters(
        command=sys.executable, args=["-m", "swarm_es", "--run-dir", session.run_dir, "mcp"]
    )
    async with Client(server) as client:
        await client.list_tools()
        for words, _, tool in STEPS:
            name, arguments = ("next", {}) if words == "select" else tool or (None, {})
            arguments = {key: stand_in(value, session, as_file=False) for key, value in arguments.items()}
            began = time.perf_counter()
            if name and (answer := await client.call_tool(name, arguments)).is_error:
                raise RuntimeError(answer)
            taken.append(time.perf_counter() - began if name else None)
    return taken


def survey(folder):
    columns = []
    for size, shape in (
        ("small", {"events": 100}),
        ("large", {"events": 100_000, "nodes": 10_000, "rounds": 100}),
    ):
        build(folder / size, **shape)
        python, cli, mcp = (
            Session.open(shutil.copytree(folder / size, folder / f"{size}-{n}")) for n in range(3)
        )
        columns += [list(through_python(python)), list(through_cli(cli)), asyncio.run(through_mcp(mcp))]
    print(
        "\n| Command | Python, small | CLI | MCP | Python, large | CLI | MCP |\n|---|---|---|---|---|---|---|"
    )
    for (words, _, _), *cells in zip(STEPS, *columns, strict=True):
        print(f"| `{words}` | " + " | ".join(span([cell]) if cell else "" for cell in cells) + " |")
