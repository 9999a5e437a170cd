"""A simulated ant, scorer or analyst, which notes each start and acts as `plan.json` tells it to.

The plan maps a worker's name to one act for each of its attempts; without one it does its work.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

folder = Path(sys.argv[1])
work = json.loads(Path(os.environ["SWARM_ES_ASSIGNMENT"]).read_bytes())
name = work.get("ant_id") or work["role"]
prompt = sys.stdin.buffer.read().decode()
with (folder / "starts.jsonl").open("a") as starts:
    starts.write(
        json.dumps({"name": name, "pid": os.getpid(), "parent": os.getppid(), "prompt": prompt}) + "\n"
    )
whole_lines = (folder / "starts.jsonl").read_text().split("\n")[:-1]  # Another ant may be writing the last.
attempt = sum(json.loads(line)["name"] == name for line in whole_lines)
acts = json.loads((folder / "plan.json").read_bytes()).get(name, [])
act = acts[attempt - 1].split() if attempt <= len(acts) else []

if name == "scorer":
    scores = {
        found["ant_id"]: {"verified_score": 85 if "invalid" in act else 0.6} for found in work["results"]
    }
    answer = json.dumps({"iteration": work["iteration"], "scores": scores})
elif name == "analyst":
    answer = "# The analyst's report"
else:
    path = ["ghost"] if "invalid" in act else work["suggested_path"]
    answer = json.dumps(
        {"ant_id": name, "path": path, "self_score": 0.5, "self_confidence": 1, "cost_tokens": 10}
    )

if "child" in act:
    child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(100)"], start_new_session=True)
    (folder / "child.pid").write_text(str(child.pid))
if "litter" in act:  # A child that outlives the ant, and keeps its descriptors.
    subprocess.Popen([sys.executable, "-c", "import time; time.sleep(100)"], close_fds=False)
if "misnamed" in act:
    os.environ["SWARM_ES_OUTPUT"] = os.environ["SWARM_ES_OUTPUT"].replace("ant-1-", "ant-1-ANT-1-")
if "early" in act:
    Path(os.environ["SWARM_ES_OUTPUT"]).write_text(answer)
deadline = time.monotonic() + 100
while "wait" in act and not (folder / "go").exists() and time.monotonic() < deadline:
    time.sleep(0.02)
if "crash" in act:
    sys.exit("it broke")
if "quota" in act:
    sys.exit(75)
if "print" in act:
    print(answer)
elif "silent" not in act:
    Path(os.environ["SWARM_ES_OUTPUT"]).write_text(answer)
