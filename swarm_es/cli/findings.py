"""`audit`, and the commands for what it finds."""

import json
import sys
from functools import partial
from typing import Any

import click

from swarm_es import session
from swarm_es.cli.invocation import Invocation, command, confirm_option, reason_option, write
from swarm_es.cli.workers import drive, worker_options
from swarm_es.domain.errors import InvalidInput
from swarm_es.domain.findings.records import SEVERITIES, Severity, is_at_least

FOUND = 5
"""The exit code of --fail-on."""
_severity = click.Choice(SEVERITIES, case_sensitive=False)


@command(
    "audit",
    'audit "Where can this lose data?" src --agent claude --max-usd 5',
    'audit "Find injection flaws" --model openai:gpt-5 --dry-run',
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
@click.option(
    "--baseline", type=click.Path(file_okay=False), metavar="RUN_DIR", help="Build on this earlier audit."
)
@click.option("--dry-run", is_flag=True, help="Say what would be read, and start nothing.")
@click.option("--respawn", is_flag=True, help="Start overdue ants again.")
@click.option(
    "--allow-unverified", is_flag=True, help="Go on if the scorer fails, with its findings unchecked."
)
@confirm_option
def audit_command(
    invocation: Invocation, objective: str, paths: tuple[str, ...], confirm: str | None, **options: Any
) -> object:
    """Have ants read your code, and list what they find.

    The same command resumes an unfinished audit. After a finished one it reads what has changed since.
    """
    if invocation.session or (invocation.run_id and not invocation.run_dir):
        raise click.UsageError("An audit chooses its own run dir. To name one, give --run-dir.")
    run = partial(session.audit, objective, paths or ".", run_dir=invocation.run_dir, actor=invocation.actor)
    if options["dry_run"] and not (options["agent"] or options["model"]):
        return run(**{name: value for name, value in options.items() if name not in ("agent", "model")})
    return drive(invocation, run, confirm, options)


@command(
    "findings",
    "--run-dir runs/a findings --severity high",
    "--run-dir runs/a findings --format sarif --fail-on high",
    '--run-dir runs/a findings dismiss F-3fa9c1 --reason "Only tests call it"',
)
@click.argument("action", metavar="[dismiss ID]", type=click.Choice(["dismiss"]), required=False)
@click.argument("name", metavar="", required=False)
@click.option("--all", "closed_too", is_flag=True, help="Also the refuted, unsupported, dismissed and gone.")
@click.option("--severity", type=_severity, help="Only those of this severity or worse.")
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "json", "markdown", "sarif"]),
    help="[default: text on a terminal, else json]",
)
@click.option(
    "--fail-on", type=_severity, help="Exit with 5 if an open finding is of this severity or worse."
)
@reason_option
def findings_command(
    invocation: Invocation,
    action: str | None,
    name: str | None,
    closed_too: bool,
    severity: Severity | None,
    form: str | None,
    fail_on: Severity | None,
    reason: str,
) -> object:
    """List a session's findings, or dismiss one."""
    if (action and not name) or (reason and not action):
        message = "To dismiss a finding, give its id and a reason."
        raise InvalidInput("invalid_usage", message, "swarm-es findings dismiss ID --reason TEXT")
    if form:  # An error must not end up in a file that is taken for the document.
        invocation.json, invocation.text = form == "json", form != "json"
    if name:
        return invocation.open().dismiss(name, reason=reason)
    found = invocation.open().findings(
        all=closed_too, severity=severity, format="json" if form in (None, "text") else str(form)
    )
    if found.sarif is not None:
        write(json.dumps(found.sarif, ensure_ascii=False, indent=2))
    elif found.markdown is not None:
        sys.stdout.buffer.write(found.markdown.encode())
    else:
        invocation.show(found)
    if fail_on and any(is_at_least(worst, fail_on) for worst in found.tally.by_severity):
        sys.stdout.flush()
        raise click.exceptions.Exit(FOUND)
    return None
