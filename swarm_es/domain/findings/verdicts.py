"""Judging findings: by the scorer, or by a person who dismisses one."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from swarm_es.domain.documents import Unusable, brief, flatten, listing
from swarm_es.domain.errors import InvalidInput
from swarm_es.domain.findings import claims
from swarm_es.domain.findings.events import (
    FindingJudged,
    FindingMerged,
    FindingSplit,
    FindingsReviewed,
    LedgerEvent,
)
from swarm_es.domain.findings.filing import new_id
from swarm_es.domain.findings.ledger import Entry, Ledger
from swarm_es.domain.findings.records import SEVERITIES, Look

MAX_JUDGED_AT_ONCE = 60
MAX_REASON = 2000
VERDICTS = ("confirmed", "refuted", "duplicate")


def unjudged(ledger: Ledger) -> list[Entry]:
    """The findings that await a verdict, and have not been put to anyone."""
    return [ledger.entries[finding] for finding in ledger.awaiting]


def to_judge(ledger: Ledger) -> list[Entry]:
    """Those for the scorer's next call. The worst come first, since there may be no further call."""
    return sorted(unjudged(ledger), key=lambda entry: SEVERITIES.index(entry.severity))[:MAX_JUDGED_AT_ONCE]


def read_verdicts(ledger: Ledger, given: Any) -> dict[str, dict[str, Any]]:
    """The scorer's `findings`, by id, for those that await a verdict. One that makes no sense spoils no other."""
    if isinstance(given, list):
        given = {str(item.get("id")): item for item in given if isinstance(item, dict)}
    verdicts = {}
    for name, item in given.items() if isinstance(given, dict) else ():
        answer = item if isinstance(item, dict) else {"verdict": item}
        entry, verdict = ledger.entries.get(ledger.to_id(name)), str(answer.get("verdict")).strip().lower()
        if entry and entry.needs_verdict and verdict in VERDICTS:
            # Only where a change is reviewed can a finding be older, and so pass the gate.
            verdicts[entry.id] = answer | {"verdict": verdict} | ({} if ledger.base else {"introduced": None})
    return verdicts


def require_verdicts(ledger: Ledger, asked: Sequence[str], answer: dict[str, Any]) -> None:
    """A scorer may give no verdicts. But an answer that is something else, or gives only senseless ones, is wrong."""
    given = answer.get("findings")
    is_an_answer = read_verdicts(ledger, given) if given else answer.keys() & {"findings", "scores"}
    if asked and not is_an_answer:
        wanted = f"a `verdict` ({', '.join(VERDICTS)}) for each of {listing(asked, 5)}"
        raise Unusable(f"needs `findings`, an object by id with {wanted}, and has {brief(given)}")


def judge(
    ledger: Ledger, verdicts: Mapping[str, dict[str, Any]], shown: Sequence[str], worker: str | None = None
) -> Iterator[LedgerEvent]:
    """Each event is to be folded before the next is asked for, as one verdict may bear on another.

    What the scorer was `shown`, and passed over, is not put to it again.
    """
    if (seen := tuple(dict.fromkeys([*shown, *verdicts]))) or worker:
        yield FindingsReviewed(findings=seen, worker=worker)
    for finding, answer in verdicts.items():
        yield from _splits(ledger, ledger.entries[finding], answer.get("split"))
    for finding, answer in verdicts.items():
        if answer["verdict"] != "duplicate":
            yield judged(ledger.entries[finding], _look(ledger.entries[finding], answer))
    for finding, answer in verdicts.items():
        kept = ledger.find(str(answer.get("of"))) if answer["verdict"] == "duplicate" else None
        if kept and kept.id != finding and kept.has_code and not ledger.entries[finding].dismissed_by:
            yield FindingMerged(finding=finding, into=kept.id, reason=_reason(answer))


def _look(entry: Entry, answer: dict[str, Any]) -> Look:
    """What is refuted after its code has changed was mended, unless it was never true."""
    was_mended = entry.is_outdated and entry.state != "refuted"
    is_reopened = entry.state == "dismissed" and answer.get("reopen") is True
    return Look(
        state="confirmed" if answer["verdict"] == "confirmed" else "gone" if was_mended else "refuted",
        severity=claims.to_severity(answer.get("severity")) or entry.severity,
        reason=_reason(answer),
        lifts_dismissal=entry.lifts_dismissal or is_reopened,
        is_older=not answer["introduced"] if isinstance(answer.get("introduced"), bool) else entry.is_older,
    )


def judged(entry: Entry, look: Look) -> FindingJudged:
    look = entry.as_triaged(look)
    return FindingJudged(
        finding=entry.id,
        state=look.state,
        severity=look.severity,
        reason=look.reason,
        lifts_dismissal=look.lifts_dismissal,
        is_older=look.is_older,
    )


def _reason(answer: dict[str, Any]) -> str:
    return flatten(answer.get("reason") or answer.get("rationale"), MAX_REASON)


def _splits(ledger: Ledger, entry: Entry, numbers: Any) -> Iterator[FindingSplit]:
    """`numbers` count the finding's reports from 1. At least one report stays."""
    listed = numbers if isinstance(numbers, list) else ()
    leaving = [report for number, report in enumerate(entry.reports, 1) if number in listed]
    for report in leaving[1:] if leaving == entry.reports else leaving:
        yield FindingSplit(finding=entry.id, report=report, to=new_id(ledger, ledger.reports[report], None))


def named(ledger: Ledger, name: str) -> Entry:
    if entry := ledger.find(name):
        return entry
    raise InvalidInput("no_such_finding", f"There is no finding {brief(name)}.", ("findings", "--all"))
