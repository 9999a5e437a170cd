"""Short labels for long names, which still tell them apart. Whatever is left out inside a label is marked …."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from swarm_es.domain.documents import shorten

_END, _FILE_NAME, _MARK, _MAX_MARKS = 18, 24, 10, 2


def labels(names: Sequence[str]) -> dict[str, str]:
    """The end of each name, which says most, after the words that set it apart from others that end so."""
    found = {
        name: _label(name, marks)
        for alike in _grouped((_end(name), name) for name in names).values()
        for name, marks in _marks(alike, _MAX_MARKS).items()
    }
    seen: Counter[str] = Counter()
    for name, label in found.items():
        seen[label] += 1
        found[name] = label if seen[label] == 1 else f"{label} ({seen[label]})"
    return found


def _end(name: str) -> str:
    if len(name) <= _END:
        return name
    last = name.rpartition("/")[2]
    return last if 0 < len(last) <= _FILE_NAME else f"…{name[1 - _END :]}"


def _words(name: str) -> list[tuple[str, str]]:
    """Those before its end, each with the slash or space that follows it."""
    return re.findall(r"([^/\s]*)([/\s]?)", name.removesuffix(_end(name).removeprefix("…")))


def _label(name: str, marks: Sequence[int]) -> str:
    if not marks:
        return _end(name)
    words = list(enumerate(_words(name)))[marks[0] :]
    start = "".join(shorten(word, _MARK if number in marks else 1) + gap for number, (word, gap) in words)
    return re.sub(r"(…[/\s]?)+", r"\1", start + _end(name))


def _marks(names: Sequence[str], most: int) -> dict[str, list[int]]:
    """For each name, the number of the first word in which these differ, and so on among those that share it."""
    columns = enumerate(zip(*map(_words, names), strict=False))
    number, words = next(((number, words) for number, words in columns if len(set(words)) > 1), (0, ()))
    if not words or not most:
        return {name: [] for name in names}
    return {
        name: [number, *further]
        for alike in _grouped(zip(map("".join, words), names, strict=True)).values()
        for name, further in _marks(alike, most - 1).items()
    }


def _grouped(pairs: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    groups = defaultdict(list)
    for key, name in pairs:
        groups[key].append(name)
    return groups
