"""Keeping users' text as text."""

import re

_CONTROLS = re.compile(r"[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
# An underscore inside a word is plain text in Markdown, and file names are full of them.
_MARKUP = re.compile(r"[\\`*\[\]|~$&<>]|(?<![^\W_])_|_(?![^\W_])|^[#+=-]")
_ENTITIES = {"<": "&lt;", ">": "&gt;", "&": "&amp;"}


def one_line(text: str) -> str:
    """For a terminal: escapes, line breaks and direction overrides are spelt out."""
    return _CONTROLS.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def markdown(text: str) -> str:
    flat = one_line(" ".join(text.split()))
    return _MARKUP.sub(lambda found: _ENTITIES.get(found[0], "\\" + found[0]), flat)
