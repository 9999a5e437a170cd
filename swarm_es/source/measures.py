"""Cheap signs of how much a piece has to find, in any language. Only their ratios matter."""

import math
import re

# Marks to a line. With none at all, a piece is still worth something.
LEAST_DECISIONS, LEAST_STATE, LEAST_WORDS, MOST = 0.02, 0.2, 0.05, 3.0
SAMPLE = 100  # in fewer lines than this, nearly every word is new
_DECISION = (
    r"\n[ \t]*(?:\} ?)?"
    r"(?:if|elif|elsif|else|unless|for|foreach|while|switch|match|case|when|try|except|catch|rescue|return)\b.*"
)
_CONDITIONS = (" and ", " or ", " not ", "&&", "||")
_MEMBER = r"\.[A-Za-z_]"
_STATE = ("= ", "->")
_ONLY_LETTERS = bytes(
    byte if byte > 127 or chr(byte).isalpha() or chr(byte) == "_" else 32 for byte in range(256)
)

SIDE, WANTED_TESTS, WANTED_PROSE = 0.05, 3.0, 20.0
_TESTS = (
    r"(^|/)(tests?|testing|testdata|__tests__|__mocks__|spec|e2e|fixtures)/|(^|/)(test_|conftest\.|tests\.)"
    r"|[._-](test|spec)s?\.\w+$|[a-z]Tests?\.\w+$"
)
_NOT_THE_PRODUCT = (
    r"(^|/)(_?vendor(ed)?|third[_-]?party|dist|examples?|benchmarks?)/|(^|/)(CHANGE(LOG|S)|LICEN[CS]E)[^/]*$"
)
_GENERATED = r"(?s)@generated|(?i:generated\b.{0,80}\bdo not (edit|modify))"
_PROSE = r"(?i)\.(md|mdx|markdown|rst|txt|adoc|tex|org)$"
_ASKS_FOR_TESTS = r"(?i)\btests?\b"
_ASKS_FOR_PROSE = r"(?i)\b(docs?|documentation|readme|manual|guides?|typos?|prose)\b"
_NEGATED = r"(?i)\b(not?|ignor\w+|skip\w*|except|exclud\w+|without|outside|that)\b[^.;:]*"


def density(name: str, piece: str, n_lines: int) -> float:
    """Faults gather where code decides, touches state, and deals with many things at once.

    Prose does only the last, and so counts about a fifth of usual code.
    """
    words = len(set(piece.encode().translate(_ONLY_LETTERS).split()))
    decisions = state = 0
    if not re.search(_PROSE, name):
        lines = re.findall(_DECISION, "\n" + piece)
        decisions = len(lines) + sum(map("".join(lines).count, _CONDITIONS))
        state = len(re.findall(_MEMBER, piece)) + sum(map(piece.count, _STATE))
    return math.sqrt(
        min(decisions / n_lines + LEAST_DECISIONS, MOST)
        * min(state / n_lines + LEAST_STATE, MOST)
        * min(words / max(n_lines, SAMPLE) + LEAST_WORDS, MOST)
    )


def headline(objective: str) -> str:
    return objective.strip().partition("\n")[0]


def file_weight(name: str, content: str, objective: str) -> float:
    """1 for the product itself. Tests and what is not the project's work count little, unless asked for."""
    asked = re.sub(_NEGATED, "", headline(objective))
    if re.search(_NOT_THE_PRODUCT, name) or re.search(_GENERATED, content[:500]):
        return SIDE
    if re.search(_PROSE, name):
        return WANTED_PROSE if re.search(_ASKS_FOR_PROSE, asked) else 1.0
    if re.search(_TESTS, name):
        return WANTED_TESTS if re.search(_ASKS_FOR_TESTS, asked) else SIDE
    return 1.0
