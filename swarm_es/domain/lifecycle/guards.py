"""The guards. Each says what it saw, and fails when evidence is missing."""

from collections.abc import Callable, Iterable, Mapping

from swarm_es.domain.config import Guarded
from swarm_es.domain.documents import digest, listing
from swarm_es.domain.lifecycle.health import Assessment
from swarm_es.domain.records import SKILL, Record, Verdict
from swarm_es.domain.search.convergence import fired_rules, has_converged
from swarm_es.domain.state import State


class Request(Record, frozen=True, kw_only=True):
    action: str
    actor: str
    place: str
    """The session's folder."""
    run_id: str | None = None
    """The run that the caller means, if they named one."""
    reason: str = ""
    confirm: str | None = None
    item: str = ""
    iterations: int = 0
    kill: bool = False
    by_runner: bool = False


class Case(Record, frozen=True, kw_only=True):
    state: State
    request: Request
    found: Assessment
    answers: Mapping[str, tuple[bool, str]] = {}
    """What the users' guards said, by name. Each is asked once, so the verdict on record is the one that decided."""

    @property
    def users_guards(self) -> dict[str, Guarded]:
        """The names that the config puts on this action."""
        named = self.state.config.lifecycle.guards.items()
        return {name: trigger for trigger, names in named if trigger == self.request.action for name in names}

    @property
    def token(self) -> str:
        """Fits one action on one session, for as long as nothing happens there."""
        state, request, evidence = self.state, self.request, self.found.evidence
        subject = [request.action, request.item, request.place, state.identity.uid, state.phase]
        seen = [(sign.item, sign.stamp) for sign in evidence.findings]
        return digest([subject, state.activity_seq, evidence.last_activity, evidence.run_status, seen])


Guard = Callable[[Case], tuple[bool, str]]


def consult(guards: Iterable[Guard], case: Case) -> tuple[Verdict, ...]:
    """Asks every guard, not only up to the first that fails."""
    answers = ((guard.__name__, *guard(case)) for guard in dict.fromkeys(guards))
    return tuple(Verdict(guard=name, passed=passed, evidence=seen) for name, passed, seen in answers)


def users_verdicts(case: Case) -> tuple[Verdict, ...]:
    missing = (False, "the config names this guard, but it is neither installed nor given to the Session")
    answers = ((name, *case.answers.get(name, missing)) for name in case.users_guards)
    return tuple(Verdict(guard=name, passed=passed, evidence=seen) for name, passed, seen in answers)


def _health(case: Case) -> str:
    return f"health is {case.found.health}: {listing(case.found.reasons, 3)}"


def names_no_other_run(case: Case) -> tuple[bool, str]:
    """A condition of every transition. When it fails, it is recorded as `locator_matches`."""
    named, ours = case.request.run_id, case.state.run_id
    return named in (None, ours), f"run {named} was named, but this session is of {ours}"


def locator_matches(case: Case) -> tuple[bool, str]:
    conflicts = [found.detail for found in case.found.of_kind("conflict") if found.item == "run.json"]
    is_ours, mismatch = names_no_other_run(case)
    conflicts += [] if is_ours else [mismatch]
    return not conflicts, listing(conflicts) or f"this is the session of run {case.state.run_id}"


def is_team_swarm(case: Case) -> tuple[bool, str]:
    return case.state.skill == SKILL, f"its skill is {case.state.skill}"


def evidence_known(case: Case) -> tuple[bool, str]:
    unreadable = [f"{found.item}: {found.detail}" for found in case.found.of_kind("unreadable")]
    return not unreadable, listing(unreadable) or "every source was read"


def evidence_consistent(case: Case) -> tuple[bool, str]:
    conflicts = [f"{found.item}: {found.detail}" for found in case.found.of_kind("conflict")]
    return not conflicts, listing(conflicts) or "the sources agree"


def not_stale(case: Case) -> tuple[bool, str]:
    return case.found.health != "stale_candidate", _health(case)


def is_stale(case: Case) -> tuple[bool, str]:
    return case.found.health == "stale_candidate", _health(case)


def still_quiet(case: Case) -> tuple[bool, str]:
    """As `is_stale`, but a Run that has ended meanwhile does not bar the commands that settle it."""
    found = case.found
    return not found.shows_life and all(item.item == "run" for item in found.evidence.findings), _health(case)


def shows_life(case: Case) -> tuple[bool, str]:
    return case.found.shows_life, _health(case)


def was_active(case: Case) -> tuple[bool, str]:
    return case.state.lifecycle == "active", f"it was {case.state.lifecycle} before it went stale"


def was_paused(case: Case) -> tuple[bool, str]:
    return case.state.lifecycle == "paused", was_active(case)[1]


def no_other_runner(case: Case) -> tuple[bool, str]:
    alive = case.found.has_other_runner
    return not alive, "a runner holds the session" if alive else "no other runner is alive"


def no_live_worker(case: Case) -> tuple[bool, str]:
    """A kill ends our own workers and leases. It cannot end another tool's."""
    if case.request.kill:
        suspects = case.found.evidence.possible_workers(but={"runner", *case.state.ants, *case.state.workers})
        return not suspects, listing(suspects, 3) or "nothing is live but what the kill ends"
    suspects = case.found.evidence.possible_workers()
    return not suspects, listing(suspects, 3) or "nothing is live"


def run_not_terminal(case: Case) -> tuple[bool, str]:
    status = case.found.evidence.run_status
    return not case.found.run_is_terminal, f"the Run is {status}" if status else "no Run status was read"


def is_idle(case: Case) -> tuple[bool, str]:
    return case.found.cleanup_eligible, _health(case)


def has_reason(case: Case) -> tuple[bool, str]:
    reason = case.request.reason.strip()
    return bool(reason), f"the reason is: {reason}" if reason else "no reason was given"


def has_actor(case: Case) -> tuple[bool, str]:
    actor = case.request.actor.strip()
    return bool(actor), f"the actor is {actor}" if actor else "no actor was named"


def converged_or_reason(case: Case) -> tuple[bool, str]:
    if has_converged(case.state):
        return True, f"it converged on {fired_rules(case.state)[0]}"
    given, reason = has_reason(case)
    return given, f"it has not converged, and {reason}"


def is_dismissible(case: Case) -> tuple[bool, str]:
    items = [found.item for found in case.found.evidence.findings if found.stamp]
    return case.request.item in items, f"what can be dismissed: {listing(items) or 'nothing'}"


def confirmed(case: Case) -> tuple[bool, str]:
    if case.request.confirm is None:
        return False, "no confirmation was given"
    if case.request.confirm == case.token:
        return True, "the token fits this action and this evidence"
    return False, "the token is for another action or session, or there has been activity since"
