"""Commands that look at sessions, and change their state."""

import contextlib
import json
import os
import sys
from typing import Any

import click
import msgspec

from swarm_es.cli.debug_text import show_watched
from swarm_es.cli.invocation import Invocation, command, confirm_option, reason_option, write
from swarm_es.commands.list_sessions import choose_a_session
from swarm_es.domain.replies import Notice
from swarm_es.maestro.old_session import locate
from swarm_es.session import Session, watch

_root = click.argument("root", default=".", type=click.Path(file_okay=False))


@command("status", "--run-dir runs/a status")
def status_command(invocation: Invocation) -> object:
    """Say where the session is, and what comes next. It only reads."""
    return invocation.open().status()


@command(
    "reconcile",
    "--run-dir runs/a reconcile",
    '--run-dir runs/a reconcile --dismiss tasks/7.json --reason "crashed"',
)
@click.option("--dismiss", metavar="ITEM", help="Set this evidence aside until it changes.")
@reason_option
@confirm_option
def reconcile_command(
    invocation: Invocation, dismiss: str | None, reason: str, confirm: str | None
) -> object:
    """Gather the evidence, record it, and mark or revive the session."""
    session = invocation.open()
    return invocation.confirming(
        lambda token: session.reconcile(dismiss=dismiss, reason=reason, confirm=token), confirm
    )


@command("pause", '--run-dir runs/a pause --reason "quota"')
@reason_option
@click.option("--kill", is_flag=True, help="Also end the workers that are running.")
def pause_command(invocation: Invocation, reason: str, kill: bool) -> object:
    """Let no more ants start. Results are still accepted."""
    return invocation.open().pause(reason=reason, kill=kill)


@command("resume", "--run-dir runs/a resume", "--run-dir runs/a resume --respawn ANT-2-4")
@click.argument("ants", metavar="[ANT]...", nargs=-1)
@click.option(
    "--respawn", is_flag=True, help="Start the named ants again, or else all overdue and failed ones."
)
@reason_option
@confirm_option
def resume_command(
    invocation: Invocation, ants: tuple[str, ...], respawn: bool, reason: str, confirm: str | None
) -> object:
    """Go on, with a plan of what is done and what is owed."""
    if ants and not respawn:
        raise click.UsageError("Ants are named only with --respawn.")
    if not invocation.names_a_session:
        raise choose_a_session()
    session = invocation.open()
    return invocation.confirming(
        lambda token: session.resume(reason=reason, confirm=token, respawn=ants or respawn), confirm
    )


def _ending(name: str, description: str, example: str) -> click.Command:
    def end(invocation: Invocation, confirm: str | None, **options: object) -> object:
        method = getattr(invocation.open(), name)
        return invocation.confirming(lambda token: method(**options, confirm=token), confirm)

    end.__doc__ = description
    return command(name, f"--run-dir runs/a {name} {example}".strip())(reason_option(confirm_option(end)))


complete_command = _ending(
    "complete", "Finish the session; before it has converged, with a reason.", '--reason "good enough"'
)
fail_command = _ending(
    "fail", "End the session as failed, with a reason.", '--kill --reason "wrong task space"'
)
fail_command.params.insert(0, click.Option(["--kill"], is_flag=True, help="Also end its workers and leases."))
abandon_command = _ending(
    "abandon", "Give up a stale session, with a reason and a confirmation.", '--reason "nobody owns it"'
)
cleanup_command = _ending("cleanup", "Archive a finished session's own files, after a confirmation.", "")


@command("import", "--run-dir runs/a import old/session", "import old/session")
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False))
def import_command(invocation: Invocation, folder: str) -> object:
    """Give a log to a session that aco.py made.

    With --run-dir or --session, DIR is left untouched. Without, it is adopted where it lies.
    """
    if not (invocation.run_dir or invocation.session):
        invocation.session = locate(folder).session
    return invocation.open().import_from(folder)


@command("list", "list", "list path/to/project --health stale_candidate --older-than 7d")
@_root
@click.option("--state", multiple=True, metavar="STATE", help="Only these, such as active,paused.")
@click.option("--health", multiple=True, metavar="HEALTH", help="Only these, such as stale_candidate.")
@click.option("--older-than", metavar="AGE", help="Since the last activity, such as 90m or 7d.")
@click.option("--newer-than", metavar="AGE", help="The opposite.")
def list_command(invocation: Invocation, root: str, **filters: Any) -> object:
    """List the sessions below a folder, the resumable first."""
    return Session.list(root, **filters)


@command("watch", "watch --audit", "watch path/to/project --follow --cursor now")
@_root
@click.option("--audit", is_flag=True, help="Only who did what, why, and on what evidence.")
@click.option("--follow", "-f", is_flag=True, help="Wait for new events and sessions, until Ctrl-C.")
@click.option("--cursor", metavar="CURSOR|now", help="Go on after the item that had this cursor.")
@click.option("--index", type=click.Path(dir_okay=False), help="Default: ROOT/.swarm-es/watch-index.jsonl.")
def watch_command(invocation: Invocation, root: str, follow: bool, **options: Any) -> None:
    """Print the events of all sessions below a folder.

    A pipe gets one JSON object for each. If some could not be read, that is an item too, and the exit code is 1.
    """
    as_json, is_whole, here = invocation.wants_json, True, os.path.abspath(root)
    with contextlib.suppress(KeyboardInterrupt) if follow else contextlib.nullcontext():
        for item in watch(root, follow=follow, **options):
            if as_json:
                write(json.dumps(msgspec.to_builtins(item), ensure_ascii=False))
            else:
                show_watched(item, here)
            if follow:
                sys.stdout.flush()
            is_whole &= not isinstance(item.event, Notice)
    sys.stdout.flush()
    if not (is_whole or follow):
        raise click.exceptions.Exit(1)
