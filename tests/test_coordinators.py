"""Coordinators that start their own workers: by the skill's own words, over MCP, and from Python."""

import json
import re
import shlex
from pathlib import Path

import pytest

import swarm_es
from swarm_es import InvalidInput, RuntimeFailure, Session
from swarm_es.skill import SKILL_FOLDER, role_file
from tests.findings import MARK, swarm
from tests.support import cli, obey, run_cli, write
from tests.test_mcp import serving
from tests.test_triage import commit, git

QUESTION = "Where can this lose data?"
SKILL = Path(role_file(SKILL_FOLDER, "coordinator")).read_text(encoding="utf-8")


def module(name, n_functions=250, n_bugs=1):
    """By default, too long for an ant to be given two."""
    marks = [f"  # BUG high: {name} loses item {n}" for n in range(n_bugs)] + [""] * n_functions
    functions = (f"def {name}_{n}(x):\n    return x + {n}{marks[n]}\n\n\n" for n in range(n_functions))
    write(f"src/{name}.py", "".join(functions))


def answer(worker, prompt):
    """What a simulated worker says, from nothing but its prompt."""
    if worker.startswith("mapper"):
        return {"parts": [[{"file": "src/c.py"}]]}
    if worker.startswith("scorer"):
        return {
            "findings": {
                id_: {"verdict": "confirmed"} for id_ in re.findall(r'(?m)^{"id": "(F-\w+)"', prompt)
            }
        }
    findings = [
        {
            "title": found[2],
            "severity": found[1],
            "file": f"src/{found[2].split()[0]}.py",
            "quote": line,
            "detail": "It is lost. " * 30,
        }
        for line in re.findall(r"(?m)^ *\d+\| *(.*)", prompt)
        if (found := MARK.search(line))
    ]
    return {"ant_id": worker, "findings": findings}


def orders_in(step):
    helpers = {step["worker"]: step} if step["action"] in ("map", "score") else {}
    return {ant["ant_id"]: ant for ant in step["assignments"]} | helpers


def has_not_the_first_bug(prompt):
    return "a loses item 0" not in prompt


class Skill:
    """Types the commands of the skill, with only their placeholders filled in."""

    def __init__(self):
        self.values = {"OBJECTIVE": QUESTION, "PATH": "src", "TEXT": "as the user said"}
        self.started = []

    def words(self, part):
        line = next(line for line in re.findall(r"(?m)(?:^|`)swarm-es ([^`\n]+)", SKILL) if part in line)
        return [self.values.get(word, word) for word in shlex.split(line)]

    def type(self, part, *more, code=0):
        return cli(*self.words(part), *more, code=code)

    def audit(self, *more):
        assert all(f"`{word}" in SKILL for word in more if word.startswith("--"))
        self.values["RUN_DIR"], self.started = self.type("--start-only", *more)["run_dir"], []

    def loop(self, dies=lambda prompt: False):
        while (step := self.type("next --brief"))["action"] not in ("done", "wait"):
            assert f"`{step['action']}`" in SKILL
            for name, order in orders_in(step).items():
                self.started.append(name)
                if not dies(prompt := Path(order["prompt_path"]).read_text(encoding="utf-8")):
                    write(order["output_path"], answer(name, prompt))
        return step


def test_the_skill_gets_through_a_first_audit_a_dead_ant_and_next_weeks_pass():
    for name in "ab":
        module(name)
    skill = Skill()
    skill.audit()
    assert skill.loop(has_not_the_first_bug)["action"] == "wait"
    assert len(skill.type("update")["missing"]) == 1
    done = skill.loop()
    assert "incomplete" in done["message"] and re.search(r"src/\w.py:\d+", done["message"])

    first = skill.values["RUN_DIR"]
    skill.audit()
    done = skill.loop()
    assert "100%" in done["message"] and done["findings"]["by_state"] == {"confirmed": 2}

    skill.values["ID"] = re.search(r"F-\w+", run_cli(*skill.words("findings --format")).stdout.decode())[0]
    assert b"# BUG high" in run_cli(*skill.words("findings show")).stdout
    for action in ("dismiss", "reopen", "rate", "dismiss"):
        skill.type(f"findings {action}")

    module("c", 2)
    skill.audit()
    assert skill.loop()["findings"]["by_state"] == {"confirmed": 2, "dismissed": 1}
    assert [name[:3] for name in skill.started] == ["ANT", "sco"] and skill.values["RUN_DIR"] == first
    skill.audit()
    assert skill.loop()["action"] == "done" and not skill.started


def test_the_skill_maps_reads_on_reviews_a_change_and_pays_again_for_its_only_ant():
    git("init", "--initial-branch", "main")
    for name in "abcd":
        module(name)
    commit()
    skill = Skill()
    skill.audit("--ants", "1")
    skill.loop()
    assert skill.started == ["mapper-1", "ANT-1-1", "scorer-1"]
    assert "src/c.py" in {one.file for one in Session(skill.values["RUN_DIR"]).findings().findings}
    skill.audit("--more")
    assert skill.loop()["findings"]["open"] == 4

    module("e", 2)
    skill.audit("--since", "main")
    (skill.values["ANT"],) = skill.loop(has_not_the_first_bug)["waiting_for"]
    assert skill.type("update", code=1)["code"] == "no_results"
    (again,) = skill.type("resume --respawn")["plan"]["respawn"]
    write(again["output_path"], answer(again["ant_id"], again["prompt"]))
    assert skill.loop()["findings"]["by_state"] == {"confirmed": 1}


def test_the_skill_can_heed_the_warning_about_idle_ants():
    module("a", 2)
    config = json.loads(re.search(r"```json\n(.*?)```", SKILL, re.DOTALL)[1])
    config["swarm"]["goal"] = "findings"
    skill = Skill()
    skill.values |= {"RUN_DIR": "run", "FILE": write("swarm.json", config)}
    (warning,) = skill.type("init")["warnings"]
    assert "`swarm.max_ants`" in SKILL and not Path("run").exists()
    config["swarm"]["max_ants"] = int(re.search(r"set swarm.max_ants to (\d+)", warning)[1])
    write("swarm.json", config)
    assert (skill.type("init")["max_ants"], skill.type("init")["warnings"]) == (1, [])


@pytest.mark.parametrize("goal", ["best", "findings"])
def test_update_gives_up_a_dead_ant_and_next_offers_the_scorer(goal):
    for name in "ab":
        module(name)
    session = swarm(goal=goal, iterations=1, mode="llm")
    alive, dead = sorted(session.next().assignments, key=lambda ant: has_not_the_first_bug(ant.prompt))
    session.submit(obey(alive) if goal == "best" else answer(alive.ant_id, alive.prompt))
    with pytest.raises(RuntimeFailure, match=f"Nothing waits for {dead.ant_id}") as failure:
        session.update()
    assert failure.value.code == "unverified" and failure.value.next.endswith(" next")

    step = session.next()
    assert step.action == "score"
    with pytest.raises(InvalidInput, match=step.worker):
        session.submit(b"I could not do it.", worker=step.worker)
    given = {"scores": {alive.ant_id: 0.8}} if goal == "best" else answer(step.worker, step.prompt)
    write("said.txt", f"Here it is:\n```json\n{json.dumps(given)}\n```\n")
    receipt = cli("--run-dir", "run", "submit", "said.txt", "--worker", step.worker, "--tokens", 70)
    assert receipt["outcome"] == "accepted"
    step = session.next()
    assert step.closed.missing == (dead.ant_id,) and step.cost.tokens == 70
    assert session.submit(given, worker="scorer-1").outcome == "duplicate"
    assert ("incomplete" in session.next().message) == (goal == "findings")


def test_a_second_scorer_in_an_iteration_has_its_own_prompt_and_output():
    module("a", 70, n_bugs=40)
    module("b", 70, n_bugs=40)
    session = Session(swarm_es.audit(QUESTION, "src", start_only=True).run_dir)
    for ant in session.next().assignments:
        session.submit(answer(ant.ant_id, ant.prompt))
    steps = []
    while (step := session.next(brief=True)).action == "score":
        assert not Path(step.output_path).exists()
        write(step.output_path, answer(step.worker, session.prompt(step.worker).prompt))
        steps.append(step)
    first, second = steps
    assert (first.worker, second.worker) == (
        "scorer-1",
        "scorer-1-2",
    ) and first.prompt_path != second.prompt_path
    assert all(one.output_path in Path(one.prompt_path).read_text(encoding="utf-8") for one in steps)
    assert session.findings().tally.by_state == {"confirmed": 80}


async def drive(call, dies=lambda prompt: False):
    """Workers that can neither read nor write a file, and put words around their answers."""
    while (step := await call("next"))["action"] not in ("done", "wait"):
        for name, order in orders_in(step).items():
            prompt, offset = "", 0
            while offset is not None:
                part = await call("prompt", ant_id=name, offset=offset)
                prompt, offset = prompt + part["prompt"], part["next_offset"]
            assert prompt == Path(order["prompt_path"]).read_text(encoding="utf-8")
            said = f"Done.\n```json\n{json.dumps(answer(name, prompt))}\n```"
            assert dies(prompt) or (await call("submit", result=said, worker=name))["outcome"] == "accepted"
    return step


def test_an_mcp_client_gets_through_a_first_audit_a_dead_ant_and_next_weeks_pass(tmp_path):
    for name in "ab":
        module(name)

    async def this_week(client, call):
        begun = await call("audit", objective=QUESTION, paths="src", fail_on="high")
        assert (begun["next_call"]["tool"], begun["gate"]) == ("next", 6)
        assert (await drive(call, has_not_the_first_bug))["action"] == "wait"
        assert len((await call("update"))["missing"]) == 1
        assert "incomplete" in (await drive(call))["message"]
        assert (await call("findings", fail_on="critical"))["gate"] == 6

    async def next_week(client, call):
        found, *_ = (await call("findings"))["findings"]
        for tool, more in (("dismiss", {}), ("reopen", {}), ("rate", {"severity": "low"})):
            assert (await call(tool, finding=[found["id"]], reason="as the user said", **more))[
                "status"
            ] == "ok"
        module("c", 2)
        await call("audit", objective=QUESTION, paths=["src"])
        done = await drive(call)
        assert done["findings"]["by_severity"] == {"high": 2, "low": 1}
        again = await call("audit", objective=QUESTION, paths="src", fail_on="high")
        assert (again["complete"], again["gate"]) == (True, 5)

    serving(tmp_path, this_week)
    serving(tmp_path, next_week)


def test_mcp_takes_a_map_reviews_a_change_and_keeps_to_the_project(tmp_path, monkeypatch):
    write("outside.md", "Not ours.")
    write("project/AGENTS.md", "Our disks never fail.")
    monkeypatch.chdir("project")
    git("init", "--initial-branch", "main")
    for name in "abcdf":
        module(name)
    commit()

    async def script(client, call):
        for mistake in ({"paths": ["src", ".."]}, {"context": "../outside.md"}, {"run_dir": "../run"}):
            assert (await call("audit", objective=QUESTION, **mistake))["code"] == "outside_project"
        assert (await call("audit", objective=""))["next"] == "Call it again, corrected."
        assert "audit or init" in (await call("next"))["next"]
        advised = (
            await call(
                "audit",
                objective=QUESTION,
                paths="src",
                ants=1,
                exclude="a.py",
                context="AGENTS.md",
                dry_run=True,
            )
        )["next_call"]
        assert (await call(advised["tool"], **advised["arguments"]))["coverage"]["files"] == 4
        assert "Our disks never fail" in (await call("next", brief=False))["prompt"]
        assert "`worker`" in (await call("submit", result={"parts": []}))["message"]
        assert (await call("submit", result={"parts": []}, worker="mapper-9"))["code"] == "no_such_ant"
        await call("submit", result=answer("mapper-1", ""), worker="mapper-1")
        await drive(call)
        assert (await call("findings", file="src/c.py"))["n_matching"] == 1

        module("e", 2)
        await call("audit", objective=QUESTION, since="main")
        await drive(call)
        assert [one["file"] for one in (await call("findings"))["findings"]] == ["src/e.py"]

    async def restarted(client, call):
        asked = await call("findings")
        assert (
            asked["status"] == "needs_choice" and "run_dir" in asked["next"] and len(asked["sessions"]) == 2
        )

    serving(Path.cwd(), script)
    serving(Path.cwd(), restarted)


def test_mcp_init_works_as_in_its_own_example_and_choices_are_calls(tmp_path):
    async def script(client, call):
        (tool,) = (tool for tool in (await client.list_tools()).tools if tool.name == "init")
        config = json.loads(re.search(r"{.*}", tool.description, re.DOTALL)[0])
        assert (await call("init", config=config))["run_id"] == (await call("init", config=config))["run_id"]
        for ant in (await call("next"))["assignments"]:
            await call("submit", result={"ant_id": ant["ant_id"], "path": ["nowhere"]})
        advised = (await call("next"))["choice_calls"]["start the overdue and failed ants again"]
        assert len((await call(advised["tool"], **advised["arguments"]))["plan"]["respawn"]) == 4

    serving(tmp_path, script)


def test_mcp_lists_every_one_of_many_findings_on_some_page(tmp_path):
    for name in "ab":
        module(name, 40, n_bugs=38)
    for number in range(400):
        write(f"src/unread/module_{number}.py", f"value = {number}\n" * 4)

    def ant(assignment):
        whole = "".join(
            f"1| {line}\n" for name in "ab" for line in Path(f"src/{name}.py").read_text().splitlines()
        )
        return answer(assignment.ant_id, whole)

    swarm_es.audit(QUESTION, "src", ant=ant, ants=1)

    async def script(client, call):
        ids, offset = [], 0
        while offset is not None:
            page = await call("findings", offset=offset, limit=100)
            assert "truncated" not in page and len(json.dumps(page | {"findings": []})) < 1000
            ids, offset = ids + [one["id"] for one in page["findings"]], page["next_offset"]
        assert len(ids) == len(set(ids)) == 76
        assert "# BUG high" in (await call("findings", id=ids[-1]))["markdown"]
        assert "truncated" not in await call("audit", objective=QUESTION, paths="src")

    serving(tmp_path, script)
