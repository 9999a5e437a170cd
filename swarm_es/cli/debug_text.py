"""Events and the debugging commands' replies, as text for a terminal."""

import os
from collections import Counter
from itertools import starmap
from typing import Any

from swarm_es.cli.findings_text import show_finding
from swarm_es.cli.terminal import chain, field, say, table
from swarm_es.domain import events as e
from swarm_es.domain.documents import brief, shorten
from swarm_es.domain.findings.events import PassBegan
from swarm_es.domain.replies import (
    AntMoment,
    Difference,
    Explanation,
    LedgerLine,
    Moment,
    Notice,
    Verified,
    Watched,
    Written,
)
from swarm_es.projections.timeline import describe

_MOST_ROWS = 40


def show_event(event: e.Event, *, with_evidence: bool = False) -> None:
    refused = isinstance(event, e.ResultRejected | e.CommandRefused) or getattr(event, "target", "") is None
    line = f"{event.seq or '':>5} {_when(event)} {_what(event)}"
    say(line, colour="yellow" if refused else None, bold=isinstance(event, PassBegan))
    for verdict in getattr(event, "guards", ()) if with_evidence else ():
        say(f"{'':>8}{'pass' if verdict.passed else 'FAIL'} {verdict.guard}: {verdict.evidence}")


def show_watched(item: Watched, root: str) -> None:
    event, place = item.event, os.path.relpath(item.run_dir or item.session, root)
    say(f"{_when(event)} {place} {_what(event)}", colour="red" if isinstance(event, Notice) else None)


def _when(event: e.Event) -> str:
    return f"{event.at.astimezone():%m-%d %H:%M:%S}"


def _what(event: e.Event) -> str:
    text = event.message if isinstance(event, Notice) else shorten(describe(event), 300)
    return f"{shorten(event.actor, 17):<10} {event.type:<20} {text}"


def _moment(moment: Moment) -> None:
    say(f"{moment.run_id} after event {moment.seq}, {moment.at.astimezone():%Y-%m-%d %H:%M:%S}", bold=True)
    field("state", moment.state)
    if moment.audit_pass:
        field("pass", moment.audit_pass)
    else:
        field(
            "iteration",
            f"{moment.iteration} of {moment.max_iterations}, {moment.iterations_completed} closed",
        )
    if moment.best:
        field("best", f"{moment.best.score:.4f} by {moment.best.ant_id}  {chain(moment.best.path)}")
    field("cost", moment.cost)
    if moment.findings:
        field("findings", ", ".join(f"{n} {state}" for state, n in Counter(moment.findings.values()).items()))
    if moment.owed and not moment.owed.is_complete:
        field("owed", moment.owed)
    if moment.written:
        field("written", f"{len(moment.written)} projections")
    if moment.ants:
        say()
        table(("ant", "", "path", "" if moment.owed else "claim"), starmap(_ant_row, moment.ants.items()))
    if moment.tau:
        say()
        table(("strongest edges", "pheromone"), sorted(moment.tau.items(), key=lambda edge: -edge[1])[:8])


def _ant_row(name: str, ant: AntMoment) -> tuple[object, ...]:
    status = "done" if ant.path is not None else "withdrawn" if ant.withdrawn else "out"
    return name, status, chain(ant.path or ant.suggested_path), ant.self_score or ""


def _difference(difference: Difference) -> None:
    if difference.parts_at is None:
        say("They are the same.")
        return
    say(f"They part at event {difference.parts_at}:", bold=True)
    for side, event in (("left", difference.left_event), ("right", difference.right_event)):
        field(side, "" if event else "ends before it")
        if event:
            show_event(event)
    if difference.first_differing_ant:
        field("first ant", f"{difference.first_differing_ant} is the first to differ")
    say()
    changes = difference.changes[:_MOST_ROWS]
    table(
        ("", "left", "right"), ((change.key, _cell(change.left), _cell(change.right)) for change in changes)
    )
    if len(difference.changes) > _MOST_ROWS:
        say(f"and {len(difference.changes) - _MOST_ROWS} more: add --json for all.")


def _cell(value: Any) -> object:
    return "-" if value is None else value if isinstance(value, float) else brief(value, 70)


def _explanation(found: Explanation) -> None:
    say(found.subject, bold=True)
    say(found.summary)
    if found.finding:
        say()
        show_finding(found.finding, in_full=True)
    if found.ledger:
        say()
        table(
            ("round", "before", "evaporated", "deposits", "clipped", "after"), map(_ledger_row, found.ledger)
        )
    if found.checks:
        say()
        table(
            ("rule", "fired", ""),
            ((one.rule, "yes" if one.fired else "no", one.detail) for one in found.checks),
        )
    _block("It was told", found.assignment.prompt if found.assignment else None)
    _block(
        "It returned", "\n".join(f"{key}: {brief(value, 600)}" for key, value in (found.result or {}).items())
    )
    _block("It raised", found.traceback)
    if found.events:
        say()
    events = found.events if found.finding else found.events[-_MOST_ROWS:]
    if n_earlier := len(found.events) - len(events):
        say(f"{n_earlier:,} earlier events are left out: add --json for all.")
    for event in events:
        show_event(event, with_evidence=found.subject == "state")


def _block(heading: str, text: str | None) -> None:
    if text:
        say()
        say(heading, bold=True)
        for line in text.splitlines():
            say(f"  {line}")


def _ledger_row(line: LedgerLine) -> tuple[object, ...]:
    laid = ", ".join(
        f"+{one.amount:.4f} {one.ant_id}{' (elite)' if one.elite else ''}" for one in line.deposits
    )
    return line.iteration, line.before, line.evaporation or "", laid, line.clipping or "", line.after


def _verified(found: Verified) -> None:
    field("chain", f"pass {found.events} events")
    field("head", found.head)
    if found.torn_bytes:
        field(
            "torn tail",
            f"{found.torn_bytes} bytes that were never acknowledged; the next write sets them aside",
        )


def _written(found: Written) -> None:
    say(f"Written in {found.folder}:" if found.written else f"{found.folder} was up to date.")
    for name in found.written:
        say(f"  {name}")
    for name in found.skipped:
        say(f"  {name} is a link, and was skipped")


DRAWERS: dict[type, Any] = {
    Moment: _moment,
    Difference: _difference,
    Explanation: _explanation,
    Verified: _verified,
    Written: _written,
}
