"""Which reports are plainly of one defect. A wrong merge hides a defect, so in doubt both are kept."""

import re
from difflib import SequenceMatcher
from functools import lru_cache

from swarm_es.domain.findings.claims import is_same_title
from swarm_es.domain.findings.ledger import Mention
from swarm_es.domain.findings.records import Claim

SAME = 2.0
"""The likeness of two reports with one title. Any other is at most 1."""
_MIN_TITLE, _MIN_TEXT, _MIN_TITLE_ALONE, _FORM_LETTER = 0.3, 0.45, 0.75, 0.8
_ELSEWHERE = 0.1
_MIN_WORDS, _MAX_CHARACTERS = 10, 600
_WORD = re.compile(r"[^\W_]+")
_ENDING = re.compile(r"(?<=...)(ing|ed|es|s)$")
_FILLER = frozenset(
    _WORD.findall(
        "a although an and any are as at be been being by can do does even for from had has have if in is it its "
        "may of on or so such than that the then this though to was were when which while whose with"
    )
)


def words_of(claim: Claim) -> str:
    """What a claim says beyond its title, in the form in which it is compared."""
    return " ".join(dict.fromkeys(_stems(f"{claim.detail} {claim.fix}")))[:_MAX_CHARACTERS]


def likeness(new: Mention, known: Mention, is_dismissed: bool = False) -> float:
    """Above 0 if they are plainly the same: at the same lines, and alike in both title and explanation.

    A dismissed finding is also known at another line of its definition.
    """
    if new.file != known.file or (new.file is None and new.node != known.node):
        return 0
    has_lines = new.last_line is not None and known.last_line is not None
    is_same_place = (new.line, new.last_line) == (known.line, known.last_line)
    if not (_overlap(new, known) if has_lines else is_same_place):
        return _ELSEWHERE if is_dismissed and _is_retold(new, known) else 0
    if is_same_title(new.title, known.title):
        # Without lines, a title such as "three issues" or "no timeout" says little: the rest must not disagree.
        if has_lines or new.words == known.words:
            return SAME
        is_vague = new.from_summary or known.from_summary or disagree(new.words, known.words)
        return 0 if is_vague else SAME
    if not has_lines:
        return 0
    titles = _title_stems(new.title), _title_stems(known.title)
    title = _shared(set(titles[0]), set(titles[1]))
    if title < _MIN_TITLE:
        return 0
    explanations = set(new.words.split()), set(known.words.split())
    text = _shared({*titles[0], *explanations[0]}, {*titles[1], *explanations[1]})
    # Explanations tell nothing if they are very short, or are the same form letter.
    telling = min(map(len, explanations)) >= _MIN_WORDS and _shared(*explanations) < _FORM_LETTER
    if (telling and text >= _MIN_TEXT) or (title >= _MIN_TITLE_ALONE and not _differ_in_one_spot(*titles)):
        return (title + text) / 2
    return 0


def _is_retold(new: Mention, known: Mention) -> bool:
    """The same quote at another line is a copy, and so another finding."""
    definitions = {mention.site.definition if mention.site else "" for mention in (new, known)}
    quotes = {"".join(mention.anchor.split()) for mention in (new, known)}
    is_alike = is_same_title(new.title, known.title) and not disagree(new.words, known.words)
    return is_alike and len(definitions) == 1 and all(definitions) and len(quotes) == 2


def _overlap(a: Mention, b: Mention) -> bool:
    return (a.line or 0) <= (b.last_line or 0) and (b.line or 0) <= (a.last_line or 0)


def _differ_in_one_spot(a: tuple[str, ...], b: tuple[str, ...]) -> bool:
    """As in "no timeout on reads" and "no timeout on writes": what differs is the very point."""
    blocks = SequenceMatcher(None, a, b, autojunk=False).get_opcodes()
    return sum(kind != "equal" for kind, *_ in blocks) == 1


def _shared(a: set[str], b: set[str]) -> float:
    return 2 * len(a & b) / (len(a) + len(b) or 1)


def disagree(a: str, b: str, least: float = _MIN_TEXT) -> bool:
    return bool(a and b) and _shared(set(a.split()), set(b.split())) < least


@lru_cache(maxsize=4096)
def _title_stems(title: str) -> tuple[str, ...]:
    return tuple(_stems(title))


def _stems(text: str) -> list[str]:
    words = (word for word in _WORD.findall(text.casefold()) if word not in _FILLER)
    return [_ENDING.sub("", word)[:5] if word.isalpha() else word for word in words]
