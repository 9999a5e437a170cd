"""What every command shares: the common options, printing, and confirmations."""

import json
import logging
import os
import re
import sys
from collections.abc import Callable
from typing import Any, TypeVar

import click
import msgspec

from swarm_es.cli import text
from swarm_es.domain.errors import ChoiceNeeded, SwarmError
from swarm_es.session import Session

T = TypeVar("T")
_JSON_BY_DEFAULT = ("init", "select", "update", "converged", "report")
_UNSAFE_IN_JSON = re.compile("[\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


class Invocation:
    def __init__(self) -> None:
        self.command = ""
        self.run_dir: str | None = None
        self.session: str | None = None
        self.run_id: str | None = None
        self.actor: str | None = None
        self.json = self.text = self.verbose = self.log_json = False

    def read_environment(self) -> None:
        """For what no option gave. A place named on the command line overrides both variables."""
        places = () if self.run_dir or self.session else ("run_dir", "session")
        for name in (*places, "run_id", "actor"):
            if getattr(self, name) is None:
                setattr(self, name, os.environ.get(f"SWARM_ES_{name.upper()}") or None)
        formats = () if self.json or self.text else ("json", "text")
        for name in (*formats, "verbose", "log_json"):
            if os.environ.get(f"SWARM_ES_{name.upper()}", "").lower() in ("1", "true", "yes", "on"):
                setattr(self, name, True)

    @property
    def names_a_session(self) -> bool:
        return bool(self.run_dir or self.session or self.run_id)

    def open(self, otherwise: str | None = None) -> Session:
        run_dir = self.run_dir if self.names_a_session else otherwise
        return Session(run_dir, session=self.session, run_id=self.run_id, actor=self.actor)

    @property
    def wants_json(self) -> bool:
        return self.json or (not self.text and (self.command in _JSON_BY_DEFAULT or not sys.stdout.isatty()))

    def show(self, reply: Any) -> None:
        if self.wants_json:
            indent = 2 if sys.stdout.isatty() else None
            write(json.dumps(msgspec.to_builtins(reply), ensure_ascii=False, indent=indent))
        else:
            text.show(reply)

    def fail(self, error: SwarmError) -> int:
        try:
            if self.wants_json:
                self.show(error.to_json(self.command))
            else:
                text.show_error(error)
            sys.stdout.flush()
        except OSError:  # A closed pipe or a full disk. Python would try it again on its way out.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return error.exit_code

    def confirming(self, call: Callable[[str | None], T], token: str | None) -> T:
        """On a terminal, the two calls of a confirmation are one command with a prompt."""
        try:
            return call(token)
        except ChoiceNeeded as question:
            if self.wants_json or not question.confirm or not sys.stdin.isatty():
                raise
            text.show_question(question)
            if not click.confirm("Go ahead?", default=False, err=True):
                raise ChoiceNeeded("declined", "Nothing was changed.", question.next) from None
            return call(question.confirm)


def write(document: str) -> None:
    """One line of JSON, as UTF-8 whatever the locale, with nothing in it that a terminal would act on."""
    if not document.isascii() or "\x7f" in document:
        document = _UNSAFE_IN_JSON.sub(lambda found: f"\\u{ord(found[0]):04x}", document)
    sys.stdout.buffer.write(document.encode(errors="backslashreplace") + b"\n")


def _remember(context: click.Context, option: click.Parameter, value: object) -> None:
    if option.name and value is not None and value is not False:
        setattr(context.ensure_object(Invocation), option.name, value)


def common_options(*, hidden: bool = False) -> list[click.Option]:
    shared: dict[str, Any] = {"expose_value": False, "callback": _remember, "hidden": hidden}
    folder = click.Path(file_okay=False)
    return [
        click.Option(
            ["--run-dir"], type=folder, metavar="DIR", help="The session is DIR/work/team.", **shared
        ),
        click.Option(["--session"], type=folder, metavar="DIR", help="The session's own folder.", **shared),
        click.Option(["--run-id"], metavar="ID", help="The run that you mean; another is refused.", **shared),
        click.Option(
            ["--actor"], metavar="NAME", help="For the audit trail. [default: your login]", **shared
        ),
        click.Option(["--json"], is_flag=True, help="Print JSON, as a pipe gets.", **shared),
        click.Option(["--text"], is_flag=True, help="Print text, as a terminal gets.", **shared),
        click.Option(["-v", "--verbose"], is_flag=True, help="Diagnostics on stderr.", **shared),
        click.Option(["--log-json"], is_flag=True, help="Diagnostics on stderr, as JSON lines.", **shared),
    ]


class _Command(click.Command):
    """Its function takes the Invocation first, and returns the reply to print."""

    def invoke(self, ctx: click.Context) -> None:
        invocation = ctx.ensure_object(Invocation)
        invocation.read_environment()
        if invocation.verbose or invocation.log_json:
            _configure_diagnostics(invocation.log_json)
        if self.callback and (reply := self.callback(invocation, **ctx.params)) is not None:
            invocation.show(reply)
        sys.stdout.flush()


_AFTER_THE_COMMAND = common_options(hidden=True)


def command(name: str, *examples: str) -> Callable[[Callable[..., Any]], click.Command]:
    def define(function: Callable[..., Any]) -> click.Command:
        epilog = "\b\nExamples:\n" + "\n".join(f"  swarm-es {example}" for example in examples)
        defined = click.command(name, cls=_Command, epilog=epilog)(function)
        own = {parameter.opts[0] for parameter in defined.params}  # For `log`, --actor is a filter.
        defined.params += [option for option in _AFTER_THE_COMMAND if option.opts[0] not in own]
        return defined

    return define


reason_option = click.option("--reason", default="", metavar="TEXT", help="Why, for the audit trail.")
confirm_option = click.option("--confirm", metavar="TOKEN", help="The token that the first call gave.")


def _configure_diagnostics(as_json: bool) -> None:
    import structlog

    renderer: Any = (
        structlog.processors.JSONRenderer()
        if as_json
        else structlog.processors.KeyValueRenderer(key_order=["timestamp", "event"])
    )
    stamps: list[Any] = [structlog.processors.add_log_level, structlog.processors.TimeStamper("iso")]
    structlog.configure(
        processors=[*stamps, renderer], logger_factory=structlog.PrintLoggerFactory(sys.stderr)
    )
    handler = logging.StreamHandler()  # For what the standard library logs, such as the wait for a lock.
    handler.setFormatter(structlog.stdlib.ProcessorFormatter(renderer, foreign_pre_chain=stamps))
    logging.getLogger("swarm_es").addHandler(handler)
