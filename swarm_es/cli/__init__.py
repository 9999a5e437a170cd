"""The command line: parse, call, print."""

import difflib
import gc
import os
import sys
from typing import Any, NoReturn

import click

from swarm_es.cli import agents, debug, findings, iterate, lifecycle, run
from swarm_es.cli.invocation import Invocation, common_options
from swarm_es.commands.locator import EXPECTED, explain
from swarm_es.disk.platform import join_command
from swarm_es.domain.errors import InvalidInput, RuntimeFailure

# The sections of the help. Those that a newcomer needs come first.
SECTIONS = {
    "Start here": "demo audit findings view status",
    "Search under a config of your own": "run init",
    "Drive a search round by round": "next select submit update converged report feedback extend",
    "Control a session": "reconcile pause resume complete fail abandon cleanup import",
    "Many sessions": "list watch",
    "Debug and mend": "log replay diff why fork verify rebuild repair",
    "For agents": "heartbeat msg mcp skill schema",
}


class Commands(click.Group):
    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in self.commands and not args[0].startswith("-") and not ctx.resilient_parsing:
            likely = difflib.get_close_matches(args[0], self.commands, n=1)
            ctx.fail(f"No such command {args[0]!r}." + "".join(f" Did you mean {name}?" for name in likely))
        ctx.ensure_object(Invocation).command = args[0]
        return super().resolve_command(ctx, args)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """The commands come before the options."""
        for title, names in SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl(
                    [(name, self.commands[name].get_short_help_str(66)) for name in names.split()]
                )
        click.Command.format_options(self, ctx, formatter)


@click.group(
    cls=Commands,
    commands=[
        command
        for module in (agents, debug, findings, iterate, lifecycle, run)
        for command in vars(module).values()
        if isinstance(command, click.Command)
    ],
    params=[*common_options()],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="swarm-es")
def cli() -> None:
    """Ant-colony searches whose ants are LLM agents, on an append-only event log.

    \b
    Examples:
      swarm-es demo --goal findings
      swarm-es audit "Where can this lose data?" src --agent claude --max-usd 5
      swarm-es --run-dir runs/a run --config swarm.json --agent claude

    The options below work before or after the command, and as SWARM_ES_* variables. Exit codes: 1 runtime
    error, safe to retry; 2 invalid config or usage; 3 a guard refused; 4 an operator must choose;
    5 --fail-on met a finding; 6 the audit is incomplete.
    """


def main() -> NoReturn:
    # One BLAS thread makes numpy load much faster. putenv leaves os.environ, which children get, as it was.
    if "OPENBLAS_NUM_THREADS" not in os.environ:
        os.putenv("OPENBLAS_NUM_THREADS", "1")
    for stream in ("stdin", "stdout", "stderr"):
        if getattr(sys, stream) is None:  # A daemon may have closed it.
            setattr(sys, stream, open(os.devnull, "r+"))  # noqa: SIM115 - it stays open as the others do
    invocation = Invocation()
    try:
        code: Any = cli.main(prog_name="swarm-es", obj=invocation, standalone_mode=False)
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
        code = 0
    except click.ClickException as error:
        invocation.json = invocation.json or "--json" in sys.argv  # Parsing may have stopped short of these.
        invocation.text = invocation.text or "--text" in sys.argv
        invocation.read_environment()
        help_command = " ".join(filter(None, ["swarm-es", invocation.command, "--help"]))
        code = invocation.fail(InvalidInput("invalid_usage", error.format_message(), help_command))
    except click.Abort:
        message = "Interrupted. The command is safe to repeat."
        code = invocation.fail(
            RuntimeFailure("interrupted", message, join_command(["swarm-es", *sys.argv[1:]]))
        )
    except EXPECTED as error:
        code = invocation.fail(explain(error, None))
    gc.freeze()  # Spares the interpreter a last collection, a tenth of a quick command.
    sys.exit(code if isinstance(code, int) else 0)
