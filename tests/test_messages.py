"""The message bus."""

import json
import subprocess
import sys

import pytest

from swarm_es import InvalidInput, Session
from tests.support import cli, run_cli, team, write

SENDER = """
import sys
from swarm_es import Session
session = Session.open(sys.argv[1])
for number in range(500):
    print(session.send(sys.argv[2], str(number), to="reader").id)
"""


def lines_of(session):
    return [json.loads(line) for line in (team(session) / ".msg/messages.jsonl").read_bytes().splitlines()]


def test_eight_processes_send_while_one_reads_and_none_is_lost_or_doubled(session):
    senders = [
        subprocess.Popen(
            [sys.executable, "-c", SENDER, session.run_dir, f"ant{number}"], stdout=subprocess.PIPE
        )
        for number in range(8)
    ]
    received = []
    while any(sender.poll() is None for sender in senders):
        received += session.read_mailbox("reader").messages
    received += session.read_mailbox("reader").messages

    acknowledged = [name for sender in senders for name in sender.communicate()[0].decode().split()]
    assert len(set(acknowledged)) == 4000 and sorted(message.id for message in received) == sorted(
        acknowledged
    )
    for number in range(8):
        assert [int(message.summary) for message in received if message.sender == f"ant{number}"] == list(
            range(500)
        )
    assert sorted(line["id"] for line in lines_of(session)[1:]) == sorted(acknowledged)


def test_every_operation_through_the_command_line(session):
    def msg(*words, code=0):
        return cli("--run-dir", session.run_dir, "msg", *words, code=code)

    sent = msg(
        "log", "--session-id", "run-1", "--from", "ant", "--summary", "found it", "--data", '{"line": 7}'
    )
    assert (sent["id"], sent["to"], sent["type"]) == ("MSG-002", "coordinator", "message")
    line = lines_of(session)[-1]
    assert all(line[key] == sent[key] for key in ("id", "ts", "from", "to", "type", "summary", "data"))
    msg("broadcast", "--from", "coordinator", "--summary", "hurry")

    assert msg("read", "--id", "MSG-002")["data"] == {"line": 7}
    assert [found["id"] for found in msg("list", "--last", 2)["messages"]] == ["MSG-002", "MSG-003"]
    assert (
        msg("list", "--from", "ant")["count"] == 1 and msg("status")["roles"]["coordinator"]["messages"] == 2
    )
    assert msg("get_state", "--role", "coordinator")["roles"]["coordinator"]["n_nodes"] == 4
    assert msg("mailbox_status")["roles"] == {"coordinator": {"total": 3, "unread": 3}}
    assert [msg("read_mailbox", "--role", "ant")["count"] for _ in range(2)] == [1, 0]
    for refused in ("delete", "clear"):
        assert msg(refused, code=3)["code"] == "append_only"
    assert msg("list", "--session-id", "run-2", code=3)["code"] == "wrong_run"


def test_state_updates_merge_and_the_caller_cannot_reach_into_them(session):
    data = {"found": [1], "step": 1}
    session.send("ant", type="state_update", data=data).data["found"].append("by the reply")
    data["found"].append("by the argument")
    session.send("ant", type="state_update", data={"step": 2})
    session.send("ant", data={"step": 3})
    session.msg("get_state").roles["ant"].clear()
    assert session.msg("get_state", role="ant").roles == {"ant": {"found": [1], "step": 2}}


def test_each_role_has_its_own_cursor(session):
    session.send("a", "to all", to="all")
    session.send("a", "to b", to="b")
    assert [found.summary for found in session.read_mailbox("b").messages] == ["to all", "to b"]
    session.send("a", "again", to="all")

    assert Session.open(session.run_dir).msg("mailbox_status", role="b").roles == {
        "b": {"total": 3, "unread": 1}
    }
    assert session.read_mailbox("c").count == 2


def test_other_writers_lines_are_listed_and_ids_stay_unique_through_a_rewrite(session):
    path = team(session) / ".msg/messages.jsonl"
    theirs = json.dumps(
        {"id": "MSG-007", "timestamp": "2999-01-01T00:00:00Z", "from": "tool", "summary": "theirs"}
    )
    path.write_text(f"{path.read_text()}{theirs}\n")
    assert session.send("ant", "ours").id == "MSG-008"

    assert [found.summary for found in session.messages(2).messages] == ["ours", "theirs"]
    assert [session.msg("read", id=f"MSG-00{n}").sender for n in (1, 7, 8)] == ["coordinator", "tool", "ant"]
    with pytest.raises(InvalidInput):
        session.msg("read", id="MSG-005")
    timeline = run_cli("--run-dir", session.run_dir, "log").stdout.splitlines()
    assert json.loads(timeline[-1])["type"] == "message.foreign" and len(list(session.events())) == 3
    write("new", theirs.replace("007", "020") + "\n" + path.read_text()).replace(path)
    assert session.send("ant", "ours").id == "MSG-021"
    path.write_text("")
    assert session.send("ant", "ours").id == "MSG-022" and session.messages().count == 4


@pytest.mark.parametrize(
    "arguments",
    [{"data": [1]}, {"data": {"x": object()}}, {"summary": "x" * (9 << 20)}, {"to": ""}, {"summary": 5}],
)
def test_a_bad_message_is_refused(session, arguments):
    with pytest.raises(InvalidInput):
        session.send("ant", **arguments)
    assert session.verify().events == 2
