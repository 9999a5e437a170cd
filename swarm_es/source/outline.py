"""What a mapper sees of a tree: its unread files and their definitions, within a number of bytes."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate, groupby

Pieces = Sequence[tuple[str, int, int]]
"""Each with its name, first line and last line."""

MAX_BYTES = 60_000
TINY = 6  # A definition of fewer lines is not listed.
LEGEND = "FILE UNREAD-LINES: its larger definitions, each with its first line. A{b 9} is A.b at line 9."
_PLAIN = re.compile(r'[^\s",{}]+')


def room_for(n_ants: int) -> int:
    """In bytes. The outline is paid for, and should cost little beside the ants that it aims."""
    return min(20_000 + 5_000 * n_ants, MAX_BYTES)


def outline(files: Sequence[tuple[str, float, Pieces]], limit: int = MAX_BYTES) -> str:
    """Each file has a weight and its unread pieces. Where room is short, the lightest lose their detail first."""
    unread = {name: sorted(pieces, key=lambda piece: piece[1]) for name, _, pieces in files if pieces}
    names = [name for name, _, pieces in sorted(files, key=lambda file: (-file[1], file[0])) if pieces]
    plain = {name: f"{_quoted(name)} {_ranges(unread[name])}" for name in names}
    details = {name: _definitions(unread[name], most=limit // 100) for name in names}
    room = limit - _size([LEGEND])
    for_details = max(room - _size(plain.values()), room // 2)
    lines = dict(plain)
    for name in names:
        if (for_details := for_details - len(details[name].encode())) < 0:
            break
        lines[name] += details[name]
    depth = 0
    if _size(lines.values()) > room:  # The lightest are only counted, by folder, in a sixth of the room.
        depth = next((depth for depth in (4, 3, 2, 1) if _size(_folders(unread, depth)) <= room // 6), 0)
        room -= _size(_folders(unread, depth))
        sizes = accumulate(_size([line]) for line in lines.values())
        lines = {name: lines[name] for name, size in zip(names, sizes, strict=True) if size <= room}
    rest = {name: pieces for name, pieces in unread.items() if name not in lines}
    text = [LEGEND, *(lines[name] for name in sorted(lines)), *_folders(rest, depth)]
    return "\n".join(text) if _size(text) <= limit else ""


def _size(lines: Iterable[str]) -> int:
    return sum(len(line.encode()) + 1 for line in lines)


def _quoted(name: str) -> str:
    is_printable = name.isprintable()
    return (
        name if is_printable and _PLAIN.fullmatch(name) else json.dumps(name, ensure_ascii=not is_printable)
    )


def _ranges(pieces: Pieces) -> str:
    firsts, lasts = {first for _, first, _ in pieces}, {last for _, _, last in pieces}
    starts = sorted(first for first in firsts if first - 1 not in lasts)
    ends = sorted(last for last in lasts if last + 1 not in firsts)
    return ",".join(f"{start}-{end}" for start, end in zip(starts, ends, strict=True))


def _definitions(pieces: Pieces, most: int) -> str:
    """The longest ones, in their order. Neighbours in one container share its name."""
    runs = [(name, list(run)) for name, run in groupby(pieces, lambda piece: piece[0]) if name]
    containers = {name.rpartition(".")[0] for name, _ in runs}
    sized = [(sum(last - first + 1 for _, first, last in run), run[0][1], name) for name, run in runs]
    kept = [one for one in sized if one[0] >= TINY * (5 if one[2] in containers else 1)]
    listed = sorted((first, name) for _, first, name in sorted(kept, reverse=True)[:most])
    groups = []
    for container, run in groupby(listed, lambda one: one[1].rpartition(".")[0]):
        members = ",".join(f"{_quoted(name.rpartition('.')[2][:60])} {first}" for first, name in run)
        groups.append(f"{_quoted(container[:60])}{{{members}}}" if container else members)
    return ": " + ",".join(groups) if groups else ""


def _folders(files: Mapping[str, Pieces], depth: int) -> list[str]:
    n_files, n_lines = Counter[str](), Counter[str]()
    for name, pieces in files.items():
        folder = ("/".join(name.split("/")[:-1][:depth]) or ".") + "/"
        n_files[folder] += 1
        n_lines[folder] += sum(last - first + 1 for _, first, last in pieces)
    return [f"{_quoted(name)} {n_files[name]} more files, {n_lines[name]} lines" for name in sorted(n_files)]
