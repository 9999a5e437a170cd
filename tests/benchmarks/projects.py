"""Repositories of a given size, to be audited."""

import random
import re
import shutil
import subprocess
import sysconfig
from importlib.util import find_spec
from itertools import count
from pathlib import Path

from tests.support import write

LINES_PER_FILE, LINES_PER_FUNCTION = 500, 20
WORDS = ("record", "batch", "cursor", "buffer", "ledger", "socket", "header", "column", "reply", "queue")


def generated(folder, lines, defects):
    """A repository of short functions, with marked defects spread evenly over them."""
    rng, n_functions, per_file = (
        random.Random(0),
        lines // LINES_PER_FUNCTION,
        LINES_PER_FILE // LINES_PER_FUNCTION,
    )
    marked = {number * n_functions // defects for number in range(defects)}
    for file in range(n_functions // per_file):
        numbers = range(file * per_file, (file + 1) * per_file)
        text = "".join(_function(rng, number, number in marked) for number in numbers)
        write(folder / f"src/part{file // 20}/module_{file}.py", text)
    return _committed(folder)


def _function(rng, number, is_marked):
    body = [
        "    {} = {}.{}({}, {})".format(*rng.sample(WORDS, 4), rng.randrange(1000))
        for _ in range(LINES_PER_FUNCTION - 3)
    ]
    if is_marked:
        body[8] += (
            f"  # BUG {rng.choice(['high', 'medium', 'low'])}: step_{number} loses a {rng.choice(WORDS)}"
        )
    return "\n".join([f"def step_{number}(record):", *body, "    return record", "", ""])


def standard_library(folder):
    _copy_python_files(Path(sysconfig.get_path("stdlib")), folder)
    return _committed(folder)


def installed(folder, package):
    """A repository of a package's files, with a defect marked at every twentieth `return`."""
    _copy_python_files(Path(find_spec(package).origin).parent, folder)
    numbers = count()

    def marked(found):
        number = next(numbers)
        return found[0] if number % 20 else f"{found[0]}  # BUG high: result {number} is lost"

    for file in sorted(folder.rglob("*.py")):
        file.write_text(re.sub(r"(?m)^ +return \w.*", marked, file.read_text("utf-8")), "utf-8")
    return _committed(folder)


def _copy_python_files(source, folder):
    for name in (file.relative_to(source) for file in source.rglob("*.py")):
        if "site-packages" not in name.parts:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source / name, folder / name)


def _committed(folder):
    git = ["git", "-C", folder, "-c", "user.name=bench", "-c", "user.email=bench@example.invalid"]
    for words in (["init"], ["add", "."], ["commit", "-m", "Begin"]):
        subprocess.run([*git, *words], check=True, capture_output=True)
    return folder


def edit_a_line(file, seed=0):
    """Changes what one statement within a function assigns."""
    lines = file.read_text("utf-8").split("\n")
    statements = [number for number, line in enumerate(lines) if re.match(r" +\w+ = \w", line)]
    number = random.Random(seed).choice(statements)
    lines[number] = lines[number].replace(" = ", f" = edit_{seed} or ", 1)
    file.write_text("\n".join(lines), "utf-8")
