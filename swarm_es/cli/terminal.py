"""Printing for people. Everything passes through `one_line`, so users' text cannot act on the terminal."""

import io
import sys
from collections.abc import Iterable, Sequence

import click

from swarm_es.projections.escaping import one_line

_COLOURS = {
    **dict.fromkeys(("fresh", "active", "completed", "done", "pass"), "green"),
    **dict.fromkeys(("stale_candidate", "paused", "overdue", "to_start"), "yellow"),
    **dict.fromkeys(("unknown", "inconsistent", "failed", "abandoned", "FAIL"), "red"),
    "running": "cyan",
}

if isinstance(sys.stdout, io.TextIOWrapper):
    sys.stdout.reconfigure(errors="backslashreplace")  # A legacy code page must not end in a traceback.


def say(text: str = "", *, bold: bool = False, colour: str | None = None, err: bool = False) -> None:
    line = one_line(text)
    click.echo(click.style(line, bold=bold or None, fg=colour) if bold or colour else line, err=err)


def field(label: str, value: object, *, err: bool = False) -> None:
    """The first word of the value is coloured if it is a state."""
    first, space, rest = one_line(str(value)).partition(" ")
    word = click.style(first, fg=_COLOURS[first]) if first in _COLOURS else first
    click.echo(f"{click.style(one_line(label).ljust(11), dim=True)} {word}{space}{rest}", err=err)


def table(headers: Sequence[str], rows: Iterable[Sequence[object]], *, err: bool = False) -> None:
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    drawn = Table(box=None, pad_edge=False, header_style="dim")
    for header in headers:
        drawn.add_column(header, overflow="fold")
    for row in rows:
        cells = [one_line(f"{cell:.4f}" if isinstance(cell, float) else str(cell)) for cell in row]
        drawn.add_row(*(Text(cell, style=_COLOURS.get(cell, "")) for cell in cells))
    stream = sys.stderr if err else sys.stdout
    Console(file=stream, width=None if stream.isatty() else 200).print(drawn)


def chain(path: Iterable[str]) -> str:
    return " > ".join(path)
