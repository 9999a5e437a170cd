"""Looking at the tree, and working out the events that bring the ledger up to date with it."""

from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache, lru_cache, partial
from typing import NamedTuple

from msgspec.structs import replace

from swarm_es.audit.rules import change, following
from swarm_es.audit.rules.change import Version
from swarm_es.audit.rules.differences import Changes, Cut
from swarm_es.audit.rules.page import Page
from swarm_es.disk.layout import Layout
from swarm_es.domain.config import as_list
from swarm_es.domain.findings.events import LedgerEvent
from swarm_es.domain.findings.ledger import Ledger
from swarm_es.domain.findings.records import CheckedReport
from swarm_es.domain.state import State
from swarm_es.engine.source import Source
from swarm_es.engine.transaction import Batch
from swarm_es.source import definitions, git
from swarm_es.source.discovery import Discovery
from swarm_es.source.globs import Globs, node_files
from swarm_es.source.project import Project, Unreadable, is_secret
from swarm_es.source.text import Text


class Scope(NamedTuple):
    """What a survey goes by, besides the config."""

    exclude: Sequence[str]
    base: str | None
    has_scorer: bool
    is_rough: bool = False
    """Each file is one piece. That is quick, and tells as well how much a first pass would read."""

    @classmethod
    def of(cls, state: State) -> "Scope":
        last = state.ledger.last_pass
        return cls(last.exclude if last else (), state.ledger.base, state.needs_scorer)


class Survey(NamedTuple):
    ledger_seq: int
    """The events follow from the ledger as it was then."""
    events: list[LedgerEvent]
    left_out: dict[str, str]
    warnings: tuple[str, ...]


def survey(layout: Layout, state: State, scope: Scope | None = None) -> Survey:
    """Only the files that differ from the record are cut. By default the scope is that of the last pass."""
    ledger, scope = state.ledger, scope or Scope.of(state)
    (files, left_out), warnings = _list(Source(layout, state).project, state, scope.exclude)
    project = Project(layout.root(state.identity), named=files.keys() | state.space.index.keys())
    if scope.base:
        cuts, texts, left_out = _cut_the_change(project, scope.base, files, left_out)
        files = {name: files[name] for name in cuts}
        for name in [name for name in cuts if is_recorded(ledger, texts[name])]:
            if cuts[name].is_recorded_as(ledger.pieces[name]):
                del cuts[name]
        cuts = dict(sorted(cuts.items()))
    else:
        cuts, texts = {}, {}
        new = [name for name in files if ledger.files.get(name) != files[name] or name not in ledger.pieces]
        for text in _texts(project, new):
            cuts[text.name] = Cut(text.digest, text.n_lines, _uncut(text) if scope.is_rough else _cut(text))
            if ledger.reports:
                texts[text.name] = text
    changes = Changes(ledger, cuts, [name for name in ledger.files if name not in files])

    @cache
    def page(name: str, may_be_outside: bool) -> Page | None:
        if name in cuts:
            return Page(texts[name], cuts[name].pieces, changes.ids[name])
        return next((page_of(ledger, text) for text in _texts(project, [name] * may_be_outside)), None)

    commit = project.commit() if files or scope.base else ledger.commit
    events = following.reconcile(ledger, changes, page, commit, scope.has_scorer)
    return Survey(ledger.seq, events, left_out, warnings)


def _texts(project: Project, names: Iterable[str]) -> Iterator[Text]:
    for name in names:
        with suppress(Unreadable):  # It has gone since it was listed.
            yield project.read(name)


def _cut_the_change(
    project: Project, base: str, files: Container[str], left_out: dict[str, str]
) -> tuple[dict[str, Cut], dict[str, Text], dict[str, str]]:
    """The files that differ from a commit, and those of them that are left out."""
    earlier = git.changed_since(project.root, base)
    texts = {text.name: text for text in _texts(project, (name for name in earlier if name in files))}
    olds = {
        name: git.text_at(project.root, base, old)
        for name, old in earlier.items()
        if old and (name in texts or not project.has(name))
        if old == name or not is_secret(project.path_of(old))  # Its lines would be shown as removed.
    }
    before = {name: Version(old.lines, _cut(old)) for name, old in olds.items() if old}
    touched = change.compare(before, {name: Version(text.lines, _cut(text)) for name, text in texts.items()})
    cuts = {name: Cut(text.digest, text.n_lines, *touched[name]) for name, text in texts.items()}
    near = {"/".join(name.split("/")[:depth]) for name in earlier for depth in range(1, name.count("/") + 2)}
    still_there = {name for name, cut in cuts.items() if cut.pieces}
    deleted = {name: "deleted" for name in before if before[name].pieces and name not in still_there}
    return cuts, texts, {name: cause for name, cause in left_out.items() if name in near} | deleted


def _list(project: Project, state: State, exclude: Sequence[str]) -> tuple[Discovery, tuple[str, ...]]:
    space = state.config.task_space
    if not space.auto_discover_from:
        return Discovery(node_files(project, state.space, state.ledger.files), {}), ()
    globs = Globs(project, replace(space, exclude=(*as_list(space.exclude), *exclude)))
    return globs.texts(), tuple(globs.warnings())


def _uncut(text: Text) -> Sequence[definitions.Piece]:
    whole = (1, text.n_lines)
    return [definitions.Piece(*whole, "", text.digest, whole, text.digest)] if text.unmasked.strip() else []


def _cut(text: Text) -> Sequence[definitions.Piece]:
    if not (pieces := _known_pieces(text.name, text.digest)):
        pieces[:] = definitions.cut(text.name, text.lines)
    return pieces


@lru_cache(maxsize=4096)
def _known_pieces(name: str, digest: str) -> list[definitions.Piece]:
    """`_cut` fills it. So the pieces are remembered, and the text is not."""
    return []


def is_recorded(ledger: Ledger, text: Text) -> bool:
    return text.name in ledger.pieces and ledger.files[text.name][0] == text.digest


def page_of(ledger: Ledger, text: Text) -> Page:
    pieces = _cut(text)
    ids = [piece.id for piece in ledger.pieces[text.name]] if is_recorded(ledger, text) else []
    return Page(text, pieces, ids if len(ids) == len(pieces) else None)


def current(tx: Batch, names: Iterable[str | None]) -> Source:
    """If one of these files has changed, the ledger first catches up with the whole tree."""
    source, ledger = Source(tx.layout, tx.state), tx.state.ledger

    def has_changed(name: str) -> bool:
        if isinstance(text := source.read(name), str):
            return name in ledger.files
        return text.name in ledger.files and not is_recorded(ledger, text)

    if not any(map(has_changed, set(filter(None, names)))):
        return source
    tx.emit_any(*survey(tx.layout, tx.state).events)
    return Source(tx.layout, tx.state)


def _page(ledger: Ledger, source: Source, name: str) -> Page | None:
    return None if isinstance(text := source.read(name), str) else page_of(ledger, text)


class Placer:
    """Gives reports their sites."""

    def __init__(self, ledger: Ledger, source: Source) -> None:
        self._ledger, self.page = ledger, cache(partial(_page, ledger, source))

    def place(self, report: CheckedReport) -> CheckedReport:
        spot = report.spot
        if spot.problem or not (page := spot.file and self.page(spot.file)):
            return replace(report, is_older=bool(self._ledger.base) and report.claim.introduced is False)
        lines = (spot.line, spot.last_line) if spot.line and spot.last_line else None
        edits = self._ledger.edits.get(page.file.name, ())
        is_older = bool(self._ledger.base) and change.is_older(report, edits, page.definition_at(lines))
        return replace(report, site=page.site_at(lines), is_older=is_older)
