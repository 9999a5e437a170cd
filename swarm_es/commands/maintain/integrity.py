"""`verify` and `rebuild`."""

from swarm_es.disk import files
from swarm_es.disk.layout import CONFIG, FOLDERS
from swarm_es.domain.config_check import to_document
from swarm_es.domain.errors import InvalidInput, RuntimeFailure
from swarm_es.domain.replies import Verified, Written
from swarm_es.domain.session.hand_edits import dispute
from swarm_es.engine import lifecycle
from swarm_es.engine.journal import Journal
from swarm_es.engine.reporting import report
from swarm_es.engine.transaction import changing
from swarm_es.maestro.message_file import MESSAGES
from swarm_es.maestro.messages import restore_messages
from swarm_es.maestro.plugin import SHARED_FILES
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
            tx.emit(dispute(None))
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
