"""The process in which a user's scoring script runs. It imports nothing of ours, so it starts quickly.

Results arrive on stdin, one JSON object a line, and one verdict a line goes back.
"""

import json
import os
import sys
import threading
import time
import traceback
from collections.abc import Callable
from typing import Any


def main(script: str) -> None:
    threading.Thread(target=_end_with, args=(os.getppid(),), daemon=True).start()
    results = [json.loads(line) for line in sys.stdin.buffer]
    with open(os.dup(1), "w", buffering=1) as verdicts:
        os.dup2(2, 1)  # Whatever the script prints must not be taken for a verdict.
        sys.argv = [script]
        sys.path.insert(0, os.path.dirname(script))
        score = None
        for result in results:
            try:
                score = score or _load(script)
                value = score(result)
                verdict: dict[str, Any] = {
                    "value": value if isinstance(value, bool | str | None) else float(value)
                }
            except BaseException as error:
                traceback.print_exc()
                verdict = {"error": f"the script raised {type(error).__name__}: {error}"[:1000]}
            sys.stdout.flush()
            print(json.dumps(verdict), file=verdicts)


def _end_with(parent: int) -> None:
    """The parent keeps the time limit, so a script that hangs would outlive it for ever."""
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)


def _load(script: str) -> Callable[[object], Any]:
    module = type(sys)("swarm_scorer")
    module.__file__ = script
    sys.modules[module.__name__] = module  # Dataclasses and pickling look their module up here.
    with open(script, "rb") as file:
        exec(compile(file.read(), script, "exec"), module.__dict__)
    score: Callable[[object], Any] = module.score
    return score


if __name__ == "__main__":
    main(sys.argv[1])
