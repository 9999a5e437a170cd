"""The command line: parse, call, print."""

import difflib
import gc
import importlib
import os
import sys
from typing import Any, NoReturn

import click

from swarm_es.cli.invocation import Invocation, common_options
from swarm_es.commands.locator import EXPECTED, explain
from swarm_es.disk.platform import join_command
from swarm_es.domain.errors import InvalidInput, RuntimeFailure

# Each group is a module, which is imported only when one of its commands is run.
GROUPS = {
    "findings": ("audit", "findings"),
    "run": ("demo", "run", "init"),
    "iterate": ("next", "select", "submit", "update", "converged", "report", "feedback", "extend"),
    "lifecycle": (
        "status",
        "reconcile",
        "pause",
        "resume",
        "complete",
        "fail",
        "abandon",
        "cleanup",
        "import",
    ),
    "sessions": ("list", "watch"),
    "debug": ("log", "replay", "diff", "why", "fork", "view", "verify", "rebuild", "repair"),
    "agents": ("heartbeat", "msg", "mcp", "skill", "schema"),
}


_FIRST = ("demo", "audit", "findings", "view", "status")
_HEADINGS = {
    "run": "Search under a config of your own",
    "iterate": "Drive a search round by round",
    "lifecycle": "Control a session",
    "sessions": "Many sessions",
    "debug": "Debug and mend",
    "agents": "For agents",
}


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for names in GROUPS.values() for name in names]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        for group, names in GROUPS.items():
            if cmd_name in names:
                found: click.Command = getattr(
                    importlib.import_module(f"swarm_es.cli.{group}"), f"{cmd_name}_command"
                )
                return found
        return None

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if (
            args[0] not in self.list_commands(ctx)
            and not args[0].startswith("-")
            and not ctx.resilient_parsing
        ):
            likely = difflib.get_close_matches(args[0], self.list_commands(ctx), n=1)
            ctx.fail(f"No such command {args[0]!r}." + "".join(f" Did you mean {name}?" for name in likely))
        ctx.ensure_object(Invocation).command = args[0]
        return super().resolve_command(ctx, args)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """The commands come before the options, and those that a newcomer needs come first."""
        rest = {
            title: [name for name in GROUPS[group] if name not in _FIRST]
            for group, title in _HEADINGS.items()
        }
        for title, names in {"Start here": _FIRST, **rest}.items():
            commands = [(name, self.get_command(ctx, name)) for name in names]
            with formatter.section(title):
                formatter.write_dl(
                    [(name, found.get_short_help_str(66)) for name, found in commands if found]
                )
        click.Command.format_options(self, ctx, formatter)


@click.group(
    cls=Commands, params=[*common_options()], context_settings={"help_option_names": ["-h", "--help"]}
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
