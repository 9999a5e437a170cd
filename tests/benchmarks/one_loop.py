"""Many sessions on one event loop, with simulated ants, cancelled at random points."""

import asyncio
import contextlib
import gc
import random
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

from swarm_es import Session
from tests.benchmarks.measuring import figure
from tests.support import config, obey

ANTS, ITERATIONS = 3, 2


async def tenant(folder, seed, ant_seconds):
    """Cancels its run until one ends in time. Returns how often, and what was bought."""
    rng, bought, cancelled = random.Random(seed), Counter(), 0

    async def ant(job):
        bought[job.ant_id] += 1
        await asyncio.sleep(rng.uniform(0, ant_seconds))
        return obey(job)

    while True:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(rng.uniform(0, 2 * ant_seconds) * 2**cancelled):
                await Session(folder).run_async(ant, config=config(ants=ANTS, iterations=ITERATIONS), jobs=2)
            return cancelled, bought
        cancelled += 1


async def crowd(folder, sessions, ant_seconds):
    """Returns the number of cancellations. It raises if a result was lost, or bought twice."""
    places = [folder / str(number) for number in range(sessions)]
    done = await asyncio.gather(*(tenant(place, seed, ant_seconds) for seed, place in enumerate(places)))
    for place, (_, bought) in zip(places, done, strict=True):
        kept = Counter([event.ant_id async for event in Session(place).events_async(types=["result"])])
        assert kept == bought and list(bought.values()) == [1] * ANTS * ITERATIONS, (place, kept, bought)
    return sum(cancelled for cancelled, _ in done)


async def with_stalls(work):
    """Also returns how late a timer of 1 ms was each time, in order of size."""
    task, stalls = asyncio.ensure_future(work), []
    while not task.done():
        began = time.perf_counter()
        await asyncio.sleep(0.001)
        stalls.append(time.perf_counter() - began - 0.001)
    return task.result(), sorted(stalls)


def measure(folder, is_frozen):
    how = ", after `gc.freeze()`" if is_frozen else ""
    if is_frozen:
        gc.collect()
        gc.freeze()
    cancelled, stalls = asyncio.run(with_stalls(crowd(folder, 200, ant_seconds=3)))
    longest, usual = stalls[-1] * 1e3, stalls[len(stalls) * 99 // 100] * 1e3
    figures = f"{longest:.0f} ms, and 99% under {usual:.1f} ms; {cancelled} runs were cancelled"
    figure(f"200 sessions on one event loop{how}: its longest stall", figures)


def one_loop(folder):
    """Each has a fresh process, since a garbage collection would also go through what other benchmarks left."""
    for mode in ("plain", "frozen"):
        subprocess.run([sys.executable, "-m", __name__, folder / mode, mode], check=True)


if __name__ == "__main__":
    measure(Path(sys.argv[1]), is_frozen=sys.argv[2] == "frozen")
