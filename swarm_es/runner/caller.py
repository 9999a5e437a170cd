"""Whoever called `run`. For a coroutine, the plain call runs in a thread, and its workers on the caller's loop."""

import threading
from collections.abc import Callable
from contextvars import ContextVar, copy_context
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop

T = TypeVar("T")
CURRENT: ContextVar["Caller"] = ContextVar("the caller of this run")


class Caller:
    """A plain one: the run has the caller's own thread."""

    loop: "AbstractEventLoop | None" = None

    def __init__(self) -> None:
        self.context = copy_context()
        self.news = threading.Event()
        self.has_cancelled = False

    def wait_for_news(self) -> None:
        """Or until it is time to look at what others have done, and at the clock."""
        self.news.wait(0.2)

    def tell(self, listener: Callable[[T], object], what: T) -> None:
        listener(what)


def current() -> Caller:
    return CURRENT.get(None) or Caller()
