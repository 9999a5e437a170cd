"""SARIF, as GitHub code scanning reads it."""

import json
import os
from pathlib import Path

import pytest

import swarm_es
from swarm_es import Session
from swarm_es.projections import sarif
from tests import changes
from tests.changes import QUESTION, STORE, add_a_defect, commit, edit, git
from tests.findings import by_title, claim, project, reader, report, swarm
from tests.support import run_cli, write


def run_of(run_dir, **options):
    (run,) = Session(run_dir).findings(format="sarif", **options).sarif["runs"]
    return run


def titles(run):
    return [result["message"]["text"].partition(".")[0] for result in run["results"]]


def notes(run):
    (invocation,) = run["invocations"]
    return {note["level"]: note["message"]["text"] for note in invocation["toolExecutionNotifications"]}


def audit(*paths, question=QUESTION, **options):
    usual = {"ant": lambda assignment: changes.review(assignment.prompt)}
    return swarm_es.audit(question, paths or ".", **usual | options).run_dir


@pytest.fixture
def repository(tmp_path, monkeypatch):
    write("project/src/store.py", STORE)
    monkeypatch.chdir(tmp_path / "project")
    git("init", "--initial-branch", "main")
    commit()


def test_a_result_has_its_place_its_words_and_no_line_hash_of_ours():
    project()
    session = swarm()
    full = claim(severity="high", detail="The caller goes on.", fix="Raise it.")
    report(session, "ANT-1-1", full, {"title": "vague", "severity": "low"})
    done = run_cli("--run-dir", "run", "findings", "--format", "sarif", "--fail-on", "high")
    (run,), id_ = json.loads(done.stdout)["runs"], by_title(session)[full["title"]].id
    worst, vague = run["results"]
    assert done.returncode == 5 and b"primaryLocationLineHash" not in done.stdout
    assert worst["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "src/store.py", "uriBaseId": "%SRCROOT%"},
        "region": {"startLine": 4, "endLine": 4, "snippet": {"text": "except OSError:"}},
    }
    paragraphs = ["A failed write is ignored.", "The caller goes on.", "Fix: Raise it.", f"{id_}, unchecked."]
    assert worst["message"]["text"].split("\n\n") == paragraphs and id_ in worst["fingerprints"].values()
    assert vague["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == "."


def test_the_rules_are_the_same_for_any_findings_and_tell_critical_from_high():
    write("a.py", "x = 1\n")
    rules = run_of(audit())["tool"]["driver"]["rules"]
    severities = ["critical", "high", "high", "medium", "low"]
    write(
        "a.py", "".join(f"def f{n}():\n    g{n}()  # BUG {one}: t{n}\n" for n, one in enumerate(severities))
    )
    run = run_of(audit())
    assert run["tool"]["driver"]["rules"] == rules and len(rules) == 4
    used = [rules[result["ruleIndex"]] for result in run["results"]]
    assert [rule["id"] for rule in used] == [result["ruleId"] for result in run["results"]]
    bands = {"critical": (9.1, 10), "high": (7, 8.9), "medium": (4, 6.9), "low": (0.1, 3.9)}  # GitHub's
    for severity, rule in zip(severities, used, strict=True):
        assert bands[severity][0] <= float(rule["properties"]["security-severity"]) <= bands[severity][1]
    assert [result["level"] for result in run["results"]] == ["error"] * 3 + ["warning", "note"]


def test_each_audit_has_a_category_that_is_the_same_in_every_clone_and_run(repository):
    def category(run_dir):
        return run_of(run_dir)["automationDetails"]["id"].rpartition("/")[0]

    weekly, change = category(audit()), category(audit(since="main"))
    others = [category(audit("src")), category(audit(question="Where can this leak?"))]
    assert len({"", weekly, change, *others}) == 5
    git("clone", ".", "../clone")
    os.chdir("../clone")
    add_a_defect()
    assert (
        category(audit(run_dir="../elsewhere")) == weekly and category(audit(since="origin/main")) == change
    )


def test_no_closed_finding_opens_an_alert():
    def scorer(brief):
        return {
            "findings": {
                one["id"]: "refuted" if one["title"] == "refuted" else "confirmed" for one in brief.findings
            }
        }

    def ant(assignment):
        return {"findings": [*reader(assignment)["findings"], claim("unsupported", file="a.py")]}

    states = ["confirmed", "refuted", "dismissed", "gone"]
    functions = [f"def {state}():\n    {state}()  # BUG high: {state}\n" for state in states]
    write("a.py", "".join(functions))
    session = Session(audit(ant=ant, scorer=scorer))
    session.dismiss(by_title(session)["dismissed"].id, reason="By design")
    write("a.py", "".join(functions[:-1]))
    audit(ant=ant, scorer=scorer)
    assert {one.state for one in session.findings(all=True).findings} == {*states, "unsupported"}
    assert titles(run_of(session.run_dir, all=True)) == ["confirmed"]


def test_braces_and_links_stay_text_in_a_message_and_code_stays_as_it_is():
    project({"src/a b#.py": "x = {0: 1}\n"})
    report(
        swarm(), "ANT-1-1", claim("{0} is [a](http://b)", file="src/a b#.py", quote="{0: 1}", fix="Use {}")
    )
    (result,) = run_of("run")["results"]
    place = result["locations"][0]["physicalLocation"]
    assert result["message"]["text"].startswith("{{0}} is [a] (http://b).\n\nFix: Use {{}}")
    assert (place["artifactLocation"]["uri"], place["region"]["snippet"]["text"]) == (
        "src/a%20b%23.py",
        "x = {0: 1}",
    )


def test_a_change_is_not_blamed_for_what_is_older(repository):
    add_a_defect()
    edit("Writes one", "Stores one")
    run = run_of(audit(since="main"), all=True)
    assert titles(run) == ["Reading destroys the record"] and run["results"][0]["baselineState"] == "new"
    assert notes(run) == {"note": "Left out, as older than the change: 1 finding."}


@pytest.mark.parametrize("since", [None, "main"])
def test_the_run_says_what_was_not_read_and_fails_if_that_is_owed(repository, since):
    write("big/big.py", "".join(f"def part_{n}():\n    return {n}\n\n\n" for n in range(700)))
    run = run_of(run_dir := audit("big", ants=1, since=since))
    n_unread = Session(run_dir).findings().coverage.lines - Session(run_dir).findings().coverage.lines_read
    level, figure = ("error", "linesOwed") if since else ("warning", "linesNeverRead")
    assert run["properties"][figure] == n_unread > 0 and f"{n_unread:,} lines" in notes(run)[level]
    assert run["invocations"][0]["executionSuccessful"] == (not since)


def test_an_audit_whose_every_ant_failed_does_not_look_clean(repository):
    with pytest.raises(swarm_es.SwarmError):
        audit(ant=lambda _: 1 / 0, run_dir="../run")
    run = run_of("../run")
    assert not run["invocations"][0]["executionSuccessful"] and "nothing was read" in notes(run)["error"]


def test_beyond_githubs_limit_the_worst_are_kept_and_the_rest_is_counted(monkeypatch):
    monkeypatch.setattr(sarif, "MOST_RESULTS", 2)
    project()
    vague = [{"title": one, "severity": one, "detail": "x" * 3000} for one in ("low", "critical", "medium")]
    report(swarm(), "ANT-1-1", *vague)
    run = run_of("run")
    assert titles(run) == ["critical", "medium"] and run["properties"]["leftOut"] == 1
    assert max(len(json.dumps(result)) for result in run["results"]) < 2000


def test_a_saved_sarif_file_is_no_part_of_the_change(repository):
    run_dir = audit(since="main")
    Path("findings.sarif").write_bytes(run_cli("--run-dir", run_dir, "findings", "--format", "sarif").stdout)
    assert swarm_es.audit(QUESTION, since="main", ant=pytest.fail).ants == 0
