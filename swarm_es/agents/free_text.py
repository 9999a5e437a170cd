"""Output that has no structure: the cause of a failure, and whether a provider is behind it."""

import re
import signal
from typing import NamedTuple

from msgspec.structs import replace

from swarm_es.agents import trouble
from swarm_es.agents.events import events_in, last
from swarm_es.domain.work.agent_output import holds_answer
from swarm_es.domain.work.attempts import Outcome

EXIT_TRY_LATER = 75
_EXITS_OF_NO_PROGRAM = (126, 127)
_TAIL_CHARS = 64 << 10
_MAX_NOTICE_CHARS = 500
_COLOUR = r"\x1b\[[0-9;?]*[A-Za-z]"
_TRACEBACK = r"Traceback \(most recent call last\)|thread \S+ .*panicked at"
_FRAME = r"\s+at \S"
_NO_CAUSE = r"\s|[\W_]*$|Node\.js v\d|Bun v\d|note: run with|exit status \d"
_NAMES_AN_ERROR = r"(?i)(\[[^\]]*\] |[\w.-]+: )?\W{0,2}([\w.]*(error|exception)|fatal|panic|unknown \w+)\b"
_SOURCE_FILE = r"\w\.(py|[cm]?[jt]sx?|go|rs|java|kt|rb|php|[ch](pp)?|cs|sh|json|ya?ml|toml|md|txt)\b"
_REPORTS_WORK = r"(?<!not )\bfound\b|\b(findings?|results?|wrote|written|bugs?)\b"
_CODEX_TOKENS = r"(?m)^(?:\[[^\]\n]*\] )?tokens used:?\s+([0-9][0-9,]{0,15})\s*$"


class Cause(NamedTuple):
    text: str
    in_traceback: bool = False


def read(printed: str, diagnostics: str, exit_code: int | None) -> Outcome:
    counts = re.findall(_CODEX_TOKENS, diagnostics[-_TAIL_CHARS:])
    tokens = int(counts[-1].replace(",", "")) if counts else None
    outcome = Outcome(answer=printed, tokens=tokens, at_least=bool(counts))  # It leaves out cached tokens.
    return ending(outcome, printed, diagnostics, exit_code)


def ending(outcome: Outcome, printed: str, diagnostics: str, exit_code: int | None) -> Outcome:
    """Adds what went wrong, if anything did."""
    notice = _notice(printed)
    if notice and (kind := trouble.by_words(notice)):  # Some CLIs print a limit as their answer, and exit 0.
        return trouble.failed(replace(outcome, answer=None), notice, kind)
    if not exit_code:
        return outcome
    cause = cause_in(diagnostics) or cause_in(printed) or Cause("")
    is_its_own_word = (
        diagnostics.strip() or _error_in_json(printed[-_TAIL_CHARS:])
    ) and not cause.in_traceback
    kind = trouble.by_words(_without_names(cause.text)) if is_its_own_word else None
    if exit_code == EXIT_TRY_LATER:
        kind = "limit"
    elif exit_code in _EXITS_OF_NO_PROGRAM:
        kind = "setup"
    return trouble.failed(outcome, ": ".join(filter(None, [_how_it_ended(exit_code), cause.text])), kind)


def _how_it_ended(exit_code: int) -> str:
    if -exit_code in set(signal.Signals):
        return f"it was ended by {signal.Signals(-exit_code).name}"
    return f"it exited with code {exit_code}"


def _notice(printed: str) -> str | None:
    """The whole output, if it is so short and bare that it can be no finding and no report."""
    said = printed.strip()
    if len(said) > _MAX_NOTICE_CHARS or said.count("\n") > 2 or said.startswith(("#", "-", "Traceback")):
        return None
    is_about_work = holds_answer(said) or re.search(f"{_SOURCE_FILE}|{_REPORTS_WORK}", said, re.IGNORECASE)
    return None if is_about_work else re.sub(_COLOUR, "", said)


def _without_names(line: str) -> str:
    """A file may well be called `rate_limited.py`."""
    return " ".join(word for word in line[:2000].split() if not re.search(_SOURCE_FILE, word))


def _error_in_json(output: str) -> str:
    error = last(events_in(output))["error"]
    return error["message"].text or error.text


def cause_in(output: str) -> Cause | None:
    """The line that says why a program failed. That is often not its last."""
    tail = re.sub(_COLOUR, "", output[-_TAIL_CHARS:]).strip()
    if tail.endswith("}") and (message := _error_in_json(tail)):
        return Cause(message)
    lines = tail.splitlines()
    telling = [number for number, line in enumerate(lines) if line and not re.match(_NO_CAUSE, line)]
    if not telling:
        return None
    if starts := [n for n in telling if re.match(_TRACEBACK, lines[n])]:
        return Cause(" ".join([lines[n] for n in telling if n > starts[-1]][:3]), in_traceback=True)
    last_frame = max((n for n, line in enumerate(lines) if re.match(_FRAME, line)), default=-1)
    after_frames = [n for n in telling if n > last_frame]
    candidates = after_frames or telling
    if after_frames and trouble.by_words(lines[telling[-1]]):
        return Cause(lines[telling[-1]])
    errors = [n for n in candidates if re.match(_NAMES_AN_ERROR, lines[n][:200])]
    help_at = next((n for n in candidates if lines[n].lower().startswith("usage: ")), len(lines))
    before_help = [n for n in candidates if n < help_at] or candidates
    return Cause(" ".join(lines[n] for n in errors[-1:] or before_help[-2:]), in_traceback=not after_frames)
