"""Tasks with a known optimum. Needs numpy only, except `real`, which reads installed packages.

True values are scaled so that the optimum is 0.9. A score adds noise and is clipped to [0, 1].
"""

import ast
import importlib.util
import pathlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from statistics import NormalDist

import numpy as np

LENGTH, TOP, NOISE = 5, 0.9, 0.05
SIZES = (30, 100, 300)
FAMILIES = ("hot", "dirs", "chain", "cover", "mixed", "real")
SHAPES = ("best", "weakest", "last", "sparse", "length", "stops", "near-equal", "equal")
"""Tasks that do not suit an additive model."""
PACKAGES = {30: "alembic", 100: "optuna", 300: "sqlalchemy"}  # `real` has its own node counts
BRANCHES = (ast.If, ast.For, ast.While, ast.ExceptHandler, ast.IfExp, ast.BoolOp)


@dataclass(frozen=True)
class Task:
    """A policy may see `names`, `allowed` and `any_length`, and nothing else."""

    names: list[str]
    raw: Callable
    optimum: float
    node_values: np.ndarray
    bias: np.ndarray  # the misjudgement that all ants share, being one language model
    allowed: np.ndarray | None = None  # [from, to]; None when any move is
    any_length: bool = False  # the baselines should try short paths too
    stops_early: bool = False  # ants cut their path at a random length
    noise: float = NOISE
    floor: float = 0.0  # the value of a worthless path

    def value(self, path):
        return self.floor + (TOP - self.floor) * float(self.raw(list(path))) / self.optimum

    def score(self, path, rng):
        return min(1.0, max(0.0, self.value(path) + self.noise * float(rng.normal())))

    def open_moves(self, path):
        moves = np.ones(len(self.names), bool) if self.allowed is None else self.allowed[path[-1]].copy()
        moves[list(path)] = False
        return moves

    def random_length(self, rng):
        return int(rng.integers(1, LENGTH + 1)) if self.any_length else LENGTH

    def random_path(self, rng):
        if self.allowed is None:
            return tuple(rng.choice(len(self.names), self.random_length(rng), replace=False).tolist())
        path = [int(rng.integers(len(self.names)))]
        while len(path) < LENGTH and (moves := self.open_moves(path)).any():
            path.append(int(rng.choice(np.flatnonzero(moves))))
        return tuple(path)

    def quality_scale(self):
        """A function of paths: 0 for the average random one, 1 for the optimum."""
        rng = np.random.default_rng(0)
        mean = np.mean([self.value(self.random_path(rng)) for _ in range(1500)])
        return lambda path: (self.value(path) - mean) / (TOP - mean) if TOP - mean > 1e-9 else 1.0

    def node_ranks(self):
        """Normal scores of the nodes' values; zero where the nodes are flat."""
        ranks = self.node_values.argsort().argsort()
        scores = np.array([NormalDist().inv_cdf((rank + 0.5) / len(ranks)) for rank in ranks])
        return scores * (np.ptp(self.node_values) > 0)


def make_task(kind, n, seed):
    rng = np.random.default_rng([(FAMILIES + SHAPES).index(kind), n, seed])
    folder = np.sort(rng.integers(round(n**0.5), size=n))
    names = [f"src/d{d:02}/f{i:03}.py" for i, d in enumerate(folder)]
    v, e = rng.lognormal(0, 1.25, n), np.zeros((n, n))  # hot: a few hot files, whose names say nothing
    topic = rng.integers(8, size=n)
    if kind in SHAPES:
        return _shape(kind, names, v, rng)
    if kind == "cover":
        return _cover(names, topic, rng)
    if kind == "real":
        names, v, e, optimum = _package(PACKAGES[n])
        return Task(names, _additive(v, e), optimum, v, rng.normal(size=len(names)))
    if kind == "dirs":  # the same values, with about 2/3 of the rank variance set by the folder
        key = rng.normal(size=n)[folder] + 0.7 * rng.normal(size=n)
        v = np.sort(v)[key.argsort().argsort()]
    elif kind == "chain":  # flat nodes; a planted chain (half value reversed) among weak edges
        v, e = np.zeros(n), np.minimum(0.05 * rng.lognormal(0, 1.0, (n, n)), 0.6)
        chain = rng.choice(n, LENGTH, replace=False)
        e[chain[:-1], chain[1:]], e[chain[1:], chain[:-1]] = 1.0, 0.5
    elif kind == "mixed":  # hot nodes, and about 4 valuable moves from each node
        v = rng.lognormal(0, 1.0, n)
        e = (rng.random((n, n)) < 4 / n) * rng.uniform(0.3, 1.0, (n, n)) * np.sort(v)[-LENGTH:].mean()
    return Task(names, _additive(v, e), _optimum(v, e), v, rng.normal(size=n))


def _additive(v, e):
    return lambda path: sum(v[i] for i in path) + sum(e[a, b] for a, b in pairwise(path))


def _cover(names, topic, rng):
    """Hot files share hidden topics, and each further file of a topic counts a quarter of the last."""
    v = np.exp(0.8 * rng.normal(size=8)[topic] + 0.7 * rng.normal(size=len(names)))

    def gains(nodes):
        nodes = sorted(nodes, key=lambda i: -v[i])
        topics = topic[nodes].tolist()
        return [v[i] * 0.25 ** topics[:k].count(topics[k]) for k, i in enumerate(nodes)]

    optimum = sum(sorted(gains(range(len(names))))[-LENGTH:])
    return Task(names, lambda path: sum(gains(path)), optimum, v, rng.normal(size=len(names)))


def _shape(kind, names, v, rng):
    n, bias, top = len(names), rng.normal(size=len(names)), np.sort(v)[-LENGTH:]
    if kind == "best":
        return Task(names, lambda path: v[path].max(), top[-1], v, bias)
    if kind == "weakest":
        v = rng.random(n)
        return Task(names, lambda path: v[path].min() * len(path) / LENGTH, np.sort(v)[-LENGTH], v, bias)
    if kind == "last":
        return Task(names, lambda path: v[path[-1]], top[-1], v, bias)
    if kind == "sparse":  # about 3 one-way moves from each node, and some dead ends
        allowed = (rng.random((n, n)) < 3 / n) & ~np.eye(n, dtype=bool)
        optimum = _optimum(v, np.where(allowed, 0.0, -np.inf))
        return Task(names, lambda path: v[path].sum(), optimum, v, bias, allowed=allowed)
    if kind == "length":  # the mean of the nodes: every further node dilutes the best one
        return Task(names, lambda path: v[path].mean(), top[-1], v, bias, any_length=True)
    if kind == "stops":
        return Task(names, lambda path: v[path].sum(), top.sum(), v, bias, stops_early=True)
    if kind == "near-equal":
        return Task(names, lambda path: v[path].sum(), top.sum(), v, bias, noise=NOISE / 90, floor=TOP - 0.01)
    return Task(names, lambda path: 1.0, 1.0, np.zeros(n), bias, noise=0.0)


def _optimum(v, e):
    """The best path by branch and bound. Bounds: the best walk; the best free nodes and edges."""
    step = e + v[None, :]
    np.fill_diagonal(step, -np.inf)
    walk = [np.zeros(len(v))]
    for _ in range(LENGTH - 1):
        walk.append((step + walk[-1][None, :]).max(axis=1).clip(min=0))
    best, best_edge = 0.0, e.max()

    def grow(path, total):
        nonlocal best
        best, left = max(best, total), LENGTH - len(path)
        if not left:
            return
        gain = step[path[-1]] if path else v
        free = np.sort(np.delete(v, path))[::-1][: left - 1].sum() + (left - 1) * best_edge
        bound = total + gain + np.minimum(walk[left - 1], free)
        for j in np.argsort(-bound):
            if bound[j] <= best + 1e-12:
                break
            if j not in path:
                grow([*path, int(j)], total + gain[j])

    grow([], 0.0)
    return float(best)


@cache
def _package(name):
    """A node is worth its branches per (line + 50). A move along an import is worth the mean node."""
    root = pathlib.Path(importlib.util.find_spec(name).origin).parent
    files = sorted(root.rglob("*.py"))
    parts = [file.relative_to(root.parent).with_suffix("").parts for file in files]
    index = {".".join(each).removesuffix(".__init__"): i for i, each in enumerate(parts)}
    v, e = np.zeros(len(files)), np.zeros((len(files), len(files)))
    for i, file in enumerate(files):
        text = file.read_text(encoding="utf-8")
        for node in ast.walk(ast.parse(text)):
            v[i] += isinstance(node, BRANCHES)
            e[i, [index[target] for target in _imported(node, parts[i]) if target in index]] = 1.0
        v[i] /= text.count("\n") + 50
    e *= v.mean()
    return ["/".join(each) + ".py" for each in parts], v, e, _optimum(v, e)


def _imported(node, module):
    if isinstance(node, ast.ImportFrom):
        base = ".".join([*(module[: -node.level] if node.level else ()), *filter(None, [node.module])])
        return [base, *(f"{base}.{alias.name}" for alias in node.names)]
    return [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
