"""The same small message, made durable by swarm_es, by its peers, and by nothing but the system calls.

Each writer is a function from a folder to a `write(count)`. Every write is one commit with one sync.
"""

import contextlib
import os
import sqlite3
from typing import TypedDict

from eventsourcing.application import Application
from eventsourcing.domain import Aggregate, event

from swarm_es import Session
from tests.support import config

SUMMARY = "found it"


def ours(folder):
    session = Session.open(folder) if (folder / "work").exists() else Session.create(folder, config())

    def write(count):
        for number in range(count):
            session.send("ant", SUMMARY, type="progress", data={"step": number})

    return write


def floor(folder):
    fd = os.open(folder / "floor", os.O_WRONLY | os.O_CREAT | os.O_APPEND)

    def write(count):
        for _ in range(count):
            os.write(fd, b"x" * 270)  # As long as one of our lines.
            os.fdatasync(fd)

    return write


class Bus(Aggregate):
    def __init__(self):
        self.count = 0

    @event("Sent")
    def send(self, sender, to, kind, summary, data):
        self.count += 1


def application(folder):
    settings = {"PERSISTENCE_MODULE": "eventsourcing.sqlite", "SQLITE_LOCK_TIMEOUT": "120"}
    app = Application(env=settings | {"SQLITE_DBNAME": str(folder / "events.db")})
    with app.factory.datastore.transaction(commit=False) as cursor:
        cursor.execute("PRAGMA synchronous")
        if cursor.fetchone()[0] != 2:
            raise RuntimeError("SQLite would not sync each commit, so the comparison would be unfair")
    return app


def eventsourcing(folder):
    """Each writer has its own aggregate, so the peer never has a conflict to retry."""
    app, bus = application(folder), Bus()
    app.save(bus)

    def write(count):
        for number in range(count):
            bus.send("ant", "coordinator", "progress", SUMMARY, {"step": number})
            app.save(bus)

    return write


class Steps(TypedDict):
    left: int
    summary: str


def langgraph(folder):
    from langgraph.checkpoint.sqlite import SqliteSaver
    from langgraph.graph import END, START, StateGraph

    graph = StateGraph(Steps)
    graph.add_node("step", lambda state: {"left": state["left"] - 1, "summary": SUMMARY})
    graph.add_edge(START, "step")
    graph.add_conditional_edges("step", lambda state: "step" if state["left"] else END)
    compiled = graph.compile(
        checkpointer=SqliteSaver(sqlite3.connect(folder / "graph.db", check_same_thread=False))
    )

    def write(count):
        options = {"configurable": {"thread_id": "1"}, "recursion_limit": count + 10}
        compiled.invoke({"left": count, "summary": ""}, options, durability="sync")

    return write


def serve(writer, folder, count, barrier):
    """One of several processes: writes `count` between each pair of waits, until the barrier is broken."""
    write = writer(folder)
    with contextlib.suppress(RuntimeError):
        while True:
            barrier.wait()
            write(count)
            barrier.wait()
