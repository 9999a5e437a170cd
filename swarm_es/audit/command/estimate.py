"""What an audit will cost, before it has begun."""

from msgspec.structs import replace

from swarm_es.agents import Model
from swarm_es.agents.clis.base import Cli
from swarm_es.agents.usage import Usage, costing
from swarm_es.domain.state import State
from swarm_es.domain.work.cost import Cost
from swarm_es.domain.work.results import is_ant_id

_BYTES_PER_TOKEN = 3.3
_INSTRUCTIONS_BYTES = 2500
_WITH_LINE_NUMBERS = 1.15
_ANSWER_BYTES = 6000
"""On 1,500 lines, a real model's answers have had from 3 KB to 6.4 KB."""
_MAP_BYTES = 2500
_SCORER_READS, _SCORER_WRITES = 2.0, 0.1
"""For each byte of an answer. It is shown each finding with its code, and gives a short verdict."""


def of(
    agent: Cli | Model | None, earlier: State | None, ants: int, n_bytes: float, outline_bytes: int
) -> Cost | None:
    """From the size of the text, for an agent that we know. For other ants, by what they cost before."""
    if not ants:
        return Cost()
    if agent:
        return _from_size(agent, ants, n_bytes / ants, outline_bytes)
    cost, paid = (earlier.cost, sum(map(is_ant_id, earlier.bills))) if earlier else (Cost(), 0)
    if not (paid and cost.tokens):
        return None
    return replace(cost, tokens=cost.tokens * ants // paid, usd=cost.usd and round(cost.usd * ants / paid, 4))


def _from_size(agent: Cli | Model, ants: int, bytes_per_ant: float, outline_bytes: int) -> Cost:
    """Reasoning is left out. For a CLI this is a lower bound, since it has a prompt of its own."""
    answer = min(_ANSWER_BYTES, 1000 + bytes_per_ant / 2)
    read = 2 * _INSTRUCTIONS_BYTES + _WITH_LINE_NUMBERS * bytes_per_ant + _SCORER_READS * answer
    written = answer + _SCORER_WRITES * answer
    model = agent.model.partition(":")[2] if isinstance(agent, Model) else agent.model
    read, written = ants * read + outline_bytes, ants * written + _MAP_BYTES * bool(outline_bytes)
    priced = costing([Usage(model, round(read / _BYTES_PER_TOKEN), round(written / _BYTES_PER_TOKEN))])
    is_cli = isinstance(agent, Cli)
    return Cost(tokens=priced.tokens, usd=priced.usd, tokens_at_least=is_cli, usd_at_least=is_cli)
