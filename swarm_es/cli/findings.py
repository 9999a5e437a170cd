"""`audit`, and the commands for what it finds."""

import json
import sys
from functools import partial
from typing import Any

import click

from swarm_es import session
from swarm_es.audit.command.findings import Findings
from swarm_es.audit.command.place import only_audit
from swarm_es.audit.command.reply import Audit
from swarm_es.cli import findings_text
from swarm_es.cli.invocation import Invocation, command, confirm_option, reason_option, write
from swarm_es.cli.terminal import say
from swarm_es.cli.workers import drive, worker_options
from swarm_es.domain.documents import counted
from swarm_es.domain.findings.records import SEVERITIES, STATES
from swarm_es.session import Session

_severity = click.Choice(SEVERITIES, case_sensitive=False)
_fail_on = click.option(
    "--fail-on", type=_severity, help="Exit with 5 if a finding this bad or worse is open."
)
_allow_incomplete = click.option(
    "--allow-incomplete", is_flag=True, help="Accept what is still owed, in place of exit 6."
)
_OPTIONS_OF = {"show": (), "dismiss": ("reason",), "reopen": ("reason",), "rate": ("reason", "severity")}


@command(
    "audit",
    'audit "Where can this lose data?" src --agent claude --max-usd 5',
    'audit "Where can this lose data?" --since origin/main --agent claude --fail-on high',
    'audit "Find injection flaws" --model openai:gpt-6.2-sol --dry-run',
)
@click.argument("objective")
@click.argument("paths", metavar="[PATH]...", nargs=-1)
@worker_options
@click.option(
    "--ants",
    type=click.IntRange(1, 10_000),
    metavar="N",
    help="[default: enough to read it all once, at most 12]",
)
@click.option("--more", is_flag=True, help="Also read on in the code that was never read.")
@click.option(
    "--since", metavar="COMMIT", help="Review only what has changed since the merge base with this."
)
@click.option("--exclude", multiple=True, metavar="PATTERN", help="Leave out these files too.")
@click.option("--context", multiple=True, metavar="FILE", help="What the team knows, for every worker.")
@click.option(
    "--baseline", type=click.Path(file_okay=False), metavar="RUN_DIR", help="Start from this other audit."
)
@_fail_on
@_allow_incomplete
@click.option("--dry-run", is_flag=True, help="Say what would be read and left out, and start nothing.")
@click.option("--start-only", is_flag=True, help="Begin the pass, and leave its workers to `next`.")
@click.option("--respawn", is_flag=True, help="Start overdue ants again.")
@click.option(
    "--allow-unverified", is_flag=True, help="Go on if the scorer fails, with its findings unchecked."
)
@confirm_option
def audit_command(
    invocation: Invocation, objective: str, paths: tuple[str, ...], confirm: str | None, **options: Any
) -> None:
    """Have ants read your code, and list what they find.

    The same command does what is owed: it resumes a pass, or reads what has changed since the last one.
    """
    if invocation.session or (invocation.run_id and not invocation.run_dir):
        raise click.UsageError("An audit chooses its own run dir. To name one, give --run-dir.")
    run = partial(session.audit, objective, paths or ".", run_dir=invocation.run_dir, actor=invocation.actor)
    invocation.show(done := drive(invocation, run, confirm, options))
    if done.gate or options["fail_on"]:
        _leave_by_the_gate(done)


@command(
    "findings",
    "findings --severity high --file src/store",
    "findings --format sarif --fail-on high",
    "findings show F-3fa9c1",
    'findings dismiss F-3fa9c1 F-77b0e2 --reason "Only tests call it"',
    'findings rate F-3fa9c1 --severity low --reason "It needs admin rights"',
)
@click.argument(
    "action", metavar="[show|dismiss|reopen|rate ID...]", type=click.Choice(list(_OPTIONS_OF)), required=False
)
@click.argument("names", metavar="", nargs=-1)
@click.option("--all", is_flag=True, help="Also the refuted, unsupported, dismissed and gone.")
@click.option(
    "--severity", type=_severity, help="Only those of this severity or worse. For rate, the new one."
)
@click.option("--state", multiple=True, type=click.Choice(STATES), help="Only those in this state.")
@click.option("--file", multiple=True, metavar="PATH", help="Only those in this file, folder or pattern.")
@click.option("--long", is_flag=True, help="Text in full, also beyond ten findings.")
@click.option(
    "--format",
    type=click.Choice(["text", "json", "markdown", "sarif"]),
    help="[default: text on a terminal, else json]",
)
@_fail_on
@_allow_incomplete
@reason_option
def findings_command(
    invocation: Invocation, action: str | None, names: tuple[str, ...], format: str | None, **options: Any
) -> object:
    """List an audit's findings, show one, or decide on some.

    It needs no --run-dir where the project has one audit. Decisions go to .swarm-es-triage/, to be committed.
    """
    if format:  # An error must not end up in a file that is taken for the document.
        invocation.json, invocation.text = format == "json", format != "json"
    _check_usage(action, names, options)
    opened = (
        invocation.open()
        if invocation.names_a_session
        else Session(session=only_audit(), actor=invocation.actor)
    )
    if action == "show":
        return opened.show(names[0])
    if action:
        return getattr(opened, action)(names, **{name: options[name] for name in _OPTIONS_OF[action]})
    in_full, _ = options.pop("long"), options.pop("reason")
    found = opened.findings(format="json" if format in (None, "text") else str(format), **options)
    if found.sarif is not None:
        write(json.dumps(found.sarif, ensure_ascii=False, indent=2))
    elif found.markdown is not None:
        sys.stdout.buffer.write(found.markdown.encode())
    elif invocation.wants_json:
        invocation.show(found)
    else:
        findings_text.show_listing(found, in_full)
    if options["fail_on"]:
        _leave_by_the_gate(found)
    return None


def _check_usage(action: str | None, names: tuple[str, ...], options: dict[str, Any]) -> None:
    """No option is ignored."""
    if not action:
        if options["reason"]:
            raise click.UsageError("--reason is for dismiss, reopen and rate.")
        return
    if not names or (action == "show" and len(names) > 1):
        raise click.UsageError(f"{action} takes the id of {'one' if action == 'show' else 'each'} finding.")
    if stray := [name for name, value in options.items() if value and name not in _OPTIONS_OF[action]]:
        advice = " To change a severity: findings rate ID --severity S --reason TEXT" * ("severity" in stray)
        raise click.UsageError(f"{action} takes no --{stray[0].replace('_', '-')}. Nothing was done.{advice}")


def _leave_by_the_gate(reply: Audit | Findings) -> None:
    """What was not looked at goes to stderr, where the log of a CI job shows it."""
    sys.stdout.flush()
    if reply.owed and not reply.owed.is_complete and reply.gate:
        say(
            f"swarm-es: the audit is incomplete: {reply.owed}. Run it again, or pass --allow-incomplete.",
            err=True,
        )
    if reply.owed and reply.owed.never_read:
        say(
            f"swarm-es: never read, and so not covered by the gate: {counted(reply.owed.never_read, 'line')}.",
            err=True,
        )
    if reply.gate:
        raise click.exceptions.Exit(reply.gate)
