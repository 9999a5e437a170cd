"""A stand-in for Claude Code that notes where it was started, and what it can see there."""

import json
import os
import sys
import time
from pathlib import Path

notes, prompt = Path(os.environ["NOTES"]), sys.stdin.read()
files = {path.as_posix(): path.read_text() for path in Path().rglob("*") if path.is_file()}
note = {"folder": os.getcwd(), "files": files, "words": sys.argv[1:], "prompt": prompt}
(notes / "partial").with_suffix(f".{os.getpid()}").write_text(json.dumps(note))
(notes / "partial").with_suffix(f".{os.getpid()}").rename(notes / f"{os.environ['SWARM_ES_ACTOR']}.json")
while (notes / "wait").exists():
    time.sleep(0.05)
finding = {
    "title": "Wrong",
    "severity": "high",
    "line": 1,
    "quote": "x = 1",
    "detail": "It is.",
    "fix": "Mend.",
}
answer = {"path": ["a.py"], "self_score": 1, "self_confidence": 1} if "self_score" in prompt else {}
answer["findings"] = [finding | {"file": str(Path("swarm-es-project/a.py").absolute())}]
if "the scorer" in prompt:
    answer = {"findings": {}}
print(json.dumps({"type": "result", "subtype": "success", "is_error": False, "result": json.dumps(answer)}))
