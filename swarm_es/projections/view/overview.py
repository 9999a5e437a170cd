"""The page that opens first: the session's answer, as it stands at the end of the log."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import chain

from msgspec.structs import replace

from swarm_es.domain import events as e
from swarm_es.domain import views
from swarm_es.domain.documents import counted
from swarm_es.domain.findings.check import flagged
from swarm_es.domain.findings.claims import evidence_of, summary_of
from swarm_es.domain.findings.ledger import Entry, Ledger
from swarm_es.domain.findings.outline import as_text, flatten
from swarm_es.domain.findings.records import CheckedReport
from swarm_es.domain.findings.views import tally
from swarm_es.domain.records import Record
from swarm_es.domain.replies import Report
from swarm_es.domain.search.suggestions import NodeEstimate
from swarm_es.domain.state import State
from swarm_es.log.history import History
from swarm_es.projections.view import costs, findings, limits, markup, tree
from swarm_es.projections.view.ants import is_verified, shown_path


class Tile(Record, frozen=True, kw_only=True):
    """A headline figure, and the section that tells more."""

    label: str
    value: str
    mark: str = ""
    note: str
    section: str


class Analysis(Record, frozen=True, kw_only=True):
    parts: list[markup.Part]
    note: str


class ScoredPath(Record, frozen=True, kw_only=True):
    ant: str
    path: list[str]
    score: float
    is_verified: bool
    walks: int = 1
    mean: float = 0


class BestPaths(Record, frozen=True, kw_only=True):
    paths: list[ScoredPath]
    """The best, then its runners-up. The other fields are about the best."""
    summary: str
    standing: str | None
    """What became of that summary as a finding, unless it is open."""
    content: str
    evidence: list[str]


class Nodes(Record, frozen=True, kw_only=True):
    ranked: list[NodeEstimate]
    note: str


class Overview(Record, frozen=True, kw_only=True):
    """A field that is None has no section on the page."""

    tiles: list[Tile]
    best: BestPaths | None
    report: Analysis | None
    findings: findings.Findings
    read: tree.Branch | None
    nodes: Nodes | None
    cost: costs.Costs | None


def build(
    history: History,
    state: State,
    ledger: Ledger,
    report: Report,
    load_reports: Callable[[Sequence[Entry]], Mapping[int, CheckedReport]],
) -> Overview:
    entries = ledger.ranked()[: limits.FINDINGS]
    return Overview(
        tiles=list(_tiles(state, ledger, report)),
        best=_best(ledger, report),
        report=_analysis(history, state, ledger),
        findings=findings.build(ledger, entries, load_reports(entries), state.objective),
        read=tree.build(ledger) if report.coverage else None,
        nodes=_nodes(report),
        cost=costs.build(state, history.of_type(e.AttemptStarted, e.AttemptEnded)),
    )


def _tiles(state: State, ledger: Ledger, report: Report) -> Iterator[Tile]:
    if report.final_pheromone_stats:
        best = report.best
        yield Tile(
            label="Best score",
            value=f"{best.score:.4f}" if best else "none",
            mark="unverified" if best and not is_verified(best.source) else "",
            note=f"by {best.ant_id}" if best else "no iteration has closed",
            section="best",
        )
    found = tally(ledger)
    severities = ", ".join(f"{count:,} {severity}" for severity, count in found.by_severity.items())
    unchecked = found.by_state.get("unchecked")
    yield Tile(
        label="Open findings",
        value=f"{found.open:,}",
        mark="" if found.new is None else f"{found.new:,} new",
        note=f"{severities}; {unchecked:,} unchecked" if unchecked else severities or found.states,
        section="findings",
    )
    if read := report.coverage:
        share, _, of_what = str(read).partition(" ")
        unread = f"{of_what}; {counted(read.lines - read.lines_read, 'line')} unread"
        yield Tile(label="Given to ants that answered", value=share, note=unread, section="read")
    yield Tile(label="Cost", value=state.cost.dollars, note=state.cost.token_phrase, section="cost")
    yield Tile(label="State", value=state.phase, note=_progress(state, report), section=str(state.seq))


def _progress(state: State, report: Report) -> str:
    """How many answered, and why it is not going on."""
    ants = report.ants
    answered = f"{ants.accepted + ants.late:,} of {counted(ants.expected, 'ant')} answered"
    why = next((check.detail for check in views.stop_causes(state)), state.phase_reason)
    return limits.line(f"{answered}; {why}" if why and state.lifecycle != "active" else answered)


def _analysis(history: History, state: State, ledger: Ledger) -> Analysis | None:
    text = history.event(e.ReportWritten, state.report_seq).analysis if state.report_seq else None
    if not text:
        return None
    invented = tuple(chain.from_iterable(ledger.not_found.values()))
    n_later = sum(closed.closed_seq > state.report_seq for closed in state.closed)
    return Analysis(
        parts=markup.parse(limits.report(text), lambda piece: limits.lines(flagged(piece, invented))),
        note=f"written before the last {counted(n_later, 'iteration')}" if n_later else "",
    )


def _best(ledger: Ledger, report: Report) -> BestPaths | None:
    if not (best := report.best):
        return None
    paths = [
        ScoredPath(
            ant=line.ant_id,
            path=shown_path(line.path),
            score=line.verified_score,
            is_verified=is_verified(line.source),
            walks=line.walks,
            mean=line.mean_score,
        )
        for line in report.top_k
    ]
    winner = next((path for path in paths if path.ant == best.ant_id), None) or ScoredPath(
        ant=best.ant_id,
        path=shown_path(best.path),
        score=best.score,
        is_verified=is_verified(best.source),
    )
    invented = ledger.not_found.get(best.ant_id, ())
    solution = best.candidate_solution
    summary, content = summary_of(solution), solution.get("content") if isinstance(solution, dict) else None
    content = "" if content == summary else as_text(content, limits.REPORT_CHARACTERS)
    return BestPaths(
        paths=[winner, *(path for path in paths if path is not winner)],
        summary=limits.block(flagged(summary, invented), 2000, "report"),
        standing=best.standing,
        content=limits.block(flagged(content, invented), limits.CHARACTERS.most, "report --json"),
        evidence=_evidence(evidence_of({"evidence": best.evidence}), invented),
    )


def _evidence(items: Sequence[object], invented: Sequence[str]) -> list[str]:
    shown = [limits.lines(flagged(flatten(item, limits.LINE), invented)) for item in items[: limits.EVIDENCE]]
    if n_left_out := len(items) - len(shown):
        shown.append(f"[The last {n_left_out:,} are left out; see swarm-es report --json]")
    return shown


def _nodes(report: Report) -> Nodes | None:
    if not report.nodes:
        return None
    ranked = [replace(found, node=limits.line(found.node)) for found in report.nodes[: limits.RANKED_NODES]]
    notes = [f"Never visited: {counted(report.n_never_visited, 'node')}."] * bool(report.n_never_visited)
    if n_left_out := len(report.nodes) - len(ranked):
        notes.append(f"The last {n_left_out:,} are left out; see swarm-es report --json.")
    return Nodes(ranked=ranked, note=" ".join(notes))
