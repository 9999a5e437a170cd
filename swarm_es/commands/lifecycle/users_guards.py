"""Finding and asking the guards that a session's config names."""

from collections.abc import Callable, Mapping

from msgspec.structs import replace

from swarm_es.agents import hide_secrets
from swarm_es.commands.lifecycle.status import describe
from swarm_es.domain import documents
from swarm_es.domain.lifecycle.guards import Case
from swarm_es.domain.replies import Attempt
from swarm_es.engine.journal import Journal
from swarm_es.observe import world

Guard = Callable[[Attempt], tuple[bool, str]]
"""Returns whether the attempt may go ahead, and what it saw."""


def ask(given: Mapping[str, Guard], journal: Journal, case: Case) -> Case:
    """One that is not found gives no answer, which refuses."""
    request, answers = case.request, {}
    seen = world.liveness(journal.layout, case.state, journal.clock(), journal.is_runner)
    for name, trigger in case.users_guards.items():
        status = describe(journal, seen, case.state, case.found)
        attempt = Attempt(trigger=trigger, actor=request.actor, reason=request.reason, status=status)
        if answer := _answer(given, name, attempt):
            answers[name] = answer[0], documents.shorten(hide_secrets(documents.text(answer[1])), 2000)
    return replace(case, answers=answers)


def _answer(given: Mapping[str, Guard], name: str, attempt: Attempt) -> tuple[bool, str] | None:
    try:
        guard = given[name] if name in given else _installed(name)
        if guard is None:
            return None
        answer: object = guard(attempt)
    except (Exception, SystemExit) as error:
        return False, f"it raised {type(error).__name__}: {error}"
    match answer:
        case (bool(passed), str(seen)):
            return passed, seen
    return False, f"it must return a bool and a text, and returned {answer!r}"


def _installed(name: str) -> Guard | None:
    from importlib.metadata import entry_points

    found = {point.value: point for point in entry_points(group="swarm_es.guards", name=name)}
    if len(found) > 1:
        raise LookupError(f"several packages offer it: {documents.listing(found)}")
    return next((point.load() for point in found.values()), None)
