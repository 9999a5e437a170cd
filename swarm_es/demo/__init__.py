"""The demo: a real swarm, with no model and no network, that finds a tree's most tangled chain of imports."""

import os
import shutil
import sys
import sysconfig
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from swarm_es.audit.command.reply import Audit
from swarm_es.commands.init import init
from swarm_es.demo.example.imports import imports_of
from swarm_es.disk.layout import CONFIG, Layout, StrPath, from_root, ignore_in_git
from swarm_es.disk.platform import join_command
from swarm_es.domain.errors import InvalidInput
from swarm_es.domain.replies import Reply, Report
from swarm_es.engine.journal import Journal
from swarm_es.engine.new_session import has_log
from swarm_es.projections.render import as_json

OBJECTIVE = "Find the chain of imports whose files branch the most."
QUESTION = "Where can this code lose an error?"
_SKIPPED = ("__pycache__", "node_modules", "site-packages")


class Demo(Reply, frozen=True, kw_only=True):
    command: str = "demo"
    tree: str
    run_dir: str
    n_files: int
    report: Report
    try_next: dict[str, str]


def copy_checker(layout: Layout) -> list[str]:
    """Puts the ant for the goal `findings` into the run dir, and returns its command."""
    example = _copy_example(layout.run_dir or layout.session, "checker.py")
    ignore_in_git(str(example))  # Else a run dir inside the tree would have the checker audited too.
    return [sys.executable, str(example / "checker.py")]


def _copy_example(run_dir: str, *names: str) -> Path:
    example = Path(run_dir, "example")
    example.mkdir(parents=True, exist_ok=True)
    for name in names:
        shutil.copyfile(Path(__file__).with_name("example") / name, example / name)
    return example


def conclude_audit(done: Audit) -> Audit:
    checker = os.path.join(from_root(done.run_dir, os.getcwd()), "example", "checker.py")
    commands = {name: how for name, how in done.commands.items() if name != "read on"} | {"the ant": checker}
    message = f"{done.message} Its ants were a small checker, with no model and no scorer."
    return replace(done, command="demo", message=message, commands=commands, next=commands["list"])


def find_tree(folder: StrPath | None) -> Path:
    tree = Path(sysconfig.get_path("stdlib"), "asyncio") if folder is None else Path(folder).resolve()
    if not tree.is_dir():
        raise InvalidInput("no_such_folder", f"{tree} is not a folder.", "swarm-es demo")
    return tree


def prepare(tree: Path, journal: Journal, actor: str) -> tuple[str, list[str]]:
    """Starts a session on the tree, with the config, the ant and the scorer in its run dir.

    Returns the config's path and the ant's command.
    """
    run_dir = journal.layout.run_dir or journal.layout.session
    nodes = sorted(_python_files(tree))
    known = set(nodes)
    edges = [(a, b) for a in nodes for b in imports_of(tree, a) if b in known]
    if not edges:
        message = f"No Python file in {tree} imports another, so there is no chain to find."
        raise InvalidInput("no_imports", message, "swarm-es demo")
    config = {
        "_tree": str(tree),
        "swarm": {"n_ants": 5},
        "task_space": {"nodes": nodes, "edges": edges, "directed": True, "max_path_length": 5},
        "scoring": {"mode": "script", "script_path": "scorer.py"},
        "ant_prompt": {"objective": OBJECTIVE, "evidence_requirements": "Cite each import as file:line."},
        "convergence": {"max_iterations": 6},
    }
    example = _copy_example(run_dir, "ant.py", "scorer.py", "imports.py")
    (example / CONFIG).write_bytes(as_json(config))
    if not has_log(journal.layout):
        init(journal, example / CONFIG, "", None, actor, dry_run=False, root=str(tree))
    return str(example / CONFIG), [sys.executable, str(example / "ant.py"), str(tree)]


def _python_files(tree: Path) -> Iterator[str]:
    for folder, folders, names in os.walk(tree):
        folders[:] = [
            name
            for name in folders
            if not (name.startswith(".") or name in _SKIPPED or Path(folder, name, "pyvenv.cfg").exists())
        ]
        paths = (Path(folder, name).relative_to(tree).as_posix() for name in names if name.endswith(".py"))
        yield from (path for path in paths if path.isprintable())


def conclude(tree: Path, layout: Layout, ant: list[str], report: Report) -> Demo:
    best = report.best.ant_id if report.best else "ANT-1-1"

    def command(*words: str) -> str:
        option = "--run-dir" if layout.run_dir else "--session"
        return join_command(
            ["swarm-es", option, from_root(layout.run_dir or layout.session, os.getcwd()), *words]
        )

    again = command("run", "--ant", join_command(ant))
    return Demo(
        tree=str(tree),
        run_dir=layout.run_dir or layout.session,
        n_files=len(report.nodes) + report.n_never_visited,
        report=report,
        try_next={
            "See the whole session": command("view"),
            "Ask about the winner": command("why", "ant", best),
            "Read every finding": command("report", "--markdown"),
            "Search on": f"{command('extend', '2')} && {again}",
            "Copy the config, ant and scorer": os.path.dirname(ant[1]),
        },
    )
