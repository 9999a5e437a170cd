"""The goal `findings`, behind the engine's seam."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import partial
from math import ceil
from typing import Any

from msgspec.structs import replace

from swarm_es.audit.rules import plan, prompts, shares
from swarm_es.audit.rules.owed import owed
from swarm_es.audit.work import answers, orders, survey, why
from swarm_es.domain import views
from swarm_es.domain.config import SwarmConfig
from swarm_es.domain.documents import counted
from swarm_es.domain.errors import InvalidInput, RuntimeFailure
from swarm_es.domain.events import IterationEnded, IterationOpened
from swarm_es.domain.findings.events import MapRecorded
from swarm_es.domain.findings.ledger import Entry, Mention
from swarm_es.domain.findings.replies import Owed
from swarm_es.domain.findings.views import coverage
from swarm_es.domain.plan import Close, Due, Open, Order, Start
from swarm_es.domain.prompts import finding_to_judge
from swarm_es.domain.records import Reading
from swarm_es.domain.replies import Assignment, Brief, Moment, Report, Update
from swarm_es.domain.search.convergence import note_stop
from swarm_es.domain.search.rounds import no_verdicts, rejections
from swarm_es.domain.state import State
from swarm_es.domain.work.answer_schemas import Schema
from swarm_es.domain.work.workers import role_of
from swarm_es.engine import results, rounds
from swarm_es.engine.goal import Chore
from swarm_es.engine.journal import Journal
from swarm_es.engine.loaded import LoadedSession, load_reports
from swarm_es.engine.source import Source
from swarm_es.engine.transaction import Batch
from swarm_es.projections import markdown_report
from swarm_es.source.globs import Globs

_A_COMMENT = 65_000  # GitHub's limit for one on a pull request is 65,536 characters.
_AROUND_A_NEW_FINDING = {"critical": 12, "high": 12, "medium": 5, "low": 5}
"""Lines of its definition on each side. One that is judged again comes with all of it."""


class FindingsGoal:
    needs_tools = False
    due = staticmethod(plan.due)
    take_result = staticmethod(answers.take_result)
    take_answer = staticmethod(answers.take_answer)
    take_files = staticmethod(answers.take_files)
    why_place = staticmethod(why.why_place)
    why_result = staticmethod(why.why_result)

    def __init__(self) -> None:
        self._orderer = orders.Orderer()
        self._surveyed: survey.Survey | None = None
        self._last_look: object = None

    def discover(
        self, globs: Globs, config: SwarmConfig
    ) -> tuple[Collection[str], dict[str, str], list[str]]:
        found, left_out = globs.texts()
        needed = ceil(sum(n_lines for _, n_lines in found.values()) / config.swarm.lines_per_ant)
        warning = (
            f"the text needs about {counted(needed, 'ant')}, and the config allows {config.most_ants}. "
            f"The others would read it again: set swarm.max_ants to {needed}"
        )
        return found, left_out, [warning] * (0 < needed < config.most_ants)

    def arrange(self, tx: Batch, due: Due) -> Chore | None:
        seq = tx.state.seq
        match due:
            case Open():
                return self._open(tx, due.n_ants)
            case Close() if tx.state.audit_pass:
                return self._take_a_last_look(tx)
            case Start():
                orders.withdraw_outdated(tx, due.workers)
            case Order(role="mapper") if chore := self._orderer.outlining(tx.journal, tx.state):
                return chore
            case Order(role="ant") if chore := self._orderer.weighing(tx.layout, tx.state):
                return chore
            case Order(role="ant"):
                self._order_ants(tx, due.count)
            case Order():
                orders.order_helper(tx, due.role)
        if isinstance(due, Order) and tx.state.seq == seq:
            message = "The files kept changing while they were dealt out."
            raise RuntimeFailure("tree_changing", message, ("next",))
        return None

    def _take_a_last_look(self, tx: Batch) -> Chore | None:
        """The answer must be true of the tree as it is at the end."""
        now = (tx.state.identity.uid, tx.state.activity_seq)
        if self._last_look == now:
            return None
        chore = self._record_survey(tx)
        self._last_look = None if chore else now
        return chore

    def _open(self, tx: Batch, n_ants: int) -> Chore | None:
        """An audit's pass has just surveyed the tree. Otherwise each iteration does."""
        state = tx.state
        if not state.audit_pass:
            if chore := self._record_survey(tx, then_weigh=True):
                return chore
            if state.ledger.is_of_files and not any(state.ledger.pieces.values()):
                message = f"None of the session's files is left in {tx.root}. Put them back, and repeat."
                raise InvalidInput("nodes_gone", message, ("next",))
        rounds.pass_the_guards(tx)
        tx.emit(IterationOpened(iteration=state.iteration + 1, orders=(), briefing=prompts.briefing(state)))
        self._order_ants(tx, n_ants, even_without_work=shares.reach(state) == "again")
        return None

    def _record_survey(self, tx: Batch, *, then_weigh: bool = False) -> Chore | None:
        """The first call returns the slow work of surveying. The call after that records what it found."""
        surveyed, self._surveyed = self._surveyed, None
        if not surveyed:
            return partial(self._survey, tx.journal, then_weigh)
        if surveyed.ledger_seq != tx.state.ledger.seq:  # Results have been taken in meanwhile.
            surveyed = survey.survey(tx.layout, tx.state)
        tx.emit_any(*surveyed.events)
        return None

    def _survey(self, journal: Journal, then_weigh: bool) -> None:
        state = journal.read_history().state()
        self._surveyed = survey.survey(journal.layout, state)
        if then_weigh:
            Batch(journal, "", state).emit_any(*self._surveyed.events)
            if weigh := self._orderer.weighing(journal.layout, state):
                weigh()

    def _order_ants(self, tx: Batch, count: int, *, even_without_work: bool = False) -> None:
        for _ in range(count):
            if even_without_work or shares.has_work(tx.state):
                self._orderer.order_ant(tx)

    def work(self, tx: Batch, worker: str, *, printed: bool, with_text: bool = False) -> Assignment | Brief:
        state, role, path = tx.state, role_of(worker), tx.layout.answer_file(worker)
        if role == "ant":
            return rounds.assignments(tx.layout, state, [worker])[0]
        brief = Brief(role=role, iteration=state.iteration, output_path=path, prompt="")
        output = None if printed else path
        if role == "mapper":
            outline, n_ants = self._orderer.outline(tx.layout, state), shares.ants_left(state)
            return replace(brief, prompt=prompts.mapper_prompt(state, outline, n_ants, output))
        to_judge, code = _to_judge(tx, _batch_of(state, worker))
        return replace(brief, findings=to_judge, prompt=prompts.scorer_prompt(state, to_judge, code, output))

    def schema(self, state: State, worker: str) -> Schema:
        if role_of(worker) == "scorer":
            return prompts.scorer_schema(state, [entry.id for entry in _batch_of(state, worker)])
        return prompts.mapper_schema() if role_of(worker) == "mapper" else prompts.ant_schema(state)

    def close(self, tx: Batch, allow_unverified: bool) -> Update:
        state, unfinished = tx.state, rounds.last_call(tx)
        is_unjudged = state.ledger.awaiting or any(work.findings for work in state.helpers.values())
        if is_unjudged and state.config.scoring.verifies and not allow_unverified:
            raise no_verdicts(state, "no scorer has answered for them")
        for submission in unfinished:
            results.take_result(tx, submission)
        for mapper in [name for name in state.helpers if role_of(name) == "mapper"]:
            tx.emit(MapRecorded(worker=mapper, parts=()))
        ended = IterationEnded(
            iteration=state.iteration,
            rejected=rejections(state),
            missing=tuple(name for name, ant in state.ants.items() if not ant.result),
            is_exhausted=not shares.has_work(state),
        )
        ended = tx.emit(ended)
        tx.emit_any(note_stop(state))
        return views.update(state, ended)

    def unscored(self, state: State) -> list[str]:
        return []

    def owed(self, state: State) -> Owed:
        return owed(state.ledger)

    def moment(self, state: State, common: Moment) -> Moment:
        """Audits of format 2 recorded scores and pheromone, which mean nothing, and are left out."""
        return replace(common, owed=owed(state.ledger))

    def report(self, loaded: LoadedSession, common: Report) -> Report:
        return replace(common, coverage=coverage(loaded.ledger), owed=owed(loaded.ledger))

    def markdown(self, loaded: LoadedSession, report: Report, listed: Sequence[Entry]) -> str:
        ledger, room = loaded.ledger, markdown_report.SMALL
        most_bytes = _A_COMMENT if ledger.base else markdown_report.MAX_BYTES
        older, listed = [one for one in listed if one.is_older], [one for one in listed if not one.is_older]
        return markdown_report.compose(
            loaded.state,
            ledger,
            report,
            listed,
            title=prompts.objective(loaded.state),
            before={"At a glance": markdown_report.table(listed, most_bytes // 4)},
            after={
                "Older than this change": markdown_report.table(older, room),
                "Not read": markdown_report.not_read(report.coverage, room) if report.coverage else "",
            },
            most_bytes=most_bytes,
        )


def _batch_of(state: State, scorer: str) -> list[Entry]:
    ids = state.helpers[scorer].findings if scorer in state.helpers else ()
    return list(filter(None, map(state.ledger.entries.get, ids)))


def _to_judge(
    tx: Batch, entries: Sequence[Entry]
) -> tuple[tuple[dict[str, Any], ...], dict[str | None, str]]:
    """Each finding with its code as it is now, and by file the code of them all."""
    ledger, source, asked = tx.state.ledger, Source(tx.layout, tx.state), {entry.id for entry in entries}
    reports = load_reports(ledger, [entry.reports[0] for entry in entries], tx.journal.history(), tx.staged)
    found, placer = [], survey.Placer(ledger, source)
    by_file: defaultdict[str | None, list[Reading]] = defaultdict(list)
    for entry in entries:
        parts = shares.tidied(
            part for number in entry.reports for part in _code_of(placer, entry, ledger.reports[number])
        )
        by_file[entry.file] += parts
        finding = finding_to_judge(ledger, entry, reports[entry.reports[0]], asked)
        finding["code"] = "\n".join(block.partition("\n")[2] for block in source.shown(parts))
        finding |= {"code_has_changed": True} if entry.is_outdated else {}
        finding |= {"introduced": not entry.is_older} if ledger.base else {}
        found.append(finding | ({"dismissed": entry.dismissal} if entry.state == "dismissed" else {}))
    code = {file: "\n".join(source.shown(shares.tidied(parts))) for file, parts in by_file.items()}
    return tuple(found), code


def _code_of(placer: survey.Placer, entry: Entry, mention: Mention) -> list[Reading]:
    if mention.is_gone or not (page := mention.file and placer.page(mention.file)):
        return []
    lines = (mention.line, mention.last_line or mention.line) if mention.line else None
    first, last = page.definition_at(lines)
    if not entry.is_outdated:
        start, end = lines or (1, 1)
        near = _AROUND_A_NEW_FINDING[entry.severity]
        first, last = max(first, start - near), min(last, end + near)
    return shares.readings(page.file.name, [(first, last)])
