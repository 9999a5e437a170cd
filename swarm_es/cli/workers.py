"""What `run` and `audit` share: the options that choose workers, and driving them with a progress line."""

import contextlib
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any

import click

from swarm_es import agents
from swarm_es.cli.invocation import Invocation
from swarm_es.disk.platform import join_command
from swarm_es.domain.errors import SwarmError
from swarm_es.domain.replies import Progress
from swarm_es.domain.work.cost import Cost
from swarm_es.projections.escaping import one_line

_OPTIONS = (
    click.option(
        "--agent", metavar="NAME", help="claude, codex, gemini or opencode, headless and read-only."
    ),
    click.option(
        "--model", metavar="NAME", help="The agent's model. Alone, PROVIDER:NAME calls a model API."
    ),
    click.option("--explore", is_flag=True, help="Let the agent read beyond its part. This costs more."),
    click.option("--ant", metavar="CMD", help="Any program, run without a shell, with the prompt on stdin."),
    click.option("--scorer", metavar="CMD", help="Checks the results. [default: the agent, where needed]"),
    click.option(
        "--mapper", metavar="CMD", help="Chooses what to read, if not all can be. [default: the agent]"
    ),
    click.option("--no-mapper", is_flag=True, help="Let the measures of the code choose."),
    click.option("--max-usd", type=float, metavar="X", help="The budget of a run, or of an audit's pass."),
    click.option(
        "--jobs", type=click.IntRange(min=1), help="Workers at a time. [default: n_ants, 4 in an audit]"
    ),
    click.option(
        "--timeout", type=float, metavar="SECONDS", help="For each attempt. [default: the lease, 1800]"
    ),
    click.option("--scheduler", metavar="ADDRESS", help="Send the ants to this Dask scheduler."),
)


def worker_options(function: Callable[..., Any]) -> Callable[..., Any]:
    for option in reversed(_OPTIONS):
        function = option(function)
    return function


def with_ant(options: dict[str, Any]) -> dict[str, Any]:
    """The options as Python takes them: --agent and --model become the ant."""
    rest = dict(options)
    agent, model, explore = rest.pop("agent"), rest.pop("model"), rest.pop("explore")
    if explore and not agent:
        raise click.UsageError("--explore gives tools to an agent CLI, so it needs --agent NAME.")
    if rest.pop("no_mapper"):
        if rest["mapper"]:
            raise click.UsageError("Give --mapper or --no-mapper, and not both.")
        rest["mapper"] = False
    if not (agent or model) and (rest.get("dry_run") or rest.get("start_only")):
        return rest
    if bool(agent or model) == bool(rest["ant"]):
        raise click.UsageError(
            "Choose the ants with --agent NAME or --model PROVIDER:NAME, or else --ant CMD."
        )
    return rest | {
        "ant": rest["ant"] or agents.choose(agent, model, explore=explore, runs_here=not rest["scheduler"])
    }


def drive(
    invocation: Invocation, run: Callable[..., Any], confirm: str | None, options: dict[str, Any]
) -> Any:
    """If it pauses, the way on is the command as it was typed."""
    arguments = with_ant(options)

    def attempt(token: str | None) -> Any:
        with showing_progress() as on_progress:
            return run(**arguments, confirm=token, on_progress=on_progress)

    try:
        return invocation.confirming(attempt, confirm)
    except SwarmError as error:
        typed = _without("--confirm", sys.argv[1:])
        if error.code == "cost_unknown":  # It would undo the edit that the message asks for.
            typed = _without("--max-usd", typed)
        if error.code == "scorer_needed":
            error.next = join_command(["swarm-es", *typed, "--scorer", "CMD"])
        elif error.code == "confirmation_needed":
            error.next = join_command(["swarm-es", *typed, "--confirm", error.detail["confirm"]])
        elif error.detail.get("state") == "paused" and error.code != "run_ended":
            respawn = ["--respawn"] if error.next.endswith(" --respawn") and "--respawn" not in typed else []
            error.next = join_command(["swarm-es", *typed, *respawn])
        raise


def _without(option: str, words: list[str]) -> list[str]:
    """Leaves out an option and its value, whether that follows a space or an equals sign."""
    return [word for before, word in pairwise(["", *words]) if option not in (before, word.partition("=")[0])]


@contextlib.contextmanager
def showing_progress() -> Iterator[Callable[[Progress], None]]:
    told: set[str] = set()

    def warn(now: Progress) -> None:
        for warning in now.warnings:
            if warning not in told:
                told.add(warning)
                print(f"swarm-es: {one_line(warning)}", file=sys.stderr)

    if not sys.stderr.isatty():
        yield warn
        return
    from rich import progress as bars
    from rich.console import Console
    from rich.table import Column

    columns = (
        bars.SpinnerColumn(),
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(bar_width=10),
        bars.TimeElapsedColumn(),
        # In a narrow terminal this one is cut, and the signs of life before it stay.
        bars.TextColumn("{task.fields[detail]}", markup=False, table_column=Column(ratio=1, no_wrap=True)),
    )
    with bars.Progress(
        *columns, console=Console(stderr=True), expand=True, transient=True, redirect_stdout=False
    ) as display:
        task = display.add_task("starting", total=None, detail="")

        def draw(now: Progress) -> None:
            warn(now)
            for line in now.new_findings:
                display.console.print(
                    one_line(line),
                    markup=False,
                    highlight=False,
                    emoji=False,
                    no_wrap=True,
                    overflow="ellipsis",
                )
            tally = Counter(now.ants.values())
            parts = [f"{count} {status}" for status, count in tally.items()]
            parts += [f"cost {now.cost}"] if now.cost != Cost() else []
            parts += [f"best {now.best_score:.4f}"] if now.best_score is not None else []
            parts += [f"{now.open_findings} open findings"] if now.open_findings else []
            closed = now.iteration - 1 + (tally["done"] / len(now.ants) if now.ants else 1)
            display.update(
                task,
                description=f"iteration {now.iteration}/{now.max_iterations}",
                completed=min(closed, now.max_iterations - 1e-3),  # At the total, the clock would stop.
                total=now.max_iterations,
                detail=one_line(", ".join(filter(None, [*parts, now.note]))),
            )

        yield draw
