"""Messages, heartbeats and feedback."""

from collections.abc import Mapping
from itertools import repeat
from typing import Any

import msgspec

from swarm_es.domain import documents
from swarm_es.domain.errors import InvalidInput


class Letter(msgspec.Struct, frozen=True, array_like=True):
    """A message that has been checked, and is not sent yet."""

    sender: str
    summary: str
    to: str
    kind: str
    data: dict[str, Any] | None


def write(sender: str, summary: str, to: str, kind: str, data: Mapping[str, Any] | None) -> Letter:
    texts = (sender, summary, to, kind)
    try:
        if not (all(map(isinstance, texts, repeat(str))) and sender and to and kind):
            raise documents.Unusable(
                "needs text for from, to, type and summary, and only summary may be empty"
            )
        sender, summary, to, kind = map(documents.text, texts)
        plain = None if data is None else documents.as_object(documents.storable(data))
        letter = Letter(sender, summary, to, kind, plain)
        documents.check_size(len(msgspec.json.encode(letter)))
    except documents.Unusable as error:
        raise InvalidInput("invalid_message", f"The message {error}.", ("msg", "--help")) from None
    return letter
