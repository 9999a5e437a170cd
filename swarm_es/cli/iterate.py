"""Commands that a coordinator calls round by round."""

import sys
from collections.abc import Callable
from typing import Any

import click

from swarm_es.cli.invocation import Invocation, command, reason_option
from swarm_es.domain.documents import MAX_BYTES

_iteration = click.option("--iter", "iteration", type=int, metavar="K", help="Default: the one that is due.")


def _by_worker(kind: type) -> Callable[[click.Context, click.Parameter, tuple[str, ...]], dict[str, Any]]:
    def parse(context: click.Context, option: click.Parameter, pairs: tuple[str, ...]) -> dict[str, Any]:
        try:
            return {name: kind(amount) for name, amount in (pair.split("=") for pair in pairs)}
        except ValueError:
            raise click.BadParameter("write it as ANT-1-2=1500") from None

    return parse


@command(
    "next",
    "--run-dir runs/a next",
    "--run-dir runs/a next --brief --tokens ANT-1-1=5200 --tokens ANT-1-2=4800",
)
@click.option("--brief", is_flag=True, help="Give prompts as files to read.")
@click.option(
    "--tokens", multiple=True, callback=_by_worker(int), metavar="ANT=N", help="What a worker used."
)
@click.option("--usd", multiple=True, callback=_by_worker(float), metavar="ANT=X", help="What a worker cost.")
def next_command(invocation: Invocation, **options: Any) -> object:
    """Do whatever is due, and say what to do now.

    The action is dispatch, wait, map, score, analyse or done. Exit 4 carries a question for the user.
    """
    return invocation.open().next(**options)


@command("select", "--run-dir runs/a select --iter 1")
@_iteration
def select_command(invocation: Invocation, iteration: int | None) -> object:
    """Open an iteration, and print its assignments."""
    return invocation.open().select(iteration)


@command("submit", "--run-dir runs/a submit result.json", "--run-dir runs/a submit - < result.json")
@click.argument("file", type=click.Path(dir_okay=False, allow_dash=True))
@click.option("--worker", metavar="NAME", help="Whose it is. A scorer or a mapper must be named.")
@click.option("--tokens", type=click.IntRange(min=0), metavar="N", help="What the ant used.")
@click.option("--usd", type=click.FloatRange(min=0), metavar="X", help="What the ant cost.")
def submit_command(invocation: Invocation, file: str, **options: Any) -> object:
    """Hand in one worker's answer."""
    return invocation.open().submit(sys.stdin.buffer.read(MAX_BYTES + 1) if file == "-" else file, **options)


@command("update", "--run-dir runs/a update --iter 1")
@_iteration
@click.option("--allow-unverified", is_flag=True, help="Use self scores where there is no verified one.")
def update_command(invocation: Invocation, iteration: int | None, allow_unverified: bool) -> object:
    """Collect the result files, score them, and close the iteration."""
    return invocation.open().update(iteration, allow_unverified=allow_unverified)


@command("converged", "--run-dir runs/a converged")
def converged_command(invocation: Invocation) -> object:
    """Say whether a stop rule has fired."""
    return invocation.open().converged()


@command("report", "--run-dir runs/a report", "--run-dir runs/a report --markdown")
@click.option(
    "--markdown", is_flag=True, help="Print every finding; write best-solution.md if no analyst has."
)
def report_command(invocation: Invocation, markdown: bool) -> object:
    """Print the best paths, the nodes' values and the cost."""
    invocation.text = invocation.text or markdown
    return invocation.open().report(markdown=markdown)


@command("feedback", '--run-dir runs/a feedback "Ignore generated code"')
@click.argument("words", metavar="TEXT")
def feedback_command(invocation: Invocation, words: str) -> object:
    """Add a remark to every prompt from the next iteration on."""
    return invocation.open().feedback(words)


@command("extend", "--run-dir runs/a extend 3")
@click.argument("iterations", metavar="N", type=int)
@reason_option
def extend_command(invocation: Invocation, iterations: int, reason: str) -> object:
    """Add N iterations, and restart the stop rules."""
    return invocation.open().extend(iterations, reason=reason)
