"""Keeping users' text as text."""

import re
from itertools import groupby

_CONTROLS = re.compile(r"[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
# An underscore inside a word is plain text in Markdown, and file names are full of them.
_MARKUP = re.compile(r"[\\`*\[\]|~$&<>]|(?<![^\W_])_|_(?![^\W_])|^[#+=-]|\B@\b")
# In a comment on GitHub, @name would notify someone. A space of no width prevents that.
_ENTITIES = {"<": "&lt;", ">": "&gt;", "&": "&amp;", "@": "@&#8203;"}
_ITEM = re.compile(r" *- ")
# Without < and |, so that it is harmless also to a viewer that knows no code spans, and inside a table.
_SPAN = re.compile(r"(?<!`)`([^`<|]+)`(?!`)")


def one_line(text: str) -> str:
    """For a terminal: escapes, line breaks and direction overrides are spelt out."""
    return _CONTROLS.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def markdown(text: str) -> str:
    return _escaped(" ".join(text.split()))


def _escaped(text: str) -> str:
    return _MARKUP.sub(lambda found: _ENTITIES.get(found[0], "\\" + found[0]), one_line(text))


def markdown_block(text: str) -> str:
    """Text of several lines. It keeps its paragraphs, its lists and its `code`, and no other markup."""
    blocks = []
    for is_list, lines in groupby(filter(str.strip, text.split("\n")), lambda line: bool(_ITEM.match(line))):
        if is_list:
            items = (line.partition("- ") for line in lines)
            blocks.append("\n".join(f"{indent}- {prose(item)}" for indent, _, item in items))
        else:
            blocks += map(prose, lines)
    return "\n\n".join(blocks)


def prose(text: str) -> str:
    """As `markdown`, but what a model put between backticks stays code."""
    parts = _SPAN.split(" ".join(text.split()))
    return "".join(f"`{one_line(part)}`" if odd % 2 else _escaped(part) for odd, part in enumerate(parts))


def code_span(text: str) -> str:
    return markdown(text) if _SPAN.fullmatch(f"`{text}`") is None else f"`{one_line(text)}`"


def code_block(text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return "\n".join([fence, *map(one_line, text.split("\n")), fence])
