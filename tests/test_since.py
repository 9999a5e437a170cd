"""`audit --since`, as a maintainer uses it, in real git repositories."""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import swarm_es
from swarm_es import InvalidInput, Session
from tests import changes
from tests.changes import QUESTION, STORE, add_a_defect, commit, edit, git
from tests.support import cli, run_cli, write

OLD, UNGUARDED, NEW = "A failed write is ignored", "Any file can be erased", "Reading destroys the record"
ANT = shlex.join([sys.executable, changes.__file__])


@pytest.fixture(autouse=True)
def _on_a_branch(_own_world, tmp_path, monkeypatch):
    write("project/src/store.py", STORE)
    write("project/src/other.py", "".join(f"def step_{n}():\n    return {n}\n\n\n" for n in range(50)))
    monkeypatch.chdir(tmp_path / "project")
    git("init", "--initial-branch", "main")
    commit()
    git("switch", "--create", "topic")


class Reviewer:
    """Audits the change, and keeps the prompts that the ants of its last call had."""

    def __init__(self, has_scorer):
        self.scorer = (lambda brief: changes.judge(brief.prompt)) if has_scorer else None

    def ant(self, assignment):
        self.prompts.append(assignment.prompt)
        return changes.review(assignment.prompt)

    def __call__(self, *paths, **options):
        self.prompts = []
        usual = {"since": "main", "fail_on": "high", "ant": self.ant, "scorer": self.scorer}
        return swarm_es.audit(QUESTION, paths or ".", **usual | options)

    @property
    def shown(self):
        return "\n".join(self.prompts)


@pytest.fixture(params=[False, True], ids=["ants alone", "with a scorer"])
def review(request):
    return Reviewer(request.param)


@pytest.fixture
def audit():
    return Reviewer(has_scorer=True)


def outcome(done):
    """The exit code, what the change is blamed for, and what is older."""
    return done.gate, *([one.title for one in done.findings if one.older == older] for older in (False, True))


def on_main(change):
    git("switch", "main")
    change()
    commit()
    git("switch", "topic")


def clone(*options):
    git("clone", *options, Path.cwd().as_uri(), "../clone")
    os.chdir("../clone")


def test_a_one_word_change_costs_one_small_ant_and_passes_beside_an_old_high_finding(review):
    edit("Writes one", "Stores one")
    commit()
    done = review()
    assert outcome(done) == (0, [], [OLD]) and done.ants == 1 and len(review.shown) < 2500
    assert "-|     # Writes one record." in review.shown and "def erase" not in review.shown
    opening, apart = Path(done.report_path).read_text(encoding="utf-8").split("## Older than this change")
    assert OLD in apart and OLD not in opening and "high" not in opening


def test_a_new_defect_exits_5_from_any_folder_and_its_fix_exits_0():
    words = ("audit", QUESTION, "..", "--since", "main", "--ant", ANT, "--fail-on", "high")
    add_a_defect()
    commit()
    assert [one["title"] for one in cli(*words, code=5, cwd="src")["findings"]] == [NEW]
    assert run_cli("findings", "--fail-on", "high").returncode == 5
    edit(changes.NEW_DEFECT, "    return disk.peek(name)\n")
    assert run_cli("findings", "--fail-on", "high").returncode == 6
    assert cli(*words, cwd="src")["findings"] == []


@pytest.mark.parametrize("says_its_age", [True, False])
def test_removing_a_guard_fails_though_the_harm_is_on_a_line_that_did_not_change(review, says_its_age):
    def silent(assignment):
        return {"findings": [one | {"introduced": None} for one in changes.seen_in(assignment.prompt)]}

    edit("    guard(name)\n", "")
    assert outcome(review(ant=review.ant if says_its_age else silent)) == (5, [UNGUARDED], [])
    git("restore", ".")
    assert outcome(review()) == (0, [], [])


def test_a_line_that_only_leaves_its_block_is_shown_as_changed(review):
    edit("    guard(name)\n    log(name)\n", "    if name:\n        guard(name)\n    ")
    commit()
    edit("        disk.remove", "    disk.remove")
    assert outcome(review(since="HEAD")) == (5, [UNGUARDED], [])


def test_a_deleted_file_needs_no_ant_and_is_named(audit):
    git("rm", "src/store.py")
    commit()
    done = audit()
    assert outcome(done) == (0, [], []) and done.ants == 0
    assert done.left_out_files == {"src/store.py": "deleted"}


def test_deleting_the_file_with_the_new_defect_passes(review):
    add_a_defect()
    assert review().gate == 5
    os.remove("src/store.py")
    assert outcome(review()) == (0, [], [])


@pytest.mark.parametrize("name", ["save", "erase", "load"])
def test_a_deleted_definition_is_shown_with_what_stands_in_its_place(audit, name):
    blocks = STORE.split("\n\n\n")
    write("src/store.py", "\n\n\n".join(block for block in blocks if f"def {name}" not in block))
    assert audit().gate == 0 and f"-| def {name}(" in audit.shown and "+| lines" not in audit.shown


@pytest.mark.parametrize("is_committed", [True, False])
def test_a_rename_costs_nothing_and_an_edit_with_it_only_that_edit(review, is_committed):
    os.rename("src/store.py", "src/é k.py")
    if is_committed:
        commit()
    done = review()
    assert (done.gate, done.ants) == (0, 0)
    edit("Writes one", "Stores one", "src/é k.py")
    assert outcome(review()) == (0, [], [OLD]) and "def erase" not in review.shown
    edit("    guard(name)\n", "", "src/é k.py")
    assert outcome(review()) == (5, [UNGUARDED], [OLD])


@pytest.mark.parametrize("target", ["src/store.py", "src/other.py"])
def test_a_definition_that_is_moved_and_edited_shows_only_its_edit(audit, target):
    save = STORE[STORE.index("def save") : STORE.index("def erase")]
    edit(save, "")
    write(target, Path(target).read_text() + "\n\n" + save.replace("Writes", "Stores").rstrip() + "\n")
    assert outcome(audit()) == (0, [], [OLD])
    assert "-| def save" not in audit.shown and "def erase" not in audit.shown


@pytest.mark.parametrize("kind", ["overloads", "grows long", "renamed among edits"])
def test_only_the_lines_that_were_removed_are_shown_as_removed(audit, kind):
    def function(name, first=0, length=5):
        return (
            f"def {name}():\n" + "".join(f"    call_{n}()\n" for n in range(first, first + length)) + "\n\n"
        )

    before, after, n_removed = {
        "overloads": (function("f", 10), function("f", 0) + function("f", 10, 6), 1),
        "grows long": (function("f", length=390), function("f", length=450), 0),
        "renamed among edits": (
            function("a") + function("b", 10) + function("c", 20),
            "".join(
                function(name, first, 6) for name, first in zip("xyabd", (30, 40, 0, 10, 20), strict=True)
            ),
            1,
        ),
    }[kind]
    write("src/other.py", before)
    commit()
    write("src/other.py", after)
    assert audit(since="HEAD").ants == 1 and audit.shown.count("\n-|") <= n_removed


def test_a_renamed_function_keeps_its_old_defect_and_a_copy_is_new(audit):
    edit("def save", "def put")
    assert outcome(audit()) == (0, [], [OLD])
    git("restore", ".")
    shutil.copy("src/store.py", "src/copy.py")
    assert outcome(audit()) == (5, [OLD], [])


@pytest.mark.parametrize("way", ["not merged", "main merged in", "in mid-merge", "GitHub's merge commit"])
def test_what_main_has_gained_meanwhile_is_none_of_the_change(audit, way):
    edit("Writes one", "Stores one")
    commit()
    on_main(add_a_defect)
    if way == "GitHub's merge commit":
        git("switch", "--detach", "main")
        git("merge", "--no-ff", "--no-edit", "topic")
    elif way != "not merged":
        git("merge", "--no-commit" if way == "in mid-merge" else "--no-edit", "main")
    assert outcome(audit()) == (0, [], [OLD]) and "def load" not in audit.shown


def test_staged_unstaged_and_untracked_work_is_read_and_ignored_files_are_not(audit):
    add_a_defect()
    git("add", ".")
    edit("    guard(name)\n", "")
    write("src/new.py", "drop()  # BUG high: Untracked\n")
    write(".gitignore", "build/\n")
    write("build/out.py", "drop()  # BUG high: Ignored\n")
    assert outcome(audit()) == (5, ["Untracked", UNGUARDED, NEW], [])


def test_paths_and_exclude_narrow_the_change(audit):
    add_a_defect()
    write("tools/new.py", "drop()  # BUG high: In a tool\n")
    assert outcome(audit("tools")) == (5, ["In a tool"], [])
    assert outcome(audit(exclude="tools/**")) == (5, [NEW], [])


@pytest.mark.parametrize("option", ["--depth=1", "--filter=blob:none"])
def test_a_clone_that_lacks_the_base_gets_an_error_with_a_command_that_helps(audit, option):
    git("config", "uploadpack.allowFilter", "true")
    edit("    guard(name)\n", "")
    commit()
    clone(option)
    with pytest.raises(InvalidInput, match="Run: git ") as error:
        audit(since="origin/main")
    assert not Path(".swarm-es").exists()
    subprocess.run(shlex.split(str(error.value).partition("Run: ")[2]), check=True, capture_output=True)
    assert outcome(audit(since="origin/main")) == (5, [UNGUARDED], [])


@pytest.mark.parametrize("ref", ["nowhere", "--output=written", "-p", "main..topic", "^main", "main:src"])
def test_a_ref_that_is_no_commit_is_named_and_nothing_is_written(ref):
    done = run_cli("audit", QUESTION, f"--since={ref}", "--ant", ANT)
    assert done.returncode == 2 and f"no commit {ref} " in (done.stdout + done.stderr).decode()
    assert sorted(os.listdir()) == [".git", "src"]


def test_other_mistakes_of_the_ref_or_the_place_say_what_is_wrong(audit):
    clone()
    with pytest.raises(InvalidInput, match="origin/main"):
        audit()
    git("switch", "--orphan", "unrelated")
    commit()
    with pytest.raises(InvalidInput, match="shares no history"):
        audit(since="topic")
    os.rename(".git", "../elsewhere")
    with pytest.raises(InvalidInput, match="needs a git repository"):
        audit()


@pytest.mark.parametrize("kind", ["nothing", "a picture", "white space", "a mode", "a submodule"])
def test_a_change_with_no_code_passes_with_no_ant(audit, kind):
    if kind == "a picture":
        Path("logo.png").write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(range(256)))
    elif kind == "white space":
        edit("    ", "\t")
    elif kind == "a mode":
        Path("src/store.py").chmod(0o755)
    elif kind == "a submodule":
        git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},library")
        git("commit", "--message", "Add a submodule")
        git("branch", "--force", "main")
    commit()
    done = audit()
    assert (done.gate, done.ants, done.complete) == (0, 0, True) and "no code to read" in done.message
    assert ("logo.png" in done.left_out_files) == (kind == "a picture")
    assert Session(done.run_dir).findings(fail_on="low").gate == 0


def test_a_crlf_checkout_reads_only_what_changed(audit):
    clone("--config", "core.autocrlf=true")
    edit("    guard(name)\r\n", "")
    assert outcome(audit(since="origin/main")) == (5, [UNGUARDED], [])
    assert "def save" not in audit.shown and "+| lines" not in audit.shown and "\r" not in audit.shown


def test_a_second_push_pays_only_for_what_it_changed(review):
    add_a_defect()
    commit()
    (found,) = review().findings
    assert (review().gate, review.prompts) == (5, [])
    edit("Writes one", "Stores one")
    edit("return 7\n", "return 77\n", "src/other.py")
    commit()
    done = review()
    assert (
        outcome(done) == (5, [NEW], [OLD])
        and done.ants == 1
        and found.id in [one.id for one in done.findings]
    )
    assert "def step_7" in review.shown and "def load" not in review.shown


def test_a_rebase_costs_nothing_and_what_main_takes_over_leaves_the_change(review):
    add_a_defect()
    commit()
    review()
    on_main(lambda: edit("import disk\n", "import os\nimport disk\n"))
    git("rebase", "main")
    assert (outcome(review()), review.prompts) == ((5, [NEW], []), [])
    git("branch", "--force", "main")
    assert (outcome(review()), review.prompts) == ((0, [], []), [])


def test_a_defect_becomes_older_when_the_base_gains_it(review):
    edit("    guard(name)\n", "")
    commit()
    edit("log(name)", "note(name)")
    assert outcome(review()) == (5, [UNGUARDED], [])
    git("branch", "--force", "main")
    assert outcome(review()) == (0, [], [UNGUARDED])


def test_a_change_larger_than_its_ants_exits_6_until_all_of_it_is_read():
    write("src/big.py", "".join(f"def part_{n}():\n    return {n}\n\n\n" for n in range(700)))
    words = ("audit", QUESTION, "--since", "main", "--ant", ANT, "--ants", "1")
    done = run_cli(*words)
    assert done.returncode == 6 and b"1,300 lines to read (src/big.py:1501-2800)" in done.stderr
    assert "**Incomplete:** 1,300 lines" in run_cli("findings", "--format", "markdown").stdout.decode()[:400]
    assert cli(*words)["ants"] == 1


def test_a_change_larger_than_its_budget_exits_6(audit):
    write("src/big.py", "".join(f"def part_{n}():\n    return {n}\n\n\n" for n in range(1500)))
    done = audit(ant=lambda _: swarm_es.Outcome(answer={"findings": []}, usd=1), max_usd=1)
    assert (done.gate, done.ants) == (6, 1)


def test_an_ant_that_fails_does_not_pass_the_change(audit):
    add_a_defect()
    with pytest.raises(swarm_es.SwarmError):
        audit(ant=lambda _: 1 / 0)
    assert run_cli("findings", "--fail-on", "high").returncode == 6
    assert outcome(audit()) == (5, [NEW], [])


def test_a_committed_dismissal_is_honoured_in_a_clone_with_no_session(review):
    add_a_defect()
    done = review()
    Session(done.run_dir).dismiss(done.findings[0].id, reason="It is a queue")
    commit()
    clone()
    assert not Path(".swarm-es").exists()
    assert outcome(review(since="origin/main")) == (0, [], [])


def test_without_since_no_worker_can_call_a_finding_older(review):
    assert outcome(review(since=None)) == (5, [OLD], [])


@pytest.mark.parametrize("words", [("Writes one", "Stores one"), ("disk.read", "disk.fetch")])
def test_a_rating_of_an_old_finding_does_not_blame_it_on_a_change(review, words):
    whole = review(since=None)
    Session(whole.run_dir).rate(whole.findings[0].id, severity="critical", reason="It has happened")
    commit()
    git("branch", "--force", "main")
    edit(*words)
    assert outcome(review())[:2] == (0, [])


def test_a_secret_on_a_removed_line_is_masked(audit):
    key = "ghp_" + "a1B2c3D4e5F6" * 3
    edit("    guard(name)\n", f'    guard(name, "{key}")\n')
    commit()
    edit(f'    guard(name, "{key}")\n', "")
    done = audit(since="HEAD")
    assert done.gate == 5 and '-|     guard(name, "ghp_[hidden]")' in audit.shown
    assert not any(
        key.encode() in path.read_bytes() for path in Path(".swarm-es").rglob("*") if path.is_file()
    )


def test_what_was_in_a_secret_file_is_not_shown_after_its_rename(audit):
    shared = "".join(f"KEY_{n}=on\n" for n in range(20))
    write(".env", f"{shared}DB=open-sesame\n")
    commit()
    git("mv", ".env", "settings.txt")
    write("settings.txt", shared)
    assert audit(since="HEAD").ants == 1 and "sesame" not in audit.shown


def test_removed_lines_count_towards_an_ants_share(audit):
    body = "".join(f"    call_{n}()\n" for n in range(100))
    write("src/other.py", "".join(f"def step_{n}():\n{body}    return {n}\n" for n in range(40)))
    commit()
    edit(body, "", "src/other.py")
    assert audit(since="HEAD").complete and audit.shown.count("-|     call_") == 4000
    assert max(prompt.count("\n") for prompt in audit.prompts) < 1600


CLASSES = "class A:\n    def check(self):\n        pass\n\n\nclass B:\n    def run(self):\n        pass\n"


@pytest.mark.parametrize(
    ("old", "new", "is_read"),
    [
        ("class A:", "class Renamed:", False),
        ("    def check(self):\n        pass", "    x = 1\n\n\ndef check(self):\n    pass", True),
        ("class A:", "class A:\n    x = 1\n\n\nclass Other:", True),
    ],
)
def test_a_method_that_leaves_its_class_is_read_though_its_text_is_the_same(audit, old, new, is_read):
    write("src/other.py", CLASSES)
    commit()
    edit(old, new, "src/other.py")
    audit(since="HEAD")
    assert ("def check" in audit.shown) == is_read


def test_statements_that_leave_a_file_are_a_change_though_another_gains_them(audit):
    edit("import disk\n\n\n", "")
    write("src/new.py", "import disk\n")
    assert audit().ants == 1 and "-| import disk" in audit.shown


def test_a_huge_removal_is_cut_short_and_says_so(audit):
    write("src/other.py", "".join(f"def step_{n}():\n    return {n}\n\n\n" for n in range(2000)))
    commit()
    write("src/other.py", "def step_0():\n    return 0\n")
    audit(since="HEAD")
    assert len(audit.shown) < 10_000 and "more lines were removed" in audit.shown


def test_the_markdown_fits_a_comment_and_mentions_nobody():
    def wordy(assignment):
        found = changes.seen_in(assignment.prompt)
        return {
            "findings": [one | {"detail": "é<" * 1000, "introduced": one["line"] % 2 > 0} for one in found]
        }

    for file in range(4):
        marks = (f"f{file}_{n}()  # BUG high: @team {f'w{file}x{n} ' * 20}\n" + "\n" * 8 for n in range(150))
        write(f"src/new_{file}.py", "".join(marks))
    done = Reviewer(has_scorer=False)(ant=wordy)
    text = Session(done.run_dir).findings(format="markdown").markdown
    assert done.tally.open == 600 and 50_000 < len(text.encode()) < 65_536
    assert "@team" not in "".join(text.split("```")[::2]) and "## Older than this change" in text


def explorer(file, quote):
    """An ant with tools. It follows the removal of a guard to code that it was not given."""

    def ant(assignment):
        found = {"title": "It is reached unguarded", "severity": "high", "file": file, "quote": quote}
        return {"findings": [found | {"introduced": True}] * ("-|     guard(name)" in assignment.prompt)}

    return ant


@pytest.mark.parametrize("harm", [("src/store.py", "disk.read(name)"), ("src/other.py", "def step_7():")])
def test_harm_outside_the_change_still_counts_after_another_push(harm):
    review, ant = Reviewer(has_scorer=False), explorer(*harm)
    edit("    guard(name)\n", "")
    assert review(ant=ant).gate == 5
    edit("Writes one", "Stores one")
    edit("return 9\n", "return 99\n", "src/other.py")
    assert review(ant=ant).gate == 5
