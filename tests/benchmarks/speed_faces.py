"""An audit's commands through Python, the command line and MCP, on a small and on a large package."""

import asyncio
import re
import subprocess
import time
from contextlib import chdir
from functools import partial
from pathlib import Path

from mcp import Client, StdioServerParameters, stdio_client

from swarm_es import Session, audit
from tests.benchmarks.measuring import span
from tests.benchmarks.one_pass import OBJECTIVE, ant
from tests.benchmarks.projects import edit_a_line, installed
from tests.benchmarks.sessions import PROGRAM
from tests.support import write

PACKAGES = {"click": "core.py", "sqlalchemy": "orm/query.py"}
"""Each with the file that is edited."""
RUN = ".swarm-es/run"


class Python:
    def __init__(self):
        self.session = Session(RUN)

    async def __call__(self, command, finding):
        return {
            "audit": partial(audit, OBJECTIVE, run_dir=RUN, start_only=True),
            "since": partial(audit, OBJECTIVE, since="HEAD", start_only=True),
            "next": partial(self.session.next, brief=True),
            "findings": self.session.findings,
            "show": partial(self.session.show, finding),
            "dismiss": partial(self.session.dismiss, finding, reason="measured"),
            "view": partial(self.session.view, f"{RUN}.html"),
        }[command]()


async def command_line(command, finding):
    here = ("--run-dir", RUN)
    words = {
        "audit": (*here, "audit", OBJECTIVE, "--start-only"),
        "since": ("audit", OBJECTIVE, "--since", "HEAD", "--start-only"),
        "next": (*here, "next", "--brief"),
        "findings": (*here, "findings"),
        "show": (*here, "findings", "show", finding),
        "dismiss": (*here, "findings", "dismiss", finding, "--reason", "measured"),
        "view": (*here, "view", "--output", f"{RUN}.html"),
    }[command]
    return subprocess.run([PROGRAM, *words], check=True, stdout=subprocess.DEVNULL)


async def over_mcp(client, command, finding):
    """None if there is no such tool."""
    here = {"run_dir": RUN}
    call = {
        "audit": ("audit", here | {"objective": OBJECTIVE}),
        "since": ("audit", {"objective": OBJECTIVE, "since": "HEAD"}),
        "next": ("next", here),
        "findings": ("findings", here),
        "show": ("findings", here | {"id": finding}),
        "dismiss": ("dismiss", here | {"finding": finding, "reason": "measured"}),
    }.get(command)
    if (answer := call and await client.call_tool(*call)) and answer.is_error:
        raise RuntimeError(answer.structured_content)
    return answer


def finish_the_pass(session):
    """As a coordinator would, with simulated workers."""
    while (step := session.next()).action != "done":
        for assignment in step.assignments:
            session.submit(ant(assignment) | {"ant_id": assignment.ant_id})
        if step.action == "score":
            verdicts = dict.fromkeys(re.findall(r"F-[0-9a-f]{6}", step.prompt), "confirmed")
            write(step.output_path, {"findings": verdicts})


async def timings(face, edited):
    taken, session = {}, Session(RUN)

    async def time_it(title, command, finding=""):
        began = time.perf_counter()
        taken[title] = span([time.perf_counter() - began]) if await face(command, finding) else ""

    await time_it("`audit`", "audit")
    await time_it("its first `next`", "next")
    session.next()
    await time_it("a later `next`", "next")
    finish_the_pass(session)
    edit_a_line(edited)
    await time_it("`audit` after an edit", "audit")
    finish_the_pass(session)
    finding = session.findings().findings[0].id
    await time_it("`audit --since`", "since")
    await time_it("`findings`", "findings")
    await time_it("`findings show`", "show", finding)
    await time_it("`findings dismiss`", "dismiss", finding)
    await time_it("`view`", "view")
    return taken


async def through(face, edited):
    if face != "MCP":
        return await timings(Python() if face == "Python" else command_line, edited)
    server = StdioServerParameters(command=str(PROGRAM), args=["mcp"], cwd=Path.cwd())
    async with Client(stdio_client(server)) as client:
        return await timings(partial(over_mcp, client), edited)


def faces(folder):
    columns = {}
    for package, edited in PACKAGES.items():
        for face in ("Python", "CLI", "MCP"):
            with chdir(installed(folder / f"{package}-{face}", package)):
                columns[f"{package}, {face}"] = asyncio.run(through(face, Path(edited)))
    print(f"\n| Command | {' | '.join(columns)} |\n|---{'|---' * len(columns)}|")
    for title in columns["click, CLI"]:
        print(f"| {title} | {' | '.join(column[title] for column in columns.values())} |")
