"""Tables and curves. `curves[ant model, policy, kind]` holds qualities, by seed and round."""

import math

import numpy as np

from tests.benchmarks.search_ants import ANTS
from tests.benchmarks.search_policies import N_ANTS, POLICIES
from tests.benchmarks.search_tasks import FAMILIES, SHAPES

TARGETS = {25: 0.47, 50: None, 100: 0.74, 200: 0.82}
REFERENCE_ANTS = 100
ANTS_TO_MATCH = {
    ("obedient", "incumbent"): 25,
    ("judging", "incumbent"): 35,
    ("obedient", "Optuna TPE"): 35,
    ("judging", "Optuna TPE"): 35,
}


def table(title, header, rows):
    print(f"\n{title}\n")
    for row in [header, ["---"] * len(header), *rows]:
        print("|", " | ".join(map(str, row)), "|", flush=True)


def verdict(met):
    return "met" if met else "MISSED"


def pooled(curves, ant, policy, kinds=FAMILIES):
    return np.mean([curves[ant, policy, kind] for kind in kinds], axis=0)


def after(runs, n_ants):
    return runs[:, n_ants // N_ANTS - 1]


def error(values):
    return values.std(ddof=1) / len(values) ** 0.5 if len(values) > 1 else math.nan


def ants_to_match(ours, theirs):
    """The first round at which our mean curve reaches what theirs has at 100 ants."""
    reached = np.flatnonzero(ours.mean(axis=0) >= after(theirs, REFERENCE_ANTS).mean())
    return (int(reached[0]) + 1) * N_ANTS if len(reached) else math.inf


def print_families(curves, policies):
    budgets = [n for n in TARGETS if n <= N_ANTS * pooled(curves, "obedient", "swarm_es").shape[1]]
    rows = []
    for ant in ANTS:
        for policy in policies:
            qualities = [after(pooled(curves, ant, policy), n) for n in budgets]
            rows.append([ant, policy, *(f"{each.mean():.3f} ± {error(each):.3f}" for each in qualities)])
        ours = pooled(curves, ant, "swarm_es")
        goals = [(TARGETS[n], after(ours, n).mean()) for n in budgets]
        rows.append(
            [ant, "target", *(f"{goal} {verdict(got >= goal)}" if goal else "" for goal, got in goals)]
        )
    table("Pooled quality, ± one standard error", ["Ants", "Policy", *(f"{n} ants" for n in budgets)], rows)

    rows = []
    for (ant, rival), limit in ANTS_TO_MATCH.items():
        if rival in policies:
            total = ants_to_match(pooled(curves, ant, "swarm_es"), pooled(curves, ant, rival))
            each = [ants_to_match(curves[ant, "swarm_es", k], curves[ant, rival, k]) for k in FAMILIES]
            by_family = [f"{n}" if n <= REFERENCE_ANTS / 2 else f"{n} MISSED" for n in each]
            rows.append([ant, rival, f"{total} ({limit}: {verdict(total <= limit)})", *by_family])
    title = "Ants needed to match a rival's 100 ants; the target for each family is 50"
    table(title, ["Ants", "Rival", "pooled (target)", *FAMILIES], rows)


def print_against_random(curves):
    """A lead of under two standard errors, either way, is called level."""
    rows = []
    for kind in FAMILIES + SHAPES:
        cells = []
        for ant in ANTS:
            for n in (25, REFERENCE_ANTS):
                ours, theirs = (after(curves[ant, policy, kind], n) for policy in ("swarm_es", "random"))
                lead, margin = (ours - theirs).mean(), 2 * error(ours - theirs)
                note = "" if lead > margin else " WORSE" if lead < -margin else " level"
                cells.append(f"{ours.mean():.2f} / {theirs.mean():.2f}{note}")
        rows.append([kind, *cells])
    header = ["Task", *(f"{ant}, {n}" for ant in ANTS for n in (25, REFERENCE_ANTS))]
    table("Quality of swarm_es / random paths", header, rows)


def draw(curves, policies, file):
    from matplotlib.figure import Figure

    figure = Figure(figsize=(9, 3.8), layout="constrained")
    colours = dict(zip(POLICIES, ("#0072B2", "#D55E00", "#009E73", "#777777"), strict=True))
    for axes, ant in zip(figure.subplots(1, len(ANTS), sharey=True), ANTS, strict=True):
        for policy in policies:
            runs = pooled(curves, ant, policy)
            spent, mean = N_ANTS * np.arange(1, runs.shape[1] + 1), runs.mean(axis=0)
            band = np.array([error(column) for column in runs.T])
            axes.plot(spent, mean, label=policy, color=colours[policy])
            axes.fill_between(spent, mean - band, mean + band, color=colours[policy], alpha=0.2, linewidth=0)
        axes.set(title=f"Simulated {ant} ants", xlabel="ants spent", xlim=(0, None), ylim=(0, 1))
        axes.grid(alpha=0.25)
    figure.axes[0].set_ylabel("quality (0 random path, 1 optimum)")
    figure.axes[0].legend(loc="lower right", ncols=2, frameon=False)
    figure.savefig(file, dpi=110)
    print(f"\nCurves: {file}")
