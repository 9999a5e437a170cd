"""An ant without a model. Usage: python ant.py TREE

The contract is the same for any ant: read the assignment (or the prompt, on stdin), do the work, and write
one JSON result to SWARM_ES_OUTPUT.
"""

import json
import os
import sys
from itertools import pairwise
from pathlib import Path

from imports import branches_of, imports_of, tangle


def main(tree: Path) -> None:
    assignment = json.loads(Path(os.environ["SWARM_ES_ASSIGNMENT"]).read_bytes())
    allowed = set(json.loads(Path(os.environ["SWARM_ES_SESSION"], "task-space.json").read_bytes())["nodes"])
    path = assignment["suggested_path"]
    # An ant may leave its suggestion. This one walks on where the suggestion ends early.
    while len(path) < assignment["max_path_length"]:
        onward = [name for name in imports_of(tree, path[-1]) if name in allowed and name not in path]
        if not onward:
            break
        path.append(max(onward, key=lambda name: branches_of(tree, name)))
    branches = {name: branches_of(tree, name) for name in path}
    worst = max(path, key=branches.__getitem__)
    result = {
        "ant_id": assignment["ant_id"],
        "path": path,
        "self_score": tangle(sum(branches.values())),
        "self_confidence": 0.9,
        "evidence": [f"{a}:{imports_of(tree, a)[b]} imports {b}" for a, b in pairwise(path)],
        "findings": [],  # This ant measures. Without the key, its summary would count as a finding.
        "candidate_solution": {
            "type": "import chain",
            "summary": f"{sum(branches.values())} branches in {len(path)} files, {branches[worst]} in {worst}",
            "content": branches,
        },
    }
    Path(os.environ["SWARM_ES_OUTPUT"]).write_text(json.dumps(result, indent=2), encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
