"""A file is cut into its definitions, and a digest changes exactly when the code in it does."""

import argparse
import ast
import random
import re
from pathlib import Path

import pytest

from swarm_es.source.definitions import cut

# `~` is a place where white space of any kind may stand.
SAMPLES = {
    "a.py": (
        "import os\n# Keeps things.\n@final\nclass Store:\n    size = 1\n    @retry(~3~)\n"
        "    async def save(~self,~key~):\n        def inner():\n            return '''\ndef no():\n'''\n"
        "        # The end.\nif os:\n    def load(): pass",
        ["", "Store", "Store.save", "", "load"],
    ),
    "a.ts": (
        "import {a} from 'a'\nexport class Store<T> extends Base~{\n  @log()\n  async save(~key: T~): Promise<T>~{\n"
        "    return /[{']/.test(`}`)\n  }\n}\nconst load = async (~a,~b~) =>~{\n  go()\n}\n"
        "const api = {\n  get: function (~) {\n  },\n}\napp.get('/users', (~req~) => {\n})",
        ["", "Store", "Store.save", "Store", "load", "api", "api.get", "api", "app.get(users)"],
    ),
    "a.go": (
        "package a\ntype Store struct {\n    n int\n}\n// Save saves.\n"
        "func (s *Store[T]) Save(~v interface{}~) error {\n"
        "    return `}`\n}\nfunc load(~) (int, error) {\n}",
        ["", "Store", "Store.Save", "load"],
    ),
    "a.rs": (
        "use a::{b, c};\nimpl<'a> Save for Store<'a>~{\n    #[inline]\n    pub(crate) fn save(~&'a self~)~-> u8~{\n"
        "        '{'\n    }\n}",
        ["", "Store", "Store.save", "Store"],
    ),
    "A.java": (
        'class Store~{\n    int n = f();\n    @Named("a")\n    public <T> List<T>~save(~T t~)~throws E~{\n    }\n}',
        ["Store", "Store.save", "Store"],
    ),
    "a.cpp": (
        "#include <a>\nstatic struct item *~load(~void~)~{\n#if A\n"
        "    if (a) {\n#else\n    if (b) {\n#endif\n    }\n}\n"
        "void Store::save(~)~const~{\n}",
        ["", "load", "Store.save"],
    ),
    "a.kt": ("class Store(val n: Int) {\n    fun save(~a: Int~) = n\n}", ["Store", "Store.save", "Store"]),
    "a.php": ("<?php\nfunction load(~$a~)~{\n    # }\n}", ["", "load"]),
    "a.rb": (
        "module Store\n    def self.save!(~a~)\n        a\n    rescue E\n        b\n    end\nend",
        ["Store", "Store.save!", "Store"],
    ),
    "run": ("#!/bin/sh\nset -e\nload() {\n    case $# in 1) a;; esac\n}\nload", ["", "load", ""]),
    "a.md": ("Hello.\n# One\n```\n# no\n```\n## Two\nText.", ["", "One", "Two"]),
}


def pieces(name, text, longest=400):
    lines = text.split("\n")
    found = cut(name, lines, longest)
    covered = [line for piece in found for line in range(piece.first, piece.last + 1)]
    assert covered == (list(range(1, len(lines) + 1)) if text.strip() else [])
    assert all(p.whole[0] <= p.first <= p.last <= min(p.whole[1], p.first + longest - 1) for p in found)
    return found


def digests(name, text, longest=400):
    return [(piece.name, piece.digest) for piece in pieces(name, text, longest)]


@pytest.mark.parametrize("name", SAMPLES)
def test_definitions_are_named_and_their_layout_changes_nothing(name):
    text, names = SAMPLES[name]
    plain = digests(name, text.replace("~", " "))
    assert [name for name, _ in plain] == names
    for seed in range(20):
        rng = random.Random(seed)
        changed = text.replace("    ", rng.choice(["\t", "   ", " " * 8]))
        changed = re.sub("~", lambda _, rng=rng: rng.choice([" ", "  ", "\n", "\n\n   "]), changed)
        assert digests(name, changed.replace("\n", rng.choice(["\n", " \r\n"])) + "\n\n") == plain, seed


@pytest.mark.parametrize(
    ("name", "one", "other"),
    [
        ("a.py", "x = 'a b'", "x = 'a  b'"),
        ("a.py", "if a:\n    b\n    c", "if a:\n    b\nc"),
        ("a.py", "x = (\n a,\n)", "x = (a)"),
        ("a.py", "x = y[\n a,\n]", "x = y[a]"),
        ("a.js", "x = a - -b", "x = a--b"),
        ("a.js", "f(a, // b\nc\n)", "f(a, // b c\n)"),
        ("a.js", "x = /a b/", "x = /ab/"),
        ("a.js", "return a", "return\na"),
        ("a.c", "#define F(x) y", "#define F (x) y"),
        ("a.yml", "- a:\n  b: 1", "- a:\n    b: 1"),
        ("a.sh", "rm -r a/b", "rm -r a /b"),
        ("a.sh", "a b", "a\nb"),
        ("Makefile", "a:\n\trm $(A)/b", "a:\n\trm $(A) /b"),
    ],
)
def test_white_space_that_has_a_meaning_changes_the_digest(name, one, other):
    assert digests(name, one) != digests(name, other)


def test_the_last_comma_of_a_wrapped_call_is_layout():
    assert digests("a.py", "f(\n  a,\n  [\n    b,\n  ],\n)") == digests("a.py", "f(a, [b])")


def test_a_method_keeps_its_digest_at_the_top_level():
    inside = pieces("a.py", "class A:\n  def f(a):\n    if a:\n      return a+1")
    assert inside[1].digest == pieces("b.py", "def f(a):\n\n    if a:\n        return a + 1")[0].digest


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize(
    ("name", "form"),
    [("a.py", "# Why.\n@a\ndef {}():\n    {}\n"), ("a.c", "/* Why.\n\n*/\nint {}() {{\n{};\n}}")],
)
def test_a_change_to_one_definition_changes_no_other(name, form, seed):
    rng, bodies, before = random.Random(seed), {}, {}
    for step in range(30):
        changed = f"f{rng.randrange(8)}"
        bodies[changed] = f"go({step})"
        bodies = dict(rng.sample(sorted(bodies.items()), max(1, len(bodies) - (rng.random() < 0.2))))
        after = dict(digests(name, "\n".join(form.format(*item) for item in bodies.items())))
        assert list(after) == list(bodies)
        assert all((after[key] == before[key]) == (key != changed) for key in after.keys() & before.keys())
        before = after


def test_a_long_function_is_split_at_its_nested_definitions():
    text = "function make() {\n" + "  go();\n" * 30 + "  function inner() {\n  }\n  return 1;\n}"
    *outer, inner, last = pieces("a.js", text, longest=20)
    assert (inner.name, inner.whole, inner.scope) == ("make.inner", (32, 33), inner.digest)
    assert {(p.name, p.whole, p.scope) for p in [*outer, last]} == {
        ("make", (1, 35), pieces("a.js", text)[0].digest)
    }


@pytest.mark.parametrize(("name", "head"), [("a.py", "a = 1"), ("a.py", "a = ["), ("a.txt", "Hello")])
def test_a_new_line_in_long_code_seldom_changes_more_than_one_chunk(name, head):
    rng, lines = random.Random(1), [head, *(f"go({number})," for number in range(2000))]
    before = set(digests(name, "\n".join(lines)))
    assert 10 <= len(before) <= 20
    places = [rng.randrange(1, 2000) for _ in range(30)]
    new = [
        len(set(digests(name, "\n".join([*lines[:at], f"new({at})", *lines[at:]]))) - before) for at in places
    ]
    assert min(new) == 1 and new.count(1) >= 26


def test_functions_are_where_python_says():
    text = Path(argparse.__file__).read_text(encoding="utf-8")
    found = pieces("argparse.py", text)
    for owner in [node for node in ast.parse(text).body if isinstance(node, ast.ClassDef)]:
        for method in [node for node in owner.body if isinstance(node, ast.FunctionDef)]:
            holders = {p.name for p in found if p.first <= method.end_lineno and method.lineno <= p.last}
            assert holders == {f"{owner.name}.{method.name}"}


@pytest.mark.parametrize("name", SAMPLES)
def test_any_text_is_covered_once(name):
    words = (
        re.findall(r"\w+ ?|\s+|\S", "".join(text for text, _ in SAMPLES.values()))
        + ["\n"] * 200
        + ["/*", "*/", "\\", "\f"]
    )
    for seed in range(60):
        rng = random.Random(seed)
        pieces(name, "".join(rng.choices(words, k=rng.randrange(400))), longest=20)
    for unit in ["\n", '\\"', "(", "a<", "=/[", "f() {\n", "@a\n", "/* ", "a "]:
        pieces(name, "a" + unit * 3000 + "{", longest=20)
