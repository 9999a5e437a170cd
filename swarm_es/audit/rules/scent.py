"""Pheromone under the goal `findings`: it lies where the findings are, never on the rest of a path."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from swarm_es.audit.rules.stretches import Stretches
from swarm_es.colony.arrays import Bools, Floats, Ints, best_first, sums
from swarm_es.colony.terrain import ETA_POWER

FILE_DOUBT, FOLDER_DOUBT = 1.5, 4.0  # the prior is worth this many findings
IMPORTED = 1.3
LEAD, LEAD_STRETCHES, AMONG_THE_BEST = 4.0, 3, 0.95


class Clues(NamedTuple):
    """What the ants have reported, by file."""

    found: Mapping[int, float]
    """Open findings, each by how far it is believed."""
    imported: Sequence[int]
    """The files that those with findings draw on."""
    leads: Sequence[int]


class Scent(NamedTuple):
    log_tau: Floats
    is_lead: Bools


def scent(stretches: Stretches, times_read: Ints, folders: Ints, clues: Clues) -> Scent:
    """tau is how much more a stretch's file and folder have yielded than their eta promised."""
    rate = np.exp((stretches.log_eta - stretches.log_eta.max()) / ETA_POWER)
    found = np.zeros(len(folders))
    found[list(clues.found)] = list(clues.found.values())
    seen = sums(stretches.file, rate * stretches.sizes * (times_read > 0), len(folders))
    expected = seen * found.sum() / max(seen.sum(), 1e-300)

    in_folder, expected_in_folder = (sums(folders, each, len(folders))[folders] for each in (found, expected))
    tau = (FOLDER_DOUBT + in_folder) / (FOLDER_DOUBT + expected_in_folder)
    tau *= (FILE_DOUBT + found) / (FILE_DOUBT + expected * tau)
    tau[list(clues.imported)] *= IMPORTED
    log_tau = np.log(tau)[stretches.file]

    # An ant that gives a lead knows more than the prior does. A lead is spent once its stretches are read.
    is_lead, best = np.zeros(len(rate), dtype=bool), np.quantile(stretches.log_eta, AMONG_THE_BEST)
    for file in clues.leads:
        own = np.flatnonzero(stretches.file == file)
        is_lead[own[best_first(rate[own])[:LEAD_STRETCHES]]] = True
    is_lead &= times_read == 0
    log_tau += is_lead * (np.log(LEAD) + (best - stretches.log_eta).clip(min=0) / ETA_POWER)
    return Scent(log_tau, is_lead)
