"""As much of any language's syntax as regexes can tell: its statements, their depth, and what they define."""

import re
from typing import Literal, NamedTuple

Kind = Literal["function", "container", "object"]

# A literal that is never closed runs to the end of its line or file, so that no text is scanned twice.
_DOUBLE, _SINGLE = r'"(?:[^"\\\n]|\\.)*+"?', r"'(?:[^'\\\n]|\\.)*+'?"
_TRIPLE = r'"""(?:[^"\\]|\\.|"(?!""))*+(?:""")?'
_CHARACTER = r"'(?:\\.\w{0,8}|[^'\\\n])'"
_HASH, _SLASHES = r"#[^\n]*", r"//[^\n]*|/\*.*?(?:\*/|\Z)"
_NESTED = r"/\*(?:/\*.*?(?:\*/|\Z)|[^*]|\*(?!/))*+(?:\*/)?"
_PATTERN = r"(?:(?<=[(,=:!&|?])|(?<=return))\s{0,80}+/(?![/*])(?:[^/\\\n\[]|\\.|\[(?:[^]\\\n]|\\.)*+]?)*+/?"
_TEMPLATE, _RAW = r"`(?:[^`\\]|\\.)*+`?", r'r(#*+)".*?(?:"\1|\Z)'


class Language(NamedTuple):
    literals: tuple[str, ...]
    """Comments and strings."""
    blocks: str = "indentation"
    """Or "braces", or "semicolons" where statements end only with those or with a brace."""
    brackets: str = "()[]{}"
    words: bool = False
    """Whether a space between any two characters has a meaning."""


_TEXT = Language((_DOUBLE,), brackets="", words=True)
_LANGUAGES = {
    "py pyi pyw pyx ipynb": Language((_HASH, _TRIPLE, _TRIPLE.replace('"', "'"), _DOUBLE, _SINGLE)),
    "rb rake": Language((_HASH, _DOUBLE, _SINGLE, _PATTERN)),
    "js jsx mjs cjs ts tsx mts cts json": Language(
        (_SLASHES, _DOUBLE, _SINGLE, _TEMPLATE, _PATTERN), "braces"
    ),
    "go kt kts swift scala": Language((_SLASHES, _TRIPLE, _DOUBLE, _CHARACTER, "`[^`]*`?"), "braces"),
    "c h cc cpp cxx hh hpp cu java cs": Language((_SLASHES, _TRIPLE, _DOUBLE, _CHARACTER), "semicolons"),
    "rs": Language((_NESTED, _SLASHES, _RAW, _DOUBLE.replace(r"\n", ""), _CHARACTER), "semicolons"),
    "php": Language((_SLASHES, r"#(?!\[)[^\n]*", _DOUBLE, _SINGLE), "semicolons"),
    "sh bash zsh": Language((rf"(?<!\S){_HASH}", _DOUBLE, _SINGLE), "braces", "{}", words=True),
    "yml yaml toml": Language((_DOUBLE, _SINGLE), brackets="", words=True),
}
LANGUAGES = {suffix: language for suffixes, language in _LANGUAGES.items() for suffix in suffixes.split()}

COMMENT, _STRING = "\f", "\0"  # What stands for a line of a comment, and for a string's further lines.
_TOKEN = re.compile(r"\w+|\+\+|--|&&|\S")
_BRACKET, _OPENER = re.compile(r"[][(){}]"), {")": "(", "]": "[", "}": "{"}
_GOES_ON = re.compile(r"[{.?:=|&]|(?:extends|implements)\b")
# Formatters add a last comma to a call or a list that they wrap. In a tuple or an index it has a meaning.
_WRAPS = re.compile(r"(?:\b(?!(?:return|yield|in|if|and|or|not)\()\w+\(|(?<![\w)\]])\[|\{)$")
_ENDED = re.compile(r"(?:[;{}]|^(?:public|protected|private) *:|^<\?php)$")
_DIRECTIVE = re.compile(r"#(?!\[)")
_CLOSES = re.compile(r"(?:end|rescue|ensure)\b")
_INDENT = r"^[ \t]+"
_ITEM = r"\s*(?:- +)*"


class Statement(NamedTuple):
    line: int
    """Counts from 0."""
    depth: int
    code: list[str]
    """Its lines, without comments, and with one word for each string."""


class Syntax:
    def __init__(self, suffix: str, text: str) -> None:
        self.language = language = LANGUAGES.get(suffix, _TEXT)
        literals = re.compile("|".join(language.literals), re.DOTALL)
        split = str.split if language.words else _TOKEN.findall
        kept = literals.sub(_protected, text).split("\n")
        self.normal = [" ".join([*split(line.rstrip().removesuffix("\\")), ""]) for line in kept]
        """Each line's tokens. Joined, they are the same however the lines were wrapped."""
        self.code = literals.sub(_masked, text).split("\n")
        self.statements = self._statements()
        if language.blocks == "indentation":
            self._indent(closed_by_end=language is LANGUAGES["rb"])

    def _statements(self) -> list[Statement]:
        found: list[Statement] = []
        opened = [("", 0, False)]  # Each open bracket, the depth within it, and whether it wraps a list.
        before, branch, blocks = "", None, self.language.blocks
        for line, code in enumerate(map(str.strip, self.code)):
            if not code:
                continue
            bracket, depth, wraps = opened[-1]
            if wraps and code[0] in _OPENER and before.endswith(","):
                self.normal[line - 1] = self.normal[line - 1].removesuffix(", ")
            is_directive = blocks == "semicolons" and _DIRECTIVE.match(code)
            if before.endswith("\\") or code[0] == _STRING:
                goes_on = True
            elif blocks == "indentation" or bracket in ("(", "["):
                goes_on = bool(bracket)
            elif blocks == "semicolons":
                goes_on = not (is_directive or code[0] == "}" or _ENDED.search(before[-20:]))
                goes_on = goes_on and bool(found) and not _DIRECTIVE.match(found[-1].code[0])
            elif self.language.words:
                goes_on = code[0] == "{"
            else:
                goes_on = before.endswith(("=", "=>")) or bool(_GOES_ON.match(code))
            if not (goes_on and found):
                found.append(Statement(line, depth, []))
                if blocks == "braces" and before == "return" and code[0] != "}":
                    self.normal[line] = "; " + self.normal[line]  # What follows is not returned.
            found[-1].code.append(before := code)
            if is_directive:
                self.normal[line] += "".join(code.split()[1:2])  # `F (x)` is not `F(x)`.
                if code.startswith("#el") and branch:  # Each branch of an #if may open the same block.
                    del opened[branch:]
                branch = len(opened) if code.startswith(("#if", "#el")) else branch
            for mark in _BRACKET.findall(code):
                if mark in _OPENER:
                    if opened[-1][0] == _OPENER[mark]:
                        opened.pop()
                elif mark in self.language.brackets:
                    opened.append((mark, opened[-1][1] + (mark == "{"), False))
            if code[-1] == opened[-1][0] and not self.language.words and _WRAPS.search(code[-40:]):
                opened[-1] = (*opened[-1][:2], True)
        return found

    def _indent(self, closed_by_end: bool) -> None:
        columns = [-1]
        for index, (line, _, code) in enumerate(self.statements):
            text = self.code[line].expandtabs()
            column = len(text) - len(text.lstrip()) + bool(closed_by_end and _CLOSES.match(code[0]))
            while columns[-1] >= column:
                columns.pop()
            self.statements[index] = Statement(line, len(columns), code)
            columns.append(column)
            if code[0].startswith("- ") and (item := re.match(_ITEM, text)):
                columns += [item.end() - 1, item.end()]  # In YAML, what follows a dash is a block too.


def unindented(suffix: str, text: str) -> str:
    """Where braces mark the blocks, indentation means something only within a string."""
    language = LANGUAGES.get(suffix, _TEXT)
    if language.blocks == "indentation" or language.words or suffix == "scala":  # Scala 3 may use either.
        return text

    def flush_left(match: re.Match[str]) -> str:
        is_string = match[0].strip() and not _is_comment(match[0])
        return match[0] if is_string else re.sub(_INDENT, "", match[0], flags=re.MULTILINE)

    return re.sub("|".join([*language.literals, _INDENT]), flush_left, text, flags=re.DOTALL | re.MULTILINE)


def _is_comment(literal: str) -> bool:
    return literal.startswith(("#", "//", "/*"))


def _protected(match: re.Match[str]) -> str:
    """The spaces within a string's lines are spelled out, and a comment's end is marked."""
    if _is_comment(match[0]):
        return match[0] + " \0"
    return "\n".join(line.strip().replace(" ", "\1").replace("\t", "\2") for line in match[0].split("\n"))


def _masked(match: re.Match[str]) -> str:
    literal = match[0]
    if _is_comment(literal):
        return COMMENT + f"\n{COMMENT}" * literal.count("\n")
    words = re.findall(r"\w+", literal[:1000])[:8]
    return f'"_{"_".join(words)}"' + f"\n{_STRING}" * literal.count("\n")


# These are compiled on first use, since most commands cut no file.
_NOISE = r"@(?!interface)[\w.]+ ?(?:\((?:[^()]|\([^()]*\))*+\))?|#?\[[^][]*]|\bpub ?\([\w ]*\)"
_GENERICS = r"<(?:[^<>]|<(?:[^<>]|<[^<>]*+>)*+>)*+>"
_SPACE = r" (?![\w$])|(?<![\w$]) "
_CONTROL = r"(?:if|else|for|foreach|while|do|switch|try|catch|return|case|import|throw)\b|[}#]"
_PYTHON = r"(?:async |private )?(?:(def)|class|module) (?:self\.)?(\w+(?:::\w+)*[?!]?)"
_METHOD = r"func\((?:\w+[ *])?\*?(\w+)\)(\w+)\("
_FUNCTION = r"[\w ]*?\b(?:def|fn|fun|func|function)[ *&]([\w$.]+)"
_CONTAINER = (
    r"\b(?:(?:class|interface|object|record|impl)\b ?(?:[\w:]+ for\b\W*)?|"
    r"(?:enum|struct|union|trait|mod|module|namespace|extension|type) (?!.*\()(?:class )?)([\w$.]+)"
)
_ASSIGNED = r"(?<![\w$.])([\w$.]++)(?::[^=]*+)?[=:](?:async ?)?(function\b|(?:\(.*\)(?::.*)?|[\w$]+)=>|\($|$)"
_CALLED = r'(?<![\w$.:~])(operator\b[^(]*+|[\w$.:~]++)\((?:"_(\w+)")?'


def defined(statement: Statement, language: Language) -> tuple[str, Kind] | None:
    """The name that a statement defines."""
    if language.blocks == "indentation":
        match = None if language.words else re.match(_PYTHON, " ".join(statement.code[0].split()))
        return (match[2], "function" if match[1] else "container") if match else None
    code = " ".join(" ".join(statement.code).split())[:1000]
    if "{" not in code and "=" not in code:
        return None
    head, body, _ = re.sub(_NOISE, " ", code).partition("{")
    head = re.sub(_SPACE, "", " ".join(re.sub(_GENERICS, " ", head).split())[:300])
    if re.match(_CONTROL, head):
        return None
    if match := re.match(_METHOD, head) or re.match(_FUNCTION, head):
        return ".".join(match.groups()), "function"
    if body and (match := re.search(_CONTAINER, "".join(head.partition("(")[:2]))):
        return match[1], "container"
    if (
        language.blocks == "braces"
        and (match := re.search(_ASSIGNED, head))
        and "(" not in head[: match.start()]
    ):
        return match[1], "function" if match[2] else "object"
    if (
        body
        and (match := re.search(_CALLED, head))
        and "=" not in head[: match.start()]
        and match[1] != "function"
    ):
        name = match[1].replace("::", ".") + (f"({match[2]})" if match[2] else "")
        if "." in match[1] and head.endswith((",", "(")):  # As in `Object.assign(target, {`.
            return name, "object"
        return name, "container" if match[1] in ("describe", "context") else "function"
    return None
