"""A scoring script: `score(result)` returns 0 to 1. It trusts nothing that it can check."""

import json
from itertools import pairwise
from pathlib import Path
from typing import Any

from imports import branches_of, imports_of, tangle

TREE = Path(json.loads(Path(__file__).with_name("swarm-config.json").read_bytes())["_tree"])


def score(result: dict[str, Any]) -> float:
    for a, b in pairwise(result["path"]):
        if f"{a}:{imports_of(TREE, a).get(b)} imports {b}" not in result.get("evidence", []):
            return 0.0
    return float(tangle(sum(branches_of(TREE, name) for name in result["path"])))
