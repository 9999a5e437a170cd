"""`cleanup`: archiving a finished session's own files, and only then removing them."""

import contextlib
import os

from swarm_es.disk import archive, files, platform
from swarm_es.disk.layout import LOG, OWN_FILES, Layout, own_files
from swarm_es.domain.errors import Refused
from swarm_es.domain.replies import Cleaned
from swarm_es.engine import lifecycle
from swarm_es.engine.journal import Journal
from swarm_es.engine.transaction import changing
from swarm_es.log.log import Commit
from swarm_es.maestro.plugin import SHARED_FILES, keep_meta_in_step


def cleanup(journal: Journal, actor: str, reason: str, confirm: str | None) -> Cleaned:
    layout = journal.layout
    try:
        with changing(journal, actor, audited=True, whole_chain=True) as tx:
            listed = list(own_files(layout, tx.state.iteration, SHARED_FILES))
            lifecycle.attempt(
                tx, "cleanup", reason=reason, confirm=confirm, remove=listed, archive=layout.archive
            )
    except Refused as refusal:
        if refusal.code != "archived":  # Else it was confirmed before, and perhaps cut short.
            raise
    removed = _pack_and_remove(journal)
    _remove_empty_folders(layout)
    return Cleaned(archive=layout.archive, removed=tuple(removed))


def _pack_and_remove(journal: Journal) -> list[str]:
    """An archived session takes no more events, so this needs the lock but no transaction."""
    layout = journal.layout
    try:
        journal.acquire(write=True)
    except Refused:  # Only the archive is left.
        journal.read_history(whole_chain=True)
        return []
    try:
        journal.log.append(Commit())  # Whoever recorded the transition may have died before syncing it.
        keep_meta_in_step(layout, journal.state)
        names = list(own_files(layout, journal.state.iteration, SHARED_FILES))
        if not os.path.exists(layout.archive):
            _sync_folders(layout)
            archive.pack(layout.archive, layout.session, dict.fromkeys([*names, LOG]))
        for folder in (os.path.dirname(layout.archive), os.path.dirname(layout.session)):
            platform.sync_folder(folder)  # If this is a repeat, the first try may have died before these.
        removed = archive.unchanged_since_packed(layout.archive, layout.session, names)
        # The log goes last, and only once the rest is gone for good: while it is there, a repeat finishes the job.
        for batch in ([name for name in removed if name != LOG], [name for name in removed if name == LOG]):
            for name in batch:
                files.remove(layout.path(name))
            _sync_folders(layout)
        return removed
    finally:
        journal.release_and_close()


def _sync_folders(layout: Layout) -> None:
    for folder in filter(os.path.isdir, map(layout.path, (*OWN_FILES, *SHARED_FILES))):
        platform.sync_folder(folder)


def _remove_empty_folders(layout: Layout) -> None:
    for folder in filter(None, (*OWN_FILES, *SHARED_FILES, "artifacts")):
        if not layout.behind_link(folder):
            with contextlib.suppress(OSError):  # It holds something that is not ours.
                os.rmdir(layout.path(folder))
