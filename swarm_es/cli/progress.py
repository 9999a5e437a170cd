"""A run's progress, on stderr."""

import contextlib
import sys
from collections import Counter
from collections.abc import Callable, Iterator

from swarm_es.domain.replies import Progress
from swarm_es.domain.work.cost import Cost
from swarm_es.projections.escaping import one_line


@contextlib.contextmanager
def showing_progress() -> Iterator[Callable[[Progress], None]]:
    told: set[str] = set()

    def warn(now: Progress) -> None:
        for warning in now.warnings:
            if warning not in told:
                told.add(warning)
                print(f"swarm-es: {one_line(warning)}", file=sys.stderr)

    if not sys.stderr.isatty():
        yield warn
        return
    from rich import progress as bars
    from rich.console import Console
    from rich.table import Column

    columns = (
        bars.SpinnerColumn(),
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(bar_width=10),
        bars.TimeElapsedColumn(),
        # In a narrow terminal this one is cut, and the signs of life before it stay.
        bars.TextColumn("{task.fields[detail]}", markup=False, table_column=Column(ratio=1, no_wrap=True)),
    )
    with bars.Progress(
        *columns, console=Console(stderr=True), expand=True, transient=True, redirect_stdout=False
    ) as display:
        task = display.add_task("starting", total=None, detail="")

        def draw(now: Progress) -> None:
            warn(now)
            for line in now.new_findings:
                display.console.print(
                    one_line(line),
                    markup=False,
                    highlight=False,
                    emoji=False,
                    no_wrap=True,
                    overflow="ellipsis",
                )
            tally = Counter(now.ants.values())
            parts = [f"{count} {standing}" for standing, count in tally.items()]
            parts += [f"cost {now.cost}"] if now.cost != Cost() else []
            parts += [f"best {now.best_score:.4f}"] if now.best_score is not None else []
            parts += [f"{now.open_findings} open findings"] if now.open_findings else []
            closed = now.iteration - 1 + (tally["done"] / len(now.ants) if now.ants else 1)
            display.update(
                task,
                description=f"iteration {now.iteration}/{now.max_iterations}",
                completed=min(closed, now.max_iterations - 1e-3),  # At the total, the clock would stop.
                total=now.max_iterations,
                detail=one_line(", ".join(filter(None, [*parts, now.note]))),
            )

        yield draw
