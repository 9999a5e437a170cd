"""Finding the JSON answer in what an agent said, be it JSON, JSON Lines, Markdown or prose."""

import contextlib
import json
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from swarm_es.domain import documents
from swarm_es.domain.documents import NotJson

MAX_OUTPUT_BYTES = 32 << 20
_MAX_STEPS = 400_000  # About half a second. Hostile output must not hang us.
_LAST_RESORT_CHARS = 256 << 10
_MAX_MENDS = 4
_OBJECT_START = re.compile(r'\{\s{0,200}"')
_STRING = r'"(?:[^"\\]++|\\.)*+"'
_TOKEN = re.compile(rf'{_STRING}(\s*+:)?|[{{}}\[\]"<…]|\.\.\.', re.DOTALL)
_BARELY_BEGUN = re.compile(r'\{\s*+"\w*+"?\s*+\Z')
_RESULT_KEYS = frozenset({"ant_id", "path", "self_score", "self_confidence"})
_WRAPPERS = ("result", "response", "output", "text", "content", "message")
_CUT_SHORT = "is cut short: its JSON is never closed"

Fits = Callable[[dict[str, Any]], bool]
_MAX_SKELETON = 64 << 10
_ESCAPE = r'\\(?:["\\/bfnrt]|u[0-9a-fA-F]{4})|(\\\'?)'


def looks_like_result(document: dict[str, Any]) -> bool:
    return len(document.keys() & _RESULT_KEYS) >= 2 or isinstance(document.get("findings"), list)


def looks_like_scores(document: dict[str, Any]) -> bool:
    by_ant = any(key.startswith("ANT-") for key in document)
    return by_ant or "scores" in document or isinstance(document.get("findings"), dict)


def looks_like_answer(document: dict[str, Any]) -> bool:
    return (
        looks_like_result(document) or looks_like_scores(document) or isinstance(document.get("parts"), list)
    )


def read_document(answer: Any, fits: Fits) -> dict[str, Any] | None:
    """The last fitting object in an answer, or None if there is none.

    Agents show drafts first. So if the last is beyond mending, this raises NotJson and takes no earlier one.
    Of a result that is cut short, the whole findings are given, with `incomplete`.
    """
    return _Search(fits).within(answer, depth=3)


def find_document(answer: Any, fits: Fits) -> dict[str, Any] | None:
    """As `read_document`, for a caller that needs no cause."""
    try:
        return read_document(answer, fits)
    except NotJson:
        return None


def holds_answer(text: str) -> bool:
    """Whether the text has a result or scores, even if they are broken."""
    try:
        return read_document(text, looks_like_answer) is not None
    except NotJson:
        return True


def parse_leniently(data: bytes) -> Any:
    """As `documents.parse`, but a whole object with small faults is mended."""
    try:
        return documents.parse(data)
    except NotJson:
        written = documents.decode(data).strip()
        if written.startswith("```") and written.endswith("\n```"):
            written = written.partition("\n")[2].removesuffix("```").strip()
        with contextlib.suppress(NotJson):
            if written.startswith("{") and _Search(bool).outline(written, 0).end == len(written):
                return documents.storable(mend(written))
        raise


class _Broken(NamedTuple):
    """An answer that is not valid JSON. It has no text if it never ends."""

    text: str | None
    fault: str
    salvage: str | None = None
    """If it never ends: a result made of its whole findings."""


def _is_piece(found: list[Any], text: str, start: int) -> bool:
    """Whether an object belongs to the last one found, which was never closed, by what it comes after."""
    is_open = bool(found) and isinstance(found[-1], _Broken) and found[-1].text is None
    return is_open and text[max(start - 40, 0) : start].rstrip().endswith(('":', "},", "["))


class _Outline(NamedTuple):
    end: int | None
    is_answer: bool
    """By its keys. A sketch such as `{"findings": [...]}` is none."""
    whole_findings: str
    """The start of its list of findings, up to the end of the last that is whole."""


class _TooTangled(NotJson):
    pass


class _Search:
    """One reading of an answer, with a bound on its work."""

    def __init__(self, fits: Fits) -> None:
        self._fits, self._steps, self._mends, self._may_skip = fits, 0, 0, True

    def within(self, value: Any, depth: int) -> dict[str, Any] | None:
        if isinstance(value, _Broken):
            value = self._mended(value)
        if isinstance(value, dict) and self._fits(value):
            return value
        inner: list[Any] = []
        if depth and isinstance(value, str):
            inner = self._last_objects(value)
        elif depth and isinstance(value, dict):
            inner = [value[key] for key in _WRAPPERS if key in value]
        return next(filter(None, (self.within(item, depth - 1) for item in reversed(inner))), None)

    def _mended(self, broken: _Broken) -> Any:
        written = broken.text or broken.salvage
        self._mends += bool(written)
        with contextlib.suppress(NotJson):
            if written and self._mends <= _MAX_MENDS and len(written) <= documents.MAX_BYTES:
                mended = mend(written)
                if broken.text or self._fits(mended):
                    return mended
        raise NotJson(broken.fault)

    def _spend(self, chars: int = 0) -> None:
        self._steps += 1 + chars // 1000
        if self._steps > _MAX_STEPS:
            raise _TooTangled("is lost among too many pieces of JSON")

    def _last_objects(self, text: str) -> list[Any]:
        try:
            return self._objects(text)
        except _TooTangled:
            if not self._may_skip:
                raise
            self._steps, self._may_skip = 0, False
            return self._objects(text[-_LAST_RESORT_CHARS:])

    def _objects(self, text: str) -> list[Any]:
        """The outermost objects, whole or broken."""
        decoder, position = json.JSONDecoder(strict=False), 0
        found: list[Any] = []
        while opening := _OBJECT_START.search(text, position):
            start = opening.start()
            self._spend()
            try:
                whole, position = decoder.raw_decode(text, start)
            except (ValueError, RecursionError) as error:
                self._spend(getattr(error, "pos", len(text)))  # The error counts the lines before it.
                broken, position = self._broken(text, start, error)
                if broken and not _is_piece(found, text, start):
                    found.append(broken)
            else:
                if not _is_piece(found, text, start):
                    found.append(whole)
        rest = text[position:].rstrip()
        if rest.endswith("\n{") and not _is_piece(found, text, position + len(rest) - 1):
            found.append(_Broken(None, _CUT_SHORT))
        return found

    def _broken(self, text: str, start: int, error: Exception) -> tuple[_Broken | None, int]:
        """Also says where to go on, so that no piece of a broken object is taken for the answer."""
        at, fault = getattr(error, "pos", 0), f"is not valid JSON: {getattr(error, 'msg', error)}"
        if _BARELY_BEGUN.match(text, start):
            return _Broken(None, _CUT_SHORT), len(text)
        # A string that was never closed swallows the opening of the next object, up to its first quote.
        next_one = _OBJECT_START.match(text, max(text.rfind("{", start + 1, at), 0))
        if next_one and next_one.end() == at:
            is_answer = self.outline(text, start, next_one.start()).is_answer
            return (_Broken(None, fault) if is_answer else None), next_one.start()
        end, is_answer, findings = self.outline(text, start)
        if is_answer and end:
            return _Broken(text[start:end], fault), end
        # A scorer's verdicts have no titles.
        salvage = f'{{"findings": {findings}], "incomplete": true}}' if '"title"' in findings else None
        return (_Broken(None, _CUT_SHORT, salvage) if is_answer else None), max(at - 1, start + 1)

    def outline(self, text: str, start: int, stop: int = MAX_OUTPUT_BYTES) -> _Outline:
        """Follows the brackets of an object that may not be valid JSON."""
        depth, position, keys, is_sketch, end = 0, start, set(), False, None
        key, list_start, list_end = "", 0, 0
        while not end and (token := _TOKEN.search(text, position, stop)) and token[0] != '"':
            self._spend(20 * (token.end() - position))
            position = token.end()
            depth += (token[0] in ("{", "[")) - (token[0] in ("}", "]"))
            is_sketch = is_sketch or token[0] in ("<", "...", "…")
            if depth == 1 and token[1]:
                keys.add(key := token[0].split('"')[1])
            elif key == "findings" and depth == 2 and token[0] == "[":
                list_start = token.start()
            elif key == "findings" and depth == 2 and token[0] == "}" and list_start and not is_sketch:
                list_end = position
            end = None if depth else position
        if not end:
            self._spend(20 * (len(text) - position))
        telling = keys & {"ant_id", "self_score", "findings", "scores"} or (not end and "path" in keys)
        is_answer = bool(telling) or any(key.startswith("ANT-") for key in keys)
        return _Outline(end, is_answer and not (is_sketch and end), text[list_start:list_end])


def mend(written: str) -> Any:
    """Raises NotJson rather than change or lose a single string.

    json-repair splits valid strings that hold code, such as `x, 'a': 1`. So it sees only the skeleton, in which
    each string is a numbered stand-in.
    """
    import json_repair

    strings: dict[str, str] = {}

    def set_aside(found: re.Match[str]) -> str:
        strings[name := f"s{len(strings)}"] = found[0]
        return f'"{name}"'

    def put_back(value: Any) -> Any:
        if isinstance(value, dict):
            return {put_back(key): put_back(item) for key, item in value.items()}
        if isinstance(value, list):
            return [put_back(item) for item in value]
        return _unquote(strings.pop(value)) if isinstance(value, str) else value

    skeleton = re.sub(_STRING, set_aside, written, flags=re.DOTALL)
    try:
        if len(skeleton) <= _MAX_SKELETON:
            mended = put_back(json_repair.loads(skeleton, skip_json_loads=True))
            if not strings:
                return mended
    except (KeyError, ValueError, RecursionError):
        pass
    raise NotJson("cannot be mended")


def _unquote(string: str) -> Any:
    def escaped(found: re.Match[str]) -> str:
        return {None: found[0], "\\'": "'", "\\": "\\\\"}[found[1]]

    return json.loads(re.sub(_ESCAPE, escaped, string), strict=False)
