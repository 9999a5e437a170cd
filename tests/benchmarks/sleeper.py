"""A simulated ant or scorer, as a program. Its argument seeds how long each worker takes."""

import json
import os
import random
import sys
import time
from pathlib import Path


def duration(seed, worker):
    """Log-normal, with a median of two seconds."""
    return 2 * random.Random(f"{seed} {worker}").lognormvariate(0, 0.7)


def answer(work):
    if "reading" not in work:
        return {one["id"]: {"verdict": "confirmed"} for one in work["findings"]}
    return [
        {"title": line.partition("# BUG ")[2], "file": part["file"], "line": number, "quote": line}
        for part in work["reading"]
        for number, line in enumerate(Path(part["file"]).read_text().splitlines(), 1)
        if "# BUG " in line and part["first_line"] <= number <= part["last_line"]
    ]


if __name__ == "__main__":
    time.sleep(duration(sys.argv[1], os.environ["SWARM_ES_ACTOR"]))
    print(json.dumps({"findings": answer(json.loads(Path(os.environ["SWARM_ES_ASSIGNMENT"]).read_text()))}))
