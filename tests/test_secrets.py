"""Keys in the code reach no prompt, log or report, and findings about them stand."""

import gzip
import json
import random
import re
import string
import sys
from base64 import b64decode
from hashlib import sha256
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import swarm_es
from swarm_es.domain.secrets import mask, mask_document
from swarm_es.source.text import Text
from tests.findings import claim, project, report, states, swarm
from tests.support import log_of, outputs, run_cli, write


def made_up(length, alphabet=string.ascii_letters + string.digits, seed=0):
    return "".join(random.Random(length + 1000 * seed).choices(alphabet, k=length))


TOKEN = made_up(36)
PEM_LINES = [*(made_up(64, seed=n) for n in range(3)), made_up(10) + "=="]
PEM = "\n".join(["-----BEGIN RSA PRIVATE KEY-----", *PEM_LINES, "-----END RSA PRIVATE KEY-----"])
CODE = f'import os\nTOKEN = "ghp_{TOKEN}"\n\nPEM = """{PEM}"""\nos.remove(path)\n'


@pytest.mark.parametrize(
    ("around", "secret"),
    [
        ("t = 'ghp_{}'", TOKEN),
        ("ghp_{}", "a" * 36),
        ('"line\\nghp_{}"', TOKEN),
        ("the key ghp_{}... is live", TOKEN[:8]),
        ("sk-ant-{}", "api03-" + made_up(90)),
        ("Client('sk-{}')", made_up(48)),
        ("id: AKIA{}", made_up(16, string.ascii_uppercase)),
        ('aws_secret_access_key = "{}"', made_up(20) + "/" + made_up(19)),
        ('{{"apiKey": "{}"}}', made_up(32, "0123456789abcdef")),
        ("run: API_TOKEN={} make", made_up(24)),
        ('password: str = "{}"', "hunter2!x"),
        ('password = "{}"', "correcthorsebattery"),
        ('DB_PASS = "{}"', "Xk29dj3kfLs93"),
        ("postgres://app:{}@db/main", "s3cr3t-pw"),
        ("https://example.com/?key={}&q=1", made_up(24)),
        ("Authorization: Bearer {}", made_up(30)),
        ("eyJ{}", f"{made_up(20)}.eyJ{made_up(30)}.{made_up(43)}"),
    ],
)
def test_only_the_secret_is_masked(around, secret):
    assert mask(around.format(secret)) == around.format("[hidden]")


@pytest.mark.parametrize("line_break", ["\n", "\n    ", "\\n", '\\n" +\n  "', " "])
def test_a_private_key_is_masked_however_it_is_written(line_break):
    masked = ["-----BEGIN RSA PRIVATE KEY-----", *["[hidden]"] * 4, "-----END RSA PRIVATE KEY-----"]

    assert mask(PEM.replace("\n", line_break)) == line_break.join(masked)


@pytest.mark.parametrize(
    "code",
    [
        "token = self.next_token_of_utf8_stream",
        "password = read_password2(prompt)",
        "password = args.password1",
        'labels = {"password": "Password", "old_password": "your-password-here"}',
        'api_key = os.environ["S3_API_KEY"]',
        'secret = "your-secret-goes-here"',
        "url = f'postgres://{user}:{password}@db' or 'redis://me:$PASSWORD@db'",
        "hf_hub_download_with_retries(npm_config_cache_folder, ghs_client_name)",
        "https://example.com/dask-cuda/blob/0f34116c4f3cdf5dfc0df0dbfeba92655f686716",
        f"sha256 = '{sha256(b'').hexdigest()}'",
        'A = "-----BEGIN PRIVATE KEY-----"\nrun(Ed25519PrivateKey)\nB = "-----END PRIVATE KEY-----"',
    ],
)
def test_ordinary_code_is_left_alone(code):
    assert mask(code) == code


PARTS = ["ghp_", "sk-", "AKIA", "eyJ", "token", "password", "://", "[hidden]", "...", "\\n", *"=:@.\"' \n"]


@settings(derandomize=True, max_examples=500, deadline=None)
@given(st.lists(st.sampled_from([*PARTS, TOKEN, "A1" * 8, *PEM.split("\n")]), max_size=20).map("".join))
def test_masking_keeps_lines_and_is_done_once(text):
    masked = mask(text)

    assert (masked.count("\n"), mask(masked)) == (text.count("\n"), masked)


def test_a_document_is_masked_throughout():
    key = f"ghp_{TOKEN}"

    assert mask_document({key: [1, None, {"a": key}]}) == {"ghp_[hidden]": [1, None, {"a": "ghp_[hidden]"}]}


def test_a_digest_is_of_the_text_as_it_was_saved():
    assert Text("a.py", CODE).digest == sha256(CODE.encode()).hexdigest()[:16]


@pytest.mark.parametrize(
    ("quote", "line"),
    [
        (f'TOKEN = "ghp_{TOKEN}"', 2),
        ('TOKEN = "ghp_[hidden]"', 2),
        (f'TOKEN = "ghp_{TOKEN[:9]}...', 2),
        (PEM, 4),
        (PEM[:60] + "...", 4),
        (PEM_LINES[1], 6),
        (PEM[PEM.index(PEM_LINES[2]) :], 7),
    ],
)
def test_a_quote_of_a_key_or_of_a_part_of_one_stands(quote, line):
    project({"src/store.py": CODE})
    session = swarm()

    report(session, "ANT-1-1", claim("key", quote=quote, line=line))

    assert [(found.state, found.line) for found in session.findings(all=True).findings] == [
        ("unchecked", line)
    ]


FINDING = claim(f"ghp_{TOKEN} is hard-coded", line=2, quote=f'TOKEN = "ghp_{TOKEN}"', detail=PEM)


def holds_a_secret(text):
    return any(secret in text for secret in (TOKEN, *PEM_LINES))


@pytest.mark.parametrize("way", ["submitted", "submitted as a file", "written"])
def test_an_answer_is_masked_however_it_is_handed_in(way):
    project({"src/store.py": CODE})
    session, answer = swarm(), {"ant_id": "ANT-1-1", "findings": [FINDING]}

    if way == "written":
        write(outputs(session) / "ant-1-1.json", answer)
    else:
        session.submit(answer if way == "submitted" else write("answer.json", answer))
    report(session, "ANT-1-2")
    session.update()

    assert states(session) == {"ghp_[hidden] is hard-coded": "unchecked"}
    assert not holds_a_secret(log_of(session).read_text())


@pytest.mark.parametrize("way", ["returned", "printed"])
def test_a_planted_key_is_in_no_prompt_log_page_or_report(way):
    project({"src/store.py": CODE})
    answer = {"findings": [FINDING, claim("a file is removed", line=10, quote="os.remove(path)")]}
    printer = [sys.executable, str(write("ant.py", f"print({json.dumps(answer)!r})").resolve())]
    prompts = []

    def scorer(brief):
        prompts.append(brief.prompt)
        return {"findings": {one["id"]: {"verdict": "confirmed", "reason": "seen"} for one in brief.findings}}

    def ant(assignment):
        prompts.append(assignment.prompt)
        return answer

    done = swarm_es.audit("Any keys?", "src", ant=ant if way == "returned" else printer, scorer=scorer)

    assert [found.state for found in done.findings] == ["confirmed"] * 2
    shown = [
        run_cli("--run-dir", done.run_dir, "findings", "--format", form).stdout.decode()
        for form in ("markdown", "sarif")
    ]
    run_cli("--run-dir", done.run_dir, "view", "--output", "page.html")
    packed = max(re.findall(r"H4sI[\w+/=]+", Path("page.html").read_text()), key=len)
    shown += [gzip.decompress(b64decode(packed)).decode(), log_of(swarm_es.Session(done.run_dir)).read_text()]
    assert all("ghp_[hidden]" in text.replace("\\", "") for text in [*shown, prompts[-1]])
    assert not any(map(holds_a_secret, shown + prompts))
