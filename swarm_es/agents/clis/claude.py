"""Claude Code."""

import json
import re
import time
from pathlib import PurePath

from msgspec.structs import replace

from swarm_es.agents import trouble
from swarm_es.agents.clis.base import Cli, relaxed
from swarm_es.agents.contract import Launch, Task
from swarm_es.agents.events import Fields, last, of_type
from swarm_es.agents.structured import answer_among
from swarm_es.agents.usage import Usage, costing
from swarm_es.domain.work.attempts import Outcome, Trouble

_HEADLESS = ("-p", "--output-format=stream-json", "--verbose", "--permission-mode=dontAsk")
# Of the user's settings this keeps the login and the model, and no hook, plugin or server.
_PLAIN = ("--safe-mode", "--strict-mcp-config", "--setting-sources=user", "--no-session-persistence")
# With mentions, `@/any/file` in the audited text puts that file into the prompt, even without tools.
_ENV = {f"CLAUDE_CODE_DISABLE_{name}": "1" for name in ("FILE_MENTIONS", "ATTACHMENTS", "REFUSAL_RETRY")}
_MAX_SCHEMA_CHARS = 5000  # A command line on Windows may have as few as 8,191, and quotes count double.
_CAPS = ("error_max_turns", "error_max_budget_usd", "prompt_too_long", "refusal")


class Claude(Cli):
    """Claude Code."""

    name = "claude"
    package = "@anthropic-ai/claude-code"
    advice = "Check that `claude -p hello` works here: log in or set ANTHROPIC_API_KEY, and check --model."

    def launch(self, task: Task) -> Launch:
        tools = "Read,Grep,Glob" if self.has_tools(task) else ""
        words = [*_HEADLESS, *_PLAIN, f"--tools={tools}", f"--system-prompt={self.system_prompt(task)}"]
        words.append("--settings=settings.json")
        schema = json.dumps(relaxed(task.schema), separators=(",", ":")) if task.schema else ""
        if 0 < len(schema) <= _MAX_SCHEMA_CHARS:
            words += ["--json-schema", schema]
        if task.usd_left is not None:
            words.append(f"--max-budget-usd={max(task.usd_left, 0.0001):.4f}")
        return self.command(task, *words, env=_ENV, files={"settings.json": _settings(task)})

    def recognises(self, events: list[Fields], diagnostics: str) -> bool:
        return any(event["subtype"] for event in of_type(events, "system", "result")) or any(
            event["is_error"].value is not None for event in of_type(events, "result")
        )

    def has_ended(self, events: list[Fields]) -> bool:
        return last(of_type(events, "result", "assistant", "user")).type == "result"

    def is_stuck(self, events: list[Fields], diagnostics: str) -> bool:
        # It retries a bad key for three minutes. The first retry may follow a renewed login, and succeed.
        retry = last(events)
        return retry["error_status"].count in (401, 403) and retry["attempt"].count >= 2

    def outcome(self, events: list[Fields], diagnostics: str) -> Outcome:
        has_ended = self.has_ended(events)
        outcome = replace(
            _cost(events, has_ended),
            answer=_answer(events, has_ended),
            session_id=last([event for event in events if event["session_id"]])["session_id"].text or None,
        )
        result = last(of_type(events, "result"))
        if result["is_error"] or result["subtype"].text.startswith("error"):
            return _failure(outcome, result, events)
        if (retry := last(events))["subtype"].text == "api_retry":
            status = retry["error_status"].count
            message = f"the API answered {status or 'nothing'}: {retry['error'].text}"
            return trouble.failed(outcome, message, trouble.of_provider(message, status) or "passing")
        return outcome


def _settings(task: Task) -> bytes:
    # A rule spells an absolute path with two slashes, and a drive as /c/.
    denied = [f"Read(//{_as_pattern(task.off_limits)}/**)"] if task.off_limits else []
    return json.dumps({"permissions": {"blockReadsOutsideWorkingDirectories": True, "deny": denied}}).encode()


def _as_pattern(folder: str) -> str:
    path = PurePath(folder)
    parts = [path.drive[:1].lower(), *path.parts[1:]]
    return re.sub(r"[^\w/.-]", "*", "/".join(filter(None, parts)))


def _failure(outcome: Outcome, result: Fields, events: list[Fields]) -> Outcome:
    errors = [error.text for error in result["errors"].items]
    message = "; ".join(errors) or result["result"].text or result["subtype"].text or "it reported an error"
    kind: Trouble | None = trouble.of_provider(message, result["api_error_status"].count)
    if any(result[key].text in _CAPS for key in ("subtype", "terminal_reason", "stop_reason")):
        kind = "cap"
    plan = last(of_type(events, "rate_limit_event"))["rate_limit_info"]
    if plan["status"].text == "rejected" and kind in ("passing", "limit"):
        return trouble.failed(outcome, message, "limit", max(plan["resetsAt"].count - time.time(), 0))
    return trouble.failed(outcome, message, kind)


def _answer(events: list[Fields], has_ended: bool) -> object:
    results = [result for result in of_type(events, "result") if not result["is_error"]]
    if structured := last([result["structured_output"] for result in results if result["structured_output"]]):
        return structured.value
    has_succeeded = has_ended and last(of_type(events, "result")) in results
    said: list[str] = []
    for event in of_type(events, "assistant"):
        if event["parent_tool_use_id"] or event["message"]["model"].text == "<synthetic>":
            continue
        for block in event["message"]["content"].items:
            if block["name"].text == "StructuredOutput":
                said.append(json.dumps(block["input"].value))
            elif block.type == "tool_use" and not has_succeeded:
                said.clear()  # It was not done, and never will be.
            said += [block["text"].text, block["input"]["content"].text]
    denied = [
        denial["tool_input"]["content"].text for r in results for denial in r["permission_denials"].items
    ]
    final = "\n\n".join(result["result"].text for result in results)
    return answer_among([*(said or denied), final])


def _cost(events: list[Fields], has_ended: bool) -> Outcome:
    result = last(of_type(events, "result"))
    usd = result["total_cost_usd"].number
    if models := result["modelUsage"].named:  # `usage` leaves out what subagents used.
        keys = ("inputTokens", "outputTokens", "cacheReadInputTokens", "cacheCreationInputTokens")
        return costing(
            [_usage(*model, keys) for model in models.items()], usd=usd or None, at_least=not has_ended
        )
    keys = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
    if result:
        return costing([_usage(None, result["usage"], keys)] if result["usage"] else [], usd=usd)
    calls = {event["message"]["id"].text: event["message"] for event in of_type(events, "assistant")}
    return costing(
        [_usage(call["model"].text, call["usage"], keys) for call in calls.values()], at_least=True
    )


def _usage(model: str | None, counts: Fields, keys: tuple[str, ...]) -> Usage:
    fresh, written, cache_read, cache_written = (counts[key].count for key in keys)
    return Usage(model, fresh + cache_read + cache_written, written, cache_read, cache_written)
