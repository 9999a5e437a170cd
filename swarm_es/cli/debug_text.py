"""The debugging commands' replies, as text for a terminal."""

from collections import Counter
from typing import Any

from swarm_es.cli.event_text import show_event
from swarm_es.cli.findings_text import show_finding
from swarm_es.cli.terminal import chain, field, say, table
from swarm_es.domain.debug_replies import Difference, Explanation, LedgerLine, Moment
from swarm_es.domain.documents import brief
from swarm_es.domain.replies import Verified, Written

_MOST_ROWS = 40


def _moment(moment: Moment) -> None:
    say(f"{moment.run_id} after event {moment.seq}, {moment.at.astimezone():%Y-%m-%d %H:%M:%S}", bold=True)
    field("state", moment.state)
    field("iteration", f"{moment.iteration} of {moment.max_iterations}, {moment.iterations_completed} closed")
    if moment.best:
        field("best", f"{moment.best.score:.4f} by {moment.best.ant_id}  {chain(moment.best.path)}")
    field("cost", moment.cost)
    if moment.findings:
        field("findings", ", ".join(f"{n} {state}" for state, n in Counter(moment.findings.values()).items()))
    if moment.written:
        field("written", f"{len(moment.written)} projections")
    if moment.ants:
        say()
        rows = (
            (name, "done" if ant.path else "out", ant.self_score or "", chain(ant.path or ant.suggested_path))
            for name, ant in moment.ants.items()
        )
        table(("ant", "", "claim", "path"), rows)
    if moment.tau:
        say()
        table(("strongest edges", "pheromone"), sorted(moment.tau.items(), key=lambda edge: -edge[1])[:8])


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
    if found.assignment:
        say()
        say("It was told", bold=True)
        for line in found.assignment.prompt.splitlines():
            say(f"  {line}")
    if found.result:
        say()
        say("It returned", bold=True)
        for key, value in found.result.items():
            field(f"  {key}", brief(value, 600))
    if found.traceback:
        say()
        say("It raised", bold=True)
        for line in found.traceback.splitlines():
            say(f"  {line}")
    if found.events:
        say()
    for event in found.events[-_MOST_ROWS:]:
        show_event(event, with_evidence=found.subject == "state")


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


DRAWERS: dict[str, Any] = {
    "Moment": _moment,
    "Difference": _difference,
    "Explanation": _explanation,
    "Verified": _verified,
    "Written": _written,
}
