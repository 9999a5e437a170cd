"""The message bus, on the log."""

import sys
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from copy import deepcopy
from itertools import islice, repeat
from operator import itemgetter
from typing import Any

import msgspec

from swarm_es.domain import documents
from swarm_es.domain.errors import InvalidInput
from swarm_es.domain.events import EPOCH, ForeignMessage, MailboxRead, MessageSent
from swarm_es.domain.records import EVERYONE
from swarm_es.domain.replies import BusReport, Message, Messages
from swarm_es.engine import lifecycle
from swarm_es.engine.journal import Journal
from swarm_es.engine.transaction import Transaction, changing
from swarm_es.log.history import History
from swarm_es.log.waiting import holding
from swarm_es.maestro.message_file import foreign_message, lines_backward, log_seq_of, message_id, to_line
from swarm_es.maestro.plugin import Maestro

Deliver = Callable[[Messages], object]


class Letter(msgspec.Struct, frozen=True, array_like=True):
    """A message that has been checked, and is not sent yet."""

    sender: str
    summary: str
    to: str
    kind: str
    data: dict[str, Any] | None


def _checked_letter(sender: str, summary: str, to: str, kind: str, data: Mapping[str, Any] | None) -> Letter:
    texts = (sender, summary, to, kind)
    try:
        if not (all(map(isinstance, texts, repeat(str))) and sender and to and kind):
            raise documents.Unusable(
                "needs text for from, to, type and summary, and only summary may be empty"
            )
        sender, summary, to, kind = map(documents.text, texts)
        plain = None if data is None else documents.as_object(documents.storable(data))
        letter = Letter(sender, summary, to, kind, plain)
        documents.check_size(len(msgspec.json.encode(letter)))
    except documents.Unusable as error:
        raise InvalidInput("invalid_message", f"The message {error}.", ("msg", "--help")) from None
    return letter


def send(
    journal: Journal, sender: str, summary: str, to: str, kind: str, data: Mapping[str, Any] | None
) -> Message:
    letter = _checked_letter(sender, summary, to, kind, data)
    with changing(journal, letter.sender) as tx:
        sent = stage(tx, letter)
        lifecycle.revive(tx)
    return _to_message(sent, letter.data)


def stage(tx: Transaction, letter: Letter) -> MessageSent:
    """Its number is higher than any that a writer has given."""
    number = max(tx.state.bus.last_number, Maestro.of(tx.journal).messages.highest_id()) + 1
    return tx.emit(MessageSent(number=number, **msgspec.structs.asdict(letter)))


def announce(tx: Transaction) -> None:
    """The message with which a coordinator expects a session to begin."""
    state = tx.state
    nodes, ants, limit = len(state.space.nodes), state.config.swarm.n_ants, state.max_iterations
    data = {"iteration": 0, "n_nodes": nodes, "n_ants": ants, "max_iterations": limit}
    summary = f"Swarm initialized: {nodes} nodes, {ants} ants/iter, max {limit} iterations"
    mode = {"scoring_mode": state.config.scoring.mode}
    stage(tx, Letter("coordinator", summary, "coordinator", "state_update", data | mode))


def restore_messages(journal: Journal, history: History) -> bool:
    """Appends those of our messages that the shared file lacks."""
    present = set(map(log_seq_of, lines_backward(journal.layout)))
    file = Maestro.of(journal).messages
    file.highest_id()
    lacking = (to_line(sent) for sent in history.of_type(MessageSent) if sent.seq not in present)
    restored = False
    while batch := b"".join(islice(lacking, 1000)):
        file.append(batch)
        restored = True
    return restored


def _to_message(sent: MessageSent, data: dict[str, Any] | None = None) -> Message:
    return Message(
        id=message_id(sent.number),
        ts=sent.at,
        sender=sent.sender,
        to=sent.to,
        type=sent.kind,
        summary=sent.summary,
        data=sent.data if data is None else data,
        seq=sent.seq,
    )


def recent(journal: Journal, last: int, **wanted: str | None) -> Messages:
    """The latest messages whose fields equal `wanted`, oldest first, other writers' among them."""
    if last < 1:
        raise InvalidInput("invalid_usage", f"`last` must be at least 1, not {last}.", ("msg", "list"))
    last = min(last, sys.maxsize)

    def matches(message: Message) -> bool:
        return all(value is None or getattr(message, field) == value for field, value in wanted.items())

    everything = map(_to_message, journal.read_history().backward(MessageSent))
    ours = list(islice(filter(matches, everything), last))
    oldest = ours[-1].seq if len(ours) == last else None
    theirs = islice(filter(matches, foreign_messages(journal, after_seq=oldest or 0)), last)
    merged = sorted([*ours, *theirs], key=lambda message: message.ts or EPOCH, reverse=True)
    found = merged[:last][::-1]
    return Messages(count=len(found), messages=tuple(found))


def foreign_messages(journal: Journal, after_seq: int = 0) -> Iterator[Message]:
    """Newest first, back to our own line for `after_seq`."""
    return (message for _, message in _placed_foreign_messages(journal, after_seq))


def _placed_foreign_messages(journal: Journal, after_seq: int = 0) -> Iterator[tuple[int, Message]]:
    """Each with the seq of the next line of ours. The file's order holds where writers' clocks differ."""
    following = sys.maxsize
    for line in lines_backward(journal.layout):
        seq = log_seq_of(line)
        if seq is not None and seq <= after_seq:
            return
        if seq is not None:
            following = seq
        elif message := foreign_message(line):
            yield following, message


def read(journal: Journal, wanted_id: str) -> Message:
    history, number = journal.read_history(), wanted_id.removeprefix("MSG-")
    if number.isdecimal() and len(number) < 20:

        def next_number(seq: int) -> int:
            return next((sent.number for sent in history.of_type(MessageSent, first=seq)), int(number))

        # Our numbers rise through the log, so it can be bisected.
        seq = bisect_left(range(history.head.seq + 1), int(number), lo=1, key=next_number)
        for sent in islice(history.of_type(MessageSent, first=seq), 1):
            if message_id(sent.number) == wanted_id:
                return _to_message(sent)
    for message in foreign_messages(journal):
        if message.id == wanted_id:
            return message
    raise InvalidInput("no_such_message", f"There is no message {wanted_id}.", ("msg", "list"))


def members(journal: Journal) -> BusReport:
    with journal.reading() as state:
        counts = Counter(state.bus.sent)
        latest = {role: (sent.seq, _to_message(sent)) for role, sent in state.bus.latest.items()}
    for following, message in reversed(list(_placed_foreign_messages(journal))):
        counts[message.sender] += 1
        if following > latest.get(message.sender, (0,))[0]:
            latest[message.sender] = (following - 1, message)
    return BusReport(
        roles={
            role: {
                "messages": counts[role],
                "last_seen": last.ts,
                "last_type": last.type,
                "last_summary": last.summary,
            }
            for role, (_, last) in latest.items()
            if role
        }
    )


def role_states(journal: Journal, role: str | None) -> BusReport:
    with journal.reading() as state:
        states, history = deepcopy(state.bus.states), journal.history()
    theirs = [placed for placed in _placed_foreign_messages(journal) if _is_update(placed[1])][::-1]
    if theirs:  # Our own later updates must win over them, so those are applied once more.
        later = history.of_type(MessageSent, first=min(theirs[0][0], history.head.seq))
        ours = [(sent.seq, _to_message(sent)) for sent in later]
        for _, update in sorted([*theirs, *ours], key=itemgetter(0)):
            if _is_update(update):
                states[update.sender] = states.get(update.sender, {}) | update.data
    return BusReport(roles=states if role is None else {role: states.get(role, {})})


def _is_update(message: Message) -> bool:
    return message.type == "state_update" and isinstance(message.data, dict) and bool(message.sender)


def read_mailbox(journal: Journal, role: str, deliver: Deliver | None = None) -> Messages:
    """The messages count as read only once `deliver` has returned.

    Readers of one mailbox take turns, so that no two get the same message. That lock is not the log's, since
    delivering may take long.
    """
    with changing(journal, role):
        pass  # A session that cannot be written is refused before anything is delivered.
    with holding(journal.layout.path(f".msg/mailbox-{documents.digest(role)[:8]}.lock")):
        with journal.reading() as state:
            history, cursor = journal.history(), state.bus.cursors.get(role, 0)
            total = state.bus.addressed_to(role)
        unread = history.of_type(MessageSent, first=cursor + 1)
        found = tuple(_to_message(sent) for sent in unread if sent.to in (role, EVERYONE))
        reply = Messages(count=len(found), messages=found)
        if deliver:
            deliver(reply)
        if found:
            with changing(journal, role) as tx:
                came_meanwhile = tx.state.bus.addressed_to(role) - total
                tx.emit(MailboxRead(role=role, through=history.head.seq, unread=came_meanwhile))
    return reply


def mailbox_status(journal: Journal, role: str | None) -> BusReport:
    with journal.reading() as state:
        bus = state.bus
        roles = sorted({*bus.received, *bus.cursors} - {EVERYONE}) if role is None else [role]
        totals = {name: bus.addressed_to(name) for name in roles}
        return BusReport(
            roles={
                name: {"total": total, "unread": total - bus.read.get(name, 0)}
                for name, total in totals.items()
            }
        )


def foreign_events(journal: Journal) -> Iterator[ForeignMessage]:
    """For the timeline, oldest first. They are never on the log."""
    for message in reversed(list(foreign_messages(journal))):
        yield ForeignMessage(
            at=message.ts or EPOCH,
            actor=message.sender,
            id=message.id,
            sender=message.sender,
            to=message.to,
            kind=message.type,
            summary=message.summary,
            data=message.data,
        )
