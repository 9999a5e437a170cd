"""The findings as cards, and the groups that they can be filtered by."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from msgspec import Struct

from swarm_es.domain.findings import views
from swarm_es.domain.findings.check import flagged
from swarm_es.domain.findings.ledger import Entry, Ledger
from swarm_es.domain.findings.records import SEVERITIES, STATES, CheckedReport, Severity, place
from swarm_es.domain.findings.replies import Finding, FindingReport
from swarm_es.domain.records import Record
from swarm_es.projections.escaping import one_line
from swarm_es.projections.finding_text import Code, code_at, finding_text, is_elsewhere
from swarm_es.projections.view import limits

_FACETS = {"state": ("open", *STATES), "severity": SEVERITIES, "age": ("new", "older"), "code": ("changed",)}


class Witness(Struct, kw_only=True):
    """What one ant said of a finding."""

    ant: str
    earlier_run: str
    title: str
    """If it is not the finding's."""
    place: str = ""
    """If it is not the finding's. Only then are its code and its detail given."""
    code: Code | None = None
    detail: str = ""


class Card(Struct, kw_only=True):
    id: str
    merged_ids: list[str]
    """Of its duplicates, which older links and tickets may name."""
    title: str
    severity: Severity
    state: str
    standing: list[str]
    groups: list[str]
    file: str
    place: str
    code: Code | None
    quote: str
    """The ant's own, where no file has it."""
    detail: str
    evidence: list[str]
    fix: str
    reason: str
    witnesses: list[Witness]
    markdown: str
    """To copy, whole. It repeats the fields before it, so it takes little room once the page is packed."""


class Findings(Record, frozen=True, kw_only=True):
    cards: list[Card]
    facets: dict[str, list[str]]
    """For each filter, those of its groups that have a card."""
    commit: str
    n_left_out: int


def build(
    ledger: Ledger, entries: Sequence[Entry], reports: Mapping[int, CheckedReport], objective: str
) -> Findings:
    """`entries` are those that there is room for, and `reports` are theirs."""
    maker = _CardMaker(ledger, reports, objective, limits.CHARACTERS.each(4 * len(entries)))
    cards = list(map(maker.card, entries))
    used = {"open", *(group for card in cards for group in card.groups)}
    return Findings(
        cards=cards,
        facets={name: [group for group in groups if group in used] for name, groups in _FACETS.items()},
        commit=limits.line(ledger.commit or ""),
        n_left_out=len(ledger.entries) - len(cards),
    )


class _CardMaker:
    def __init__(
        self, ledger: Ledger, reports: Mapping[int, CheckedReport], objective: str, room: int
    ) -> None:
        """`room` is for each of a card's four texts."""
        self._ledger, self._reports, self._objective, self._room = ledger, reports, objective, room
        self._merged_ids = defaultdict(list)
        for duplicate in ledger.merged:
            if kept := ledger.find(duplicate):
                self._merged_ids[kept.id].append(duplicate)

    def card(self, entry: Entry) -> Card:
        finding, first = views.finding(self._ledger, entry, self._reports), self._reports[entry.reports[0]]
        code, invented = code_at(first.spot), self._invented(first)
        markdown = finding_text(finding, code, self._objective, self._ledger.commit)
        groups = {
            "open": finding.is_open,
            "new": finding.is_open and finding.new,
            "older": finding.older,
            "changed": finding.outdated,
        }
        return Card(
            id=finding.id,
            merged_ids=self._merged_ids[finding.id],
            title=one_line(flagged(finding.title, invented)),
            severity=finding.severity,
            state=finding.state,
            standing=list(map(limits.line, finding.labels)),
            groups=[finding.state, finding.severity, *(group for group, is_in in groups.items() if is_in)],
            file=one_line(finding.file or ""),
            place=limits.line(finding.place),
            code=code,
            quote="" if code else self._block(finding.quote, finding),
            detail=self._block(flagged(finding.detail, invented), finding),
            evidence=list(map(one_line, finding.evidence)),
            fix=self._block(finding.fix, finding),
            reason=self._block(finding.reason, finding),
            witnesses=[
                self._witness(report, self._reports.get(number), finding)
                for number, report in zip(entry.reports, finding.reports, strict=True)
            ],
            markdown=markdown,
        )

    def _witness(self, report: FindingReport, full: CheckedReport | None, finding: Finding) -> Witness:
        witness = Witness(
            ant=one_line(report.ant_id),
            earlier_run=limits.line(report.run_id or ""),
            title="" if report.title == finding.title else one_line(report.title),
        )
        if is_elsewhere(report, finding):
            witness.place = limits.line(place(report.file, report.line))
            witness.detail = f"[Its code and detail are left out; see swarm-es why finding {finding.id}]"
            if full:
                witness.code = code_at(full.spot)
                witness.detail = self._block(flagged(report.detail, self._invented(full)), finding)
        return witness

    def _invented(self, report: CheckedReport) -> tuple[str, ...]:
        return () if report.run_id else self._ledger.not_found.get(report.ant_id, ())

    def _block(self, text: str, finding: Finding) -> str:
        return limits.block(text, self._room, f"why finding {finding.id}")
