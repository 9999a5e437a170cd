"""The JSON events that an agent CLI prints, read without trust in their shape."""

import contextlib
import json
import re
from collections import deque
from itertools import islice
from typing import Any

_MAX_EVENTS = 100_000
_MAX_NAMES = 1000
_ON_ONE_LINE = r'\[?\{ ?"[^\n]{8,}\}\]?'
_INDENTED = r"\{\r?\n(?:[ \t][^\n]*+\n)++\}"


class Fields:
    """A JSON value. A field that is missing, or of another type than expected, reads as empty."""

    __slots__ = ("value",)

    def __init__(self, value: Any = None) -> None:
        self.value = value

    def __getitem__(self, key: str) -> "Fields":
        return Fields(self.value.get(key) if isinstance(self.value, dict) else None)

    def __bool__(self) -> bool:
        return bool(self.value)

    @property
    def type(self) -> str:
        return self["type"].text

    @property
    def text(self) -> str:
        return self.value if isinstance(self.value, str) else ""

    @property
    def number(self) -> float | None:
        """Only one that could be a count or a price."""
        return self.value if type(self.value) in (int, float) and 0 <= self.value < 10**15 else None

    @property
    def count(self) -> int:
        return int(self.number or 0)

    @property
    def items(self) -> list["Fields"]:
        return list(map(Fields, self.value)) if isinstance(self.value, list) else []

    @property
    def named(self) -> dict[str, "Fields"]:
        return (
            {key: self[key] for key in islice(self.value, _MAX_NAMES)} if isinstance(self.value, dict) else {}
        )


def events_in(printed: str) -> list[Fields]:
    """The objects that stand on lines of their own. A last one that was cut off is left out."""
    found = re.finditer(rf"^(?:{_ON_ONE_LINE}|{_INDENTED})(?=\r?$)", printed, re.MULTILINE)
    events: list[Any] = []
    for block in deque(found, _MAX_EVENTS):
        with contextlib.suppress(ValueError, RecursionError):
            value = json.loads(block[0])
            events += value if isinstance(value, list) else [value]
    return list(map(Fields, events[-_MAX_EVENTS:]))


def of_type(events: list[Fields], *types: str) -> list[Fields]:
    return [event for event in events if event.type in types]


def last(events: list[Fields]) -> Fields:
    return events[-1] if events else Fields()
