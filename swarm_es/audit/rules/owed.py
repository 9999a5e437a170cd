"""What is owed: the one answer that `audit`, the plan and the gate all go by."""

from swarm_es.domain.findings.ledger import Ledger
from swarm_es.domain.findings.records import Severity, is_at_least
from swarm_es.domain.findings.replies import Gate, Owed

PASSED: Gate = 0
FOUND: Gate = 5
INCOMPLETE: Gate = 6


def owed(ledger: Ledger) -> Owed:
    """Of a ledger that has been brought up to date with the tree."""
    waiting = [entry for entry in ledger.entries.values() if entry.needs_verdict]
    again = dict.fromkeys(entry.id for entry in waiting if entry.needs_recheck)
    to_read = {name: tuple(ranges) for name, ranges in sorted(ledger.changed.items())}
    n_owed = sum(last - first + 1 for ranges in to_read.values() for first, last in ranges)
    return Owed(
        to_read=to_read,
        to_judge_again=tuple(again),
        to_judge=tuple(entry.id for entry in waiting if entry.id not in again),
        never_read=ledger.count_unread() - n_owed,
        nothing_read=not (_has_read_anything(ledger) or ledger.was_waived or ledger.base),
    )


def _has_read_anything(ledger: Ledger) -> bool:
    """Topics have no lines, and a blank file counts as read without an ant."""
    if not ledger.is_of_files:
        return bool(ledger.checked)
    return any(ledger.pieces.get(name, True) for name in ledger.read)


def gate(ledger: Ledger, fail_on: Severity | None, still_owed: Owed | None) -> Gate:
    """The exit code. A finding counts before what is owed: reading on would not make it pass."""
    open_ones = (entry for entry in ledger.entries.values() if entry.is_open and not entry.is_older)
    if fail_on and any(is_at_least(entry.severity, fail_on) for entry in open_ones):
        return FOUND
    return INCOMPLETE if still_owed and not still_owed.is_complete else PASSED
