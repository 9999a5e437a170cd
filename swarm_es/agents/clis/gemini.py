"""Gemini CLI."""

import json
import os
import re
from pathlib import Path

from msgspec.structs import replace

from swarm_es.agents import trouble
from swarm_es.agents.clis.base import Cli, users_settings
from swarm_es.agents.contract import Launch, Task
from swarm_es.agents.events import Fields, events_in, last, of_type
from swarm_es.agents.structured import answer_among
from swarm_es.agents.usage import Usage, costing
from swarm_es.domain.work.attempts import Outcome, Trouble

# Unlike `json`, the stream has the tokens that were spent before a failure.
_HEADLESS = ("--skip-trust", "--output-format=stream-json", "--approval-mode=default")
_POLICY, _SYSTEM = ".gemini/policy.toml", ".gemini/system.md"
_PLAIN = (
    "--extensions=none",
    "--allowed-mcp-server-names=none",
    f"--policy={_POLICY}",
    f"--admin-policy={_POLICY}",
)
_ENV = {"GEMINI_SYSTEM_MD": _SYSTEM, "GEMINI_CLI_TRUST_WORKSPACE": "true"}
_DENY_ALL = '[[rule]]\ntoolName = "*"\ndecision = "deny"\npriority = 998\n'
_ALLOW_READING = """
[[rule]]
toolName = ["read_file", "list_directory", "glob", "grep_search"]
decision = "allow"
priority = 999
"""
# These are the settings of the folder where it starts, which outrank the user's.
_SETTINGS = {
    "hooksConfig": {"enabled": False},
    "skills": {"enabled": False},
    "experimental": {"enableAgents": False, "autoMemory": False},
    "tools": {"discoveryCommand": ""},
    "model": {"skipNextSpeakerCheck": True},
}
_CONTEXT = {
    "fileName": "GEMINI.md",  # The copy has none.
    "includeDirectoryTree": False,
    "fileFiltering": {"enableRecursiveFileSearch": False},  # Or `@property` attaches property.py.
}
_STRING_OR_COMMENT = r'("(?:\\.|[^"\\])*")|//[^\n]*|/\*[\s\S]*?\*/'
_OWN_ERRORS: dict[str, Trouble] = {
    "FatalTurnLimitedError": "cap",
    "FatalAuthenticationError": "setup",
    "FatalConfigError": "setup",
    "TerminalQuotaError": "limit",
    "ModelNotFoundError": "setup",
}
_OWN_EXITS: dict[int | None, Trouble] = {41: "setup", 42: "setup", 52: "setup", 53: "cap", 55: "setup"}
_LOGGED_STATUS = r"(?m)^  (?:status|code): ([45]\d\d),?\r?$"


class Gemini(Cli):
    """Gemini CLI."""

    name = "gemini"
    package = "@google/gemini-cli"
    advice = "Check that `gemini -p hello` works here: log in or set GEMINI_API_KEY, and check --model."

    def launch(self, task: Task) -> Launch:
        path = Path(os.environ.get("GEMINI_CLI_HOME") or Path.home(), ".gemini", "settings.json")
        users = users_settings(path, _without_comments)
        # A list of ours would be added to the user's. Only null for the whole section takes their folders away.
        context = None if users["context"]["includeDirectories"] else _CONTEXT
        files = {
            _POLICY: (_DENY_ALL + (_ALLOW_READING if self.has_tools(task) else "")).encode(),
            _SYSTEM: self.system_prompt(task).encode(),
            ".gemini/settings.json": json.dumps(_SETTINGS | {"context": context}).encode(),
        }
        env = _ENV | {"GEMINI_MODEL": _usual_model(users)}
        return self.command(task, *_HEADLESS, *_PLAIN, env=env, files=files)

    def recognises(self, events: list[Fields], diagnostics: str) -> bool:
        is_stream = any(event["session_id"] and event["model"] for event in of_type(events, "init"))
        return is_stream or self.has_ended(events) or (not events and bool(_error_object(diagnostics)))

    def has_ended(self, events: list[Fields]) -> bool:
        final = last(events)
        return final["stats"]["models"].value is not None or bool(final.type == "result" and final["status"])

    def read_events(
        self, events: list[Fields], printed: str, diagnostics: str, exit_code: int | None
    ) -> Outcome:
        outcome = super().read_events(events, printed, diagnostics, exit_code)
        if outcome.error and not outcome.trouble and exit_code in _OWN_EXITS:
            return trouble.with_advice(replace(outcome, trouble=_OWN_EXITS[exit_code]), self.advice)
        return outcome

    def outcome(self, events: list[Fields], diagnostics: str) -> Outcome:
        final = last(events) if events else _error_object(diagnostics)
        error = final["error"]
        usages = [_usage(*model) for model in final["stats"]["models"].named.items()]
        outcome = replace(
            costing(usages, at_least=not usages),
            answer=final["response"].text or _answer(events, self.has_ended(events) and not error),
            session_id=(last(of_type(events, "init")) or final)["session_id"].text or None,
        )
        if not (error or final["status"].text == "error"):
            return outcome
        message = (
            error["message"].text or last(of_type(events, "error"))["message"].text or "it reported an error"
        )
        # The stream's error has no status; the exception that it logs has.
        code = error["code"].count or int((re.findall(_LOGGED_STATUS, diagnostics) or ["0"])[-1])
        kind = _OWN_ERRORS.get(error.type) or _OWN_EXITS.get(code) or trouble.of_provider(message, code)
        return trouble.failed(outcome, message, "cap" if "response was blocked" in message else kind)


def _without_comments(settings: str) -> object:
    return json.loads(re.sub(_STRING_OR_COMMENT, r"\1", settings))


def _usual_model(users: Fields) -> str:
    """The user's choice. Left to choose by itself, it would first send the whole prompt to another model."""
    model = os.environ.get("GEMINI_MODEL") or users["model"]["name"].text
    return model if model and not model.startswith("auto") else "pro"


def _error_object(diagnostics: str) -> Fields:
    """With `--output-format json`, a failure is on stderr and stdout is empty."""
    return last([found for found in events_in(diagnostics) if found["session_id"] and found["error"]])


def _answer(events: list[Fields], has_succeeded: bool) -> str | None:
    messages: list[list[str]] = [[]]
    for event in events:
        if event.type == "message" and event["role"].text == "assistant":
            messages[-1].append(event["content"].text)
        elif event.type == "tool_use":
            messages += [[event["parameters"]["content"].text], []]
    return answer_among(["".join(deltas) for deltas in (messages if has_succeeded else messages[-1:])])


def _usage(model: str, stats: Fields) -> Usage:
    tokens = stats["tokens"] or stats
    read, total = tokens["prompt"] or tokens["input_tokens"], tokens["total"] or tokens["total_tokens"]
    return Usage(model, read.count, max(total.count - read.count, 0), tokens["cached"].count)
