"""Tokens by model, and what they cost."""

from collections import defaultdict
from collections.abc import Sequence
from math import ceil
from typing import NamedTuple

from swarm_es.domain.work.attempts import Outcome

# Long prompts have a higher rate, which the sum of many short ones must not be charged.
_SHORT_PROMPT_TOKENS = 100_000


class Usage(NamedTuple):
    model: str | None
    read: int
    """With the cached tokens."""
    written: int
    """With the reasoning."""
    cache_read: int = 0
    cache_written: int = 0


def costing(usages: Sequence[Usage], *, usd: float | None = None, at_least: bool = False) -> Outcome:
    """An outcome that has only the cost. `usd` is the agent's own figure, if it gives one."""
    if not usages:
        return Outcome(usd=usd, at_least=at_least)
    if usd is None:
        prices = [_price(usage) for usage in _by_model(usages)]
        known = [price for price in prices if price is not None]
        usd, at_least = sum(known) if known else None, at_least or 0 < len(known) < len(prices)
    return Outcome(
        tokens=sum(usage.read + usage.written for usage in usages),
        usd=usd,
        at_least=at_least,
        model=max(_by_model(usages), key=lambda usage: usage.read + usage.written).model,
    )


def _by_model(usages: Sequence[Usage]) -> list[Usage]:
    counts = defaultdict(list)
    for usage in usages:
        counts[usage.model].append(usage[1:])
    return [Usage(model, *map(sum, zip(*rows, strict=True))) for model, rows in counts.items()]


def _price(usage: Usage) -> float | None:
    if not usage.model:
        return None
    import genai_prices

    calls = ceil(usage.read / _SHORT_PROMPT_TOKENS) or 1
    one_call = genai_prices.Usage(
        input_tokens=usage.read // calls,
        output_tokens=usage.written // calls,
        cache_read_tokens=usage.cache_read // calls,
        cache_write_tokens=usage.cache_written // calls,
    )
    try:
        return float(genai_prices.calc_price(one_call, usage.model).total_price * calls)
    except (LookupError, ValueError):
        return None
