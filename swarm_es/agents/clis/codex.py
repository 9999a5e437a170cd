"""Codex."""

import contextlib
import json
import os
import re
import shutil
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from swarm_es.agents import trouble
from swarm_es.agents.clis.base import Cli, relaxed, strict, users_settings, without_nulls
from swarm_es.agents.contract import Launch, Task
from swarm_es.agents.events import Fields, last, of_type
from swarm_es.agents.structured import answer_among
from swarm_es.agents.usage import Usage, costing
from swarm_es.domain import documents
from swarm_es.domain.work.agent_output import looks_like_answer, read_document
from swarm_es.domain.work.attempts import Outcome

_HEADLESS = ("exec", "--json", "--skip-git-repo-check", "--ephemeral", "--ignore-rules")
_OFF = (
    *(f"features.{name}" for name in ("apps", "plugins", "hooks", "memories", "goals", "tool_suggest")),
    *(f"features.{name}" for name in ("browser_use", "computer_use", "image_generation", "view_image")),
    *(f"features.{name}" for name in ("multi_agent", "multi_agent_v2", "sleep_tool", "shell_snapshot")),
    *(f"include_{name}_instructions" for name in ("permissions", "collaboration_mode")),
    *(f"{name}.enabled" for name in ("agents", "skills.bundled", "tools.experimental_request_user_input")),
    "skills.include_instructions",
    "include_environment_context",
    "allow_login_shell",
)
_SETTINGS = (
    *(f"{name}=false" for name in _OFF),
    "approval_policy=never",
    "web_search=disabled",
    "notify=[]",
    "project_doc_max_bytes=0",
    "shell_environment_policy.inherit=core",
    "default_permissions=swarm-es",
    "sandbox_mode=read-only",  # Some versions would prefer the user's mode to these permissions.
)
_WITHOUT_TOOLS = (
    "features.shell_tool=false",
    "features.code_mode.excluded_tool_namespaces=['functions','clock']",
)
# No event names the model, without which there is no price. This log does.
_LOG = {"RUST_LOG": "error,codex_exec=info"}
_LOGGED_MODEL = r'SessionConfiguredEvent \{[^\n]{0,2000}? model: "([^"\n]+)"'
_FILTERED = "reason: content_filter"
_NO_TOOLS = ("agent_message", "reasoning", "error")


class Codex(Cli):
    """Codex. It explores with a shell, in a sandbox that shows little but the copy."""

    name = "codex"
    package = "@openai/codex"
    advice = (
        "Check that `codex exec hello` works here: run `codex login` or set CODEX_API_KEY, and check --model."
    )

    def launch(self, task: Task) -> Launch:
        system = f"{task.stem}.system"
        settings = [*_SETTINGS, f"model_instructions_file={system}", _no_servers()]
        if self.has_tools(task):
            settings.append(_sandbox(task.off_limits))
        else:
            settings += [*_WITHOUT_TOOLS, _sandbox(None)]
        words = [*_HEADLESS, *(f"--config={setting}" for setting in settings)]
        files = {system: self.system_prompt(task).encode()}
        if task.schema is not None:
            words.append("--output-schema=schema.json")
            files["schema.json"] = json.dumps(strict(relaxed(task.schema))).encode()
        return self.command(task, *words, "-", env=_LOG, files=files)

    def recognises(self, events: list[Fields], diagnostics: str) -> bool:
        return any(event.type.startswith(("thread.", "turn.")) for event in events)

    def has_ended(self, events: list[Fields]) -> bool:
        return last(events).type in ("turn.completed", "turn.failed")

    def is_stuck(self, events: list[Fields], diagnostics: str) -> bool:
        """It waits for a dead network for ever, and tries a bad key or a filtered request six times."""
        messages = [event["message"].text for event in events[-3:]]
        offline = sum("waiting for network" in message for message in messages) == 3
        has_bad_key = sum("status 401" in message for message in messages) == 3
        is_filtered = _FILTERED in last(events)["message"].text
        return offline or has_bad_key or is_filtered or bool(_sandbox_error(events))

    def outcome(self, events: list[Fields], diagnostics: str) -> Outcome:
        logged = re.search(_LOGGED_MODEL, diagnostics)
        model = logged[1] if logged else self.model
        items = [event["item"] for event in of_type(events, "item.started", "item.completed")]
        # An `error` that anything else follows was a passing one, such as a reconnection.
        has_succeeded = last(events).type == "turn.completed"
        usages = [_usage(model, turn["usage"]) for turn in of_type(events, "turn.completed") if turn["usage"]]
        has_subagents = bool(of_type(items, "collab_tool_call"))  # Their tokens are not reported.
        outcome = replace(
            costing(usages, at_least=has_subagents or not has_succeeded),
            answer=_answer(items, has_succeeded),
            model=model,
            session_id=last(of_type(events, "thread.started"))["thread_id"].text or None,
        )
        if message := _sandbox_error(events):
            return trouble.failed(
                outcome, f"its sandbox does not start, so it can read nothing: {message}", "setup"
            )
        if (ending := last(events)).type not in ("turn.failed", "error"):
            return outcome
        message = ending["error"]["message"].text or ending["message"].text or "it reported an error"
        message = re.sub(r"^Reconnecting\.\.\. \d+/\d+ \((.*)\)$", r"\1", message)
        return trouble.failed(
            outcome, message, "cap" if _FILTERED in message else trouble.of_provider(message)
        )


def _no_servers() -> str:
    """The user's MCP servers run outside the sandbox, and can only be turned off by name."""
    import tomllib

    path = Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex", "config.toml")
    servers = users_settings(path, tomllib.loads)["mcp_servers"].named
    return f"mcp_servers={_table(dict.fromkeys(servers, '{enabled=false}'))}"


def _sandbox(off_limits: str | None) -> str:
    """The sandbox starts Codex again, so that must be readable too: one file, or packages from npm."""
    program = Path(shutil.which("codex") or "codex").resolve()
    installed = next((above for above in reversed(program.parents) if above.name == "node_modules"), program)
    access = {off_limits: "'deny'"} if off_limits else {}
    access |= dict.fromkeys((":minimal", ":workspace_roots", str(installed)), "'read'")
    return f"permissions.swarm-es.filesystem={_table(access)}"


def _table(values: dict[str, str]) -> str:
    pairs = (f"{json.dumps(key, ensure_ascii=False)}={value}" for key, value in values.items())
    return f"{{{','.join(pairs)}}}"


def _sandbox_error(events: list[Fields]) -> str:
    failures = [
        event["item"]["aggregated_output"].text for event in events if event["item"]["exit_code"].count
    ]
    return next((text for text in failures if text.startswith("bwrap: ")), "")


def _answer(items: list[Fields], has_succeeded: bool) -> Any:
    said = []
    for item in items:
        if item.type == "agent_message":
            said.append(item["text"].text)
        elif item.type not in _NO_TOOLS and not has_succeeded:
            said.clear()  # With a schema, even "I will read the file" looks like an answer.
    answer = answer_among(said)
    with contextlib.suppress(documents.Unusable):
        if answer and answer.rstrip().endswith("}") and (found := read_document(answer, looks_like_answer)):
            return without_nulls(documents.storable(found))
    return answer


def _usage(model: str | None, counts: Fields) -> Usage:
    keys = ("input_tokens", "output_tokens", "cached_input_tokens", "cache_write_input_tokens")
    return Usage(model, *(counts[key].count for key in keys))
