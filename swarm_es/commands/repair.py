"""`verify`, `rebuild` and `repair`: checking and mending the log and its projections."""

from collections import Counter

from msgspec.structs import replace

from swarm_es.disk import files, platform
from swarm_es.disk.layout import CONFIG, FOLDERS, SESSION_FILE, Layout, protect_from_git
from swarm_es.domain import documents
from swarm_es.domain.config_check import to_document
from swarm_es.domain.errors import ChoiceNeeded, InvalidInput, Refused, RuntimeFailure
from swarm_es.domain.events import DisputeChanged, Event, LogRepaired, OrdersAdded, ResultAccepted
from swarm_es.domain.records import result_file_name
from swarm_es.domain.replies import Repaired, Verified, Written
from swarm_es.domain.state import State
from swarm_es.domain.work.results import is_ant_id
from swarm_es.engine import lifecycle, report
from swarm_es.engine.journal import Journal, wrong_run
from swarm_es.engine.transaction import Draft, changing
from swarm_es.log.chain import LogDamaged
from swarm_es.log.history import History
from swarm_es.log.salvage import Salvage
from swarm_es.maestro.message_file import MESSAGES
from swarm_es.maestro.messages import restore_messages
from swarm_es.maestro.plugin import SHARED_FILES
from swarm_es.observe.json_files import named_head, read_session_file, session_files_head
from swarm_es.projections.render import as_json


def verify(journal: Journal, head: str | None) -> Verified:
    """`head` is a hash from an earlier `verify`. The log may have grown since, but must pass through it."""
    if head is not None and (len(head) != 64 or head.strip("0123456789abcdefABCDEF")):
        raise InvalidInput("invalid_usage", "A head is the 64 hex digits that verify printed.", ("verify",))
    with journal.reading(whole_chain=True):
        history, torn_bytes = journal.history(), journal.log.torn_bytes
    if head is not None and head.lower() != history.head.hash and head.lower() not in history.hashes():
        message = f"No line of the log has the hash {head}: it was cut short, rewritten or replaced."
        raise RuntimeFailure("head_not_found", message, ("log",))
    return Verified(events=history.head.seq, head=history.head.hash, torn_bytes=torn_bytes)


def rebuild(journal: Journal, actor: str) -> Written:
    """Makes every projection again from the log alone, and settles a disputed hand edit."""
    layout = journal.layout
    with changing(journal, actor, whole_chain=True) as tx:
        state = tx.state
        if state.dispute:
            tx.emit(DisputeChanged(claim=None))
            lifecycle.record_health(tx)
        journal.projector.start_over()
        written = tx.commit(strict=True)
        if files.stamp(layout.path(CONFIG)) is None:
            document = to_document(state.config, state.settings.unknown_keys)
            files.replace(layout.path(CONFIG), [as_json(document)], durable=True)
            written.append(CONFIG)
        if restore_messages(journal, journal.history()):
            written.append(MESSAGES)
        if state.report_seq:
            written += report.write_files(journal, only_missing=True)
    skipped = tuple(
        folder for folder in dict.fromkeys((*FOLDERS, *SHARED_FILES)) if layout.behind_link(f"{folder}/file")
    )
    return Written(command="rebuild", folder=layout.session, written=tuple(written), skipped=skipped)


def repair(journal: Journal, actor: str, confirm: str | None) -> Repaired:
    journal = journal.twin()
    journal.lock(write=True)
    try:
        salvage = Salvage(journal.log)
        if not salvage.is_converted:
            return _repair(journal, salvage, actor, confirm)
        journal.log.restore_line_endings()  # It loses nothing, so it needs no confirmation.
        protect_from_git(journal.layout)
        repaired = _repair(journal, Salvage(journal.log), actor, confirm)
        return replace(repaired, damage=repaired.damage or str(salvage.damage))
    finally:
        journal.release()


def _repair(journal: Journal, salvage: Salvage, actor: str, confirm: str | None) -> Repaired:
    layout, n_good = journal.layout, salvage.good.head.seq
    draft = Draft(journal, actor, salvage.good)
    damage = salvage.damage or _shortfall(layout, salvage.good, draft.state)
    if damage is None:
        platform.sync_folder(layout.path(".msg"))  # This may repeat a repair whose last sync failed.
        return Repaired(damage=None, events_kept=n_good)
    lost_events = list(salvage.lost_events())
    if not n_good:
        message = (
            f"The log's {damage}, so nothing can be salvaged. Move it away; import reads the projections."
        )
        raise Refused("nothing_to_salvage", message, ("import", layout.session))
    if journal.run_id not in (None, draft.state.run_id):
        raise wrong_run(journal.run_id, draft.state)
    lost, mark = salvage.lost_types(), salvage.digest()
    _require_confirmation(confirm, documents.digest(["repair", layout.session, mark]), damage, n_good, lost)
    kept_as = f".msg/damaged-{damage.line}-{mark[:8]}.jsonl"
    salvage.keep_copy(layout.path(kept_as))
    _write_as_files(layout, draft.state, lost_events)
    lost_head = session_files_head(layout)
    draft.emit(LogRepaired(damage=str(damage), lines_lost=lost.total(), kept_as=kept_as, lost_head=lost_head))
    draft.install()
    return Repaired(
        damage=str(damage), events_kept=n_good, lines_lost=lost.total(), kept_as=layout.path(kept_as)
    )


def _shortfall(layout: Layout, good: History, state: State) -> LogDamaged | None:
    """A log may be sound as far as it goes, and still lack commits that team-session.json was made from."""
    head = named_head(read_session_file(layout))
    try:
        if head and good.head.seq and head.hash not in state.lost_heads:
            good.require(head, SESSION_FILE)
    except LogDamaged as damage:
        return damage
    return None


def _write_as_files(layout: Layout, state: State, lost: list[Event]) -> None:
    """Results beyond the damage are paid for, so each becomes a result file, to be taken up in its turn.

    An ant whose orders are lost may get another part this time, so its file says which text it has read.
    """
    ordered = {event.orders.ant_id: event.orders.digests for event in lost if isinstance(event, OrdersAdded)}
    for event in (event for event in lost if isinstance(event, ResultAccepted)):
        path, body = layout.output(result_file_name(event.ant_id)), event.result.body
        if not event.result.path and event.ant_id not in state.ants:
            body = body | {"text_digests": ordered.get(event.ant_id, ())}
        if is_ant_id(event.ant_id) and not files.stamp(path):
            files.replace(path, [as_json(body)], durable=True)


def _require_confirmation(
    confirm: str | None, token: str, damage: LogDamaged, n_good: int, lost: Counter[str]
) -> None:
    if confirm is None:
        kinds = documents.listing(f"{count} {kind}" for kind, count in lost.most_common())
        message = (
            f"The log's {damage}. Events 1 to {n_good} can be kept, and {lost.total()} lines would be set "
            f"aside{f' ({kinds})' if kinds else ''}. The damaged file is kept too."
        )
        detail = {"line": damage.line, "events_kept": n_good, "lost": dict(lost), "confirm": token}
        raise ChoiceNeeded("confirmation_needed", message, ("repair", "--confirm", token), **detail)
    if confirm != token:
        raise Refused(
            "guard_refused", "The token is for something else, or the log has changed.", ("repair",)
        )
