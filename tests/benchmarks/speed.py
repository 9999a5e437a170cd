"""`make bench`. Name parts to run only those: `make bench ARGS="one_writer replay"`."""

import sys
import tempfile
from pathlib import Path

from tests.benchmarks import (
    measuring,
    one_loop,
    speed_audit,
    speed_commands,
    speed_faces,
    speed_survey,
    speed_writes,
)

PARTS = {
    part.__name__: part
    for part in (
        speed_writes.one_writer,
        speed_writes.four_writers,
        speed_writes.replay,
        speed_commands.start_up,
        speed_commands.long_log,
        speed_commands.large_space,
        speed_commands.many_sessions,
        speed_commands.idle_watch,
        speed_commands.sleeping_ants,
        one_loop.one_loop,
        speed_audit.busy_workers,
        speed_audit.many_ants,
        speed_audit.many_findings,
        speed_audit.lock_held,
        speed_audit.many_passes,
        speed_audit.small_edit,
        speed_faces.faces,
        speed_survey.survey,
    )
}

if __name__ == "__main__":
    measuring.heading()
    for name in sys.argv[1:] or PARTS:
        # Beside the checkout's files: the system's temporary folder may be in memory, where a sync is free.
        with tempfile.TemporaryDirectory(prefix=".bench-", dir=".") as folder:
            PARTS[name](Path(folder).resolve())
