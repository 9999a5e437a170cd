"""Durable writes and replay, beside the peers."""

import multiprocessing
from functools import partial

from swarm_es import Session
from tests.benchmarks import peers, sessions
from tests.benchmarks.measuring import in_turn, ratio, row, seconds, span


def one_writer(folder):
    def each(writer, count):
        write = writer(folder)
        return lambda: seconds(partial(write, count)) / count

    taken = in_turn(
        40,
        ours=each(peers.ours, 500),
        peer=each(peers.eventsourcing, 500),
        graph=each(peers.langgraph, 100),
        floor=each(peers.floor, 500),
    )
    for name, work, required, goal in (
        ("peer", "`Session.send`, against eventsourcing", 1.5, 2),
        ("graph", "`Session.send`, against a LangGraph step", 4, 6),
        ("floor", "`Session.send`, against a bare write and `fdatasync`", None, None),
    ):
        detail = f"{span(taken['ours'])} against {span(taken[name])}"
        row(work, ratio(taken[name], taken["ours"]), required, goal, at_least=True, detail=detail)
    row("the bare write itself, against eventsourcing", ratio(taken["peer"], taken["floor"]))


def four_writers(folder, count=500):
    context, barriers = multiprocessing.get_context("spawn"), []

    def together(writer):
        writer(folder)  # Creates the store before the others open it.
        barriers.append(barrier := context.Barrier(5))
        for _ in range(4):
            context.Process(target=peers.serve, args=(writer, folder, count, barrier), daemon=True).start()

        def measure():
            barrier.wait()
            return seconds(barrier.wait) / (4 * count)

        return measure

    taken = in_turn(
        15, ours=together(peers.ours), peer=together(peers.eventsourcing), floor=together(peers.floor)
    )
    for barrier in barriers:
        barrier.abort()
    detail = f"{span(taken['ours'])} against {span(taken['peer'])}"
    row(
        "four processes, against eventsourcing",
        ratio(taken["peer"], taken["ours"]),
        2.5,
        3.5,
        at_least=True,
        detail=detail,
    )
    row("four bare writers without a lock, against eventsourcing", ratio(taken["peer"], taken["floor"]))


def replay(folder, events=100_000):
    sessions.build(folder / "run", events=events)
    app, bus = peers.application(folder), peers.Bus()
    for number in range(events - 1):
        bus.send("ant", "coordinator", "progress", peers.SUMMARY, {"step": number})
    app.save(bus)

    taken = in_turn(
        7,
        ours=lambda: seconds(
            Session.open(folder / "run").verify
        ),  # It folds every event, and uses no snapshot.
        peer=lambda: seconds(lambda: app.repository.get(bus.id)),
    )
    work = "verified replay of 100,000 events, against `repository.get`"
    detail = f"{span(taken['ours'])} against {span(taken['peer'])}"
    row(work, ratio(taken["peer"], taken["ours"]), 8, 15, at_least=True, detail=detail)
