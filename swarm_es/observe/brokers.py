"""Outside brokers, which know of agents that we did not start."""

from collections.abc import Iterable
from typing import Protocol

from swarm_es.disk.layout import Layout
from swarm_es.domain import documents
from swarm_es.domain.records import HealthSign


class Broker(Protocol):
    """Tells a session of agents that others have started, through `live_agents(session_folder)`."""

    def live_agents(self, session: str) -> Iterable[str]:
        """The names of the agents now working for the session in this folder. Raise if you cannot tell."""


def ask(broker: Broker, item: str, layout: Layout) -> list[HealthSign]:
    try:
        agents = [documents.text(str(agent)) for agent in broker.live_agents(layout.session)]
    except Exception as error:
        detail = documents.text(f"it cannot be read: {type(error).__name__}: {error}")
        stamp = documents.digest(detail)
        return [HealthSign(item=item, kind="unreadable", detail=detail, stamp=stamp, may_hide_workers=True)]
    return [
        HealthSign(item=f"{item}:{agent}", kind="live", detail="it is working", stamp="live")
        for agent in agents
    ]
