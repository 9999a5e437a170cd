"""`view`: the whole session as one HTML file."""

import os
import re
from pathlib import Path

from swarm_es.commands import streams, timeline
from swarm_es.disk import files
from swarm_es.disk.layout import Layout, StrPath
from swarm_es.domain.errors import InvalidInput
from swarm_es.domain.replies import Written
from swarm_es.engine import report
from swarm_es.engine.journal import Journal
from swarm_es.engine.loaded import LoadedSession
from swarm_es.projections.view import overview, page, replay

_AGAIN = ("view", "--output", "FILE.html")
_MAX_NAME_BYTES = 150
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)


def view(journal: Journal, output: StrPath | None) -> Written:
    state, history = journal.read_state()
    path = os.path.abspath(_file_name(state.run_id) if output is None else output)
    _check_output(journal.layout, path)
    foreign = streams.plain(
        timeline.events(journal, timeline.Filter(types=["message.foreign"]), follow=False, foreign=True)
    )
    loaded = LoadedSession(state, history)
    html = page.render(
        overview.build(history, state, loaded.ledger, report.build(journal, loaded), loaded.reports),
        replay.build(journal.layout, state, loaded.ledger, history.commits(), foreign),
    )
    files.replace(os.path.realpath(path), [html])  # Through a link, not over it.
    return Written(command="view", folder=os.path.dirname(path), written=(path,))


def _file_name(run_id: str) -> str:
    name = re.sub(r"[^\w.-]+", "-", run_id).encode()[:_MAX_NAME_BYTES].decode(errors="ignore").strip(".-")
    return f"run-{name}.html" if _WINDOWS_DEVICE.match(name) else f"{name or 'session'}.html"


def _check_output(layout: Layout, path: str) -> None:
    if os.path.exists(path) and not os.path.isfile(path):
        raise InvalidInput("invalid_output", f"{path} is a folder or a device, not a file.", _AGAIN)
    places = filter(None, (layout.session, layout.outputs, layout.archive, layout.run_file))
    # No file of a session ends in .html. Any other name may be one of them, now or later.
    named = [name for name in (Path(path), Path(os.path.realpath(path))) if name.suffix != ".html"]
    for place in places:
        if any(_is_same(place, part) for name in named for part in (name, *name.parents)):
            message = f"{path} may be one of the session's own files. Among those, view writes only .html."
            raise InvalidInput("invalid_output", message, _AGAIN)


def _is_same(place: str, path: Path) -> bool:
    try:
        return path.samefile(place)  # Also where a file system ignores case.
    except OSError:
        return os.path.realpath(path) == os.path.realpath(place)
