"""Timing things side by side, so that a ratio means something on a noisy machine."""

import json
import statistics
import subprocess
import sys
import time

# A child's peak memory starts at its parent's, so commands are started from a process that has almost none.
_LAUNCHER = """
import json, os, sys, time
quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
began = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet), 0)
print(json.dumps([time.perf_counter() - began, usage.ru_maxrss, os.waitstatus_to_exitcode(status)]))
"""


def seconds(work, clock=time.perf_counter):
    began = clock()
    work()
    return clock() - began


def process(*words, codes=(0,)):
    """The seconds and the peak memory of one run of a command."""
    report = subprocess.run(
        [sys.executable, "-S", "-c", _LAUNCHER, *map(str, words)], capture_output=True, check=True
    )
    elapsed, memory, code = json.loads(report.stdout)
    if code not in codes:
        raise RuntimeError(f"{words} exited with {code}: {report.stderr.decode()}")
    return elapsed, memory


def in_turn(rounds, **contenders):
    """Each contender's measurements, taken in turn after one round of warming up."""
    taken = [{name: measure() for name, measure in contenders.items()} for _ in range(rounds + 1)][1:]
    return {name: [one[name] for one in taken] for name in contenders}


def ratio(numerators, denominators):
    """The median over rounds, each of which had the same conditions for both."""
    return statistics.median(a / b for a, b in zip(numerators, denominators, strict=True))


def heading():
    print("| Work | Ratio | Medians |\n|---|---|---|")


def row(work, value, detail=""):
    print(f"| {work} | {value:.2f}x | {detail} |", flush=True)


def figure(work, detail):
    print(f"| {work} | | {detail} |", flush=True)


def compare(work, ours, theirs, *, faster=False):
    """How many times as long ours takes; or, with `faster`, how many times as fast it is."""
    row(work, ratio(theirs, ours) if faster else ratio(ours, theirs), f"{span(ours)} against {span(theirs)}")


def span(values):
    middle = statistics.median(values)
    return (
        f"{middle * 1e6:.0f} µs"
        if middle < 1e-3
        else f"{middle * 1e3:.1f} ms"
        if middle < 1
        else f"{middle:.2f} s"
    )
