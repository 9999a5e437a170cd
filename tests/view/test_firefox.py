"""One page in a second browser. Playwright drives only its own build of Firefox, so this speaks WebDriver BiDi."""

import json
import shutil
import subprocess
from itertools import count

import pytest

from tests.view.support import begin_audit, claim

TOUR = """async () => {
  const until = async (isSo) => { while (!isSo()) await new Promise((wake) => setTimeout(wake, 10)); };
  const one = (selector) => document.querySelector(selector);
  const titles = () => [...document.querySelectorAll(".card .title")].map((node) => node.textContent);
  await until(() => !one("#loading"));
  const seen = [titles()];
  one(".chip[value=low]").click();
  seen.push(titles(), location.hash, one(".code mark").textContent);
  one(".witness a").click();
  await until(() => !one("#replay-page").hidden);
  seen.push(one("#ant-name").textContent, one("#lifecycle .current").textContent);
  history.back();
  await until(() => !one("#answer-page").hidden);
  return JSON.stringify([...seen, titles()]);
}"""


@pytest.fixture
def ask_firefox(tmp_path):
    client = pytest.importorskip("websockets.sync.client", reason="the test in Firefox needs websockets")
    if not (firefox := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("there is no `firefox-esr` or `firefox` on PATH")
    (profile := tmp_path / "profile").mkdir()
    command = [firefox, "--headless", "--offline", "--profile", profile, "--remote-debugging-port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            address = next(line.split()[-1] for line in process.stderr if "BiDi listening on" in line)
            with client.connect(f"{address}/session", proxy=None) as socket:
                numbers = count()

                def ask(method, **params):
                    socket.send(json.dumps({"id": next(numbers), "method": method, "params": params}))
                    reply = json.loads(socket.recv(60))
                    assert reply["type"] == "success", reply
                    return reply["result"]

                ask("session.new", capabilities={})
                yield ask
        finally:
            process.terminate()


def test_firefox_filters_the_findings_and_goes_to_an_ant_and_back(ask_firefox, tmp_path):
    session, _ = begin_audit({"a.py": 9})
    findings = [claim("Lost", "a.py", 2, severity="high"), claim("Typo", "a.py", 7, severity="low")]
    session.submit({"ant_id": "ANT-1-1", "findings": findings})
    session.view(file := tmp_path / "view.html")

    tab = ask_firefox("browsingContext.create", type="tab")["context"]
    ask_firefox("browsingContext.navigate", context=tab, url=file.as_uri(), wait="complete")
    seen = ask_firefox(
        "script.evaluate", expression=f"({TOUR})()", target={"context": tab}, awaitPromise=True
    )

    assert json.loads(seen["result"]["value"]) == [
        *(["Lost", "Typo"], ["Typo"], "#findings?severity=low", "step_7()\n"),
        *("ANT-1-1", "active", ["Typo"]),
    ]
