"""What `select` costs in time and memory, measured in a fresh process."""

import json
import random
import subprocess
import sys
from pathlib import Path

from swarm_es import Session

CASES = ((10_000, 500), (100_000, 500), (10_000, 5_000))  # nodes, past ants
ROUNDS = 20
# A child's `ru_maxrss` starts at its parent's on Linux, where the status file has the true peak.
PROBE = """
import json, pathlib, re, resource, sys, time
from swarm_es import Session
began = time.perf_counter()
Session.open(sys.argv[1]).select()
seconds, status = time.perf_counter() - began, pathlib.Path("/proc/self/status")
if status.exists():
    peak = int(re.search(r"VmHWM:\\s*(\\d+)", status.read_text())[1]) * 1024
else:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
print(json.dumps([seconds, peak / 1e6]))
"""


def select_cost(n_nodes, past_ants, folder: Path):
    """Seconds (with opening the session and importing numpy) and the process's peak megabytes."""
    rng = random.Random(0)
    values = {f"src/d{i // 100:04}/f{i:06}.py": rng.random() ** 4 for i in range(n_nodes)}
    swarm = {"n_ants": past_ants // ROUNDS, "seed": 0, "max_iterations": ROUNDS + 1}
    session = Session.create(folder, {"swarm": swarm, "task_space": {"nodes": list(values)}})
    for _ in range(ROUNDS):
        for each in session.select().assignments:
            path = list(each.suggested_path)
            score = sum(values[name] for name in path) / each.max_path_length
            session.submit({"ant_id": each.ant_id, "path": path, "self_score": score, "self_confidence": 1})
        session.update()
    probe = subprocess.run([sys.executable, "-c", PROBE, folder], capture_output=True, check=True)
    return json.loads(probe.stdout)


def first_round_coverage(seed, folder: Path):
    """How many of 14 nodes the first 4 ants are sent to."""
    space = {"nodes": [f"topic_{i}" for i in range(14)], "max_path_length": 5}
    session = Session.create(folder, {"swarm": {"n_ants": 4, "seed": seed}, "task_space": space})
    return len({name for each in session.select().assignments for name in each.suggested_path})
