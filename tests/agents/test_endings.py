"""Why a worker failed: from a plain command's words, and from a provider's message."""

import json
import subprocess
import sys

import pytest

from swarm_es import agents

NODE_CRASH = """node:fs:448
    return binding.readFileUtf8(path, stringToFlags(options.flag));
                   ^

Error: ENOENT: no such file or directory, open 'settings.json'
    at Object.readFileSync (node:fs:448:20)
    at node:internal/main/run_main_module:28:49 {
  errno: -2,
  code: 'ENOENT'
}

Node.js v20.0.0
"""
FINDING = json.dumps({"findings": [{"title": "You've hit your usage limit is swallowed"}]})


def read(stdout="", stderr="", code=1):
    return agents.read_output(stdout.encode(), stderr.encode(), code)


@pytest.mark.parametrize(
    ("message", "trouble", "wait"),
    [
        ("You've hit your usage limit. Try again in 2 hours 5 minutes.", "limit", 7500),
        ("Credit balance is too low", "limit", None),
        ("5-hour limit reached, resets 4pm", "limit", None),
        ("API Error: 400 You have reached your specified API usage limits.", "limit", None),
        ("Error 429: you have exceeded your rate limit", "passing", None),
        ("You have exhausted your daily quota on this model.", "limit", None),
        ("Rate limit reached on requests per day. Please try again in 20s.", "limit", None),
        ("Rate limit reached on tokens per min. Please try again in 250ms.", "passing", 0.25),
        ("Rate limit reached. Please try again in 1h2m3s.", "limit", 3723),
        ("You exceeded your current quota. Please retry in 23.5s.", "passing", 23.5),
        ("API Error: 529 Overloaded", "passing", None),
        ("API Error: 500 Internal server error", "passing", None),
        ("Invalid API key · Fix external API key", "setup", None),
        ("Prompt is too long", "cap", None),
    ],
)
def test_a_providers_message_counts_wherever_a_plain_command_prints_it(message, trouble, wait):
    for outcome in (read(message, code=0), read(message), read(stderr=f"Working...\nERROR: {message}\n")):
        assert (outcome.trouble, outcome.wait_seconds, outcome.answer or None) == (trouble, wait, None)
        assert message in outcome.error


@pytest.mark.parametrize(
    ("stdout", "stderr"),
    [
        ("", "cannot read src/rate_limited.py"),
        ("", "Find out why we hit the usage limit\nERROR: the disk is on fire"),
        ("", "TypeError: rate limit exceeded is not a function\n    at main (a.js:1:1)\n\nNode.js v20.0.0"),
        (
            "",
            "thread 'main' panicked at src/quota.rs:1:1:\nquota exceeded\nnote: run with `RUST_BACKTRACE=1`",
        ),
        (FINDING, ""),
        ("Found that a quota exceeded by one user stops all.", ""),
        ("The usage limit is never checked.", ""),
        ("client.py swallows Too Many Requests", ""),
        ("# Report\nThe usage limit is never checked.", ""),
    ],
)
def test_words_in_a_prompt_a_crash_or_a_finding_are_no_limit(stdout, stderr):
    assert read(stdout, stderr).trouble is None
    assert read(stdout, stderr, code=0).error is None


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("open('src/rate_limited.py')", "No such file or directory: 'src/rate_limited.py'"),
        ("raise KeyError('usage limit')", "KeyError: 'usage limit'"),
    ],
)
def test_a_traceback_is_a_failure_whose_reason_is_the_exception(code, cause):
    crashed = subprocess.run([sys.executable, "-S", "-c", code], capture_output=True)
    outcome = agents.read_output(crashed.stdout, crashed.stderr, crashed.returncode)
    assert outcome.trouble is None and outcome.error.endswith(cause)


def test_the_reason_is_the_cause_and_not_the_last_line():
    assert read(stderr=NODE_CRASH).error.endswith(
        "1: Error: ENOENT: no such file or directory, open 'settings.json'"
    )
    help_text = "Not enough arguments following: p\nUsage: it [options]\n\nCommands:\n  a\nOptions:\n  -p"
    assert read(stderr=help_text).error.endswith("1: Not enough arguments following: p")
    assert read(code=-15).error == "it was ended by SIGTERM"


def test_an_error_that_is_printed_as_json_gives_its_message():
    body = json.dumps({"error": {"message": "You exceeded your current quota.", "code": 429}}, indent=2)
    for outcome in (read(body), read(stderr=f"Asking...\n{body}\n")):
        assert outcome.trouble == "limit" and outcome.error.endswith("You exceeded your current quota.")


def test_some_exit_codes_speak_for_themselves():
    assert [read(code=code).trouble for code in (75, 127, 3, None)] == ["limit", "setup", None, "lost"]


def test_no_secret_is_kept(monkeypatch):
    secret = "correct horse battery staple"
    monkeypatch.setenv("MY_API_KEY", secret)
    monkeypatch.setenv("DB_PASSWORD", "hunter22")
    shaped = ["sk-" + "a1" * 12, "AIza" + "b" * 35, "ghp_" + "c3" * 18, "me:d4d4d4", "e5" * 10]
    message = "{} hunter22 {} {} {} https://{}@host Bearer {}".format(secret, *shaped)
    envelope = json.dumps({"type": "result", "is_error": True, "result": message})
    for outcome in (read(stderr=message), read(message), read(envelope), read(stderr="x" * 465 + secret)):
        assert "[hid" in outcome.error
        assert not [part for part in ("correct", "hunter", *shaped) if part in outcome.error]
    assert secret not in read(json.dumps({"findings": [{"title": secret}]}), code=0).answer


def test_a_cli_that_declines_in_plain_words_is_not_asked_again():
    result = {
        "type": "result",
        "subtype": "success",
        "result": "I can't help with finding flaws in this code.",
    }
    outcome = agents.Claude().read(json.dumps(result).encode(), b"", 0)
    assert outcome.trouble == "cap" and "finding flaws" in outcome.error
