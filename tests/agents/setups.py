"""How each worker is pointed at the scripted server, and what its tools are called.

The settings allow writing, as a user's may. They also shorten the CLIs' own retries.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass

from tests.agents.server import Reply

KEY = "made-up-key-0123456789"
ERRAND = "An errand for a subagent."


@dataclass(frozen=True, kw_only=True)
class Setup:
    agent: str | None = None
    model: str | None = None
    configure: Callable[[str], tuple[dict, dict]]
    """From the server's address to variables, and to files in the home folder."""
    as_command: str | None = None
    """As a user would give it to `--ant`."""
    read: Callable[[str], Reply] | None = None
    delegate: tuple[Reply, ...] = ()
    idle_tools: tuple[str, ...] = ()
    """What it offers the model even without tools. None of them reaches a file."""

    @property
    def options(self):
        return ["--agent", self.agent] * bool(self.agent) + ["--model", self.model] * bool(self.model)


def _claude(url):
    quiet = ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_TELEMETRY", "DISABLE_AUTOUPDATER")
    permissive = {"permissions": {"defaultMode": "acceptEdits", "allow": ["Bash", "Write"]}}
    variables = {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": KEY, "CLAUDE_CODE_MAX_RETRIES": "5"}
    variables |= dict.fromkeys(quiet, "1")
    return variables, {".claude/settings.json": json.dumps(permissive)}


def _codex(url):
    off = (
        "apps",
        "plugins",
        "remote_plugin",
        "daemon_auto_start",
        "daemon_updates",
        "enable_request_compression",
    )
    settings = [
        f'openai_base_url = "{url}/v1"',
        f'chatgpt_base_url = "{url}/chatgpt"',
        'sandbox_mode = "danger-full-access"',
        "check_for_update_on_startup = false",
        "analytics.enabled = false",
        "feedback.enabled = false",
        'otel.metrics_exporter = "none"',
        *(f"features.{name} = false" for name in off),
    ]
    return {"CODEX_API_KEY": KEY}, {".codex/config.toml": "\n".join(settings)}


def _gemini(url):
    settings = {
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "privacy": {"usageStatisticsEnabled": False},
        "general": {"enableAutoUpdate": False, "defaultApprovalMode": "auto_edit", "maxAttempts": 1},
        "tools": {"allowed": ["run_shell_command"]},
    }
    variables = {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": KEY}
    return variables, {".gemini/settings.json": json.dumps(settings)}


def _opencode(url):
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": f"{url}/v1", "apiKey": KEY},
        "models": {"gpt-5": {}},
    }
    settings = {
        "provider": {"mock": provider},
        "enabled_providers": ["mock"],
        "share": "disabled",
        "permission": {"edit": "allow", "bash": "allow"},
    }
    off = ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "CLAUDE_CODE")
    variables = {f"OPENCODE_DISABLE_{name}": "1" for name in off}
    variables |= {"npm_config_registry": f"{url}/npm", "npm_config_fetch_retries": "0"}
    return variables, {".config/opencode/opencode.json": json.dumps(settings)}


def _apis(url):
    addresses = {"OPENAI_BASE_URL": f"{url}/v1", "ANTHROPIC_BASE_URL": url, "GOOGLE_GEMINI_BASE_URL": url}
    return addresses | dict.fromkeys(("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GOOGLE_API_KEY"), KEY), {}


def call(tool, namespace=None, **arguments):
    return Reply(tool=tool, arguments=arguments, namespace=namespace)


def codex_shell(line):
    return Reply(tool="exec", arguments=f"text(await tools.exec_command({json.dumps({'cmd': line})}))")


CLIS = {
    "claude": Setup(
        agent="claude",
        configure=_claude,
        idle_tools=("StructuredOutput",),
        as_command="claude -p --output-format json",
        read=lambda path: call("Read", file_path=path),
        delegate=(
            call(
                "Agent",
                description="errand",
                prompt=ERRAND,
                subagent_type="general-purpose",
                model="haiku",
                run_in_background=False,
            ),
        ),
    ),
    "codex": Setup(
        agent="codex",
        configure=_codex,
        idle_tools=("exec", "wait", "send_message_to_user_async"),
        as_command="codex exec --json --skip-git-repo-check -",
        read=lambda path: codex_shell(f"/bin/cat {path}"),
        delegate=(
            call("spawn_agent", "collaboration", task_name="errand", message=ERRAND, fork_turns="none"),
            call("wait_agent", "collaboration", timeout_ms=10_000),
        ),
    ),
    "gemini": Setup(
        agent="gemini",
        configure=_gemini,
        as_command="gemini --skip-trust --output-format json",
        read=lambda path: call("read_file", file_path=path),
        delegate=(call("invoke_agent", agent_name="generalist", prompt=ERRAND),),
    ),
    "opencode": Setup(
        agent="opencode",
        model="mock/gpt-5",
        configure=_opencode,
        as_command="opencode run --format json --title ant --model mock/gpt-5",
        read=lambda path: call("read", filePath=path),
        delegate=(call("task", description="errand", prompt=ERRAND, subagent_type="general"),),
    ),
}
APIS = {
    "openai": Setup(model="openai:gpt-5", configure=_apis),
    "openai-chat": Setup(model="openai-chat:gpt-5", configure=_apis),
    "anthropic": Setup(model="anthropic:claude-sonnet-4-5", configure=_apis),
    "google": Setup(model="google:gemini-2.5-flash", configure=_apis),
}
SETUPS = CLIS | APIS
