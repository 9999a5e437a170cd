"""Findings as commands give them."""

from typing import Literal

from swarm_es.domain.documents import counted, listing
from swarm_es.domain.findings.records import OPEN, FindingState, Lines, Severity, count_lines, place
from swarm_es.domain.records import Record

Gate = Literal[0, 5, 6]
"""An exit code: passed, a finding, or incomplete."""
CONFIRMED = "Confirmed means that a model read the code and agreed. Nothing was run."


class FindingReport(Record, frozen=True, kw_only=True):
    """What one ant said of a finding."""

    ant_id: str
    title: str
    severity: Severity
    file: str | None
    line: int | None
    detail: str
    run_id: str | None
    """Set if an earlier run made it."""


class Finding(Record, frozen=True, kw_only=True, omit_defaults=True):
    """One defect, with all of its reports."""

    id: str
    state: FindingState
    title: str
    severity: Severity
    file: str | None
    node: str | None
    line: int | None
    last_line: int | None
    quote: str
    """As it stands in the file, if it was found there."""
    detail: str
    fix: str
    evidence: tuple[str, ...]
    reason: str
    """Why it is in its state: the scorer's, the check's or a person's."""
    reports: tuple[FindingReport, ...]
    dismissed_by: str | None = None
    new: bool | None = None
    """Since the baseline, or else since the pass before. None if there is neither."""
    outdated: bool = False
    """Its code has changed since it got its state, and no worker has looked again."""
    older: bool = False
    """With `since`: the change did not bring it in, so it fails no gate."""

    @property
    def is_open(self) -> bool:
        return self.state in OPEN

    @property
    def place(self) -> str:
        return place(self.file or self.node, self.line)

    @property
    def n_ants(self) -> int:
        return len({(report.run_id, report.ant_id) for report in self.reports})

    @property
    def labels(self) -> list[str]:
        """Its state, how many found it, and whether it is new."""
        state = f"dismissed by {self.dismissed_by}" if self.dismissed_by else self.state
        age = [] if self.new is None or self.state == "gone" else ["new" if self.new else "known"]
        changed = ["its code has changed"] if self.outdated else []
        return [state, f"found by {counted(self.n_ants, 'ant')}", *age, *changed]


class Coverage(Record, frozen=True, kw_only=True):
    """How much of the code was given to an ant that answered, and is still as it was then."""

    lines: int
    lines_read: int
    files: int
    files_read: int
    """In full."""
    unread: dict[str, tuple[Lines, ...]]
    """At most 1,000 files, those with the most unread lines first."""

    def __str__(self) -> str:
        share = 100 * self.lines_read // (self.lines or 1)  # Rounded down, so that 100% means all.
        return f"{share}% of {counted(self.lines, 'line')} in {counted(self.files, 'file')}"


class Tally(Record, frozen=True, kw_only=True):
    """The ledger in figures."""

    open: int
    by_severity: dict[Severity, int]
    """Of the open ones."""
    by_state: dict[FindingState, int]
    new: int | None
    """The open ones that the baseline, or else the pass before, did not have."""

    @property
    def headline(self) -> str:
        return counted(self.open, "open finding") + self.breakdown if self.open else "No open findings"

    @property
    def breakdown(self) -> str:
        """What follows the number of open findings, such as " (1 new): 2 high, 1 low"."""
        severities = ", ".join(f"{count} {severity}" for severity, count in self.by_severity.items())
        new = "" if self.new is None else f" ({self.new} new)"
        return f"{new}: {severities}" if self.open else ""

    @property
    def states(self) -> str:
        return ", ".join(f"{count} {state}" for state, count in self.by_state.items())

    def __str__(self) -> str:
        return f"{self.headline} ({self.states})" if self.by_state else self.headline


class Owed(Record, frozen=True, kw_only=True):
    """What an audit has still to do."""

    to_read: dict[str, tuple[Lines, ...]]
    """New or changed code, and parts that an ant did not get through."""
    to_judge_again: tuple[str, ...]
    """Findings whose code has changed."""
    to_judge: tuple[str, ...]
    """Unchecked findings, and dismissed ones whose code has changed. Only a scorer does these."""
    never_read: int
    """In lines. They are read on request, and fail no gate."""
    nothing_read: bool

    @property
    def is_complete(self) -> bool:
        return not (self.to_read or self.to_judge_again or self.nothing_read)

    @property
    def n_lines(self) -> int:
        return sum(map(count_lines, self.to_read.values()))

    def __str__(self) -> str:
        """Why the audit is incomplete."""
        parts = (f"{name}:{first}-{last}" for name, ranges in self.to_read.items() for first, last in ranges)
        causes = ["nothing was read"] if self.nothing_read else []
        if self.to_read:
            causes.append(f"{counted(self.n_lines, 'line')} to read ({listing(parts, 5)})")
        if again := self.to_judge_again:
            causes.append(f"{counted(len(again), 'finding')} to judge again ({listing(again, 5)})")
        return "; ".join(causes)
