"""Real git repositories, and simulated reviewers of a change. They know only their prompts.

A defect is a marked line with no `guard()` above it at its depth or further out. As a program, this is the ant.
"""

import json
import re
import subprocess
import sys
from pathlib import Path

QUESTION = "Where can this lose data?"
STORE = """\
import disk


def save(record):
    # Writes one record.
    disk.write(record)  # BUG high: A failed write is ignored
    return record


def erase(name):
    guard(name)
    log(name)
    disk.remove(name)  # BUG high: Any file can be erased


def load(name):
    return disk.read(name)
"""
NEW_DEFECT = "    return disk.pop(name)  # BUG high: Reading destroys the record\n"
_PART = re.compile(r"^### (.+), lines \d+-\d+ of \d+\n((?:(?:\d+|[-+])\|.*\n?)+)", re.MULTILINE)


def git(*words):
    who = ["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    return subprocess.run(["git", *who, *map(str, words)], check=True, capture_output=True, text=True).stdout


def commit():
    git("add", "--all")
    git("commit", "--allow-empty", "--message", "A step")


def edit(old, new, name="src/store.py"):
    text = Path(name).read_bytes()
    assert old.encode() in text
    Path(name).write_bytes(text.replace(old.encode(), new.encode()))


def add_a_defect():
    edit("    return disk.read(name)\n", NEW_DEFECT)


def _defects(rows):
    guarded_from = None
    for number, code in rows:
        depth = len(code) - len(code.lstrip())
        if code.strip() and guarded_from is not None and depth < guarded_from:
            guarded_from = None
        if "guard(" in code and guarded_from is None:
            guarded_from = depth
        if guarded_from is None and (mark := re.search(r"BUG (\w+): (.*\S)", code)):
            yield {"line": number, "title": mark[2], "severity": mark[1], "quote": code.strip()}


def seen_in(prompt):
    """The defects of the text that is shown, each with whether the text before the change lacked it."""
    for file, text in _PART.findall(prompt):
        rows = re.findall(r"^(\d+|-)\| ?(.*)", text, re.MULTILINE)
        ranges = re.findall(r"^\+\| lines (\d+)-(\d+)", text, re.MULTILINE)
        added = {str(number) for first, last in ranges for number in range(int(first), int(last) + 1)}
        older = {one["title"] for one in _defects(row for row in rows if row[0] not in added)}
        for one in _defects((int(number), code) for number, code in rows if number != "-"):
            yield one | {"file": file, "introduced": one["title"] not in older}


def review(prompt):
    return {"findings": list(seen_in(prompt))}


def judge(prompt):
    true = {(one["line"], one["title"]): one["introduced"] for one in seen_in(prompt)}

    def verdict(claim):
        introduced = true.get((claim["line"], claim["title"]))
        return (
            {"verdict": "refuted"}
            if introduced is None
            else {"verdict": "confirmed", "introduced": introduced}
        )

    claims = map(json.loads, re.findall(r'^\{"id".*', prompt, re.MULTILINE))
    return {"findings": {claim["id"]: verdict(claim) for claim in claims}}


if __name__ == "__main__":
    print(json.dumps(review(sys.stdin.buffer.read().decode())))
