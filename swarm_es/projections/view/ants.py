"""Each worker's story: what it was told, and how it stood after each event about it."""

import json
from collections.abc import Iterable, Mapping

from msgspec import Struct

from swarm_es.disk.layout import Layout
from swarm_es.domain import events as e
from swarm_es.domain import views
from swarm_es.domain.documents import listing
from swarm_es.domain.findings.check import flagged
from swarm_es.domain.findings.claims import summary_of
from swarm_es.domain.findings.events import (
    FindingJudged,
    FindingMerged,
    FindingSplit,
    FindingsReviewed,
    LedgerEvent,
    MapRecorded,
)
from swarm_es.domain.findings.ledger import Ledger
from swarm_es.domain.findings.views import fallen_summaries
from swarm_es.domain.records import Orders, Trail, ant_name, result_file_name
from swarm_es.domain.replies import TrailLine
from swarm_es.domain.state import State
from swarm_es.domain.work.cost import total
from swarm_es.domain.work.results import is_ant_id
from swarm_es.domain.work.workers import role_of, worker_name
from swarm_es.projections.escaping import one_line
from swarm_es.projections.timeline import ants_of, describe, ranges
from swarm_es.projections.view import limits
from swarm_es.projections.view.rows import MISSING, milliseconds, misclaim, why_flagged

_NO_CODE = "[The code that it was shown is not in the log; see swarm-es why ant {}]"
_CLOSINGS = (e.IterationClosed, e.IterationEnded)
_UNDER_WAY = ("waiting", "leased", "running")


class ScoredPath(Struct, kw_only=True):
    ant: str
    path: list[str]
    score: float
    is_verified: bool
    walks: int = 1
    mean: float = 0


class Answer(Struct, kw_only=True, omit_defaults=True):
    """Only an ant's valid result keeps the default title."""

    title: str = "Result"
    text: str
    summary: str = ""
    path: list[str] | None = None
    claim: float | None = None


class Step(Struct, kw_only=True, omit_defaults=True):
    seq: int
    at: int
    status: str
    note: str = ""
    score: float | None = None
    source: str = ""
    misclaim: str = ""
    cost: str = ""
    answer: Answer | None = None


class Story(Struct, kw_only=True, omit_defaults=True):
    """Of a worker that is no ant, it has only the steps and what it was given."""

    name: str
    iteration: int
    steps: list[Step]
    suggested: list[str] | None = None
    """None for an imported ant, whose assignment was not recorded."""
    reading: str = ""
    why: str = ""
    invented: list[str] = []
    """The citations in its evidence that do not exist."""
    standing: str | None = None
    """What became of its summary as a finding, unless that is open."""
    before_briefing: str = ""
    after_briefing: str = ""
    """The prompt's own parts. The briefing is sent once for all ants of an iteration."""


class Stories:
    def __init__(self, layout: Layout, last: State, ledger: Ledger) -> None:
        counts = views.ant_counts(last)
        self.by_name: dict[str, Story] = {}
        self._layout, self._last = layout, last
        self._opened: e.IterationOpened
        self._verdicts: Answer | None = None
        """Of the scorer that is answering. Its verdicts follow its answer, in the same commit."""
        self._max_characters = limits.CHARACTERS.each(counts.expected + counts.rejected)
        self._best_ant = last.best.trail.ant_id if last.best else None
        self._invented, self._fallen = ledger.not_found, fallen_summaries(ledger)

    def take(self, state: State, event: e.Event, trails: Mapping[str, Trail]) -> None:
        """`state` is just after the event, and `trails` are the scores that it gives."""
        if isinstance(event, e.IterationOpened):
            self._opened = event
            self.by_name |= {orders.ant_id: self._begin(event, orders) for orders in event.orders}
        elif isinstance(event, e.OrdersAdded):
            self.by_name[event.orders.ant_id] = self._begin(self._opened, event.orders)
        elif isinstance(event, e.AttemptStarted | e.WorkOrdered) and event.worker not in self.by_name:
            self.by_name[event.worker] = Story(name=event.worker, iteration=state.iteration, steps=[])
            if isinstance(event, e.WorkOrdered):
                self.by_name[event.worker].reading = listing(event.findings, 100) or "the outline"
        if self._verdicts and isinstance(event, FindingJudged | FindingMerged | FindingSplit):
            self._verdicts.text += limits.line(describe(event)) + "\n"
        else:
            self._verdicts = None
        for name in dict.fromkeys(_concerned(state, event)):
            if story := self.by_name.get(name):
                step = _step(state, event, story, trails.get(name))
                step.answer = self._answer(state, event, name)
                step.cost = str(total(state.bills[name])) if name in state.bills else ""
                story.steps.append(step)
        if isinstance(event, e.ConfigChanged | e.SessionForked | e.IterationEnded):
            self._note_changes(state, event)

    def _note_changes(self, state: State, event: e.Event) -> None:
        """A fork drops leases and attempts, a new scorer drops scores, and a close drops scorers, naming none."""
        for story in self.by_name.values():
            if story.name in state.ants or story.steps[-1].status in _UNDER_WAY:
                step = _step(state, event, story, None)
                if step.status != story.steps[-1].status:
                    story.steps.append(step)

    def _begin(self, opened: e.IterationOpened, orders: Orders) -> Story:
        story = Story(name=orders.ant_id, iteration=opened.iteration, steps=[], why=limits.line(orders.why))
        story.invented = shown_path(self._invented.get(story.name, ()))
        story.standing = self._fallen.get(story.name)
        if orders.text:
            story.reading = one_line(listing(ranges(orders.reading), 20))
            story.suggested = shown_path(orders.suggested_path)
            output = one_line(self._layout.output(result_file_name(orders.ant_id)))
            code = _NO_CODE.format(story.name) if orders.digests else ""
            prompt = views.assignment(self._last, orders, opened.briefing, code, output).prompt
            before, _, after = prompt.partition(opened.briefing)
            story.before_briefing = self._block(before, story.name)
            story.after_briefing = self._block(after, story.name)
        return story

    def _answer(self, state: State, event: e.Event, name: str) -> Answer | None:
        match event:
            case e.ResultRejected():
                return Answer(title="Rejected result", text=self._marked(_indented(event.body), name))
            case e.ResultReceived(result=result):
                summary = limits.line(summary_of(result.body.get("candidate_solution")))
                return Answer(
                    text=self._marked(_indented(result.body), name),
                    summary=flagged(summary, self._invented.get(name, ())),
                    path=shown_path(state.space.names(result.path)),
                    claim=result.self_score if "self_score" in result.body else None,
                )
            case e.ScoresRecorded() if role_of(name) == "scorer":
                lines = (f"{ant}: {score.value:.4g} {score.rationale}" for ant, score in event.scores.items())
                return Answer(title="Scores", text=self._block("\n".join(lines), name))
            case FindingsReviewed():
                earlier = [step.answer.text for step in self.by_name[name].steps if step.answer]
                self._verdicts = Answer(title="Verdicts", text="".join(earlier[-1:]))
                return self._verdicts
            case MapRecorded():
                lines = (", ".join(ranges(part)) for part in event.parts)
                return Answer(title="Parts chosen", text=self._block("\n".join(lines) or "None.", name))
            case e.ReportWritten(analysis=str(text)):
                return Answer(title="Report", text=limits.report(text))
        return None

    def _marked(self, text: str, name: str) -> str:
        """With a mark on each line that cites what does not exist."""
        if invented := self._invented.get(name):
            text = "\n".join(flagged(line, invented) for line in text.split("\n"))
        return self._block(text, name)

    def _block(self, text: str, name: str) -> str:
        limit = limits.CHARACTERS.most if name == self._best_ant else self._max_characters
        return limits.block(text, limit, f"why ant {name}")


def _concerned(state: State, event: e.Event) -> tuple[str, ...]:
    """The workers in whose story an event is a step. Findings have their own place on the page."""
    match event:
        case FindingsReviewed():
            return (event.worker or worker_name("scorer", state.iteration),)
        case e.IterationEnded():
            return tuple(ant_name(event.iteration, n + 1) for n in range(state.closed[-1].n_ants))
        case LedgerEvent() if not isinstance(event, MapRecorded):
            return ()
        case e.ScoresRecorded() if any(score.source == "verified_llm" for score in event.scores.values()):
            return (*ants_of(event), worker_name("scorer", event.iteration))
        case e.ReportWritten(analysis=str()):
            return (worker_name("analyst", state.iteration),)
    return ants_of(event)


def scored_path(line: TrailLine) -> ScoredPath:
    is_verified = line.source != "fallback_self"
    return ScoredPath(
        ant=line.ant_id, path=shown_path(line.path), score=line.verified_score, is_verified=is_verified
    )


def shown_path(names: Iterable[str]) -> list[str]:
    return list(map(one_line, names))


def _indented(body: object) -> str:
    return body if isinstance(body, str) else json.dumps(body, ensure_ascii=False, indent=2)


def _step(state: State, event: e.Event, story: Story, trail: Trail | None) -> Step:
    step = Step(seq=event.seq, at=milliseconds(event), status="counted")
    last, ant = story.steps[-1] if story.steps else None, state.ants.get(story.name)
    if trail:
        step.score, step.source, step.misclaim = trail.score, trail.source, misclaim(trail)
        laid = f"laid {trail.deposit:.4g} on each edge of its path"
        step.note = f"{why_flagged(trail)}; {laid}" if trail.flagged else laid
        return step
    if isinstance(event, _CLOSINGS) and is_ant_id(story.name) and story.name not in event.missing:
        return step
    step.note = limits.line(_note(event, story.name))
    if last and last.status == "counted":  # Its process may end, or it may answer again, after the close.
        step.score, step.source, step.misclaim = last.score, last.source, last.misclaim
        return step
    step.status = _status(state, event, story)
    if ant and ant.score:
        step.score, step.source = ant.score.value, ant.score.source
    return step


def _status(state: State, event: e.Event, story: Story) -> str:
    name, before = story.name, [step.status for step in story.steps]
    ant, worker = state.ants.get(name), state.workers.get(name)
    if ant and ant.result:
        return "scored" if ant.score else "returned"
    if state.left_behind.get(name) == "late":
        return "late"
    if isinstance(event, e.WorkWithdrawn) or "withdrawn" in before:
        return "withdrawn"
    if name in state.left_behind:
        return "missing"
    if isinstance(event, e.AttemptEnded):
        return event.ending
    if worker and worker.running:
        return "running"
    if ant:
        return "leased" if ant.lease else "rejected" if ant.rejected else "waiting"
    if name in state.helpers:
        return "leased" if name in state.requested else "waiting"
    if isinstance(event, e.ScoresRecorded | FindingsReviewed | MapRecorded | e.ReportWritten):
        return "done"
    return "lost" if before[-1] in _UNDER_WAY else before[-1]


def _note(event: e.Event, name: str) -> str:
    match event:
        case e.AntsLeased():
            return f"until {event.until:%Y-%m-%d %H:%M:%S}" if event.until else "handed to the runner"
        case e.AttemptStarted():
            return f"attempt {event.number}" + (
                f", first told: {' '.join(event.note.split())}" if event.note else ""
            )
        case e.AttemptEnded():
            return f"attempt {event.number}: {event.reason or event.ending}"
        case e.ResultAccepted():
            return "; ".join(event.warnings)
        case e.ResultRejected():
            return f"not accepted: {event.reason}"
        case e.ScoresRecorded() if name in event.failures:
            return f"scoring failed: {event.failures[name]}"
        case e.ScoresRecorded() if name in event.scores:
            return event.scores[name].rationale
        case e.IterationClosed() | e.IterationEnded():
            return MISSING
        case FindingsReviewed() | MapRecorded():
            return "it answered"
        case e.WorkWithdrawn():
            return event.reason
        case e.ConfigChanged() | e.SessionForked():
            return f"after {event.type}"
    return ""
