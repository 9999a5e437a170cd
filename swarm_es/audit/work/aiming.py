"""Measures the files, and gives the dealer those measures together with what the ledger knows."""

import heapq
import posixpath
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress

import numpy as np

from swarm_es.audit.rules.dealer import Clues, Dealer, Known, Stretches, runs_of
from swarm_es.audit.rules.shares import Group, by_file
from swarm_es.colony.terrain import ETA_POWER
from swarm_es.domain.findings.ledger import Ledger
from swarm_es.domain.findings.records import KnownPiece, without
from swarm_es.domain.records import Reading
from swarm_es.domain.state import State
from swarm_es.source import measures, prior
from swarm_es.source.imports import Imports
from swarm_es.source.index import Index
from swarm_es.source.project import Project, Unreadable

# How much a finding says of the code around it.
SEVERITY = {"critical": 2.0, "high": 1.5, "medium": 1.0, "low": 0.5}
UNCHECKED = 0.7
MAX_FOLLOWED = 20  # files whose imports draw ants: those of many more would be the whole project
FILE_SHARE = 0.5  # of a stretch's density and match: one is a small sample, and a file is best read together
NEWS_SHARE = 20  # In a long pass, the dealer hears of the results once they are one in this many.


class Aim:
    """The measures of one version of the tree. Making them reads all of it."""

    def __init__(self, root: str, pieces: Mapping[str, Sequence[KnownPiece]], objective: str) -> None:
        self._names = sorted(pieces)
        self._numbers = {name: number for number, name in enumerate(self._names)}
        self._project, self._imports = Project(root, frozenset(pieces)), Imports(self._names)
        self._folders = np.unique([posixpath.dirname(name) for name in self._names], return_inverse=True)[1]
        self._stretches = self._weigh(pieces, objective)
        self._imported: dict[str, set[str]] = {}
        self._dealer: Dealer | None = None
        self._fits: object = None
        self._n_results = 0

    def _weigh(self, pieces: Mapping[str, Sequence[KnownPiece]], objective: str) -> Stretches:
        rows, rates, weights, seams = [], [], [], {}
        with closing(Index(objective)) as index:
            for number, name in enumerate(self._names):
                ends, lines = [piece.last_line for piece in pieces[name]], self._lines(name)
                runs, seams[number] = runs_of(ends), [end + 1 for end in ends[:-1]]
                bodies = ["\n".join(lines[first - 1 : last]) for first, last in runs]
                sizes = [last - first + 1 for first, last in runs]
                own = [measures.density(name, body, size) for body, size in zip(bodies, sizes, strict=True)]
                of_file = sum(rate * size for rate, size in zip(own, sizes, strict=True)) / max(sum(sizes), 1)
                rows += [(number, first, last) for first, last in runs]
                rates += [FILE_SHARE * of_file + (1 - FILE_SHARE) * rate for rate in own]
                weights += [measures.file_weight(name, "\n".join(lines[:30]), objective)] * len(runs)
                for body in bodies:
                    index.add(name, body)
            pull = prior.pull_of(index.match(), np.array(weights))
        file, first_line, last_line = np.array(rows, dtype=np.int64).reshape(-1, 3).T
        best_of_file = np.zeros(len(self._names))
        np.maximum.at(best_of_file, file, pull)
        pull = FILE_SHARE * best_of_file[file] + (1 - FILE_SHARE) * pull
        log_eta = ETA_POWER * (np.log(rates) + np.log(weights) + pull)
        return Stretches(file, first_line, last_line, log_eta, pull > prior.PULL * prior.SPECIFIC**2, seams)

    def _lines(self, name: str) -> list[str]:
        """They are only measured, so they need no masking."""
        with suppress(Unreadable):
            return self._project.read(name).unmasked.split("\n")
        return []

    def file_weights(self, state: State) -> dict[str, float]:
        """Each file's best stretch."""
        stretches, best = self._with_heuristic(state), np.full(len(self._names), -np.inf)
        np.maximum.at(best, stretches.file, stretches.log_eta)
        return dict(zip(self._names, best.tolist(), strict=True))

    def _with_heuristic(self, state: State) -> Stretches:
        space, stretches = state.space, self._stretches
        heuristic = np.log([space.weights.get(space.index[name], 1.0) for name in self._names])
        return stretches._replace(log_eta=stretches.log_eta + heuristic[stretches.file])

    def deal(self, state: State, taken: Group, n_lines: int, ants_left: int) -> tuple[Group, str]:
        """What the next ant reads besides what it has `taken`, and why."""
        n_ants, n_before = state.config.swarm.n_ants, state.n_ants_closed + len(state.ants)
        epoch = (state.identity.uid, state.iteration, state.ledger.last_pass)
        n_results = len(state.ledger.checked)
        has_news = n_results - self._n_results > n_before // NEWS_SHARE
        if self._dealer is None or taken or has_news or self._fits != (epoch, n_before):
            seed, self._n_results = (state.seed, n_before // n_ants + 1), n_results
            known = self._known(state.ledger, taken)
            self._dealer = Dealer(self._with_heuristic(state), self._folders, known, state.config.aco, seed)
        self._fits = (epoch, n_before + 1)
        share = self._dealer.deal(n_lines, min(n_ants - len(state.ants) % n_ants, ants_left), ants_left)
        reading = [Reading(file=self._names[file], first_line=a, last_line=b) for file, a, b in share.ranges]
        return reading, f"{share.why}: {self._names[share.because_of]}"

    def _known(self, ledger: Ledger, taken: Group) -> Known:
        """What is dealt, and not yet read, counts as one reading."""
        read = {name: list(ranges) for name, ranges in ledger.read.items()}
        for name, ranges in (*ledger.dealt.items(), *by_file(taken).items()):
            read.setdefault(name, []).extend(without(ranges, ledger.read.get(name, ())))
        by_number = {self._numbers[name]: each for name, each in read.items() if name in self._numbers}
        return Known(by_number, self._clues(ledger))

    def _clues(self, ledger: Ledger) -> Clues:
        found: defaultdict[str, float] = defaultdict(float)
        for entry in ledger.entries.values():
            if entry.is_open and entry.file and entry.file in self._numbers:
                belief = 1 if entry.state == "confirmed" else UNCHECKED
                found[entry.file] += SEVERITY[entry.severity] * belief
        followed = heapq.nlargest(MAX_FOLLOWED, sorted(found), key=found.__getitem__)
        led_to = (lead.file for lead in ledger.leads if not lead.lines)
        return Clues(
            found={self._numbers[name]: weight for name, weight in found.items()},
            imported=list({self._numbers[other] for name in followed for other in self._imported_by(name)}),
            leads=list({self._numbers[name] for name in led_to if name in self._numbers}),
        )

    def _imported_by(self, name: str) -> set[str]:
        if name not in self._imported:
            self._imported[name] = self._imports.of(name, "\n".join(self._lines(name)))
        return self._imported[name]
