"""Choosing what an audit must do (start, resume, spend a higher budget, or repeat its answer), and doing it."""

import os
from collections.abc import Callable
from math import ceil, inf

from swarm_es.commands.create import init
from swarm_es.commands.failures import EXPECTED, explain
from swarm_es.commands.locator import open_journal
from swarm_es.disk import files
from swarm_es.disk.layout import CONFIG, Layout
from swarm_es.domain import documents
from swarm_es.domain.config import Swarm
from swarm_es.domain.documents import counted
from swarm_es.domain.errors import InvalidInput
from swarm_es.domain.findings import baseline, views
from swarm_es.domain.findings.events import BaselineTaken
from swarm_es.domain.findings.fold import fold
from swarm_es.domain.findings.ledger import Baseline, Ledger
from swarm_es.domain.replies import Report
from swarm_es.domain.views import ant_counts
from swarm_es.domain.work.cost import Cost
from swarm_es.engine import config_edits, findings
from swarm_es.engine.reporting import report
from swarm_es.engine.reporting.book import Book
from swarm_es.engine.transaction import changing
from swarm_es.projections.render import as_json
from swarm_es.runner.audit import estimate
from swarm_es.runner.audit.reply import Audit, conclude, stopping_budget
from swarm_es.runner.audit.request import HELP, Request
from swarm_es.runner.audit.series import Series, book_in, open_baseline, open_book
from swarm_es.source.discovery import count_causes, discover
from swarm_es.source.project import Project

MAX_DEFAULT_ANTS = 12
_LINES_PER_ANT = Swarm().lines_per_ant


def audit(request: Request, run: Callable[[str], Report]) -> Audit:
    """`run` drives the session in a run dir to its end."""
    try:
        return _Auditor(request, run).audit()
    except EXPECTED as error:
        raise explain(error, None) from None


class _Auditor:
    def __init__(self, request: Request, run: Callable[[str], Report]) -> None:
        request.check()
        self._request, self._run, self._root = request, run, request.root()
        self._files, left_out = discover(Project(self._root), request.paths_in(self._root))
        self._left_out = count_causes(left_out)
        self._series = Series(request, self._root)
        named = open_baseline(request.baseline) if request.baseline else None
        # When the command that read on comes again, the last session has its baseline, and all that was done since.
        self._named = None if named and self._series.has_gone_past(named) else named

    def audit(self) -> Audit:
        sessions = self._series.sessions()
        run_dir, last = next(sessions, ("", None))
        if last and not last.state.is_terminal:
            if last.state.iteration:
                return self._resume(run_dir, last)
            _, before = next(sessions, ("", None))  # It was cut off before its first ant.
            return self._start(run_dir, self._named or before)
        has_answer = last and last.state.lifecycle not in ("failed", "abandoned")
        if last and has_answer and self._has_our_baseline(last) and not self._changed_since(last):
            if ants := self._ants_held_back(last):
                return self._spend_more(run_dir, last, ants)
            return self._repeat(run_dir, last)
        return self._start(self._series.next_run_dir(), self._named or last)

    def _has_our_baseline(self, book: Book) -> bool:
        built_on = book.ledger.baseline.uid if book.ledger.baseline else None
        return self._named is None or self._named.state.identity.uid == built_on

    def _changed_since(self, book: Book) -> int:
        return baseline.Changes(book.ledger.files, self._files).n_files

    def _ants_for(self, ledger: Ledger, done: int = 0) -> int:
        """How many are still to run. By default, those that read the rest once."""
        if self._request.ants:
            return self._request.ants - done
        return min(ceil(ledger.count_unread() / _LINES_PER_ANT), MAX_DEFAULT_ANTS - done)

    def _ants_held_back(self, last: Book) -> int:
        """Those for which a finished audit had no money, if this call has more."""
        state, max_usd = last.state, self._request.options.get("max_usd")
        was_raised = max_usd and max_usd > (state.config.convergence.max_usd or inf)
        if state.phase == "completed" and was_raised and stopping_budget(state):
            return max(self._ants_for(last.ledger, ant_counts(state).accepted), 0)
        return 0

    def _spend_more(self, run_dir: str, last: Book, ants: int) -> Audit:
        """The same session goes on, since a budget covers all of it."""
        if self._request.dry_run:
            return self._preview(run_dir, last.ledger, ants, last, "go on with an audit")
        layout, state = Layout.of_run(run_dir), last.state
        limits = {
            "max_iterations": state.iteration + ceil(ants / state.config.swarm.n_ants),
            "budget_usd": self._request.options["max_usd"],
        }
        with changing(open_journal(layout), self._request.actor) as tx:
            config_edits.set_keys(tx, swarm={"max_ants": state.n_ants_closed + ants}, convergence=limits)
        return self._run_to_end(run_dir, "The audit went on with its higher budget.")

    def _repeat(self, run_dir: str, last: Book) -> Audit:
        if last.state.phase == "completed" and last.state.report_seq and not self._request.dry_run:
            report.write_files(Layout.of_run(run_dir), last.history, last.state.report_seq, only_missing=True)
        message = "No ant ran: no file has changed since the last audit, whose findings these are."
        return conclude(self._request, run_dir, last.state, report.build(last), self._left_out, message, ())

    def _resume(self, run_dir: str, last: Book) -> Audit:
        state, total = last.state, last.state.config.swarm.max_ants or 0
        if self._request.dry_run:
            left = max(total - state.n_ants_closed - len(state.results), 0)
            return self._preview(run_dir, last.ledger, left, last, "resume an audit")
        warnings = []
        if self._request.ants not in (None, total):
            warnings.append(f"--ants was not applied: this audit was started with {total}.")
        if not self._has_our_baseline(last):
            warnings.append("--baseline was not applied: this audit was started without it.")
        return self._run_to_end(run_dir, "The audit was resumed, and is complete.", *warnings)

    def _start(self, run_dir: str, earlier: Book | None) -> Audit:
        foreseen = Ledger(files=dict(self._files))
        if not foreseen.count_unread():
            causes = ", ".join(f"{count} {cause}" for cause, count in self._left_out.items())
            message = (
                f"There is no text to read in {documents.listing(map(documents.brief, self._request.paths))}."
            )
            raise InvalidInput("nothing_to_read", message + (causes and f" Left out: {causes}."), HELP)
        if earlier:
            fold(foreseen, self._baseline_event(earlier, foreseen))
        ants = self._ants_for(foreseen) or 1
        if self._request.dry_run:
            return self._preview(run_dir, foreseen, ants, earlier, "start an audit")
        self._create(Layout.of_run(run_dir), ants, earlier)
        message = "The audit is complete."
        if earlier:
            message += f" {counted(self._changed_since(earlier), 'file')} had changed since its baseline."
        return self._run_to_end(run_dir, message)

    def _create(self, layout: Layout, ants: int, earlier: Book | None) -> None:
        """Each step can be repeated, so a kill at any point loses nothing."""
        journal, config = open_journal(layout), self._request.config(self._root, ants)
        if book_in(layout):
            files.replace(layout.path(CONFIG), [as_json(config)], durable=True)
        else:
            init.init(journal, config, "", None, self._request.actor, dry_run=False, root=self._root)
        with changing(journal, self._request.actor) as tx:
            if error := config_edits.take_in(tx):
                raise error
            if earlier and not tx.state.ledger.baseline and not tx.state.iteration:
                findings.record_source(tx)
                tx.emit(self._baseline_event(earlier, tx.state.ledger))
                findings.carry_over(tx, earlier)

    def _baseline_event(self, earlier: Book, ledger: Ledger) -> BaselineTaken:
        origin = Baseline(run_id=earlier.state.run_id, uid=earlier.state.identity.uid)
        changes = baseline.Changes(earlier.ledger.files, ledger.files)
        # Code that was read with another question in mind is not read.
        return baseline.take(
            origin, earlier.ledger, changes, earlier.state.objective == self._request.objective
        )

    def _run_to_end(self, run_dir: str, message: str, *warnings: str) -> Audit:
        done = self._run(run_dir)
        book = open_book(layout := Layout.of_run(run_dir))
        if baseline.Changes(book.ledger.files, findings.survey(layout, book.state)).n_files:
            warnings += ("Files have changed since they were read. Repeat the command to read them.",)
        return conclude(self._request, run_dir, book.state, done, self._left_out, message, warnings)

    def _preview(self, run_dir: str, ledger: Ledger, ants: int, earlier: Book | None, action: str) -> Audit:
        unread = ledger.count_unread()
        work = f"would read {min(ants * _LINES_PER_ANT, unread):,} of {counted(unread, 'unread line')}"
        return Audit(
            message=f"This would {action}: {counted(ants, 'ant')} {work}. Nothing was written.",
            objective=self._request.objective,
            run_dir=run_dir,
            baseline=ledger.baseline.run_id if ledger.baseline else None,
            dry_run=True,
            ants=ants,
            coverage=views.coverage(ledger),
            left_out=self._left_out,
            cost=(estimate.from_experience(earlier.state, ants) if earlier else None) or self._guess(ants),
            commands={},
            next=self._request.command(self._request.baseline),
        )

    def _guess(self, ants: int) -> Cost | None:
        if not (agent := self._request.agent):
            return None
        size = sum(os.path.getsize(os.path.join(self._root, name)) for name in self._files)
        lines = sum(n_lines for _, n_lines in self._files.values())
        return estimate.from_size(agent, ants, size * _LINES_PER_ANT / max(lines, _LINES_PER_ANT))
