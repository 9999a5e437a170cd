"""What a runner does when its session is taken from under it, as `git stash -u` or a rename does."""

from swarm_es.disk.layout import Layout
from swarm_es.domain.documents import listing
from swarm_es.domain.errors import RuntimeFailure
from swarm_es.runner.pool import Pool


def leave(layout: Layout, pool: Pool) -> RuntimeFailure:
    """Processes go on without us. Calls cannot, so they are awaited, and their results are left as files."""
    pool.finish_calls()
    under_way = (
        f" These were under way, and were not stopped: {listing(pool.names, 50)}." if pool.names else ""
    )
    message = (
        f"The log {layout.log} vanished during the run.{under_way} Bring the session back (after `git stash -u`: "
        "`git stash pop`), and only then repeat the command: it takes up their work. Sooner, it would start anew."
    )
    return RuntimeFailure("log_vanished", message, ("status",), ants=pool.names)
