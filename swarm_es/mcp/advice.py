"""The commands that a reply advises, as calls of the tools."""

import inspect
from typing import Any, get_args

from swarm_es.disk.platform import split_command
from swarm_es.mcp.tools import NAMES, Action, Tools

_MISTAKES = ("invalid_usage", "invalid_config", "invalid_result", "reason_needed", "nothing_to_read")
_OPTIONS = {"iter": "iteration"}
_LISTS = ("exclude", "context")
_NUMBERS = ("ants", "iteration", "iterations")


def with_calls(reply: dict[str, Any]) -> dict[str, Any]:
    """Beside `next` comes `next_call`, and beside `choices` come `choice_calls`, where a tool does the same."""
    advised = reply.get("next")
    if reply.get("code") in _MISTAKES and str(advised).startswith("swarm-es "):
        return reply | {"next": "Call it again, corrected."}
    choices = reply.get("choices")
    calls = {
        "next_call": isinstance(advised, str) and _as_call(advised),
        "choice_calls": isinstance(choices, dict) and {why: _as_call(how) for why, how in choices.items()},
    }
    return reply | {key: call for key, call in calls.items() if call}


def _as_call(line: str) -> dict[str, Any] | None:
    if not line.startswith("swarm-es "):
        return None
    (tool, *words), arguments = _parse(split_command(line)[1:])
    match tool, words:
        case "audit", [objective, *paths]:
            arguments |= {"objective": objective, "paths": paths or "."}
            arguments.pop("start_only", None)
        case "findings", ["show", finding]:
            arguments["id"] = finding
        case "extend", [iterations]:
            arguments["iterations"] = iterations
        case ("init", _) | (_, [_, *_]):  # It names a file, which no tool takes.
            return None
    if tool in get_args(Action):
        tool, arguments["action"] = "lifecycle", tool
    arguments |= {name: int(arguments[name]) for name in _NUMBERS if arguments.get(name, "").isdigit()}
    takes = inspect.signature(getattr(Tools, tool)).parameters.keys() if tool in NAMES else None
    return {"tool": tool, "arguments": arguments} if takes and arguments.keys() <= takes else None


def _parse(line: list[str]) -> tuple[list[str], dict[str, Any]]:
    """Its plain words, and its options."""
    words: list[str] = []
    options: dict[str, Any] = {}
    while line:
        if not (word := line.pop(0)).startswith("--"):
            words.append(word)
            continue
        name = word[2:].replace("-", "_")
        value = line.pop(0) if line and not line[0].startswith("--") else True
        options[_OPTIONS.get(name, name)] = [*options.get(name, ()), value] if name in _LISTS else value
    return words, options
