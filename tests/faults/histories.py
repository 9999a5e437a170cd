"""Takes a project through a seeded history of edits, branches, dismissals and failures, and audits it on the way.

The simulated ant and scorer are perfect, so a complete audit lists exactly the true defects, less the dismissed.
A defect is a marked line with no guard above it in its function.
"""

import argparse
import contextlib
import itertools
import os
import random
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

import swarm_es
from swarm_es import ChoiceNeeded, QuotaReached, RuntimeFailure, Session

OBJECTIVE, STEPS = "Where can this lose data?", 25
GUARD = "guard"
COMMON = ("high: A write is lost", "low: A handle stays open")  # The same line and title, in many functions.


# The project. A function's body is a tuple of GUARD, "severity: title" for a marked line, and numbers for others.


class Function(NamedTuple):
    name: str
    suffix: str
    body: tuple
    is_copy: bool = False


class File(NamedTuple):
    number: int
    style: int
    functions: tuple


class Defect(NamedTuple):
    """What a finding is known by."""

    function: str
    mark: str
    is_copy: bool


def render(name, file):
    """The file's text, and the true defects in it by (file, line, title)."""
    is_python, style = name.endswith(".py"), random.Random(file.style)
    indent, gap, pad = style.choice(["  ", "    ", "\t"]), [""] * style.randint(1, 2), style.choice(["", " "])
    parameters = style.choice(["(a, b)", "(a,b)", f"(\n{indent}a,\n{indent}b\n)"])
    opening, end, comment = (":", "", "#") if is_python else (style.choice([" {", "\n{"]), ";", "//")
    lines, defects = [f"PART{pad}={pad}{file.number}{end}"], {}
    for function in file.functions:
        lines += gap + f"{'def' if is_python else 'function'} {function.name}{parameters}{opening}".split(
            "\n"
        )
        for index, item in enumerate(function.body):
            call = re.sub(r"\W+", "_", f"do {item}".lower())
            lines.append(f"{indent}{call}(a,{pad}b){end}")
            if is_mark(item):
                lines[-1] += f"  {comment} BUG {item}"
                if GUARD not in function.body[:index]:
                    defects[name, len(lines), item.partition(": ")[2]] = Defect(
                        function.name, item, function.is_copy
                    )
        lines += [f"{indent}return a{end}"] + ["}"] * (not is_python)
    return style.choice(["\n", "\n", "\r\n"]).join([*lines, ""]), defects


def is_mark(item):
    return isinstance(item, str) and item != GUARD


# The simulated workers. They know only what they are shown.


def seen_in(numbered):
    is_guarded = False
    for number, code in re.findall(r"^ *(\d+)\| ?(.*)", numbered, re.MULTILINE):
        is_guarded = "do_guard(" in code or (is_guarded and not code.startswith(("def ", "function ")))
        if not is_guarded and (mark := re.search(r"BUG (\w+): (.*\S)", code)):
            yield {"line": int(number), "title": mark[2], "severity": mark[1], "quote": code.strip()}


def perfect_ant(assignment):
    parts = re.findall(
        r"^### (.+), lines \d+-\d+ of \d+.*\n((?: *\d+\|.*\n?)+)", assignment.prompt, re.MULTILINE
    )
    return {"findings": [{"file": file, **one} for file, text in parts for one in seen_in(text)]}


def perfect_scorer(brief):
    def verdict(finding):
        seen = [(one["line"], one["title"]) for one in seen_in(finding["code"])]
        return "confirmed" if (finding["line"], finding["title"]) in seen else "refuted"

    return {"findings": {finding["id"]: {"verdict": verdict(finding)} for finding in brief.findings}}


def audit_and_die(moment, has_scorer):
    """Runs in a process of its own. Each call of a worker, and each use of a file in the project, is a moment."""
    moments, project = itertools.count(), os.getcwd()

    def tick():
        if next(moments) == moment:
            os.kill(os.getpid(), signal.SIGKILL)

    def on_event(event, arguments):
        if event in ("open", "os.rename", "os.remove") and project in str(arguments[0]):
            tick()

    sys.addaudithook(on_event)
    scorer = (lambda brief: tick() or perfect_scorer(brief)) if has_scorer else None
    swarm_es.audit(OBJECTIVE, "src", ant=lambda work: tick() or perfect_ant(work), scorer=scorer, jobs=2)


def git(*words):
    settings = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", "PATH": os.environ["PATH"]}
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    subprocess.run(["git", *identity, *words], env=settings, check=True, capture_output=True)


class Project:
    """The tree in the current folder. Each edit returns what it did."""

    def __init__(self, rng):
        self.rng, self.numbers = rng, itertools.count(1)
        self.is_mild = rng.random() < 0.5  # With few high defects, the gate has a chance to pass wrongly.
        self.padding = 250 if rng.random() < 0.15 else 0  # Enough text for several ants.
        self.files, self.written, self.past, self.branches, self.branch = {}, {}, [], {}, "main"
        git("init", "-b", "main")
        for _ in range(3):
            self.add_file()
        self.write()

    def write(self):
        for name in self.written.keys() - self.files.keys():
            os.remove(name)
        for name, file in self.files.items() - self.written.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_bytes(render(name, file)[0].encode())
        self.written = dict(self.files)
        self.past.append(self.written)

    def defects(self):
        return {place: one for item in self.files.items() for place, one in render(*item)[1].items()}

    def contents(self):
        """All that there is to read, wherever it lies and however it is laid out."""
        return {part for file in self.files.values() for part in (file.number, *file.functions)}

    def edit(self):
        edits = [self.change_line] * 6 + [
            self.move_function,
            self.reformat,
            self.revert,
            self.switch_branch,
        ] * 2
        edits += [self.add_function, self.remove_function, self.restore_function, self.rename_function]
        edits += [self.copy_body, self.add_file, self.remove_file, self.rename_file]
        while not (done := self.rng.choice(edits)()):
            pass
        self.write()
        return done

    def new_name(self, suffix):
        return f"src/{self.rng.choice(['', 'core/'])}m{next(self.numbers)}{suffix}"

    def new_function(self, suffix):
        marks = [*COMMON, f"{self.rng.choice(['high', 'medium'])}: Record {next(self.numbers)} is dropped"]
        marks = [mark for mark in marks if not (self.is_mild and mark.startswith("high"))]
        body = self.rng.sample([*marks, GUARD, 1, 2, 3], self.rng.randint(1, 4))
        return Function(f"f{next(self.numbers)}", suffix, (*range(100, 100 + self.padding), *body))

    def functions(self, tree=None):
        return [function for file in (tree or self.files).values() for function in file.functions]

    def replace(self, old, *new):
        for name, file in self.files.items():
            if old in file.functions:
                at = file.functions.index(old)
                self.files[name] = file._replace(
                    functions=(*file.functions[:at], *new, *file.functions[at + 1 :])
                )

    def place(self, function):
        if not (names := [name for name in self.files if name.endswith(function.suffix)]):
            return None
        file = self.files[name := self.rng.choice(names)]
        at = self.rng.randint(0, len(file.functions))
        self.files[name] = file._replace(functions=(*file.functions[:at], function, *file.functions[at:]))
        return f"{function.name} {function.body[self.padding :]} in {name}"

    def any_function(self):
        if not self.functions():
            self.add_file()
        return self.rng.choice(self.functions())

    def change_line(self):
        function = self.any_function()
        body = list(function.body)
        fresh = f"high: Record {next(self.numbers)} is dropped"
        item = self.rng.choice([GUARD, GUARD, fresh, 4, *COMMON, *body[self.padding :]])
        if item in body:
            body.remove(item)
        else:
            body.insert(self.rng.randint(self.padding, len(body)), item)
        self.replace(function, function._replace(body=tuple(body)))
        return f"{'add' if item in body else 'remove'} {item!r}: {function.name} is {body[self.padding :]}"

    def add_function(self):
        return "add " + self.place(self.new_function(Path(self.rng.choice(list(self.files))).suffix))

    def remove_function(self):
        self.replace(function := self.any_function())
        return f"remove {function.name}"

    def restore_function(self):
        present = {function.name for function in self.functions()}
        absent = [one for one in self.functions(self.rng.choice(self.past)) if one.name not in present]
        placed = absent and self.place(self.rng.choice(absent))
        return placed and f"restore {placed}"

    def move_function(self):
        self.replace(function := self.any_function())
        return "move " + self.place(function)

    def rename_function(self):
        function = self.any_function()
        self.replace(function, function._replace(name=(name := f"f{next(self.numbers)}")))
        return f"rename {function.name} to {name}"

    def copy_body(self):
        function = self.any_function()
        return f"copy {function.name} as " + self.place(function._replace(name=f"f{next(self.numbers)}"))

    def add_file(self):
        name = self.new_name(suffix := self.rng.choice([".py", ".py", ".js"]))
        functions = tuple(self.new_function(suffix) for _ in range(self.rng.randint(1, 4)))
        self.files[name] = File(next(self.numbers), self.rng.randrange(1000), functions)
        return f"add {name}"

    def remove_file(self):
        if len(self.files) < 3:
            return None
        del self.files[name := self.rng.choice(list(self.files))]
        return f"remove {name}"

    def rename_file(self):
        old = self.rng.choice(list(self.files))
        self.files[new := self.new_name(Path(old).suffix)] = self.files.pop(old)
        return f"rename {old} to {new}"

    def reformat(self):
        name = self.rng.choice(list(self.files))
        self.files[name] = self.files[name]._replace(style=self.rng.randrange(1000))
        return f"reformat {name}"

    def revert(self):
        back = self.rng.randint(1, min(len(self.past), 5))
        self.files = dict(self.past[-back])
        return f"undo {back - 1} edits"

    def switch_branch(self):
        git("add", "--all", *filter(os.path.exists, ["src", ".swarm-es-triage"]))
        git("commit", "--allow-empty", "-m", "Work")
        self.branches[self.branch] = self.written
        self.branch = self.rng.choice([name for name in ("main", "one", "two") if name != self.branch])
        git("checkout", *([] if self.branch in self.branches else ["-b"]), self.branch)
        self.written = self.branches.get(self.branch, self.written)
        self.files = dict(self.written)
        return f"commit, and switch to {self.branch}"


class History:
    """What a user does, and what must be true afterwards."""

    def __init__(self, seed, has_scorer):
        self.rng, self.has_scorer = random.Random(seed), has_scorer
        self.project, self.steps, self.tally = Project(self.rng), [], Counter()
        self.run_dir, self.is_settled = None, False
        self.read, self.ids, self.dismissed, self.open = set(), {}, set(), []

    def play(self):
        actions = {self.edit: 10, self.audit: 6, self.dismiss: 3, self.audit_in_trouble: 3}
        actions |= {self.kill: 0.3, self.copy_file: 0.4}
        self.rng.choice([self.audit, self.audit, self.audit_in_trouble])()
        for action in self.rng.choices(list(actions), list(actions.values()), k=STEPS):
            action()
            self.check_gate()
        self.audit()
        self.audit()
        if self.rng.random() < 0.1:
            self.steps.append("the gate, on the command line")
            command = [
                sys.executable,
                "-m",
                "swarm_es",
                "findings",
                "--run-dir",
                self.run_dir,
                "--fail-on",
                "high",
            ]
            assert subprocess.run(command, capture_output=True).returncode == self.gate()

    def edit(self):
        self.steps.append(self.project.edit())

    def dismiss(self):
        if self.open:
            defect = self.open.pop(self.rng.randrange(len(self.open)))
            self.steps.append(f"dismiss {self.ids[defect]}, {defect}")
            Session(self.run_dir).dismiss(self.ids[defect], reason="Accepted")
            self.dismissed.add(defect)
            self.tally["dismissals"] += 1

    def copy_file(self):
        """The copy is removed again, because nothing could tell the two apart once both had moved."""
        self.audit()
        project = self.project
        file = project.files[name := self.rng.choice(list(project.files))]
        copies = tuple(function._replace(is_copy=True) for function in file.functions)
        project.files[copy := project.new_name(Path(name).suffix)] = file._replace(functions=copies)
        self.steps.append(f"copy {name} to {copy}")
        project.write()
        project.past.pop()
        self.read -= set(copies)
        self.is_settled = False
        self.audit()
        self.steps.append(f"remove {copy}")
        del project.files[copy]
        project.write()
        self.audit()

    def kill(self):
        moment = self.rng.randrange(self.rng.choice([50, 200]))
        self.steps.append(f"audit, with kill -9 at moment {moment}")
        program = f"from tests.faults.histories import *; audit_and_die({moment}, {self.has_scorer})"
        paths = os.pathsep.join(
            str(Path(file).parents[up]) for file, up in ((swarm_es.__file__, 1), (__file__, 2))
        )
        ended = subprocess.run(
            [sys.executable, "-c", program], env=os.environ | {"PYTHONPATH": paths}, capture_output=True
        )
        assert ended.returncode in (0, -signal.SIGKILL), ended.stderr.decode()
        self.tally["kills"] += ended.returncode != 0
        self.open, self.is_settled = [], False

    def audit_in_trouble(self):
        self.edit()
        role = self.rng.choice(["ant", "ant", "scorer"] if self.has_scorer else ["ant"])
        trouble = self.rng.choice(["crashes", "meets a limit", "sees an edit"])
        calls = self.rng.choice([[0], [1], [0, 1], range(1000), range(1, 1000)])
        self.audit(role, trouble, [0] if trouble == "sees an edit" else calls)

    def audit(self, role=None, trouble=None, bad_calls=()):
        self.steps.append(f"audit, whose {role} {trouble} in calls {bad_calls}" if role else "audit")
        is_free = self.is_settled and self.project.contents() <= self.read
        calls, met, lock = Counter(), set(), threading.Lock()

        def worker(name, perfect):
            def work(order):
                with lock:
                    calls[name] += 1
                    if name == role and calls[name] - 1 in bad_calls:
                        met.add(trouble)
                        if trouble != "sees an edit":
                            raise OSError("simulated") if trouble == "crashes" else QuotaReached("simulated")
                        self.steps.append(f"  meanwhile: {self.project.edit()}")
                return perfect(order)

            return work

        ant, scorer = (
            worker("ant", perfect_ant),
            worker("scorer", perfect_scorer) if self.has_scorer else None,
        )
        self.open, self.is_settled = [], False
        self.tally["audits"] += 1
        try:
            done = swarm_es.audit(OBJECTIVE, "src", ant=ant, scorer=scorer, jobs=self.rng.randint(1, 3))
        except (ChoiceNeeded, RuntimeFailure) as error:
            if not met - {"sees an edit"} or (isinstance(error, RuntimeFailure) and role != "scorer"):
                raise
            self.steps.append(f"  stopped: {error.code}")
            self.tally["stopped"] += 1
            return
        self.steps.append(f"  {'complete' if done.complete else 'incomplete'}, after {dict(calls)}")
        assert self.run_dir in (None, done.run_dir), "the run dir has changed"
        self.run_dir = done.run_dir
        assert done.complete or met, "an audit with healthy workers is incomplete"
        if is_free and not met:
            assert (done.ants, calls["ant"]) == (0, 0), "an ant ran, though all of this text was read"
            self.tally["free"] += 1
        if done.complete:
            self.tally["complete"] += 1
            self.check_findings(done.findings)
            self.read |= self.project.contents()
            self.is_settled = True

    def standing(self):
        return {
            place: defect for place, defect in self.project.defects().items() if defect not in self.dismissed
        }

    def check_findings(self, findings):
        true, listed = self.standing(), sorted((one.file, one.line, one.title) for one in findings)
        missing, extra = true.keys() - listed, list(Counter(listed) - Counter(list(true)))
        assert listed == sorted(true), f"missing: {sorted(missing)}; wrongly open: {extra}"
        stored = Session(self.run_dir).findings(all=True).findings
        assert sorted(one.id for one in stored if one.is_open) == sorted(one.id for one in findings)
        for finding in findings:
            defect = true[finding.file, finding.line, finding.title]
            others = {known for other, known in self.ids.items() if other != defect}
            assert finding.id not in others, f"{defect} has another's id, {finding.id}"
            if not defect.is_copy:
                assert self.ids.setdefault(defect, finding.id) == finding.id, f"{defect} has a new id"
        self.open = sorted(defect for defect in true.values() if not defect.is_copy)
        assert self.gate() == (5 if self.has_high_defect() else 0), "the gate disagrees with a complete audit"

    def check_gate(self):
        if self.run_dir:
            allowed = (5, 6) if self.has_high_defect() else (0, 5, 6)
            assert self.gate() in allowed, "the gate passes a high defect"

    def gate(self):
        return Session(self.run_dir).findings(fail_on="high").gate

    def has_high_defect(self):
        return any(defect.mark.startswith("high") for defect in self.standing().values())


def history(folder, seed, scorer):
    """Plays one history in an empty folder, and counts what happened. An error is given its seed and steps."""
    with contextlib.chdir(folder):
        played = History(seed, scorer)
        try:
            played.play()
        except Exception as error:
            again = f"python -m tests.faults.histories 1 --first {seed} --scorer {'yes' if scorer else 'no'}"
            error.add_note("\n".join([f"Seed {seed}, in {folder}. Again: {again}", *played.steps]))
            raise
    return played.tally


def _in_a_new_folder(seed, scorer):
    folder = tempfile.mkdtemp(prefix="swarm-es-history-")
    tally = history(folder, seed, {"yes": True, "no": False, "half": seed % 2 == 0}[scorer])
    shutil.rmtree(folder)  # After a violation it stays.
    return tally


def histories(count, first=0, scorer="half", jobs=None):
    with ProcessPoolExecutor(jobs) as pool:
        tally = sum(pool.map(_in_a_new_folder, range(first, first + count), [scorer] * count), Counter())
    print(f"{count} histories: " + ", ".join(f"{figure} {name}" for name, figure in tally.items()))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m tests.faults.histories", description=__doc__)
    parser.add_argument("count", type=int, nargs="?", default=100)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--scorer", choices=["yes", "no", "half"], default="half")
    parser.add_argument("--jobs", type=int, help="by default, one for each core")
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    histories(**vars(parser.parse_args()))
