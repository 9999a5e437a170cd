"""What the files themselves say of where to look, before any ant has reported."""

from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from functools import lru_cache

import numpy as np

from swarm_es.colony.arrays import Floats
from swarm_es.colony.terrain import ETA_POWER, NodePrior
from swarm_es.domain.findings.records import Fingerprint
from swarm_es.domain.state import State
from swarm_es.source import measures
from swarm_es.source.index import Index, Match
from swarm_es.source.project import Project, Unreadable
from swarm_es.source.text import Text

# The best match is worth exp(PULL * strength^2) times a text without any: little, for a general objective.
PULL, SPECIFIC, MAX_STRENGTH = 1.5, 0.8, 1.8
SIDE_MATCH = 0.5  # tests repeat the words of what they test
FULL_FILE = 100  # a file with this much density, summed over its lines, is worth a whole visit


def node_prior(root: str, state: State) -> NodePrior:
    """What the files say of the nodes. For topics that is nothing."""
    space, ledger = state.space, state.ledger
    found = NodePrior.flat(len(space.nodes))
    if files := tuple(ledger.files.items()):
        nodes, of_files = [space.index[name] for name in ledger.files], _weighed(root, files, state.aim)
        found.log_eta[nodes], found.matches[nodes] = of_files.log_eta, of_files.matches
    project, doubtful = Project(root), ledger.removed.union(state.discovered).difference(ledger.files)
    gone = [space.index[name] for name in doubtful if not project.has(name)]
    if len(gone) < len(space.nodes):  # else the session was made elsewhere, and its nodes are mere names here
        found.gone[gone] = True
    return found


# The digests are part of the key, so a runner weighs the files again only when one has changed.
@lru_cache(maxsize=1)
def _weighed(root: str, files: tuple[tuple[str, Fingerprint], ...], objective: str) -> NodePrior:
    names = [name for name, _ in files]
    return weigh_files(Project(root, frozenset(names)), names, objective)


def weigh_files(project: Project, names: Sequence[str], objective: str) -> NodePrior:
    """The eta of each file. A name that is not a text file gets that of a usual one."""
    numbers, substance, weights = [], [], []
    with closing(Index(objective)) as index:
        for number, text in _texts(project, names):
            numbers.append(number)
            substance.append(
                measures.density(text.name, text.content, max(text.n_lines, 1)) * text.n_lines + 1
            )
            weights.append(measures.file_weight(text.name, text.content, objective))
            index.add(text.name, text.content)
        match = index.match()
    pull = pull_of(match, np.array(weights))
    # The more the objective says of where to look, the less it matters how much there is to see.
    vagueness = 1 - min(match.strength / MAX_STRENGTH, 1)
    worth = ETA_POWER * (pull + vagueness / 2 * np.log(np.minimum(substance, FULL_FILE) * weights))
    prior = NodePrior.flat(len(names))
    if numbers:
        prior.log_eta[numbers], prior.matches[numbers] = worth - np.median(worth), pull > PULL * SPECIFIC**2
    return prior


def _texts(project: Project, names: Sequence[str]) -> Iterator[tuple[int, Text]]:
    for number, name in enumerate(names):
        with suppress(Unreadable):
            yield number, project.read(name)


def pull_of(match: Match, weights: Floats) -> Floats:
    scores = match.scores * np.where(weights < 1, SIDE_MATCH, 1)
    return PULL * min(match.strength, MAX_STRENGTH) ** 2 * scores
