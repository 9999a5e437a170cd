"""opencode."""

import json
import os
import re
from datetime import UTC, datetime

from msgspec.structs import replace

from swarm_es.agents import trouble
from swarm_es.agents.clis.base import Cli
from swarm_es.agents.contract import Launch, Task
from swarm_es.agents.events import Fields, last, of_type
from swarm_es.agents.structured import answer_among
from swarm_es.agents.usage import Usage, costing
from swarm_es.domain.work.attempts import Outcome, Trouble

# Without a title it pays a model for one. While it retries, only its log says so.
_HEADLESS = ("run", "--format=json", "--title=swarm-es", "--print-logs", "--log-level=INFO")
_PLAIN = {f"OPENCODE_DISABLE_{name}": "1" for name in ("PROJECT_CONFIG", "CLAUDE_CODE", "EXTERNAL_SKILLS")}
# A language server may run the code that it is shown, and a shared session is on the web.
_SETTINGS = {"lsp": False, "formatter": False, "snapshot": False, "share": "disabled"}
_READING = dict.fromkeys(("read", "grep", "glob", "list"), "allow")
_LOGGED_MODEL = r"modelID=(\S+) [^\n]*mode=primary"
_LOGGED_ERROR = (
    r'(?m)^timestamp=(\S+) [^\n]{0,80}message="stream error"[^\n]* error\.error="(?:AI_\w+: )?([^\n]*)"'
)
_YEAR_3000 = 32_503_680_000
_OWN_ERRORS: dict[str, Trouble] = {
    "ProviderAuthError": "setup",
    "ContextOverflowError": "cap",
    "ContentFilterError": "cap",
}


class OpenCode(Cli):
    """opencode. `model` is `provider/name`."""

    name = "opencode"
    package = "opencode-ai"
    advice = "Check that `opencode run hello` works here: run `opencode auth login`, and check --model."

    def launch(self, task: Task) -> Launch:
        # An agent's own rules come after the user's, and the last rule wins.
        permission = {"*": "deny"} | (_READING if self.has_tools(task) else {})
        agent = {"mode": "primary", "prompt": self.system_prompt(task), "permission": permission}
        users = json.loads(os.environ.get("OPENCODE_CONFIG_CONTENT") or "{}")
        env = _PLAIN | {
            "OPENCODE_CONFIG_CONTENT": json.dumps(users | _SETTINGS | {"agent": {"swarm-es": agent}})
        }
        # It may read all of the repository that it is in, and a home folder can be one. This ends its search.
        return self.command(task, *_HEADLESS, "--agent=swarm-es", env=env, files={".git": b""})

    def recognises(self, events: list[Fields], diagnostics: str) -> bool:
        return any(event["sessionID"] and event.type for event in events) or bool(
            _logged_error(events, diagnostics)
        )

    def has_ended(self, events: list[Fields]) -> bool:
        final = last(events)
        return final.type == "error" or (
            final.type == "step_finish" and final["part"]["reason"].text != "tool-calls"
        )

    def is_stuck(self, events: list[Fields], diagnostics: str) -> bool:
        """It retries a spent quota as it does an overload."""
        return trouble.by_words(_logged_error(events, diagnostics)) == "limit"

    def outcome(self, events: list[Fields], diagnostics: str) -> Outcome:
        logged = re.search(_LOGGED_MODEL, diagnostics)
        model = logged[1] if logged else self.model and self.model.partition("/")[2]
        steps = [event["part"] for event in of_type(events, "step_finish")]
        has_ended, error = self.has_ended(events), last(events)["error"]
        has_succeeded = has_ended and not error
        # The tokens of subagents are not reported.
        has_subagents = any(event["part"]["tool"].text == "task" for event in events)
        usd = sum(step["cost"].number or 0 for step in steps)
        outcome = replace(
            costing(
                [_usage(model, step["tokens"]) for step in steps],
                usd=usd or None,  # It gives 0 for what it cannot price.
                at_least=has_subagents or not has_succeeded,
            ),
            answer=_answer(events, has_succeeded),
            model=model,
            session_id=last(events)["sessionID"].text or None,
        )
        if error:
            message = error["data"]["message"].text or error["name"].text or "it reported an error"
            kind = trouble.of_provider(message, error["data"]["statusCode"].count)
            return trouble.failed(outcome, message, _OWN_ERRORS.get(error["name"].text, kind))
        if not has_ended and (message := _logged_error(events, diagnostics)):
            return trouble.failed(outcome, message, trouble.of_provider(message))
        return outcome


def _logged_error(events: list[Fields], diagnostics: str) -> str:
    """The latest error of a call to the model, unless the model has answered since."""
    errors = re.findall(_LOGGED_ERROR, diagnostics)
    when, message = errors[-1] if errors else ("", "")
    latest = datetime.fromtimestamp(min(last(events)["timestamp"].count / 1000, _YEAR_3000), UTC)
    return message if when >= latest.isoformat(timespec="milliseconds") else ""


def _answer(events: list[Fields], has_succeeded: bool) -> str | None:
    said: list[str] = []
    for event in events:
        if event.type == "text":
            said.append(event["part"]["text"].text)
        elif event["part"]["reason"].text == "tool-calls" and not has_succeeded:
            said.clear()
    return answer_among(said)


def _usage(model: str | None, tokens: Fields) -> Usage:
    cache_read, cache_written = tokens["cache"]["read"].count, tokens["cache"]["write"].count
    read = tokens["input"].count + cache_read + cache_written
    return Usage(model, read, tokens["output"].count + tokens["reasoning"].count, cache_read, cache_written)
