"""The outline that a mapper sees."""

import re

import pytest

from swarm_es.source.outline import outline


def test_it_lists_unread_lines_and_the_larger_definitions():
    store = [
        ("", 1, 9),
        ("Store", 10, 19),
        ("Store.save", 20, 49),
        ("Store.size", 50, 52),
        ("Store.load", 53, 80),
    ]
    long = [("main", 100, 299), ("main", 300, 600)]
    text = outline([("b.py", 1, store + long), ("a.txt", 0, [("", 1, 7)]), ("read.py", 9, [])])
    assert text.splitlines()[1:] == ["a.txt 1-7", "b.py 1-80,100-600: Store{save 20,load 53},main 100"]


@pytest.mark.parametrize("limit", [1000, 10_000, 60_000])
def test_a_large_tree_gets_coarser_from_its_lightest_files_and_all_are_counted(limit):
    pieces = [(f"größe_{n}", 10 * n + 1, 10 * n + 10) for n in range(10)]
    text = outline([(f"src/{n % 7}/{n % 50}/{n}.py", n, pieces) for n in range(5000)], limit)
    assert 0.8 * limit < len(text.encode()) <= limit
    detailed, plain = (sorted(map(int, re.findall(rf"(\d+)\.py 1-100{end}", text))) for end in (":", "\n"))
    counted = sum(map(int, re.findall(r"/ (\d+) more files", text)))
    assert detailed and plain and plain + detailed == list(range(counted, 5000))


def test_no_limit_is_passed():
    files = [(f"{n}/a.py", n, [(f"f{k}", 9 * k + 1, 9 * k + 9) for k in range(n)]) for n in range(30)]
    assert all(len(outline(files, limit).encode()) <= limit for limit in range(0, 3000, 7))


@pytest.mark.parametrize("mark", ["\n", "\r", "\u2028", "\x85", "\x1b", "\udc80"])
def test_a_name_cannot_pass_for_a_line(mark):
    name = f"a{mark}b"
    files = [(f"{name}/{name}{n}", n, [(f"{name}.{name}", 1, 50)]) for n in range(200)]
    lines = outline(files, 2000).split("\n")[1:]
    assert all(line.isprintable() and line.startswith('"a\\') for line in lines)
    assert "{" in lines[0] + lines[-2] and "more files" in lines[-1]
