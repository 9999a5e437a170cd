"""Keeping the projections in step with the log."""

from swarm_es.disk import files, platform
from swarm_es.disk.layout import FOLDERS, SESSION_FILE, protect_from_git
from swarm_es.domain.events import IterationClosed
from swarm_es.log.log import Log
from swarm_es.observe.json_files import JsonFile, named_head, named_run_dir, read_session_file
from swarm_es.projections import render, writer

_NO_FILE = JsonFile(item=SESSION_FILE)


class Projector:
    """team-session.json is written last, so the head that it names says how far all of them have got."""

    def __init__(self, log: Log) -> None:
        self._log, self._layout = log, log.layout
        self._stamp: files.Stamp | None = None
        self._seq: int | None = None
        self.session_file = _NO_FILE
        """Its content, unless it is known to hold no edit."""

    def notice_changes(self) -> None:
        stamp = files.stamp(self._layout.session_file)
        if stamp != self._stamp:
            self.session_file = read_session_file(self._layout)
            head = named_head(self.session_file)
            if head and head.hash in self._log.state.lost_heads:
                self.session_file = _NO_FILE
            elif head:
                self._log.require(head, SESSION_FILE)
            self._stamp, self._seq = stamp, None

    def take_stock(self) -> None:
        """Before a writer stages anything: finds out how far the projections have got."""
        if self._seq is not None or not self._log.seq:
            return
        state, head = self._log.state, named_head(self.session_file)
        if head is None or head.seq < state.changed_seq:
            # Whoever left them behind may also have died before the log's name was safely on disk.
            platform.sync_folder(self._layout.path(".msg"))
            self._seq = 0
        else:
            has_moved = named_run_dir(self.session_file) != render.run_dir_of(self._layout, state)
            self._seq = head.seq if not has_moved and writer.look_whole(self._layout, state) else 0

    def note_unedited(self) -> None:
        """So that it is not compared again until it changes."""
        self.session_file = _NO_FILE

    def start_over(self) -> None:
        self._seq = 0

    @property
    def starts_over(self) -> bool:
        return not self._seq

    @property
    def is_behind(self) -> bool:
        state = self._log.state
        return (self._seq or 0) < state.changed_seq and state.phase != "archived"

    def write(self) -> list[str]:
        """Returns the projections that changed."""
        if not self.is_behind:
            return []
        layout, state, history = self._layout, self._log.state, self._log.history()
        if self.starts_over:
            for folder in FOLDERS:
                files.make_folder(layout.path(folder), durable=True)
            files.make_folder(layout.outputs)
            protect_from_git(layout)
            writer.remove_surplus(layout, state)
        head = history.up_to(state.changed_seq).head
        changed = writer.changed_since(
            layout, state, head, self._seq or 0, lambda: history.of_type(IterationClosed)
        )
        written = writer.write(layout, changed)
        self._seq, self._stamp, self.session_file = head.seq, files.stamp(layout.session_file), _NO_FILE
        return written
