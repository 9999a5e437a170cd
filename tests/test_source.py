"""The user's files: discovery, safe reading and quotes."""

import json
import os
import shutil
import subprocess

import pytest

import swarm_es
from swarm_es.domain.config import TaskSpace
from swarm_es.source import git as repository
from swarm_es.source.discovery import count_causes, discover
from swarm_es.source.globs import Globs
from swarm_es.source.imports import Imports
from swarm_es.source.project import Project, Unreadable
from swarm_es.source.text import MOST_SHOWN, Text, numbered_together
from tests.findings import reader, sceptic
from tests.support import run_cli

CODE = "def save(x):\n    try:\n        put(x, 'é')\n    except Exception:\n        pass\n"
needs_git = pytest.mark.skipif(not shutil.which("git"), reason="needs git")


def plant(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return Project(str(root))


def git(root, *words):
    who = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    return subprocess.run(["git", *who, *words], cwd=root, check=True, capture_output=True, text=True).stdout


def among(project, paths, exclude=()):
    return Globs(project, TaskSpace(auto_discover_from=tuple(paths), exclude=tuple(exclude))).texts()


def numbered(text, first, last):
    return numbered_together([(text, first, last)])[0]


def cause_of(project, name):
    with pytest.raises(Unreadable) as refusal:
        project.read(name)
    return refusal.value.cause


def test_discovery_counts_what_it_leaves_out(tmp_path):
    kept = {
        ".gitignore": "build/\n",
        "a.py": CODE,
        "docs/long.md": "some words " * 80 + "\n" + "of prose " * 80,
    }
    kept |= {".env.example": "KEY=", "empty.py": "", "src/file-lock.py": CODE}
    junk = {
        "build/a.py": CODE,
        "logo.png": b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR",
        "app.min.js": "x",
        "uv.lock": "x",
        "web/package-lock.json": "{}",
        ".env": "KEY=1",
        "web/node_modules/x/index.js": "x",
        "py/pyvenv.cfg": "",
        ".swarm-es/runs/a/b.json": "{}",
        "runs/a/work/team/.msg/events.jsonl": "{}",
        "runs/a/outputs/ant-1-1.json": "{}",
    }

    found = discover(plant(tmp_path, kept | junk))

    assert list(found.files) == sorted(kept)
    assert found.files["a.py"].n_lines == 5
    assert count_causes(found.left_out) == {
        "ignored": 1,
        "binary": 1,
        "minified": 1,
        "lock file": 2,
        "secret": 1,
        "installed": 2,
        "a swarm's own": 3,
    }


@needs_git
@pytest.mark.parametrize(
    "rules",
    [
        {".gitignore": "*.log\n!keep.log\n/a.py\n"},
        {".gitignore": "src/\n!src/a.py\n"},
        {".gitignore": "src/*\n!src/a.py\n"},
        {".gitignore": "src/**\n!src/a.py\n"},
        {".gitignore": "*\n!*/\n!*.py\n"},
        {".gitignore": "*.log\n", "src/.gitignore": "!x.log\n/a.py\n"},
        {".gitignore": "*.log\n", "src/.gitignore": "!gen/\n"},
        {".gitignore": "\ufeffgen\r\n\\\r\n!\r\n[z-a]\r\n# a.py\r\n\\[id]\r\n"},
        {"src/gen/.gitignore": "*\n"},
    ],
)
@pytest.mark.parametrize("has_repository", [True, False])
def test_ignore_rules_mean_what_they_mean_to_git(tmp_path, rules, has_repository):
    git(tmp_path, "init")
    folders = ["", "src/", "src/gen/", "src/[id]/"]
    files = {folder + name: "x" for folder in folders for name in ("a.py", "x.log", "keep.log")}
    project = plant(tmp_path, files | rules)
    listed = sorted(git(tmp_path, "ls-files", "--others", "--exclude-standard").split())
    if not has_repository:
        shutil.rmtree(tmp_path / ".git")

    assert list(discover(project).files) == listed
    assert all(cause_of(project, name) == "ignored" for name in files.keys() - listed)


@needs_git
def test_a_project_within_a_repository(tmp_path):
    plant(tmp_path, {".gitignore": "*.log\ncache/\n", "cache/app/a.py": CODE, "cache/app/b.log": "x"})
    project = Project(str(tmp_path / "cache/app"))
    assert project.commit() is None
    git(tmp_path, "init")
    git(tmp_path, "commit", "--allow-empty", "-m", "first")

    assert list(discover(project).files) == ["a.py"]
    assert project.commit() == git(tmp_path, "rev-parse", "HEAD").strip()


@pytest.mark.parametrize("has_repository", [pytest.param(True, marks=needs_git), False])
def test_what_is_named_outright_stays(tmp_path, has_repository):
    if has_repository:
        git(tmp_path, "init")
    files = {
        ".gitignore": "gen/\n*.json\n",
        "gen/a.py": CODE,
        "gen/b.json": "{}",
        "c.json": "{}",
        "uv.lock": "x",
    }

    found = among(plant(tmp_path, files), ["gen", "./c.json", "uv.lock"])

    assert (list(found.files), found.left_out) == (
        ["c.json", "gen/a.py", "uv.lock"],
        {"gen/b.json": "ignored"},
    )
    assert Project(str(tmp_path), found.files).read("./c.json").lines == ["{}"]


def committed(root, files):
    project = plant(root, files)
    git(root, "init")
    git(root, "add", "--force", *files)
    git(root, "commit", "-m", "first")
    return project


@needs_git
def test_what_git_tracks_is_read_and_what_it_ignores_is_named(tmp_path):
    project = committed(tmp_path, {".gitignore": "lib/\n", "src/lib/store.py": CODE})
    plant(
        tmp_path, {"src/lib/built.py": CODE, "new/a.py": CODE, "mine/a.py": CODE, ".git/info/exclude": "mine"}
    )
    (tmp_path / "empty").mkdir()

    found = discover(project)

    assert list(found.files) == [".gitignore", "new/a.py", "src/lib/store.py"]
    assert found.left_out == {"mine": "ignored", "src/lib/built.py": "ignored"}
    assert project.read("src/lib/store.py").content == CODE
    assert list(among(project, ["src/lib", "mine"]).files) == [
        "mine/a.py",
        "src/lib/built.py",
        "src/lib/store.py",
    ]
    assert repository.top(str(tmp_path / "src/lib")) == project.root


@needs_git
def test_submodules_are_read_and_other_worktrees_are_not(tmp_path):
    root = tmp_path / "app"
    committed(tmp_path / "lib", {"b.py": CODE, ".gitignore": "*.log"})
    project = committed(root, {"a.py": CODE})
    for name in ("full", "empty"):
        git(root, "-c", "protocol.file.allow=always", "submodule", "add", "../lib", name)
    git(root, "commit", "-m", "second")
    git(root, "submodule", "deinit", "empty")
    git(root, "worktree", "add", "trees/one")
    plant(root, {"full/x.log": "x"})

    found = discover(project)

    assert list(found.files) == [".gitmodules", "a.py", "full/.gitignore", "full/b.py"]
    assert found.left_out == {
        "empty": "empty submodule",
        "full/x.log": "ignored",
        "trees/one": "another worktree",
    }
    assert "a.py" in discover(Project(str(root / "trees/one"))).files


@needs_git
@pytest.mark.skipif(os.name == "nt", reason="needs a shell")
def test_git_runs_nothing_that_the_tree_names(tmp_path):
    project = committed(tmp_path, {"a.py": CODE, ".gitattributes": "*.py filter=x diff=x"})
    for key in ("core.fsmonitor", "filter.x.clean", "diff.x.textconv", "diff.external"):
        git(tmp_path, "config", key, "touch ran; cat")
    git(tmp_path, "config", "filter.x.required", "true")
    plant(tmp_path, {"a.py": CODE + "more()\n"})

    assert "a.py" in discover(project).files
    assert b"+more()" in repository.diff(project.root, "HEAD")
    assert not (tmp_path / "ran").exists()


def test_files_of_secrets_are_left_out(tmp_path):
    secrets = [
        ".envrc",
        "prod.env",
        ".env.local",
        ".aws/credentials",
        "a/terraform.tfstate",
        "x.tfstate.backup",
    ]
    others = [".env.example", "credentials", "env.py", "example.env", "prod.env.d/a.py"]

    found = discover(plant(tmp_path, dict.fromkeys(secrets + others, "x")))

    assert (list(found.files), found.left_out) == (others, dict.fromkeys(secrets, "secret"))


def test_exclusions_are_lines_of_a_gitignore_at_the_root(tmp_path):
    project = plant(tmp_path, dict.fromkeys(["src/a.py", "src/a.md", "src/keep.md", "src/gen/b.py"], "x"))

    found = among(project, ["src"], exclude=["*.md", "!keep.md", "/src/gen/"])

    assert list(found.files) == ["src/a.py", "src/keep.md"]
    assert found.left_out == {"src/a.md": "excluded", "src/gen/b.py": "excluded"}


@needs_git
def test_a_second_look_sees_every_edit(tmp_path):
    project = committed(tmp_path, {"a.py": "x = 1\n"})
    os.utime(tmp_path / "a.py", (0, 0))
    before = discover(project).files
    plant(tmp_path, {"a.py": "x = 2\n", "b.py": CODE})
    os.utime(tmp_path / "a.py", (0, 0))

    after = discover(project).files

    assert after["a.py"] != before["a.py"] and project.read("b.py").digest == after["b.py"].digest


@needs_git
def test_our_own_output_is_not_read_and_its_marks_hide_no_code(tmp_path):
    project = plant(tmp_path, {"a.py": "x = 1  # BUG high: lost\n"})
    run = ("--run-dir", swarm_es.audit("What is lost?", ".", ant=reader, scorer=sceptic).run_dir)
    run_cli(*run, "view", "--output", "page.html")
    commands = {
        "f.sarif": ("findings", "--format", "sarif"),
        "f.md": ("findings", "--format", "markdown"),
        "f.json": ("findings",),
        "f.txt": ("findings", "--text"),
        "report.json": ("report",),
        "status.json": ("status",),
        "error.json": ("findings", "dismiss", "F-none", "--reason", "x"),
    }
    ours = {name: run_cli(*run, *words).stdout for name, words in commands.items()}
    ours |= {"page.html": (tmp_path / "page.html").read_bytes(), ".swarm-es-triage/F-1.json": b"{}"}
    others = {f"{name}.py": content for name, content in ours.items()}
    others |= {
        "edited.md": b"Ours:\n" + ours["f.md"],
        "b.sarif": ours["f.sarif"].replace(b"swarm-es", b"lint"),
    }
    plant(tmp_path, ours | others)

    found = discover(project)

    assert found.files.keys() == {"a.py", *others}
    assert found.left_out == dict.fromkeys([".swarm-es", *ours], "a swarm's own")
    marked = {"page.html": ours["page.html"], "f.json": ours["f.json"], "src/b.py": CODE}
    committed(tmp_path, marked | {"src/pyvenv.cfg": "", "src/team-session.json": "{}"})
    assert discover(project).files.keys() >= marked.keys()


@pytest.mark.parametrize("indent", [1, None])
def test_a_notebooks_cells_are_read_and_its_outputs_are_not(tmp_path, indent):
    plot = {"data": {"image/png": "iVBOR" * 9000, "text/plain": ["<Figure>\n", "drawn"]}}
    cells = [
        {"cell_type": "markdown", "source": ["# Title"]},
        {"cell_type": "code", "source": [], "outputs": []},
        {"cell_type": "code", "outputs": [plot], "source": ["x = 1\n", "\n", 'save("é")']},
    ]
    saved = json.dumps({"cells": cells, "nbformat": 4}, indent=indent)
    project = plant(tmp_path, {"a.ipynb": saved, "broken.ipynb": "<<<<<<< ours\n"})

    text = project.read("a.ipynb")

    shown = [line.partition("| ")[2] for line in numbered(text, 1, 999).split("\n")]
    assert shown == ["# %% markdown", "# Title", "# %% code", "# %% code", "x = 1", 'save("é")']
    line = saved[: saved.index("save(")].count("\n") + 1 if indent else 7
    assert list(text.occurrences('save("é")')) == [(line, line)]
    assert {name: found.n_lines for name, found in discover(project).files.items()} == {
        "a.ipynb": line,
        "broken.ipynb": 1,
    }


def test_long_lines_are_cut_so_that_no_prompt_is_huge(tmp_path):
    project = plant(tmp_path, {"bundle.js": "a=b(c);" * 900 + "\nend()", "a.py": CODE})
    bundle, code = map(project.read, ["bundle.js", "a.py"])

    *many, ordinary = numbered_together([(bundle, 1, 1)] * 1000 + [(code, 1, 5)])

    assert list(discover(project).files) == ["a.py", "bundle.js"]
    assert numbered(bundle, 1, 2) == f"1| {bundle.lines[0][:2000]} [cut]\n2| end()"
    assert sum(map(len, many)) < MOST_SHOWN * 1.1 and ordinary == numbered(code, 1, 5)


@pytest.mark.parametrize(
    ("words", "encoding"),
    [
        ("ファイルの保存に失敗しました", "shift_jis"),
        ("Ошибка записи файла", "cp1251"),
        ("保存文件失败", "gbk"),
        ("Größe ändern", "cp1252"),
        ("<meta charset='windows-1251'> é", "utf-8"),
        ("+AGE- ~{ab~} \x1b$B", "utf-8"),
    ],
)
def test_a_quote_is_found_in_any_encoding(tmp_path, words, encoding):
    project = plant(tmp_path, {"a.py": ("x = f(1)\n" * 30_000 + f"fail('{words}')\n").encode(encoding)})

    assert list(project.read("a.py").occurrences(words)) == [(30_001, 30_001)]


def test_names_as_models_spell_them(tmp_path):
    project = plant(tmp_path, {"src/é.py": CODE})
    spellings = [
        "./src/é.py",
        "src\\é.py",
        " src//e\u0301.py\n",
        "src/../src/é.py",
        str(tmp_path / "src/é.py"),
    ]

    assert {project.read(name).name for name in spellings} == {"src/é.py"}


@pytest.mark.skipif(os.name == "nt", reason="needs links and pipes")
def test_nothing_outside_or_ignored_is_read(tmp_path):
    plant(tmp_path, {"app-private/key.txt": "x"})
    root = tmp_path / "app"
    project = plant(root, {".gitignore": "local/", "local/key.txt": "x", ".git/config": "x", ".env": "x"})
    (root / "out").symlink_to(tmp_path / "app-private")
    (root / "out.txt").symlink_to(tmp_path / "app-private/key.txt")
    (root / "in.txt").symlink_to(root / "local/key.txt")
    os.mkfifo(root / "pipe")
    causes = {
        "outside the project": [
            "../app-private/key.txt",
            f"{root}-private/key.txt",
            "out/key.txt",
            "out.txt",
        ],
        "ignored": ["local/key.txt", "in.txt", ".git/config"],
        "secret": [".env"],
        "missing": ["nope.py", "pipe", "", "a\0b", "\ud800", "x" * 5000],
    }

    for cause, names in causes.items():
        assert [cause_of(project, name) for name in names] == [cause] * len(names)
    assert cause_of(Project(str(root), ["out.txt"]), "out.txt") == "outside the project"
    assert list(discover(project).files) == [".gitignore"]


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"])
def test_files_as_people_save_them(tmp_path, encoding, newline):
    project = plant(tmp_path, {"clean.py": CODE, "saved.py": CODE.replace("\n", newline).encode(encoding)})

    clean, saved = project.read("clean.py"), project.read("saved.py")

    assert (saved.lines, saved.digest) == (CODE.splitlines(), clean.digest)


@pytest.mark.parametrize(
    ("quote", "places"),
    [
        ("except  Exception :", [(4, 4), (9, 9)]),
        ("except Exception: pass", [(4, 5), (9, 10)]),
        ("pass\ndef save", [(5, 6)]),
        ("except OSError:", []),
        (" \n", []),
    ],
)
def test_a_quote_is_found_white_space_aside(quote, places):
    assert list(Text("a.py", CODE * 2).occurrences(quote)) == places


def test_numbered_lines_stay_within_the_file():
    assert numbered(Text("a", "one\x0cpage\ntwo"), -1, 9) == "1| one\x0cpage\n2| two"


def test_imports_and_links_lead_to_their_files():
    names = [
        "pkg/db/__init__.py",
        "pkg/db/utils.py",
        "pkg/utils.py",
        "web/cart.ts",
        "render/render.go",
        "b.md",
    ]
    cases = {
        "from pkg.db.utils import render\nimport os": {"pkg/db/utils.py"},
        "import pkg.db": {"pkg/db/__init__.py"},
        "import {\n  utils,\n} from './cart'": {"web/cart.ts"},
        'import (\n\t"fmt"\n\t"example.com/app/render"\n)': {"render/render.go"},
        "See [the cart](b.md).": {"b.md"},
    }

    assert {content: Imports(names).of("main", content) for content in cases} == cases
