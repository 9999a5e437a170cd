"""The page that opens first: the session's answer, as it stands at the end of the log."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain

from msgspec.structs import replace

from swarm_es.audit.rules import prompts
from swarm_es.domain import events as e
from swarm_es.domain import views
from swarm_es.domain.documents import as_text, counted, flatten
from swarm_es.domain.findings.check import flagged
from swarm_es.domain.findings.claims import evidence_of, summary_of
from swarm_es.domain.findings.ledger import Entry, Ledger
from swarm_es.domain.findings.records import SEVERITIES, CheckedReport
from swarm_es.domain.findings.replies import Owed
from swarm_es.domain.findings.views import tally
from swarm_es.domain.records import Record
from swarm_es.domain.replies import Report
from swarm_es.domain.search.space import NodeEstimate
from swarm_es.domain.state import State
from swarm_es.log.history import History
from swarm_es.projections.view import costs, findings, limits, tree
from swarm_es.projections.view.ants import ScoredPath, scored_path

Part = str | tuple[str, dict[str, str], list["Part"]]
"""A text, or an element: its tag, attributes and children."""

_HEADINGS = {"h1": "h3", "h2": "h4"}  # They go below the page's own.


class Tile(Record, frozen=True, kw_only=True):
    """A headline figure, and the section that tells more."""

    label: str
    value: str
    mark: str = ""
    note: str
    section: str


class Analysis(Record, frozen=True, kw_only=True):
    parts: list[Part]
    note: str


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
    owed: Owed | None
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
    entries = sorted(ledger.ranked()[: limits.FINDINGS], key=lambda entry: entry.is_older)
    return Overview(
        tiles=list(_tiles(state, ledger, report)),
        owed=report.owed and _owed(report.owed),
        best=_best(state, ledger, report),
        report=_analysis(history, state, ledger),
        findings=findings.build(ledger, entries, load_reports(entries), prompts.objective(state)),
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
            mark="unverified" if best and best.source == "fallback_self" else "",
            note=f"by {best.ant_id}" if best else "no iteration has closed",
            section="best",
        )
    yield _findings_tile(ledger)
    if read := report.coverage:
        share, _, of_what = str(read).partition(" ")
        unread = f"{of_what}; {counted(read.lines - read.lines_read, 'line')} unread"
        yield Tile(label="Given to ants that answered", value=share, note=unread, section="read")
    yield Tile(label="Cost", value=state.cost.dollars, note=state.cost.token_phrase, section="cost")
    yield Tile(label="State", value=state.phase, note=_progress(state, report), section=str(state.seq))


def _findings_tile(ledger: Ledger) -> Tile:
    """Like the gate, it does not count what is older than a change under review."""
    still_open = ledger.open()
    counting = [entry for entry in still_open if not entry.is_older]
    counts = Counter(entry.severity for entry in counting)
    notes = [", ".join(f"{counts[severity]:,} {severity}" for severity in SEVERITIES if counts[severity])]
    if n_unchecked := sum(entry.state == "unchecked" for entry in counting):
        notes.append(f"{n_unchecked:,} unchecked")
    if n_older := len(still_open) - len(counting):
        notes.append(f"{n_older:,} more older than the change")
    n_new = sum(bool(ledger.is_new(entry)) for entry in counting)
    when = f" in pass {ledger.last_pass.number}" if ledger.last_pass and not ledger.baseline else ""
    return Tile(
        label=f"Brought in since {ledger.base:.7}" if ledger.base else "Open findings",
        value=f"{len(counting):,}",
        mark=f"{n_new:,} new{when}" if ledger.has_a_past and not ledger.base else "",
        note="; ".join(filter(None, notes)) or tally(ledger).states,
        section="findings",
    )


def _owed(owed: Owed) -> Owed | None:
    to_read = {limits.line(name): ranges for name, ranges in owed.to_read.items()}
    return None if owed.is_complete else replace(owed, to_read=to_read)


def _progress(state: State, report: Report) -> str:
    """How far it is, and why it is not going on."""
    ants, last_pass = report.ants, state.ledger.last_pass
    answered = f"{ants.accepted + ants.late:,} of {counted(ants.expected, 'ant')} answered"
    answered = f"pass {last_pass.number}" if last_pass else answered
    why = next((check.detail for check in views.stop_causes(state)), state.phase_reason)
    return limits.line(f"{answered}; {why}" if why and state.lifecycle != "active" else answered)


def _analysis(history: History, state: State, ledger: Ledger) -> Analysis | None:
    text = history.event(e.ReportWritten, state.report_seq).analysis if state.report_seq else None
    if not text:
        return None
    invented = tuple(chain.from_iterable(ledger.not_found.values()))
    n_later = sum(closed.closed_seq > state.report_seq for closed in state.closed)
    return Analysis(
        parts=_markup(limits.report(text), lambda piece: limits.lines(flagged(piece, invented))),
        note=f"written before the last {counted(n_later, 'iteration')}" if n_later else "",
    )


def _markup(markdown: str, shown: Callable[[str], str]) -> list[Part]:
    """Plain elements, whose text goes through `shown`. HTML stays text, and nothing links or loads."""
    from markdown_it import MarkdownIt
    from markdown_it.tree import SyntaxTreeNode

    def parts(parent: SyntaxTreeNode) -> list[Part]:
        return [part for node in parent.children for part in convert(node)]

    def convert(node: SyntaxTreeNode) -> Iterable[Part]:
        match node.type:
            case "text":
                return [shown(node.content)]
            case "softbreak":
                return [" "]
            case "code_inline":
                return [("code", {}, [shown(node.content)])]
            case "fence" | "code_block":
                return [("pre", {}, [shown(node.content)])]
            case "link" | "image" if node.markup != "autolink":
                return [*parts(node), shown(f" ({node.attrs.get('href') or node.attrs.get('src', '')})")]
            case "em" | "strong" if "_" in node.markup:  # More often `__init__.py` than emphasis.
                return [node.markup, *parts(node), node.markup]
            case "heading":
                return [(_HEADINGS.get(node.tag, "h5"), {}, parts(node))]
            case "ordered_list":
                return [("ol", {"start": str(node.attrs.get("start", 1))}, parts(node))]
            case "inline" | "link":
                return parts(node)
        return [(node.tag, {}, parts(node))]

    return parts(SyntaxTreeNode(MarkdownIt("js-default").parse(markdown)))


def _best(state: State, ledger: Ledger, report: Report) -> BestPaths | None:
    if not (state.best and (best := report.best)):
        return None
    paths = [replace(scored_path(line), walks=line.walks, mean=line.mean_score) for line in report.top_k]
    unlisted = scored_path(views.trail_line(state, state.best.trail))
    winner = next((path for path in paths if path.ant == best.ant_id), unlisted)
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
