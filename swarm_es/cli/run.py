"""Commands that start a swarm."""

import os
from typing import Any

import click

from swarm_es.cli.invocation import Invocation, command, confirm_option
from swarm_es.cli.workers import drive, showing_progress, worker_options
from swarm_es.commands.locator import default_run_dir
from swarm_es.disk.layout import DEFAULT_RUNS
from swarm_es.session import Session

_config = click.option(
    "--config", type=click.Path(dir_okay=False), help="Default: the session's swarm-config.json."
)
_task = click.option("--task", default="", metavar="TEXT", help="What the swarm is for.")


def _open(invocation: Invocation, config: str | None, task: str) -> Session:
    return invocation.open(otherwise=default_run_dir(config, task) if config else None)


@command("demo", "demo", "demo --goal findings path/to/a/python/package")
@click.argument("tree", metavar="[DIR]", required=False, type=click.Path(file_okay=False))
@click.option("--goal", type=click.Choice(["best", "findings"]), default="best", show_default=True)
def demo_command(invocation: Invocation, tree: str | None, goal: str) -> object:
    """Run a real swarm, with no key and no network.

    It finds the most tangled chain of imports in a Python source tree (default: the standard library's asyncio).
    With --goal findings, it finds where that code can lose an error.
    """
    session = invocation.open(otherwise=os.path.join(DEFAULT_RUNS, f"demo-{os.urandom(2).hex()}"))
    with showing_progress() as on_progress:
        return session.demo(tree, goal=goal, on_progress=on_progress)


@command(
    "run",
    "run --config swarm.json --agent claude --max-usd 5",
    '--run-dir runs/a run --config swarm.json --ant "python ant.py" --jobs 2 --timeout 600',
)
@_config
@_task
@worker_options
@click.option("--analyst", metavar="CMD", help="Writes best-solution.md at the end.")
@click.option("--allow-unverified", is_flag=True, help="Use self scores where there is no verified one.")
@click.option("--respawn", is_flag=True, help="Start overdue ants again.")
@confirm_option
def run_command(invocation: Invocation, confirm: str | None, **options: Any) -> object:
    """Start or resume a swarm, and drive it to the end.

    After a crash, a quota or Ctrl-C, the same command goes on, and starts no ant that is done or running.
    """
    session = _open(invocation, options["config"], options["task"])
    return drive(invocation, session.run, confirm, options)


@command("init", '--run-dir runs/a init --config swarm.json --task "Find the slow query"')
@_config
@_task
@click.option("--skill-root", type=click.Path(file_okay=False), help="The folder that holds roles/.")
@click.option("--dry-run", is_flag=True, help="Check everything, and write nothing.")
def init_command(
    invocation: Invocation, config: str | None, task: str, skill_root: str | None, dry_run: bool
) -> object:
    """Create a session. It starts no worker, and overwrites nothing."""
    return _open(invocation, config, task).init(config, task=task, skill_root=skill_root, dry_run=dry_run)
