"""The shape of swarm-config.json, with each key's default and range."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

MAX_NODES = 1_000_000
MAX_ITERATIONS = 1_000_000

Name = Annotated[str, Meta(min_length=1)]
Unit = Annotated[float, Meta(ge=0, le=1)]
# The upper bounds keep infinities out, and sums and powers of these values finite.
Exponent = Annotated[float, Meta(ge=0, le=100)]
NonNegative = Annotated[float, Meta(ge=0, le=1e9)]
Positive = Annotated[float, Meta(gt=0, le=1e9)]
Iterations = Annotated[int, Meta(ge=1, le=MAX_ITERATIONS)]
Guarded = Literal["resume", "dispatch", "abandon", "complete", "fail", "extend", "cleanup"]
"""The triggers that take users' guards. Nothing may keep a session from pausing."""


class Swarm(Struct, frozen=True, kw_only=True):
    n_ants: Annotated[int, Meta(ge=2, le=1000)] = 5
    elite_keep: Annotated[int, Meta(ge=0, le=1000)] = 3
    seed: Annotated[int, Meta(ge=0, le=2**63 - 1)] | None = None
    max_iterations: Iterations | None = None
    goal: Literal["best", "findings"] = "best"
    lines_per_ant: Annotated[int, Meta(ge=20, le=100_000)] = 1500
    max_ants: Annotated[int, Meta(ge=1)] | None = None
    mapper: bool = False


class Aco(Struct, frozen=True, kw_only=True):
    alpha: Exponent = 1.0
    beta: Exponent = 2.0
    rho: Annotated[float, Meta(ge=0, lt=1)] = 0.2
    q: NonNegative = 1.0
    tau_init: Positive = 1.0
    tau_min: Positive = 0.01
    tau_max: Positive = 10.0


class TaskSpace(Struct, frozen=True, kw_only=True):
    type: str = "graph"
    nodes: Annotated[tuple[Name, ...], Meta(max_length=MAX_NODES)] = ()
    auto_discover_from: str | tuple[Name, ...] = ()
    exclude: str | tuple[Name, ...] = ()
    max_path_length: Annotated[int, Meta(ge=1)] = 5
    start_nodes: Literal["any", "weighted"] | tuple[Name, ...] = "any"
    edges: Literal["complete"] | tuple[tuple[Name, Name], ...] = "complete"
    directed: bool = False
    heuristic: dict[str, Positive] = {}


class Scoring(Struct, frozen=True, kw_only=True):
    mode: Literal["fallback", "script", "hybrid", "llm"] = "fallback"
    script_path: Name | None = None
    timeout_seconds: Annotated[float, Meta(gt=0, le=86400)] = 30.0
    rubric: Any = None
    self_score_discount: Unit = 0.5

    @property
    def uses_script(self) -> bool:
        return self.mode in ("script", "hybrid")

    @property
    def verifies(self) -> bool:
        return self.mode != "fallback"


class AntPrompt(Struct, frozen=True, kw_only=True):
    objective: str = ""
    evidence_requirements: str | tuple[str, ...] = ()
    tools_hint: str | tuple[str, ...] = ()


class Stagnation(Struct, frozen=True, kw_only=True):
    enabled: bool = True
    patience: Iterations = 10
    min_delta: Unit = 0.01


class EntropyFloor(Struct, frozen=True, kw_only=True):
    enabled: bool = True
    threshold: NonNegative = 0.5


class TargetScore(Struct, frozen=True, kw_only=True):
    enabled: bool = True
    value: NonNegative = 0.95


class BudgetTokens(Struct, frozen=True, kw_only=True):
    enabled: bool = True
    max: Annotated[int, Meta(ge=1)] = 100_000


class BudgetUsd(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    max: Positive
    enabled: bool = True


class Convergence(Struct, frozen=True, kw_only=True):
    max_iterations: Iterations | None = None
    stagnation: Stagnation = Stagnation()
    entropy_floor: EntropyFloor = EntropyFloor()
    target_score: TargetScore = TargetScore()
    budget_tokens: BudgetTokens = BudgetTokens(enabled=False)
    budget_usd: Positive | BudgetUsd | None = None

    @property
    def max_usd(self) -> float | None:
        if isinstance(self.budget_usd, BudgetUsd):
            return self.budget_usd.max if self.budget_usd.enabled else None
        return self.budget_usd


class Lifecycle(Struct, frozen=True, kw_only=True):
    stale_after_seconds: Positive = 86400.0
    lease_seconds: Positive = 1800.0
    guards: dict[Guarded, tuple[Name, ...]] = {}


class SwarmConfig(Struct, frozen=True, kw_only=True):
    """A whole swarm-config.json."""

    task_space: TaskSpace
    swarm: Swarm = Swarm()
    aco: Aco = Aco()
    scoring: Scoring = Scoring()
    ant_prompt: AntPrompt = AntPrompt()
    convergence: Convergence = Convergence()
    lifecycle: Lifecycle = Lifecycle()

    @property
    def most_ants(self) -> int:
        in_rounds = self.swarm.n_ants * self.max_iterations
        return min(in_rounds, self.swarm.max_ants or in_rounds)

    @property
    def max_iterations(self) -> int:
        return self.convergence.max_iterations or self.swarm.max_iterations or 5


def as_list(value: str | tuple[str, ...]) -> list[str]:
    """For the keys that take one text or several."""
    return [text for text in ([value] if isinstance(value, str) else value) if text]
