"""Replies and errors, as text for a terminal."""

import os
import posixpath
from itertools import groupby
from typing import Any

import msgspec

from swarm_es.cli import debug_text, findings_text
from swarm_es.cli.terminal import chain, field, say, table
from swarm_es.demo import Demo
from swarm_es.domain import replies as r
from swarm_es.domain.documents import brief, listing, shorten
from swarm_es.domain.errors import SwarmError
from swarm_es.domain.lifecycle.health import duration
from swarm_es.domain.records import HealthFacts


def show(reply: Any) -> None:
    drawers = _DRAWERS | debug_text.DRAWERS | findings_text.DRAWERS
    drawers.get(type(reply), _fields)(reply)


def _fields(reply: r.Reply) -> None:
    for name, value in msgspec.to_builtins(reply).items():
        is_words = isinstance(value, list | tuple) and all(isinstance(item, str) for item in value)
        if name not in ("status", "command") and value not in (None, (), [], ""):
            for number, line in enumerate(value if is_words else [value]):
                field("" if number else name, line if isinstance(line, str) else brief(line, 400))


def _status(status: r.Status) -> None:
    say(status.run_id or status.session, bold=True)
    cause = (status.stop_reason or "").removeprefix(status.state).removeprefix(": ")
    why = "" if cause in ("", "in_progress") else f" ({cause})"
    field("state", f"{status.state}{why}" if status.has_log else f"{status.state} (no log)")
    if status.state == "archived" and status.ended:
        field("ended", status.ended.state + (f" ({status.ended.reason})" if status.ended.reason else ""))
    for actor, reason in status.paused_by.items():
        field("paused by", f"{actor}: {reason}" if reason else actor)
    field("health", status.health)
    for reason in status.reasons[:3]:
        field("", reason)
    if len(status.reasons) > 3:
        field("", f"and {len(status.reasons) - 3} more")
    if status.has_log:
        field(
            "iteration",
            f"{status.iteration} of {status.max_iterations}, {status.iterations_completed} closed",
        )
        for ant_status in dict.fromkeys(status.ants.values()):
            field(
                "ants",
                f"{ant_status} {listing(name for name, found in status.ants.items() if found == ant_status)}",
            )
        if status.findings:
            field("findings", status.findings)
        elif status.best_score is not None:
            field("best", f"{status.best_score:.4f}  {chain(status.best_path)}")
        for one in status.workers:
            pid = f", pid {one.pid}" if one.pid else ""
            field("worker", f"{one.worker} for {duration(one.age_seconds)}{pid}")
        field("cost", status.cost)
    for warning in status.warnings:
        field("warning", warning)
    field("next", status.next)


def _transition(reply: r.Transition) -> None:
    field("state", f"{reply.state} (was {reply.previous})" if reply.state != reply.previous else reply.state)
    if reply.command == "extend":
        field("iterations", f"up to {reply.max_iterations}")
    if isinstance(reply, r.Resumed):
        for group in ("finished", "running", "overdue", "failed", "respawn"):
            if ants := getattr(reply.plan, group):
                field(group, listing(ant.ant_id for ant in ants))
        if reply.plan.respawn:
            say("Start those now, or let `run` do it. Their prompts are in `next --json`.")
        if reply.plan.update_owed:
            field("owed", "scoring, then the update" if reply.plan.scoring_owed else "the update")
    field("next", reply.next)


def _step(step: r.Step) -> None:
    if step.closed:
        scores = (
            f": mean {step.closed.mean_score}, best {step.closed.best_score}" if step.closed.stats else ""
        )
        say(f"Iteration {step.closed.iteration} closed{scores}.")
    field(step.action, step.message)
    for one in step.assignments:
        field(
            one.ant_id,
            f"{chain(one.suggested_path)} ({one.why})" if isinstance(one, r.Assignment) else one.prompt_path,
        )
    if step.prompt_path:
        field("prompt", step.prompt_path)
    for warning in step.warnings:
        field("warning", warning)
    for rejection in step.rejected:
        field("rejected", f"{rejection.file or rejection.ant}: {rejection.reason}")
    if step.best:
        field("best", f"{step.best.score:.4f}  {chain(step.best.path)}")
    if step.findings:
        field("findings", step.findings)
    if step.output_path:
        field("file", step.output_path)
    if step.prompt or any(isinstance(one, r.Assignment) for one in step.assignments):
        say("The prompts are in the JSON: add --json. Or add --brief, for files.")


def _report(report: r.Report) -> None:
    if report.markdown is not None:
        for line in report.markdown.splitlines():
            say(line)
        return
    findings_text.show_answer(report)
    if report.convergence_curve:
        bars = (
            (p.iteration, p.best_score, p.mean_score, "#" * round(30 * p.best_score))
            for p in report.convergence_curve
        )
        table(("round", "best", "mean", ""), bars)
        say()
    ants = report.ants
    field("stopped", report.stop_reason)
    field("ants", f"{ants.accepted} of {ants.expected} accepted, {ants.missing} missing, {ants.late} late")
    if report.nodes or report.n_never_visited:
        field("nodes", f"{len(report.nodes)} visited, {report.n_never_visited} never")
    field("cost", report.cost)
    if report.findings_path:
        field("report", report.findings_path)

    for warning in report.warnings:
        say(warning, colour="yellow")


def _demo(demo: Demo) -> None:
    say(f"The most tangled chain of imports found among {demo.n_files} files of {demo.tree}:")
    say()
    _report(demo.report)
    for what, how in demo.try_next.items():
        say()
        say(what, bold=True)
        say("  " + how)


def _sessions(sessions: tuple[r.Candidate, ...], *, err: bool = False) -> None:
    """A column that is empty in every row is left out."""
    rows = [
        {
            "place": os.path.relpath(one.run_dir or one.session),
            "run": one.run_id or "?",
            "task": shorten(one.task, 40),
            "lifecycle": f"archived ({one.ended.state})"
            if one.state == "archived" and one.ended
            else one.lifecycle,
            "health": one.health,
            "last activity": f"{one.last_activity.astimezone():%Y-%m-%d %H:%M}" if one.last_activity else "?",
            "cost": str(one.cost) if one.cost and (one.cost.tokens or one.cost.usd) else "",
            "findings": "" if one.open_findings is None else f"{one.open_findings} open",
            "": ", ".join(word for word, applies in _marks(one) if applies),
        }
        for one in sessions
    ]
    if not rows:
        say("No sessions.", err=err)
        return
    shown = [name for name in rows[0] if any(row[name] for row in rows)]
    table(shown, ([row[name] for name in shown] for row in rows), err=err)
    for one, row in zip(sessions, rows, strict=True):
        if one.state == "unknown":
            say(f"{row['place']}: {one.reason}", colour="red", err=err)


def _marks(one: r.Candidate) -> list[tuple[str, bool]]:
    return [("resumable", one.resumable), ("no log", not one.has_log), ("tied", one.tied)]


def _message(message: r.Message) -> None:
    data = f" {brief(message.data, 200)}" if message.data else ""
    say(f"{message.id or '-'} {message.sender} to {message.to} [{message.type}]: {message.summary}{data}")


def _messages(found: r.Messages) -> None:
    for message in found.messages:
        _message(message)
    if not found.messages:
        say("No messages.")


def _roles(report: r.BusReport) -> None:
    for role, facts in report.roles.items():
        field(role, brief(facts, 400))


_DRAWERS: dict[type, Any] = {
    r.Status: _status,
    r.Transition: _transition,
    r.Resumed: _transition,
    r.Step: _step,
    r.Report: _report,
    Demo: _demo,
    r.Listing: lambda listed: _sessions(listed.sessions),
    r.Recorded: lambda reply: say(reply.message),
    r.Message: _message,
    r.Messages: _messages,
    r.BusReport: _roles,
}


def show_question(error: SwarmError) -> None:
    """The message, and what it rests on. The guards that passed are in the JSON and the log."""
    for line in error.message.split("\n") if error.code == "invalid_config" else [error.message]:
        say(line, colour="yellow" if error.exit_code == 4 else "red", err=True)
    evidence = error.detail.get("evidence")
    if error.exit_code == 4 and isinstance(evidence, HealthFacts) and evidence.last_activity:
        field(
            "activity",
            f"{evidence.last_activity.astimezone():%Y-%m-%d %H:%M:%S} ({evidence.activity_source})",
            err=True,
        )
    doomed = error.detail.get("remove", ()) if error.exit_code == 4 else ()
    for folder, names in groupby(doomed, key=posixpath.dirname):
        field("remove", f"{folder or '.'}/: {listing(map(posixpath.basename, names), 6)}", err=True)
    if "sessions" in error.detail:
        _sessions(error.detail["sessions"], err=True)
    if isinstance(choices := error.detail.get("choices"), dict):
        for meaning, how in choices.items():
            field("choice", f"to {meaning}: {how}", err=True)


def show_error(error: SwarmError) -> None:
    show_question(error)
    field("next", error.next, err=True)
