"""The report of the goal `best`, for people."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from swarm_es.domain.documents import as_text, counted, flatten, listing, shorten
from swarm_es.domain.events import ResultLate, ResultReceived
from swarm_es.domain.findings import claims
from swarm_es.domain.findings.check import flagged
from swarm_es.domain.findings.ledger import Entry, Ledger
from swarm_es.domain.findings.views import fallen_summaries
from swarm_es.domain.prompts import OBJECTIVE
from swarm_es.domain.records import Trail, ant_order
from swarm_es.domain.replies import Report
from swarm_es.domain.search.scoring import all_trails
from swarm_es.domain.search.space import Walked
from swarm_es.domain.state import State
from swarm_es.projections import markdown_report as parts
from swarm_es.projections.escaping import markdown, markdown_block, prose
from swarm_es.projections.markdown_report import SMALL, compose

_LARGE = 24_000
_SOURCES = {
    "verified_llm": "verified by a scorer",
    "verified_script": "verified by the script",
    "fallback_self": "self-scored, unverified",
}


class _Walk(NamedTuple):
    """All that is kept of a result."""

    path: Walked
    mark: str
    summary: str


def render(
    state: State, ledger: Ledger, report: Report, results: Iterable[ResultReceived], listed: Sequence[Entry]
) -> str:
    trails = {trail.ant_id: trail for trail in all_trails(state)}
    walks = _walks(ledger, trails, results)
    return compose(
        state,
        ledger,
        report,
        listed,
        title=state.objective or OBJECTIVE,
        before={"Best answer": _best(ledger, report, walks)},
        after={"Runners-up": _runners_up(report, walks)},
        caveats=_caveats(state, report, trails),
        last={"Ants by node": _by_node(state, report, walks)},
    )


def _walks(ledger: Ledger, trails: dict[str, Trail], results: Iterable[ResultReceived]) -> dict[str, _Walk]:
    """By ant, in order. A summary that has fallen is never given as a finding."""
    walks, fallen = {}, fallen_summaries(ledger)
    for received in results:
        ant_id, body, trail = received.ant_id, received.result.body, trails.get(received.ant_id)
        summary = claims.summary_of(body.get("candidate_solution") or body.get("notes"))
        summary = prose(flatten(summary, claims.MAX_TITLE)) or "(no summary)"
        if standing := fallen.get(ant_id):
            summary = f"unsupported: {summary}" if standing == "unsupported" else f"its claim was {standing}"
        mark = "late" if isinstance(received, ResultLate) else f"{trail.score:.4f}" if trail else "not scored"
        walks[ant_id] = _Walk(received.result.path, mark, summary)
    return {ant_id: walks[ant_id] for ant_id in sorted(walks, key=ant_order)}


def _path(names: Iterable[str]) -> str:
    return shorten(" → ".join(map(markdown, names)), 1000)


def _best(ledger: Ledger, report: Report, walks: dict[str, _Walk]) -> str:
    if not (best := report.best):
        return "No iteration has closed yet."
    blocks = [f"**{_path(best.path)}**", f"{best.ant_id} scored {best.score:.4f} ({_SOURCES[best.source]})."]
    blocks += [walks[best.ant_id].summary] if best.ant_id in walks else []
    standing = best.standing
    if isinstance(solution := best.candidate_solution, dict) and solution.get("summary") and not standing:
        content = as_text(solution.get("content"), claims.MAX_DETAIL)
        blocks += [markdown_block(content), parts.rest_of(best.ant_id) * content.endswith("…")]
    if best.evidence and standing in (None, "unsupported"):
        texts = list(dict.fromkeys(flatten(item, 300) for item in best.evidence))
        lines = (f"- {prose(text)}" for text in flagged(texts, ledger.not_found.get(best.ant_id, ())))
        blocks += [
            "**Evidence:**",
            parts.short_list(lines, len(texts), SMALL, f"swarm-es why ant {best.ant_id}"),
        ]
    return "\n\n".join(parts.fit(filter(None, blocks), _LARGE))


def _runners_up(report: Report, walks: dict[str, _Walk]) -> str:
    rows = [
        f"| {_path(top.path)} | {top.mean_score:.4f} | {top.walks} | {walks[top.ant_id].summary} |"
        for top in report.top_k
        if report.best and top.path != report.best.path and top.ant_id in walks
    ]
    head = ["| Path | Mean score | Walks | Its ant's summary |", "|---|---|---|---|"]
    return "\n".join(parts.fit(head + rows, SMALL)) if rows else ""


def _caveats(state: State, report: Report, trails: dict[str, Trail]) -> Iterator[str]:
    groups = {
        "Unverified scores, the ants' own": [n for n, t in trails.items() if t.source == "fallback_self"],
        "Self score far from the verified one": [name for name, trail in trails.items() if trail.flagged],
    }
    yield from (f"- {caveat}: {listing(names)}." for caveat, names in groups.items() if names)
    if state.round:
        yield f"- Iteration {state.iteration} is not closed, so its results are not ranked."
    if report.best and report.top_k and report.top_k[0].path != report.best.path:
        yield f"- Over all its walks the best ant's path does worse than {_path(report.top_k[0].path)}."
    if report.n_never_visited:
        some = listing(map(markdown, report.never_visited[:20]), 20)
        more = ", …" if report.n_never_visited > 20 else "."
        yield f"- Never visited, {report.n_never_visited} of {len(state.space.nodes)} nodes: {some}{more}"


def _by_node(state: State, report: Report, walks: dict[str, _Walk]) -> str:
    visits = defaultdict(list)
    for ant_id, walk in walks.items():
        for node in state.space.names(walk.path):
            visits[node].append(f"- {ant_id} ({walk.mark}): {walk.summary}")
    values = {
        one.node: f"Estimated value {one.value:+.3f} ± {one.uncertainty:.3f}.\n\n" for one in report.nodes
    }
    blocks = (
        f"### {markdown(node)}\n\n{values.get(node, '')}"
        + parts.short_list(visits[node], len(visits[node]), SMALL // 2, "swarm-es log --type result")
        for node in dict.fromkeys([*values, *visits])
        if node in visits
    )
    kept = parts.fit(blocks, _LARGE)
    rest = f"… and {counted(len(visits) - len(kept), 'more node')}: `swarm-es why node NAME`"
    return "\n\n".join(kept + [rest] * (len(kept) < len(visits)))
