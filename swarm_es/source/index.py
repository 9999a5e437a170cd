"""How well texts match an objective: BM25, by SQLite's full-text index."""

import re
import sqlite3
from collections import Counter
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from swarm_es.colony.arrays import Floats
from swarm_es.source.measures import headline

MAX_TERMS = 500
HEADLINE = 2.0  # a term of the objective's first line counts this many times
MOST_FOR_A_WORD = 2.2  # BM25's k1 + 1: what many uses in a text count, against one in a path
PHRASE = 0.5  # its words have counted already
FIELDS = (1.0, 0.3, 0.3)  # the weights of a text, its path, and the names that it defines
# Words that say nothing of where to look: those of any English, and those of any request for a review.
_GENERAL = frozenset(
    """a about after all also an and any anything are as at be because been before but by can could did do
    does each every for from had has have how i if in into is it its may me might more most my no not of on
    one only or other our should so some such than that the their then there these they this those to up us
    was we were what when where which while who why will with would you your
    audit bad best bug bugs check code codebase defect defects fault faults file files find flaw flaws
    incorrect issue issues likely look mistake mistakes please possible potential problem problems project
    real repo repository report review source wrong""".split()  # noqa: SIM905
)
_DEFINED = re.compile(
    r"\n[ \t]*(?:[a-z]+ ){0,2}(?:class|def|enum|fn|fun|func|function|interface|struct|trait|type) "
    r"(?:\([^)\n]*\) )?(\w+)"
)


class Match(NamedTuple):
    scores: Floats
    """For each text, from 0 to 1 for the best."""
    strength: float
    """About how many rare words of the objective the best text has. A general objective has under one."""


class Index:
    """Texts are numbered as they are added, and are not kept."""

    def __init__(self, objective: str) -> None:
        self._terms, self._size = _weighted_terms(objective), 0
        self._db = sqlite3.connect(":memory:")
        for field in range(len(FIELDS)):
            self._db.execute(
                f"CREATE VIRTUAL TABLE field{field} USING fts5(text, content='', tokenize=porter)"
            )

    def add(self, path: str, text: str) -> None:
        if self._terms:
            fields = "\0".join((text, path, " ".join(_DEFINED.findall("\n" + text))))
            for field, words in enumerate(_spaced(fields).rsplit("\0", 2)):
                insert = f"INSERT INTO field{field} (rowid, text) VALUES (?, ?)"
                self._db.execute(insert, (self._size, words))
        self._size += 1

    def match(self) -> Match:
        scores = np.zeros((len(FIELDS), self._size))
        for field, row in enumerate(scores):
            query = f"SELECT rowid, bm25(field{field}) FROM field{field} WHERE text MATCH ?"
            for term, weight in self._terms.items():
                for number, cost in self._db.execute(query, (f'"{term}"',)):
                    row[number] -= weight * cost
        total = np.array(FIELDS) @ (scores / scores.max(axis=1, keepdims=True, initial=1))
        one_rare_word = HEADLINE * np.log(self._size + 2)
        strength = (scores[0] / MOST_FOR_A_WORD + scores[1]).max(initial=0) / one_rare_word
        return Match(total / total.max(initial=1e-9), float(strength))

    def close(self) -> None:
        self._db.close()


def _weighted_terms(objective: str) -> dict[str, float]:
    in_headline = set(_terms(headline(objective)))
    weights = Counter(
        {
            term: count**0.5 * (HEADLINE if term in in_headline else 1) * (PHRASE if " " in term else 1)
            for term, count in Counter(_terms(objective)).items()
        }
    )
    return dict(weights.most_common(MAX_TERMS))


def _terms(text: str) -> list[str]:
    """An identifier or a dotted name counts as its words, and as phrases of them."""
    terms = []
    for name in re.findall(r"\w+(?:[./\\]\w+)*", text):
        words = [" ".join(re.findall(r"[^\W_]+", _spaced(word))).lower() for word in re.findall(r"\w+", name)]
        phrases = [*map(" ".join, pairwise(words)), *(word for word in words if " " in word)]
        terms += phrases + " ".join(words).split()
    return [term for term in terms if term not in _GENERAL]


def _spaced(text: str) -> str:
    """`parseURLPath` becomes `parse URL Path`. The index itself splits at underscores."""
    data = np.frombuffer(text.encode(errors="replace"), dtype=np.uint8)
    upper, lower = (data >= ord("A")) & (data <= ord("Z")), (data >= ord("a")) & (data <= ord("z"))
    starts_a_word = upper[1:] & (lower[:-1] | (upper[:-1] & np.append(lower[2:], False)))
    return np.insert(data, np.flatnonzero(starts_a_word) + 1, ord(" ")).tobytes().decode()
