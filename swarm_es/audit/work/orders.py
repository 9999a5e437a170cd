"""Choosing the next piece of work, and putting it on the record."""

from collections.abc import Collection
from typing import TYPE_CHECKING

from swarm_es.audit.rules import prompts, shares
from swarm_es.audit.rules.differences import lines_of
from swarm_es.audit.rules.shares import Group
from swarm_es.audit.work import survey
from swarm_es.disk.layout import Layout
from swarm_es.domain.events import OrdersAdded, WorkOrdered, WorkWithdrawn
from swarm_es.domain.findings import verdicts
from swarm_es.domain.findings.ledger import Entry
from swarm_es.domain.findings.records import overlaps
from swarm_es.domain.records import Orders, Role, ant_name
from swarm_es.domain.state import State
from swarm_es.domain.work.workers import worker_name
from swarm_es.engine.goal import Chore
from swarm_es.engine.journal import Journal
from swarm_es.engine.source import Source
from swarm_es.engine.transaction import Batch
from swarm_es.source.measures import file_weight
from swarm_es.source.outline import outline, room_for

if TYPE_CHECKING:
    from swarm_es.audit.work.aiming import Aim

_LEADS_SHARE = 3  # Leads take at most one in this many of an ant's lines.


class Orderer:
    """It keeps the measures of the tree, which are slow to make."""

    def __init__(self) -> None:
        self._weighed: tuple[object, Aim] | None = None
        self._outlined: tuple[object, str] = (None, "")

    def weighing(self, layout: Layout, state: State) -> Chore | None:
        """The slow work of measuring the tree, if it is due. A pass that reads only what is owed needs none."""
        if shares.reach(state) == "owed" or not any(state.ledger.pieces.values()):
            return None
        key = (dict(state.ledger.files), state.aim)
        if self._weighed and self._weighed[0] == key:
            return None
        root, pieces = layout.root(state.identity), dict(state.ledger.pieces)

        def weigh() -> None:
            from swarm_es.audit.work.aiming import Aim

            self._weighed = key, Aim(root, pieces, key[1])

        return weigh

    def _aim(self, layout: Layout, state: State) -> "Aim | None":
        if chore := self.weighing(layout, state):
            chore()
        return self._weighed[1] if self._weighed else None

    def order_ant(self, tx: Batch) -> None:
        """Records one ant's orders. If the files of its part have changed, it records only that."""
        state, ledger, seq = tx.state, tx.state.ledger, tx.state.seq
        source = survey.current(tx, ledger.files.keys() - ledger.pieces.keys())
        if ledger.is_of_files:
            reading, why = self._next_reading(tx, source)
        else:
            reading, why = [], "examining the next topics"
        ranges, topics = shares.by_file(reading), () if ledger.is_of_files else shares.topics(state)
        source = survey.current(tx, ranges)
        if state.seq != seq or not (reading or topics):
            return
        ant_id = ant_name(state.iteration, len(state.ants) + 1)
        rechecks = (
            entry
            for entry in shares.rechecks(state)
            if overlaps(_lines(entry), ranges.get(entry.file or "", ()))
        )
        orders = Orders(
            ant_id=ant_id,
            suggested_path=tuple(topics or list(ranges)[: state.space.max_path_length]),
            why=why,
            edge_preferences={},
            text=prompts.orders_text(state, ant_id, topics, ranges),
            reading=tuple(reading),
            digests=tuple(source.digest(part) for part in reading),
            rechecks=tuple(entry.id for entry in rechecks),
        )
        tx.emit(OrdersAdded(orders=orders))

    def _next_reading(self, tx: Batch, source: Source) -> tuple[Group, str]:
        state, ledger, most = tx.state, tx.state.ledger, tx.state.config.swarm.lines_per_ant
        if owed := shares.pack(ledger, _owed_groups(state, source), most, most):
            return owed, f"reading what has changed: {owed[0].file}"
        if shares.reach(state) == "owed":
            return [], ""
        pointed_at = (shares.readings(one.file, [one.lines]) for one in ledger.leads if one.lines)
        leads = (shares.unread_of(ledger, group) for group in pointed_at)
        room = most // _LEADS_SHARE
        led = shares.pack(ledger, filter(None, leads), room, room)
        why = f"following a lead: {led[0].file}" if led else ""
        room = most - shares.size_of(led)
        if mapped := shares.pack(ledger, shares.mapped_parts(ledger), room, room):
            return shares.tidied([*mapped, *led]), why or f"reading what the mapper chose: {mapped[0].file}"
        if not (aim := self._aim(tx.layout, state)):
            return led, why
        dealt, reason = aim.deal(state, led, room, max(shares.ants_left(state), 1))
        return shares.tidied([*led, *(shares.unread_of(ledger, dealt) if led else dealt)]), why or reason

    def outlining(self, journal: Journal, state: State) -> Chore | None:
        def ahead() -> None:
            self.outline(journal.layout, journal.read_history().state())

        return ahead if self._outlined[0] != _version(state) else None

    def outline(self, layout: Layout, state: State) -> str:
        """Of what is unread, for the mapper."""
        ledger = state.ledger

        def unread(name: str) -> list[tuple[str, int, int]]:
            gaps = ledger.unread(name)
            return [(piece.name, *at) for piece, at in lines_of(ledger.pieces[name]) if overlaps(at, gaps)]

        if self._outlined[0] != _version(state):
            weights = aim.file_weights(state) if (aim := self._aim(layout, state)) else {}
            files = [(name, weights[name], unread(name)) for name in _worth_outlining(state, weights)]
            self._outlined = _version(state), outline(files, room_for(shares.ants_left(state)))
        return self._outlined[1]


def _worth_outlining(state: State, names: Collection[str]) -> Collection[str]:
    """Tests and the like can be most of a tree. They are left out, if the rest is enough for all the ants."""
    main = [name for name in names if file_weight(name, "", state.aim) >= 1]
    unread = state.ledger.count_unread(main)
    return main if unread >= shares.ants_left(state) * state.config.swarm.lines_per_ant else names


def _version(state: State) -> object:
    return state.identity.uid, state.ledger.seq, state.aim


def _lines(entry: Entry) -> tuple[int, int]:
    return entry.line or 1, entry.line or 1


def _owed_groups(state: State, source: Source) -> list[Group]:
    """A finding that is judged again comes with its whole definition. Tests and the like come last."""
    groups = [[part] for part in shares.changed(state.ledger)]
    for entry in shares.rechecks(state):
        if entry.file and not isinstance(text := source.read(entry.file), str):
            whole = survey.page_of(state.ledger, text).definition_at(_lines(entry) if entry.line else None)
            groups.insert(0, shares.readings(entry.file, [whole]))
    return sorted(groups, key=lambda group: (-file_weight(group[0].file, "", state.objective), group[0].file))


def order_helper(tx: Batch, role: Role) -> None:
    """A scorer gets the findings that await one, unless their files have changed: that is recorded instead."""
    state, seq = tx.state, tx.state.seq
    due = verdicts.to_judge(state.ledger) if role == "scorer" else []
    survey.current(tx, (entry.file for entry in due))
    if state.round and state.seq == seq:
        worker = worker_name(role, state.iteration, state.round.n_helpers.get(role, 0) + 1)
        findings = {entry.id: state.ledger.scope_of(entry) for entry in due}
        tx.emit(WorkOrdered(worker=worker, findings=findings))


def withdraw_outdated(tx: Batch, workers: tuple[str, ...]) -> None:
    """No ant is started on a part that is not as it was. The part stays owed."""
    source = Source(tx.layout, tx.state)
    ants = [tx.state.ants[name].orders for name in workers if name in tx.state.ants]
    if outdated := tuple(one.ant_id for one in ants if len(source.intact(one)) < len(one.reading)):
        tx.emit(WorkWithdrawn(workers=outdated, reason="its text has changed"))
