"""Masking keys and passwords, in the same way in a file, in a quote of it and in an answer.

What says which kind of secret it was stays, so that an ant can still report it.
"""

import re
from collections.abc import Iterator
from typing import Any

HIDDEN = "[hidden]"
Span = tuple[int, int]

# How providers' keys begin. A few characters after that will do, because models quote the start of a key.
_SURE_STARTS = (
    r"gh[pousr]_|github_pat_|gl(?:pat|dt|rt|ptt)-|xox[abeprs]-|xapp-\d-|sk-(?:ant|proj|svcacct|admin|or)-"
    r"|sk_(?:live|test)_|rk_(?:live|test)_|whsec_|GOCSPX-|AIza|ya29\.|pypi-(?=AgE)|dckr_pat_|do[opr]_v1_"
    r"|shp(?:at|ca|pa|ss)_|AGE-SECRET-KEY-|hooks\.slack\.com/services/\w+/\w+/"
)
_KEY = re.compile(rf"(?:{_SURE_STARTS})([\w-]{{6,}})", re.ASCII)
_POSSIBLE_KEY = re.compile(
    r"(?:sk-(?<![a-z]sk-)|gsk_|xai-|hf_|npm_|hvs\.|SG\.|Bearer |Basic )([\w.+/-]{16,}=*)", re.ASCII
)
_WORDS = re.compile(r"(?!.*[a-z]{20})[a-z_-]+")
_AWS_ID = re.compile(r"A[KS]IA(?<![A-Z0-9]{5})([A-Z0-9]{16}(?![\w+/\[])|[A-Z0-9]{4,16}(?=\.\.\.|…))")
_JWT = re.compile(r"eyJ(?<![\w\]-]{4})([\w-]{8,}+\.[\w-]{8,}+\.[\w-]*)", re.ASCII)
_IN_ADDRESS = re.compile(r"://[\w.%+-]*+:(?![$%]|(?:password|passphrase|secret)@)([\w.%+~!*=^$&-]{6,}+)@")

_VALUE = re.compile(
    r"""[:=]>? {0,40}+(?P<quote>[bru]?["'`])?+(?=[^\s"'`\d]{0,80}+\d)"""
    r"(?=(?P<value>[\w+/.~!@#$%^*-]{8,}+=*+)(?![(\[]))"
)
_NAME = re.compile(
    r"(?:(?P<password>passw(?:or)?d|passphrase|_pass|_pwd)|secret|token|(?:api|access|account|private|secret|[?&])[_-]?key)"
    r"""["'\]]*(?:: ?\w+)? *[:!]?\Z""",
    re.IGNORECASE,
)
_WORDY_PASSWORD = re.compile(
    r"""(?:assword|ASSWORD|assphrase|ASSPHRASE)["'\]]* ?[:=] ?["'](?![\w-]*(?i:pass|secret))([A-Za-z-]{8,})["']"""
)

_BASE64 = "[A-Za-z0-9+/]"
_START = r"(?:(?<=\\n)|(?<![A-Za-z0-9+/\\]))"
_PEM_BODY = re.compile(r"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?:[^-]|-(?!----)){0,20000}+")
_PEM_LINE = re.compile(rf"{_START}(?:{_BASE64}{{40,}}|(?:MI[GHI]|MHc|b3Blbn){_BASE64}{{3,}})=*")
_LAST_PEM_LINE = re.compile(
    rf"""{_START}{_BASE64}{{2,}}+=*+(?=(?:[\s"'+,]|\\[rn]){{0,80}}+-----END [A-Z0-9 ]{{0,20}}PRIVATE KEY)"""
)
_LONG_RUN = re.compile(rf"{_BASE64}{{64,}}")
_PEM_WIDTHS = (64, 70)  # the second is OpenSSH's


def mask(text: str) -> str:
    """Keeps the number of lines. Masking again changes nothing."""
    for find in (_private_keys, _sure_keys, _possible_keys, _named_values):
        kept, place = [], 0
        for start, end in sorted(find(text)):
            if start >= place:
                kept += [text[place:start], HIDDEN]
            place = max(place, end)
        text = "".join([*kept, text[place:]])
    return text


def mask_document(value: Any) -> Any:
    """A copy of a JSON value, with each text in it masked."""
    if isinstance(value, dict):
        return {mask_document(key): mask_document(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [mask_document(item) for item in value]
    return mask(value) if isinstance(value, str) else value


def _sure_keys(text: str) -> Iterator[Span]:
    for shape in (_AWS_ID, _JWT, _IN_ADDRESS, _WORDY_PASSWORD):
        yield from (found.span(1) for found in shape.finditer(text))
    yield from (found.span(1) for found in _KEY.finditer(text) if not _WORDS.fullmatch(found[1]))


def _possible_keys(text: str) -> Iterator[Span]:
    return (found.span(1) for found in _POSSIBLE_KEY.finditer(text) if _looks_random(found[1]))


def _named_values(text: str) -> Iterator[Span]:
    """As in `api_key = "..."`. A value without a digit is taken for a name or a placeholder."""
    for found in _VALUE.finditer(text):
        if name := _NAME.search(text, max(found.start() - 40, 0), found.start()):
            value = found["value"]
            is_literal = found["quote"] or not re.fullmatch(r"[A-Za-z_][\w.]*", value)
            if _looks_random(value) or (name["password"] and is_literal and value[0] not in "$%"):
                yield found.span("value")


def _private_keys(text: str) -> Iterator[Span]:
    """Only their base64, so that no code can be hidden between a header and a footer."""
    if "PRIVATE KEY" in text:
        for body in _PEM_BODY.finditer(text):
            yield from (line.span() for line in _PEM_LINE.finditer(text, *body.span()))
        yield from (line.span() for line in _LAST_PEM_LINE.finditer(text))
    # A quote or a diff may hold lines of a key without its header.
    for run in _LONG_RUN.finditer(text):
        start = run.start() + text.endswith("\\", 0, run.start())  # the n of an escaped line break
        line = text[start : run.end()]
        if len(line) in _PEM_WIDTHS and line.lower() != line != line.upper() and _looks_random(line):
            yield start, run.end()


def _looks_random(value: str) -> bool:
    """Names have long stretches of one kind of character. Code that is masked by mistake cannot be audited."""
    stretches = re.findall(r"[A-Z]?[a-z]+|[A-Z]+|[0-9]+", value)
    is_unbroken = value.isalnum() and not value.isalpha() and (len(value) >= 32 or value.islower())
    return len(value) >= 16 and (is_unbroken or len(stretches) > len(value) / 3.5)
