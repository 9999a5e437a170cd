"""JSON that people and models write: made safe to store, and shown as text."""

import json
import math
import numbers
from collections.abc import Iterator, Mapping
from hashlib import sha256
from typing import Any

import msgspec

MAX_BYTES = 8 << 20
MAX_CONFIG_BYTES = 256 << 20
MAX_DEPTH = 100
_TOO_DEEP = f"is nested deeper than the limit of {MAX_DEPTH} levels"
_MAX_ITEM = 4000


class Unusable(ValueError):
    """Its text completes a sentence that starts with the document's name."""


class NotJson(Unusable):
    """It may be a file that is still being written."""


def parse(data: bytes, limit: int = MAX_BYTES, *, fenced: bool = True) -> Any:
    check_size(len(data), limit)
    try:
        return storable(json.loads(data))
    except RecursionError:
        raise Unusable(_TOO_DEEP) from None
    except Unusable:
        raise
    except ValueError as error:
        written = decode(data).strip()
        if fenced and written.startswith("```") and written.endswith("\n```"):  # As models write files.
            return parse(written.partition("\n")[2].removesuffix("```").encode(), limit, fenced=False)
        raise NotJson(f"is not valid JSON: {_cause(error)}" if written else "is empty") from None


def _cause(error: ValueError) -> str:
    """Names the two slips that people make most, which the parser's own words do not."""
    if isinstance(error, json.JSONDecodeError):
        before, after = error.doc[: error.pos].rstrip()[-1:], error.doc[error.pos : error.pos + 2]
        if after.startswith(("//", "/*", "#")):
            return f"line {error.lineno} has a comment; put remarks in a key that starts with _"
        if before == "," and after.startswith(("}", "]")):
            return f"a trailing comma comes before the {after[0]} on line {error.lineno}"
    return str(error)


def parse_object(data: bytes, limit: int = MAX_BYTES) -> dict[str, Any]:
    return as_object(parse(data, limit))


def as_object(value: Any) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise Unusable(f"must be a JSON object, not {brief(value)}")
    return value


def check_size(size: int, limit: int = MAX_BYTES) -> None:
    if size > limit:
        raise Unusable(f"is larger than the limit of {limit >> 20} MiB")


def decode(data: bytes) -> str:
    """Text that is not JSON, in the same encodings that `parse` takes."""
    return data.decode(json.detect_encoding(data), "replace")


def text(value: str) -> str:
    """A lone surrogate cannot be written as UTF-8, so it becomes its escape, spelt out."""
    return value if value.isascii() else value.encode("utf-8", "backslashreplace").decode()


def storable(value: Any, depth: int = 1, lenient: bool = False) -> Any:
    """A copy made of plain JSON values that will read back as they were written.

    With `lenient`, what JSON cannot express becomes its repr: a paid answer is not refused for one odd object.
    """
    kind = type(value)
    if kind is str:
        return text(value)
    if kind is bool or value is None or (kind is int and value.bit_length() < 4096):
        return value
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else json.dumps(value)
    if depth > MAX_DEPTH:
        raise Unusable(_TOO_DEEP)
    if kind is dict or isinstance(value, Mapping):
        return {text(str(key)): storable(item, depth + 1, lenient) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [storable(item, depth + 1, lenient) for item in value]
    return storable(_plain(value, lenient), depth, lenient)


def _plain(value: Any, lenient: bool) -> Any:
    if hasattr(value, "tolist"):  # numpy arrays and scalars
        return value.tolist()
    if hasattr(value, "model_dump"):  # pydantic, in which model SDKs return structured output
        return value.model_dump(mode="json")
    if isinstance(value, numbers.Integral):
        if int(value).bit_length() >= 4096:
            raise Unusable("holds a number of more than 4096 bits")
        return int(value)
    if hasattr(value, "__fspath__"):
        return str(value)
    try:
        return msgspec.json.decode(msgspec.json.encode(value))
    except (TypeError, ValueError, RecursionError):
        if lenient:
            return repr(value)
        raise Unusable(f"holds a {type(value).__name__}, which JSON cannot express") from None


def digest(value: Any) -> str:
    """Equal for equal content, whatever the order of keys or the way a file was saved."""
    data = value if isinstance(value, bytes) else msgspec.json.encode(value, order="sorted")
    return sha256(data).hexdigest()[:16]


def brief(value: Any, width: int = 60) -> str:
    """A value as it is quoted in a message."""
    return shorten(json.dumps(value, ensure_ascii=False, default=str), width)


def shorten(value: str, width: int) -> str:
    return value if len(value) <= width else value[: width - 1] + "…"


def listing(names: Any, most: int = 10) -> str:
    names = list(names)
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def flatten(value: Any, width: int) -> str:
    """On one line."""
    if isinstance(value, dict | list):
        lines = (line.lstrip().removeprefix("- ") for line in as_text(value, 2 * width).split("\n"))
        value = "; ".join(lines).replace(":; ", ": ")
    return shorten(" ".join(as_text(value, 2 * width).split()), width)


def as_text(value: Any, width: int) -> str:
    """Nested content becomes an indented list, also where a model wrote it as JSON inside a string."""
    value = unpacked(value)
    if not isinstance(value, dict | list):
        return shorten(_scalar(value).strip(), width)
    text = ""
    for line in _outline(without_self_scores(value), ""):
        text += line + "\n"
        if len(text) > width:
            break
    return shorten(text.rstrip(), width)


def unpacked(value: Any) -> Any:
    """The list or object that a string holds as JSON. Anything else stays as it is."""
    if not (isinstance(value, str) and value.lstrip().startswith(("{", "[")) and len(value) < 1 << 20):
        return value
    try:
        return storable(json.loads(value))
    except (ValueError, RecursionError):
        return value


def _scalar(value: Any) -> str:
    return value if isinstance(value, str) else "" if value is None else json.dumps(value)


def _outline(value: dict[str, Any] | list[Any], indent: str) -> Iterator[str]:
    pairs = value.items() if isinstance(value, dict) else (("", item) for item in value)
    for number, (key, item) in enumerate(pairs, 1):
        label = " ".join(key.split())
        if len(indent) < 40:
            item = unpacked(item)
        if not isinstance(item, dict | list):
            text = " ".join(_scalar(item)[:_MAX_ITEM].split())
            yield f"{indent}- {label}: {text}".rstrip() if label else f"{indent}- {text}"
        elif item:
            yield f"{indent}- {label or f'item {number}'}:"
            yield from _outline(item, indent + "  ")


def without_self_scores(value: Any) -> Any:
    """For the scorer, who must not be swayed by an ant's opinion of itself."""
    if isinstance(value, dict):
        hidden = ("self_score", "self_confidence")
        return {key: without_self_scores(item) for key, item in value.items() if key not in hidden}
    return [without_self_scores(item) for item in value] if isinstance(value, list) else value
