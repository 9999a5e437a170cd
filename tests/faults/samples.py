"""Sound documents for the fuzzer to spoil. Each uses as many keys as it can."""

from tests.support import result

_LISTED = {
    "swarm": {"n_ants": 2, "elite_keep": 2, "seed": 1, "max_iterations": 3},
    "aco": {"alpha": 1, "beta": 2, "rho": 0.2, "q": 1, "tau_init": 1, "tau_min": 0.01, "tau_max": 10},
    "task_space": {
        "nodes": ["a", "b", "c", "d"],
        "max_path_length": 3,
        "start_nodes": ["a", "b"],
        "edges": [["a", "b"], ["b", "c"], ["c", "d"]],
        "directed": False,
        "heuristic": {"a": 2},
    },
    "scoring": {"mode": "fallback", "rubric": "Be strict.", "self_score_discount": 0.5},
    "ant_prompt": {"objective": "Find it", "evidence_requirements": ["a line"], "tools_hint": "grep"},
    "convergence": {
        "stagnation": {"enabled": True, "patience": 2, "min_delta": 0.01},
        "entropy_floor": {"threshold": 0.5},
        "target_score": {"value": 0.95},
        "budget_tokens": {"enabled": True, "max": 1000},
    },
    "lifecycle": {"stale_after_seconds": 86400, "lease_seconds": 1800},
    "owner": {"team": "search"},
}
_DISCOVERED = {
    "task_space": {"auto_discover_from": ["src/**/*.py"], "exclude": "skip"},
    "scoring": {"mode": "script", "script_path": "src/a.py", "timeout_seconds": 30},
}
CONFIGS = (_LISTED, _LISTED, _DISCOVERED)
RESULT = result(
    "ANT-1-1",
    "ab",
    0.7,
    iteration=1,
    evidence=["a.py:1", {"source": "b.py:2", "finding": "a { in a string"}],
    evidence_anchors=["a.py:3"],
    candidate_solution={"type": "string", "summary": "Start at a", "content": "In full."},
    path_decisions=[{"from": "a", "to": "b", "rationale": "It imports b."}],
    cost_tokens=120,
    notes="none",
)
SCORES = {
    "iteration": 1,
    "scores": {"ANT-1-1": {"verified_score": 0.6, "rationale": "Sound."}, "ANT-1-2": {"verified_score": 0.2}},
}

_TIME = "2025-12-31T23:00:00Z"
OTHER_FILES = {
    "../../run.json": {"run_id": "run-1", "status": "running"},
    "tasks/one.json": {"status": "done", "updated_at": _TIME},
    "members.json": {"members": [{"job_id": "job-1"}]},
    "../../../maestro/data/async/delegate-broker.json": {
        "jobs": {"job-1": {"status": "running", "metadata": {"cancelRequestedAt": _TIME}}}
    },
    ".msg/meta.json": {"status": "active", "updated_at": _TIME},
    ".msg/messages.jsonl": {
        "id": "MSG-007",
        "ts": _TIME,
        "from": "a",
        "to": "b",
        "summary": "hi",
        "data": {},
    },
}

# What an agent may print before its answer.
NOISE = (
    "Let me look at the code first.",
    "```json",
    'for (;;) { "use strict"; }',
    '{"ant_id": "ANT-1-1", "path": ["c"], "self_score": 0.1, "self_confidence": 0.1}',
    '{"type": "error", "message": "quoted from a log"}',
    '{"ant_id": "ANT-1-1", "path": ["a", ...]}',
    '{"unclosed": "string',
    "}}]] {{[[",
    "\x1b[1mtokens used\x1b[0m: 1,234 测试",
)
ENVELOPES = (
    lambda text: [],
    lambda text: [{"response": text}],
    lambda text: [
        {"type": "system", "subtype": "init"},
        {
            "type": "result",
            "subtype": "success",
            "is_error": False,
            "result": text,
            "usage": {"input_tokens": 9},
        },
    ],
    lambda text: [
        {"type": "thread.started"},
        {"type": "item.completed", "item": {"type": "agent_message", "text": text}},
        {"type": "turn.completed", "usage": {"input_tokens": 9, "output_tokens": 2}},
    ],
)
