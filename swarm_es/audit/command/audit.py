"""`audit`: compare the record with the tree, work out what is owed, and do that."""

import os
from math import ceil

from msgspec.structs import replace

from swarm_es.audit.command import estimate, findings, place
from swarm_es.audit.command.place import Place
from swarm_es.audit.command.reply import Audit, conclude
from swarm_es.audit.command.request import HELP, Request
from swarm_es.audit.rules import passes, shares
from swarm_es.audit.rules.owed import owed
from swarm_es.audit.rules.plan import needs_map
from swarm_es.audit.work import triage
from swarm_es.audit.work.survey import Scope, survey
from swarm_es.commands import init
from swarm_es.commands.locator import EXPECTED, explain, open_journal
from swarm_es.disk.layout import Layout
from swarm_es.domain import documents
from swarm_es.domain.documents import counted
from swarm_es.domain.errors import InvalidInput
from swarm_es.domain.events import Event, WorkWithdrawn
from swarm_es.domain.findings import views
from swarm_es.domain.findings.events import (
    BaselineTaken,
    FindingCarried,
    LedgerEvent,
    PassBegan,
    SourceRecorded,
    TreeSurveyed,
)
from swarm_es.domain.findings.records import SurveyedFile
from swarm_es.domain.lifecycle import refusals
from swarm_es.domain.search.convergence import note_stop
from swarm_es.domain.state import State
from swarm_es.domain.work.workers import ants_in, role_of, roll_call
from swarm_es.engine import config_edits, lifecycle, report
from swarm_es.engine.loaded import LoadedSession
from swarm_es.engine.source import Source
from swarm_es.engine.stepper import catch_up
from swarm_es.engine.transaction import Batch, Transaction, changing
from swarm_es.runner import start
from swarm_es.runner.jobs import Launcher
from swarm_es.source import git
from swarm_es.source.discovery import count_causes
from swarm_es.source.outline import room_for


def make_a_pass(request: Request) -> Audit:
    layout = None
    try:
        request.check()
        this_pass = _Pass(request, place.find(request))
        layout = this_pass.layout
        if not request.starts_workers:
            return this_pass.run({})
        with start.choosing(request.options) as launchers:
            return this_pass.run(launchers)
    except EXPECTED as error:
        raise explain(error, layout) from None


class _Pass:
    def __init__(self, request: Request, where: Place) -> None:
        self._request, self._where, self._actor = request, where, request.options.actor
        self.layout = Layout.of_run(where.run_dir)
        self._journal = open_journal(self.layout)
        base = git.merge_base(where.root, request.since) if request.since else None
        self._asked = passes.Asked(
            ants=request.ants,
            max_usd=request.options.max_usd,
            more=request.more or place.is_own_baseline(request),
            has_scorer=request.has_scorer,
            exclude=request.exclude,
            context=request.read_context(),
            base=base,
        )
        self._left_out: dict[str, str] = {}
        self._warnings: tuple[str, ...] = ()

    def run(self, launchers: dict[str, Launcher]) -> Audit:
        request, journal, root = self._request, self._journal, self._where.root
        # The tree is read outside the lock, against a copy of the state. So a mistake also writes nothing.
        rehearsal = Batch(journal, self._actor, self._where.session.state if self._where.session else State())
        if not self._where.session:
            rehearsal.emit(init.rehearsed_start(journal, request.config(root), root))
        ledger_seq, n_before = rehearsal.state.ledger.seq, len(rehearsal.staged)
        self._catch_up_with_the_tree(rehearsal)
        news = [event for event in rehearsal.staged[n_before:] if isinstance(event, LedgerEvent)]
        if not (self._asked.base or any(rehearsal.state.ledger.pieces.values())):
            raise self._nothing_to_read()
        if request.dry_run:
            return self._preview(rehearsal, bool(news))
        if not self._where.session:
            init.init(journal, request.config(root), "", None, self._actor, False, root, discover=False)
        del rehearsal  # That copy of the state may be large, and the journal is about to load its own.
        self._where = self._where._replace(session=None)
        with changing(journal, self._actor, audited=True) as tx:
            before = tx.state.seq
            self._take_up(tx)
            if tx.state.ledger.seq == ledger_seq:
                tx.emit_any(*news)
            else:  # Results have been taken in meanwhile.
                ledger_seq = tx.state.ledger.seq
                self._catch_up_with_the_tree(tx)
            began = self._begin(tx, tx.state.ledger.seq != ledger_seq)
            is_due = tx.state.phase != "completed"
        if is_due and not request.start_only:
            start.drive(journal, launchers, replace(request.options, max_usd=None))
        if request.allow_incomplete and not (is_due and request.start_only):
            findings.waive(journal, self._actor)
        done = conclude(request, journal, began, before, self._left_out)
        return replace(done, warnings=(*self._warnings, *done.warnings))

    def _catch_up_with_the_tree(self, tx: Batch) -> None:
        decisions = triage.read_all(self._where.root)
        if self._where.earlier and not tx.state.ledger.seq:
            tx.emit_any(*_adoption(self._where.earlier, self._request.objective))
        asked, is_rough = self._asked, self._request.dry_run and not (tx.state.ledger.seq or decisions)
        found = survey(tx.layout, tx.state, Scope(asked.exclude, asked.base, asked.has_scorer, is_rough))
        tx.emit_any(*found.events)
        triage.take_in(tx, decisions)
        self._left_out, self._warnings = found.left_out, found.warnings

    def _nothing_to_read(self) -> InvalidInput:
        causes = ", ".join(f"{count} {cause}" for cause, count in count_causes(self._left_out).items())
        paths = documents.listing(map(documents.brief, self._request.paths))
        message = f"There is no text to read in {paths}." + (causes and f" Left out: {causes}.")
        return InvalidInput("nothing_to_read", message, HELP)

    def _take_up(self, tx: Transaction) -> None:
        """Resumes an unfinished session through its guards, where needed, and takes in the results on disk."""
        state = tx.state
        tx.require(refusals.unless_pause_is_ours("audit", state, tx.actor))
        if state.phase != "completed":
            case = lifecycle.case_of(tx, "resume")
            if state.phase == "stale_candidate" and not state.identity.has_run_file:
                reason = "the audit was typed again after it had gone stale"
                lifecycle.attempt(tx, "resume", reason=reason, confirm=case.token)
            elif case.found.health != "fresh" or case.found.has_other_runner or self._request.start_only:
                lifecycle.attempt(tx, "resume", reason="audit", confirm=self._request.options.confirm)
        catch_up(tx).require_config()

    def _begin(self, tx: Transaction, tree_has_changed: bool) -> PassBegan | None:
        state, asked = tx.state, self._asked
        if began := passes.next_pass(state, asked, tree_has_changed):
            is_new = began.number != (state.ledger.last_pass.number if state.ledger.last_pass else 1)
            if state.phase == "completed" and passes.has_work(state, began, asked.has_scorer):
                lifecycle.attempt(tx, "extend", reason=f"pass {began.number}")
            _withdraw_what_is_stuck(tx)
            tx.emit(began)
            if state.phase != "completed":  # An interrupted pass keeps its budget and its scorer.
                budget = {"budget_usd": asked.max_usd} if asked.max_usd or is_new else {}
                mode = "llm" if asked.has_scorer else "fallback"
                scoring = {"mode": mode} if asked.has_scorer or is_new else {}
                config_edits.set_keys(tx, convergence=budget, scoring=scoring)
        if state.phase == "completed":
            tx.emit_any(note_stop(state))
            report.finish(tx)
        return began

    def _preview(self, rehearsal: Batch, tree_has_changed: bool) -> Audit:
        state, ledger = rehearsal.state, rehearsal.state.ledger
        earlier = self._where.session or self._where.earlier
        if began := passes.next_pass(state, self._asked, tree_has_changed):
            rehearsal.emit(began)
        ants, read = _planned(state, began)
        n_bytes = read * self._bytes_per_line(state)
        has_mapper = began and self._request.options.mapper is not False and needs_map(state)
        # An outline has about a byte for each line.
        outline_bytes = min(ledger.count_unread(), room_for(ants)) if has_mapper else 0
        cost = estimate.of(
            self._request.agent, earlier.state if earlier else None, ants, n_bytes, outline_bytes
        )
        work = f"{counted(ants, 'ant')} would read {read:,} lines, and {ledger.count_unread():,} are unread"
        return Audit(
            message=f"{work}. Nothing was written.",
            objective=self._request.objective,
            run_dir=self._where.run_dir,
            baseline=ledger.baseline.run_id if ledger.baseline else None,
            dry_run=True,
            ants=ants,
            coverage=views.coverage(ledger),
            owed=owed(ledger),
            left_out=count_causes(self._left_out),
            left_out_files=self._left_out,
            cost=cost,
            warnings=self._warnings,
            commands={},
            next=self._request.command(),
        )

    def _bytes_per_line(self, state: State) -> float:
        size = sum(os.path.getsize(os.path.join(self._where.root, name)) for name in state.ledger.files)
        return size / max(sum(n_lines for _, n_lines in state.ledger.files.values()), 1)


def _planned(state: State, began: PassBegan | None) -> tuple[int, int]:
    """How many ants a pass would start, and how many lines they would read."""
    if not began:
        return 0, 0
    due, per_ant = owed(state.ledger), state.config.swarm.lines_per_ant
    allowed = shares.ants_left(state) + sum(not ant.result for ant in state.ants.values())
    if began.reads == "again":
        return allowed, allowed * per_ant
    lines = due.n_lines if began.reads == "owed" else due.n_lines + due.never_read
    ants = min(max(ceil(lines / per_ant), 1 if shares.rechecks(state) else 0), allowed)
    return ants, min(ants * per_ant, lines)


def _withdraw_what_is_stuck(tx: Transaction) -> None:
    """Their work is dealt out afresh, by the tree as it is now."""
    state, roll, source = tx.state, roll_call(tx.state, tx.liveness()), Source(tx.layout, tx.state)
    stuck = ants_in(roll, "failed")
    for name in ants_in(roll, "to_start"):
        orders = state.ants[name].orders
        if not orders.digests or len(source.intact(orders)) < len(orders.reading):
            stuck.append(name)
    for name in state.helpers:
        if role_of(name) == "scorer" and not state.is_running(name) and name not in state.requested:
            stuck.append(name)
    if stuck:
        tx.emit(WorkWithdrawn(workers=tuple(stuck), reason="the audit was typed again"))


def _adoption(earlier: LoadedSession, objective: str) -> list[Event]:
    """Another session's record of the tree, and its findings. A survey then follows them as it would our own."""
    ledger, state = earlier.ledger, earlier.state
    files = {
        name: SurveyedFile(digest=found[0], n_lines=found[1], pieces=ledger.pieces.get(name, ()))
        for name, found in ledger.files.items()
    }
    tree: Event = TreeSurveyed(commit=ledger.commit, files=files)
    if not ledger.pieces:  # A session of format 2 recorded only whole files.
        tree = SourceRecorded(commit=ledger.commit, files=ledger.files)
    # Code that was read with another question in mind is not read.
    read, changed = (ledger.read, ledger.changed) if state.objective == objective else ({}, {})
    taken = BaselineTaken(
        run_id=state.run_id,
        uid=state.identity.uid,
        read={name: tuple(ranges) for name, ranges in read.items()},
        changed={name: tuple(ranges) for name, ranges in changed.items()},
    )
    entries = [entry for entry in ledger.entries.values() if entry.has_code or entry.dismissed_by]
    reports = earlier.reports(entries)
    carried = (
        FindingCarried(
            finding=entry.id,
            state=entry.state,
            severity=entry.severity,
            reason=entry.reason,
            dismissed_by=entry.dismissed_by,
            dismissal=entry.dismissal,
            is_outdated=entry.is_outdated,
            reports=tuple(
                replace(reports[number], run_id=reports[number].run_id or state.run_id)
                for number in entry.reports
                if number in reports and (entry.state == "gone" or not ledger.reports[number].is_gone)
            ),
        )
        for entry in entries
    )
    return [tree, taken, *carried]
