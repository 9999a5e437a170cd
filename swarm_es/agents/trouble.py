"""What kind of trouble a provider's error is, how long to wait, and keeping secrets out of its text."""

import os
import re
import time

from msgspec.structs import replace

from swarm_es.domain import documents
from swarm_es.domain.secrets import HIDDEN, mask
from swarm_es.domain.work.agent_output import holds_answer
from swarm_es.domain.work.attempts import Outcome, Trouble

_MAX_MESSAGE = 500
_DECLINES = r"(?i)\bI(.m| am)? (can.?t|cannot|won.t|not able to|unable to) (help|assist|comply|provide)"
_LONGEST_SHORT_WAIT = 300
_CAP = (
    r"prompt is too long|context.(length|window|size)|input token count.{0,30} exceeds"
    r"|reached max(imum)? (number of |session )?(turns|budget)"
)
_DAILY = r"daily (quota|limit)|per.?day"
_LIMIT = (
    r"(usage|hour|weekly|monthly|session|spend|spending).limit.(has been |was )?(reached|exceeded)"
    r"|(hit|reached|exceeded) your ([\w'-]+ ){0,4}(?<!rate )limit"
    r"|quota exceeded|exceeded your (current )?quota|insufficient.(quota|credits|balance|funds)"
    r"|credit balance is too low|out of credits"
)
_SETUP = (
    r"(invalid|incorrect|missing).(x.)?api.key|api key (is )?(not valid|invalid|expired)|not logged in"
    r"|please run /login|authentication.(error|failed)"
    r"|unknown (option|argument|flag)|unexpected argument|unrecognized (option|argument)"
    r"|not enough arguments|not (inside|running in) a trusted directory"
    r"|model.not.?found|\bmodels?\b\W{1,2}\S+ (does not exist|(is )?not found)|issue with the selected model"
)
_PASSING = (
    r"overloaded|\brate.limit(_error|ed\b|.reached|.exceeded)|too many requests|high demand|at capacity"
)
_NETWORK = (
    r"connection (error|failed|refused|reset)|(cannot|unable to) connect|fetch failed|disconnected|timed out"
)
_STATUS = r"\b(?:status|error|http|code)\W{1,3}([45]\d\d)\b(?!\.\d)"
_WAIT = r"(?:try again|retry|resets?) (?:in|after) ((?:\d{1,9}(?:\.\d+)? ?(?:ms|[smhd])[a-z]*,? ?)+)"
_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400}
_SECRET_NAME = r"KEY|TOKEN|SECRET|PASSW|PASSPHRASE|CREDENTIAL|COOKIE|(^|_)(AUTH|AUTHORIZATION|PASS|PAT|DSN)$"


def by_words(message: str) -> Trouble | None:
    """From phrases that only providers and agent CLIs use."""
    message = message[: 4 * _MAX_MESSAGE].lower()
    wait = _wait_in(message)
    if re.search(_CAP, message):
        return "cap"
    if re.search(_LIMIT, message):
        # Google words a limit for one minute like any other.
        is_brief = wait is not None and wait <= _LONGEST_SHORT_WAIT and not re.search(_DAILY, message)
        return "passing" if is_brief else "limit"
    if re.search(_SETUP, message):
        return "setup"
    status = _status_in(message)
    if re.search(_PASSING, message) or status in (429, 500, 502, 503, 504, 529):
        return "limit" if re.search(_DAILY, message) else "passing"
    return "limit" if re.search(r"daily (quota|limit)", message) else None


def of_provider(message: str, status: int = 0) -> Trouble | None:
    """For what is known to be an agent's own error, since it stands in the field for it."""
    status = status or _status_in(message)
    if kind := by_words(message):
        return kind
    if status in (408, 409, 429) or status >= 500 or re.search(_NETWORK, message, re.IGNORECASE):
        return "limit" if re.search(_DAILY, message, re.IGNORECASE) else "passing"
    kinds: dict[int, Trouble] = {401: "setup", 402: "limit", 403: "setup", 404: "setup", 413: "cap"}
    return kinds.get(status)


def failed(outcome: Outcome, message: str, kind: Trouble | None, wait: float | None = None) -> Outcome:
    """The outcome with an error that is fit to be kept: short, on one line, and free of secrets."""
    message = " ".join(hide_secrets(message[: 20 * _MAX_MESSAGE]).split())
    wait = wait or _wait_in(message.lower())
    if kind in ("passing", "limit") and wait and wait > _LONGEST_SHORT_WAIT:
        kind = "limit"
    elif kind != "passing":  # Providers suggest a retry in seconds even when the day's quota is spent.
        wait = None
    error = documents.text(documents.shorten(message, _MAX_MESSAGE))
    return replace(outcome, error=error, trouble=kind, wait_seconds=wait)


def declines(answer: object) -> bool:
    """Whether a model has refused in plain words."""
    return isinstance(answer, str) and bool(re.search(_DECLINES, answer[:200])) and not holds_answer(answer)


def with_advice(outcome: Outcome, advice: str) -> Outcome:
    """A set-up error says how to mend it."""
    if outcome.trouble != "setup" or not outcome.error:
        return outcome
    return replace(outcome, error=f"{outcome.error.rstrip('.')}. {advice}")


def _status_in(message: str) -> int:
    found = re.search(_STATUS, message, re.IGNORECASE)
    return int(found[1]) if found else 0


def _wait_in(message: str) -> float | None:
    if reset := re.search(r"limit reached\|(\d{10})\b", message):
        return max(int(reset[1]) - time.time(), 0) or None
    if found := re.search(_WAIT, message):
        parts = re.findall(r"([\d.]+) ?(ms|[smhd])[a-z]*", found[1].replace("milli", "ms"))
        return float(sum(float(amount) * _SECONDS[unit] for amount, unit in parts))
    return None


def hide_secrets(message: str) -> str:
    """For an error's text, where hiding too much does little harm."""
    return mask(hide_variables(message, shortest=6))


def hide_variables(text: str, shortest: int = 16) -> str:
    """Hides the values of secret-looking environment variables. An answer may well hold a short one by chance."""
    values = [value for name, value in os.environ.items() if re.search(_SECRET_NAME, name.upper())]
    lines = {line.strip() for value in values if not os.path.exists(value) for line in value.splitlines()}
    for line in sorted(lines, key=len, reverse=True):
        if len(line) >= shortest:
            text = text.replace(line, HIDDEN)
    return text
