"""From a result to the events that put its findings on the ledger."""

from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import count
from typing import Any

from msgspec.structs import replace

from swarm_es.domain.documents import digest, flatten
from swarm_es.domain.findings import check, claims, merging
from swarm_es.domain.findings.events import FindingReported, ResultChecked, SourceRecorded
from swarm_es.domain.findings.ledger import Ledger, Mention, to_mention
from swarm_es.domain.findings.records import CheckedReport, Fingerprint, Lead, Lines, Spot
from swarm_es.domain.records import Reading


def source_change(ledger: Ledger, files: dict[str, Fingerprint], commit: str | None) -> SourceRecorded | None:
    """What differs from the files on record, if anything does."""
    differing = {name: found for name, found in files.items() if ledger.files.get(name) != found}
    removed = tuple(name for name in ledger.files if name not in files)
    is_news = differing or removed or commit != ledger.commit
    return SourceRecorded(commit=commit, files=differing, removed=removed) if is_news else None


def file_result(
    ledger: Ledger,
    ant_id: str,
    body: dict[str, Any],
    read: check.Read | None,
    *,
    leads: Iterable[Lead] = (),
    reading: Iterable[Reading] | None = None,
    placed: Callable[[CheckedReport], CheckedReport] = lambda report: report,
) -> list[ResultChecked | FindingReported]:
    """Without `read` nothing is checked: that is for old results, whose code may since have changed."""
    given, notes = claims.read_claims(body)
    evidence = (flatten(item, 2000) for item in claims.evidence_of(body))
    not_found = check.not_found(evidence, read) if read else ()
    reports = [
        CheckedReport(
            ant_id=ant_id,
            claim=replace(claim, evidence=tuple(check.flagged(claim.evidence, not_found))),
            spot=check.check(claim, read) if read else Spot(file=claim.file, line=claim.line),
            words=merging.words_of(claim),
            from_summary=not claims.lists_findings(body),
            is_summary=claims.is_summary(claim, body),
        )
        for claim in given
    ]
    was_read: dict[str, tuple[Lines, ...]] = {}
    for part in reading or ():
        was_read[part.file] = (*was_read.get(part.file, ()), (part.first_line, part.last_line))
    checked = ResultChecked(
        ant_id=ant_id, read=was_read, leads=tuple(leads), not_found=not_found, notes=tuple(notes)
    )
    filed = list(_file_reports(ledger, ant_id, list(map(placed, reports))))
    is_empty = reading is None and checked == ResultChecked(ant_id=ant_id)
    return [*filed] if is_empty and ant_id not in ledger.not_found else [checked, *filed]


def _file_reports(ledger: Ledger, ant_id: str, reports: list[CheckedReport]) -> Iterator[FindingReported]:
    """What one ant lists apart is apart, so a known finding takes only the report that is most like it.

    What the ant has said before, in this result or in an earlier attempt, is not filed again.
    """
    by_content = {
        (report.claim.title, report.words, report.spot.file, report.spot.line, report.claim.node): report
        for report in reversed(reports)
    }
    reports = list(reversed(by_content.values()))
    homes: dict[int, str] = {}
    for _, number, finding in sorted(_matches(ledger, ant_id, reports), reverse=True):
        if number not in homes and finding not in homes.values():
            homes[number] = finding
    taken: set[str] = set()
    for number, report in enumerate(reports):
        if number not in homes:
            finding = new_id(ledger, to_mention(report), _id_basis(report), taken)
            taken.add(finding)
            yield FindingReported(finding=finding, report=report)
        elif ant_id not in ledger.ants_of(ledger.entries[homes[number]]):
            yield FindingReported(finding=homes[number], report=report)


def _matches(ledger: Ledger, ant_id: str, reports: list[CheckedReport]) -> Iterator[tuple[float, int, str]]:
    """Each likeness of a report, by its number, to a known finding."""
    for number, report in enumerate(reports):
        new = to_mention(report)
        for mention in ledger.by_file.get(new.file, ()):
            if likeness := merging.likeness(new, mention, bool(ledger.entries[mention.finding].dismissed_by)):
                is_unsupported = ledger.entries[mention.finding].state == "unsupported"
                comparable = not mention.is_gone and is_unsupported == bool(report.spot.problem)
                if comparable and (mention.ant_id != ant_id or mention.run_id or likeness == merging.SAME):
                    yield likeness, number, mention.finding


def _id_basis(report: CheckedReport) -> Iterable[Any] | None:
    """The code, if there is any: another run words its title differently, and lines move."""
    spot = report.spot
    if not spot.quoted:
        return None
    # Where the same text stands twice in a file, the lines before it tell the two apart.
    before = spot.code[: (spot.line or 0) - spot.code_from] if spot.occurrences > 1 else ()
    return ["".join(line.split()) for line in (*before, spot.quoted[0])]


def new_id(ledger: Ledger, report: Mention, code: Iterable[Any] | None, taken: Collection[str] = ()) -> str:
    """A short id that another run over the same code gives too. Titles tell two defects at one line apart."""
    where = report.file or report.node
    for attempt in count():
        id_ = "F-" + digest([where, code, report.title if attempt or not code else "", attempt])[:6]
        if id_ not in ledger.entries and id_ not in ledger.merged and id_ not in taken:
            break
    return id_
