"""A stream that may have to wait for more, as a plain iterator and as an asynchronous one."""

import time
from collections.abc import AsyncIterator, Callable, Iterator
from itertools import islice
from typing import TypeAlias, TypeVar

from swarm_es.domain.errors import SwarmError

T = TypeVar("T")
Stream: TypeAlias = Iterator[T | float]
"""Its items, and between them the seconds to wait before asking again."""
_BATCH = 200


def plain(stream: Stream[T]) -> Iterator[T]:
    for item in stream:
        if isinstance(item, float):
            time.sleep(item)
        else:
            yield item


async def asynchronous(start: Callable[[], Stream[T]]) -> AsyncIterator[T]:
    """It reads in a thread, and holds none while it waits."""
    import asyncio

    stream = await asyncio.to_thread(start)
    while batch := await asyncio.to_thread(list, _next_batch(stream)):
        for item in batch:
            if isinstance(item, SwarmError):
                raise item
            if isinstance(item, float):
                await asyncio.sleep(item)
            else:
                yield item


def _next_batch(stream: Stream[T]) -> Iterator[T | float | SwarmError]:
    """An error comes as an item, so that those before it are not lost."""
    try:
        for item in islice(stream, _BATCH):
            yield item
            if isinstance(item, float):
                return
    except SwarmError as error:
        yield error
