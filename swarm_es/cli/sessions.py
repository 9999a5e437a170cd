"""Commands on all the sessions below a folder."""

import contextlib
import json
import os
import sys
from typing import Any

import click
import msgspec

from swarm_es.cli.debug_text import show_watched
from swarm_es.cli.invocation import Invocation, command, write
from swarm_es.domain.watching import Notice
from swarm_es.session import Session, watch

_root = click.argument("root", default=".", type=click.Path(file_okay=False))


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
