"""The goal `best`: ants walk paths, and their scores become pheromone."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import islice
from typing import Any

from msgspec.structs import asdict, replace

from swarm_es.disk.layout import Layout
from swarm_es.domain import views
from swarm_es.domain.config import SwarmConfig
from swarm_es.domain.errors import InvalidInput
from swarm_es.domain.events import IterationOpened, ResultAccepted, ResultLate
from swarm_es.domain.findings import claims, filing
from swarm_es.domain.findings.check import citations
from swarm_es.domain.findings.ledger import Entry
from swarm_es.domain.findings.records import Lead
from swarm_es.domain.plan import Due, Open
from swarm_es.domain.prompts import text_to_read
from swarm_es.domain.records import Reading, Trail
from swarm_es.domain.replies import Assignment, Brief, Moment, RankedPath, Report, Update
from swarm_es.domain.search import rounds as search
from swarm_es.domain.search import scoring
from swarm_es.domain.search.convergence import note_stop
from swarm_es.domain.search.space import NodeEstimate
from swarm_es.domain.state import State
from swarm_es.domain.work import answer_schemas
from swarm_es.domain.work.results import Judgement, is_ant_id
from swarm_es.engine import results, rounds, scores, why_best
from swarm_es.engine.loaded import LoadedSession
from swarm_es.engine.source import Source
from swarm_es.engine.transaction import Batch
from swarm_es.projections import markdown_best, render
from swarm_es.source.globs import Globs, node_files

TOP_PATHS = 5
MAX_UNVISITED_LISTED = 1000
_AROUND_A_CITATION = 15


class BestGoal:
    needs_tools = True
    due = staticmethod(search.due)
    take_answer = staticmethod(scores.take_answer)
    take_files = staticmethod(scores.record_file)
    unscored = staticmethod(scoring.unscored)
    why_place = staticmethod(why_best.why_place)
    why_result = staticmethod(why_best.why_result)

    def discover(
        self, globs: Globs, config: SwarmConfig
    ) -> tuple[Collection[str], dict[str, str], list[str]]:
        return *globs.nodes(), []

    def arrange(self, tx: Batch, due: Due) -> None:
        if isinstance(due, Open):
            rounds.pass_the_guards(tx)
            project = Source(tx.layout, tx.state).project
            files = node_files(project, tx.state.space, tx.state.ledger.files)
            tx.emit_any(
                filing.source_change(tx.state.ledger, dict(files), project.commit() if files else None)
            )
            tx.emit(opening(tx.layout, tx.state))

    def work(self, tx: Batch, worker: str, *, printed: bool, with_text: bool = False) -> Assignment | Brief:
        state = tx.state
        work: Assignment | Brief = (
            rounds.assignments(tx.layout, state, [worker])[0]
            if is_ant_id(worker)
            else scores.scorer_brief(tx, printed=printed)
        )
        if not (with_text and state.nodes_are_files):
            return work
        body, _, delivery = work.prompt.rpartition("\n\n")
        text = text_to_read(Source(tx.layout, state).shown(_parts(state, work)))
        return replace(work, prompt=f"{body}\n\n{text}{delivery}")

    def schema(self, state: State, worker: str) -> answer_schemas.Schema:
        return answer_schemas.walk(state) if is_ant_id(worker) else answer_schemas.scores(state)

    def take_result(self, tx: Batch, event: Judgement) -> None:
        if kept := results.record_judgement(tx, event):
            named = (
                (results.node_named(tx.state, lead.file), lead.why) for lead in claims.read_leads(kept[1])
            )
            leads = [Lead(file=node, why=why) for node, why in named if node]
            tx.emit_any(
                *filing.file_result(tx.state.ledger, *kept, Source(tx.layout, tx.state).read, leads=leads)
            )

    def close(self, tx: Batch, allow_unverified: bool) -> Update:
        from swarm_es.colony import pheromone

        state, unfinished = tx.state, rounds.last_call(tx)
        if scoring.unscored(state) and not allow_unverified:
            raise search.unverified_error(state)
        for submission in unfinished:
            results.take_result(tx, submission)
        closed = tx.emit(search.closing(state, scoring.trails(state), pheromone))
        tx.emit_any(note_stop(state))
        return views.update(state, closed)

    def owed(self, state: State) -> None:
        return None

    def moment(self, state: State, common: Moment) -> Moment:
        ants = {
            name: replace(
                common.ants[name],
                self_score=ant.result.self_score if ant.result else None,
                verified_score=ant.score.value if ant.score else None,
            )
            for name, ant in state.ants.items()
        }
        return replace(
            common,
            ants=ants,
            best=views.best_ant(state),
            trails={trail.ant_id: views.trail_line(state, trail) for trail in scoring.all_trails(state)},
            tau=render.named_edges(state, state.pheromone),
            tau_default=state.pheromone.default,
            node_tau=render.named_nodes(state, state.pheromone),
        )

    def report(self, loaded: LoadedSession, common: Report) -> Report:
        state, visited = loaded.state, loaded.state.pheromone.nodes
        unvisited = (name for node, name in enumerate(state.space.nodes) if node not in visited)
        return replace(
            common,
            best=views.best_ant(state),
            top_k=_top_paths(state),
            convergence_curve=views.curve(state),
            final_pheromone_stats=views.pheromone_stats(state),
            nodes=_estimates(state),
            n_never_visited=len(state.space.nodes) - len(visited),
            never_visited=tuple(islice(unvisited, MAX_UNVISITED_LISTED)),
        )

    def markdown(self, loaded: LoadedSession, report: Report, listed: Sequence[Entry]) -> str:
        """Results may be large, so they pass by one at a time."""
        received = loaded.history.of_type(ResultAccepted, ResultLate)
        return markdown_best.render(loaded.state, loaded.ledger, report, received, listed)


def opening(layout: Layout, state: State) -> IterationOpened:
    from swarm_es.colony.suggest import suggest
    from swarm_es.source.prior import node_prior

    root, seed = layout.root(state.identity), (state.seed, state.iteration + 1)
    if len(state.ledger.removed) == len(state.space.nodes):
        message = f"None of the session's files is left in {root}. Put them back, and repeat."
        raise InvalidInput("nodes_gone", message, ("next",))
    walks, n_ants = scoring.walks(state), search.ants_due(state)
    prior = node_prior(root, state)
    return search.opening(
        state, suggest(state.space, state.pheromone, walks, state.config.aco, n_ants, seed, prior)
    )


def _parts(state: State, work: Assignment | Brief) -> list[Reading]:
    """For an ant, the start of each file on its path. For a scorer, what the results cite."""
    most = state.config.swarm.lines_per_ant
    if isinstance(work, Assignment):
        share = max(most // len(work.suggested_path), 1)
        return [Reading(file=name, first_line=1, last_line=share) for name in work.suggested_path]
    near = _AROUND_A_CITATION
    cited = [
        place
        for result in work.results
        for place in list(citations(_texts(result)).values())[: max(most // (2 * near), 1)]
    ]
    return [
        Reading(file=name, first_line=max(line - near, 1), last_line=line + near)
        for name, line in dict.fromkeys(cited)
    ]


def _texts(value: Any) -> list[str]:
    if isinstance(value, dict | list | tuple):
        return [
            text for item in (value.values() if isinstance(value, dict) else value) for text in _texts(item)
        ]
    return [value] if isinstance(value, str) else []


def _top_paths(state: State) -> tuple[RankedPath, ...]:
    """A path that was walked several times is judged on its mean, not on its luckiest ant."""
    by_path: defaultdict[tuple[int, ...], list[Trail]] = defaultdict(list)
    for trail in scoring.ranked(state.config, scoring.all_trails(state)):
        same = by_path[trail.path]
        if not same or scoring.is_trusted(state.config, trail) == scoring.is_trusted(state.config, same[0]):
            same.append(trail)
    means = {path: sum(trail.score for trail in same) / len(same) for path, same in by_path.items()}
    order = sorted(
        means, key=lambda path: (not scoring.is_trusted(state.config, by_path[path][0]), -means[path])
    )
    return tuple(
        RankedPath(
            **asdict(views.trail_line(state, by_path[path][0])),
            walks=len(by_path[path]),
            mean_score=means[path],
        )
        for path in order[:TOP_PATHS]
    )


def _estimates(state: State) -> tuple[NodeEstimate, ...]:
    if not state.closed:
        return ()
    from swarm_es.colony.estimates import estimate_nodes

    return tuple(
        replace(found, value=round(found.value, 6) + 0.0, uncertainty=round(found.uncertainty, 6))
        for found in estimate_nodes(state.space, scoring.walks(state))
    )
