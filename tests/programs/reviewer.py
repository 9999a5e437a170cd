"""A simulated ant, scorer and mapper for audits. Usage: python reviewer.py CALLS

It notices each `# BUG severity: title` in its reading, confirms every finding, chooses the last files, and notes
each call in CALLS.
"""

import json
import os
import re
import sys
import time
from pathlib import Path

work = json.loads(Path(os.environ["SWARM_ES_ASSIGNMENT"]).read_bytes())
with open(sys.argv[1], "a") as calls:
    print(os.environ["SWARM_ES_SESSION"], work.get("ant_id") or Path(work["output_path"]).name, file=calls)
time.sleep(0.05)
if work.get("role") == "mapper":
    names = re.findall(r"^(\S+) \d+-\d+", work["prompt"], re.MULTILINE)
    print(json.dumps({"parts": [[{"file": name}] for name in reversed(names)]}))
    sys.exit()
if "reading" in work:
    findings = [
        {"title": found[2], "severity": found[1], "file": part["file"], "line": number, "quote": line}
        for part in work["reading"]
        for number, line in enumerate(Path(part["file"]).read_text().splitlines(), 1)
        if part["first_line"] <= number <= part["last_line"]
        and (found := re.search(r"# BUG (\w+): (.*)", line))
    ]
else:
    findings = {finding["id"]: {"verdict": "confirmed"} for finding in work["findings"]}
print(json.dumps({"findings": findings}))
