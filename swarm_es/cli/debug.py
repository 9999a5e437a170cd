"""Commands that look into the past. Only `rebuild` and `repair` change the session."""

import os
import sys
from typing import Any

import click
import msgspec

from swarm_es.cli.debug_text import show_event
from swarm_es.cli.invocation import Invocation, command, confirm_option, write
from swarm_es.maestro.old_session import locate
from swarm_es.session import Session

_at = click.option("--at", metavar="SEQ|TIME", help="An event's number, or an ISO 8601 time.")


@command(
    "log",
    "--run-dir runs/a log --ant ANT-1-2",
    "--run-dir runs/a log --audit",
    "--run-dir runs/a log --follow",
)
@click.option(
    "--type", "types", multiple=True, metavar="TYPE", help="Such as result.rejected, or just result."
)
@click.option("--actor", metavar="NAME", help="Only this actor's events.")
@click.option("--ant", metavar="ID", help="Only events about this ant.")
@click.option("--iteration", "--iter", type=int, metavar="K", help="Only this iteration.")
@click.option("--since", metavar="TIME", help="ISO 8601.")
@click.option("--until", metavar="TIME", help="ISO 8601.")
@click.option("--after", type=int, default=0, metavar="SEQ", help="Only later events.")
@click.option("--last", type=click.IntRange(min=0), metavar="N", help="Only the last N that match.")
@click.option("--audit", is_flag=True, help="Who did what, why, and on what evidence.")
@click.option("--follow", "-f", is_flag=True, help="Wait for new events, until Ctrl-C.")
def log_command(invocation: Invocation, follow: bool, audit: bool, **filters: Any) -> None:
    """Print the timeline. A pipe gets one JSON object for each event."""
    as_json = invocation.wants_json
    try:
        for event in invocation.open().log(follow=follow, audit=audit, **filters):
            if as_json:
                write(msgspec.json.encode(event).decode())
            else:
                show_event(event, with_evidence=audit)
            if follow:
                sys.stdout.flush()
    except KeyboardInterrupt:
        if not follow:
            raise


@command("replay", "--run-dir runs/a replay --at 40", "--run-dir runs/a replay --iteration 2 --to then")
@_at
@click.option("--iteration", "--iter", type=int, metavar="K", help="Just after this iteration closed.")
@click.option(
    "--to", type=click.Path(file_okay=False), metavar="DIR", help="Write the projections of then here."
)
def replay_command(invocation: Invocation, at: str | None, iteration: int | None, to: str | None) -> object:
    """Show the state as it was."""
    return invocation.open().replay(at, iteration=iteration, to=to)


@command("diff", "--run-dir runs/a diff 20 45", "--run-dir runs/a diff runs/b", "diff runs/a runs/b")
@click.argument("left", metavar="SEQ|TIME|DIR")
@click.argument("right", metavar="[SEQ|TIME|DIR]", required=False)
def diff_command(invocation: Invocation, left: str, right: str | None) -> object:
    """Compare two points, or two sessions, from where they part."""

    def side(word: str) -> str | Session:
        return Session(session=locate(word).session) if os.path.isdir(word) and not word.isdecimal() else word

    first, second = side(left), side(right) if right else None
    base = first if isinstance(first, Session) and isinstance(second, Session) else invocation.open()
    return base.diff(first, second)


@command(
    "why",
    "--run-dir runs/a why edge a.py b.py",
    "--run-dir runs/a why ant ANT-2-1",
    "--run-dir runs/a why finding F-3fa9c1",
    "--run-dir runs/a why stop",
)
@click.argument("subject", type=click.Choice(["edge", "node", "ant", "finding", "state", "stop"]))
@click.argument("names", nargs=-1)
def why_command(invocation: Invocation, subject: str, names: tuple[str, ...]) -> object:
    """Explain an edge, a node, a worker, a finding, the state or the stop."""
    return invocation.open().why(subject, *names)


@command("fork", "--run-dir runs/a fork --before-iteration 3 --to runs/b --config fixed.json")
@click.option(
    "--to", required=True, type=click.Path(file_okay=False), metavar="RUN_DIR", help="The new run dir."
)
@_at
@click.option("--before-iteration", type=int, metavar="K", help="Redo this iteration and all after it.")
@click.option("--config", type=click.Path(dir_okay=False), help="Go on under this config.")
@click.option("--new-run-id", metavar="ID", help="Default: that of its run.json, else a new one.")
def fork_command(invocation: Invocation, to: str, new_run_id: str | None, **options: Any) -> object:
    """Start a new session from a point in this one's history."""
    return invocation.open().fork(to, run_id=new_run_id, **options)


@command("view", "--run-dir runs/a view --output session.html")
@click.option("--output", type=click.Path(dir_okay=False), help="Default: <run id>.html, here.")
def view_command(invocation: Invocation, output: str | None) -> object:
    """Write the whole session as one HTML page."""
    return invocation.open().view(output)


@command("verify", "--run-dir runs/a verify")
@click.option(
    "--head", metavar="HASH", help="A head from an earlier verify, which the log must pass through."
)
def verify_command(invocation: Invocation, head: str | None) -> object:
    """Check the log's hash chain, and name the first bad line."""
    return invocation.open().verify(head)


@command("rebuild", "--run-dir runs/a rebuild")
def rebuild_command(invocation: Invocation) -> object:
    """Make every projection again from the log."""
    return invocation.open().rebuild()


@command("repair", "--run-dir runs/a repair")
@confirm_option
def repair_command(invocation: Invocation, confirm: str | None) -> object:
    """Salvage a damaged log's good prefix, and keep the damaged file."""
    session = invocation.open()
    return invocation.confirming(lambda token: session.repair(confirm=token), confirm)
