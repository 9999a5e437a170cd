"""What follows from the way a runner's attempts have ended: waiting, fewer at once, or stopping."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from datetime import timedelta
from itertools import pairwise, takewhile

from swarm_es.domain.events import AttemptEnded
from swarm_es.domain.work.workers import role_of

MAX_TRIES = 7
"""In passing trouble. With waits that double from a second, that is about a minute."""
MAX_WAIT_SECONDS = 300
MAX_LOSSES = 3
_PARTICULARS = r"(?<!\S)(?=\S*\d)\S{5,}"
"""Long words with a digit: an ant's name, the paths of its files, a request's id, a time."""


def _tries(endings: Sequence[AttemptEnded]) -> int:
    """How often one worker has met passing trouble since anything last got through."""
    since = takewhile(lambda ended: ended.ending != "done", reversed(endings))
    return max(Counter(ended.worker for ended in since if ended.ending == "passing").values(), default=0)


def delay(endings: Sequence[AttemptEnded]) -> float:
    """From the last ending until the next start."""
    if not endings or endings[-1].ending != "passing":
        return 0
    return max(2.0 ** (_tries(endings) - 1), min(endings[-1].wait_seconds or 0, MAX_WAIT_SECONDS))


def most_at_once(endings: Sequence[AttemptEnded]) -> float:
    """One after passing trouble, and one more for each attempt that has got through since."""
    since = list(takewhile(lambda ended: ended.ending != "passing", reversed(endings)))
    return math.inf if len(since) == len(endings) else 1 + sum(ended.ending == "done" for ended in since)


def reason_to_stop(endings: Sequence[AttemptEnded]) -> tuple[str, str] | None:
    """A code, and the cause."""
    losses: Counter[str] = Counter()
    for ended in endings:
        losses[ended.worker] += ended.ending == "lost"
        if ended.ending == "setup":
            return "setup", f"{ended.worker} cannot work as it is set up: {ended.reason}"
        if ended.ending == "limit":
            return "quota", f"{ended.worker} met a limit: {ended.reason}{_reset(ended)}"
        if losses[ended.worker] >= MAX_LOSSES:
            return "lost", f"{ended.worker} was lost {MAX_LOSSES} times: {ended.reason}"
    if _tries(endings) >= MAX_TRIES:
        return (
            "overloaded",
            f"the provider's trouble has not passed in {MAX_TRIES} tries: {endings[-1].reason}",
        )
    return None


def repeated_failure(endings: Sequence[AttemptEnded]) -> str | None:
    """The cause, if ants have failed alike twice in a row and none has answered. It may be a limit in new words."""
    ants = [ended for ended in endings if role_of(ended.worker) == "ant"]
    if any(ended.ending == "done" for ended in ants):
        return None
    for first, second in pairwise(ended for ended in ants if ended.ending in ("failed", "cap")):
        if re.sub(_PARTICULARS, "", first.reason) == re.sub(_PARTICULARS, "", second.reason):
            return f"no ant has answered, and the same failure came twice ({second.worker}: {second.reason})"
    return None


def _reset(ended: AttemptEnded) -> str:
    if not ended.wait_seconds or ended.wait_seconds > timedelta(days=366).total_seconds():
        return ""
    return f". It resets at {ended.at + timedelta(seconds=ended.wait_seconds):%Y-%m-%d %H:%M %Z}"
