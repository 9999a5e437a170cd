"""The tools. Their signatures and docstrings are what the model reads."""

import functools
import os
from pathlib import Path
from typing import Annotated, Any, Literal

import bracex
from pydantic import Field

from swarm_es.domain.config import as_list
from swarm_es.domain.config_check import ConfigCheck
from swarm_es.domain.errors import InvalidInput
from swarm_es.domain.findings.records import Severity
from swarm_es.domain.replies import Reply
from swarm_es.session import Session

RunDir = Annotated[
    str | None, Field(description="A run dir inside the project. Default: the server's session.")
]
Action = Literal["reconcile", "pause", "resume", "complete", "fail", "extend", "abandon", "cleanup"]


def _paths_in(config: dict[str, Any]) -> list[str]:
    """What a session with this config would run or read. Its other faults are left for `init` to name."""
    given = ConfigCheck(config).config
    globs: list[str] = []
    for glob in as_list(given.task_space.auto_discover_from):
        try:
            globs += bracex.expand(glob, keep_escapes=True)
        except bracex.ExpansionLimitException as error:
            message = f"task_space.auto_discover_from cannot be used: {error}."
            raise InvalidInput("invalid_config", message, "Call init again, corrected.") from None
    files = filter(os.path.isfile, given.task_space.nodes)
    return [*globs, *files, *filter(None, [given.scoring.script_path])]


class Tools:
    def __init__(self, session: Session | None, actor: str | None) -> None:
        self._given, self._project = session, Path.cwd().resolve()
        # An open Session catches up from where it was, in place of reading the log again.
        self._open = functools.lru_cache(maxsize=32)(functools.partial(Session, actor=actor))

    def _session(self, run_dir: str | None, run_id: str | None = None) -> Session:
        if run_dir is None and self._given:
            return self._given
        session = self._open(run_dir, run_id=run_id)
        self._require_inside(session.folder)
        return session

    def _require_inside(self, path: str | Path) -> None:
        if "\0" in str(path) or not Path(path).resolve().is_relative_to(self._project):
            message = f"{path} is outside the project, {self._project}."
            raise InvalidInput("outside_project", message, "swarm-es list")

    def init(
        self,
        config: dict[str, Any] | None = None,
        task: str = "",
        run_dir: RunDir = None,
        run_id: str | None = None,
        dry_run: bool = False,
    ) -> Reply:
        """Create a session. It starts no worker and overwrites nothing.

        A small config: {"task_space": {"nodes": ["a", "b", "c"]}, "ant_prompt": {"objective": "..."},
        "swarm": {"n_ants": 4}, "convergence": {"max_iterations": 3}}.
        To audit code for every defect: {"swarm": {"goal": "findings"}, "task_space": {"auto_discover_from": "src"},
        "scoring": {"mode": "llm"}, "ant_prompt": {"objective": "..."}}.
        """
        for path in _paths_in(config or {}):
            self._require_inside(os.path.expanduser(path.replace("\\", "/")))
        return self._session(run_dir, run_id).init(config, task=task, dry_run=dry_run)

    def next(
        self,
        tokens: Annotated[
            dict[str, int] | None, Field(description="What your workers used, by ant id.")
        ] = None,
        usd: Annotated[dict[str, float] | None, Field(description="What they cost, by ant id.")] = None,
        brief: Annotated[
            bool, Field(description="Give prompts as files, or through the prompt tool.")
        ] = True,
        run_dir: RunDir = None,
    ) -> Reply:
        """Do whatever is due. `action` says what you must do now: dispatch, wait, score, analyse or done."""
        return self._session(run_dir).next(brief=brief, tokens=tokens, usd=usd)

    def prompt(self, ant_id: str, run_dir: RunDir = None) -> Reply:
        """The prompt that next has handed out for an ant, or for scorer-K or analyst-K in iteration K."""
        return self._session(run_dir).prompt(ant_id)

    def submit(
        self,
        result: dict[str, Any],
        tokens: int | None = None,
        usd: float | None = None,
        run_dir: RunDir = None,
    ) -> Reply:
        """Hand in one ant's result, in the shape that its prompt gave, with what the ant used if you know."""
        return self._session(run_dir).submit(result, tokens=tokens, usd=usd)

    def update(
        self,
        iteration: int | None = None,
        scores: dict[str, Any] | None = None,
        findings: dict[str, Any] | None = None,
        allow_unverified: bool = False,
        run_dir: RunDir = None,
    ) -> Reply:
        """Close the iteration with the results that are in. `scores` and `findings` are the scorer's."""
        return self._session(run_dir).update(
            iteration, scores=scores, findings=findings, allow_unverified=allow_unverified
        )

    def heartbeat(self, ant_id: str, run_dir: RunDir = None) -> Reply:
        """Renew the lease of an ant that is still working."""
        return self._session(run_dir).heartbeat(ant_id)

    def feedback(self, text: str, run_dir: RunDir = None) -> Reply:
        """Add the user's remark to every prompt from the next iteration on."""
        return self._session(run_dir).feedback(text)

    def status(self, run_dir: RunDir = None) -> Reply:
        """State, health, each ant, the best so far, and what comes next."""
        return self._session(run_dir).status()

    def report(self, markdown: bool = False, run_dir: RunDir = None) -> Reply:
        """The best paths, the nodes' values and the cost. `markdown` adds every finding."""
        return self._session(run_dir).report(markdown=markdown)

    def findings(self, all: bool = False, severity: Severity | None = None, run_dir: RunDir = None) -> Reply:
        """The open findings, worst first, each once. `all` adds the closed ones; `severity` is the lowest to list."""
        return self._session(run_dir).findings(all=all, severity=severity)

    def dismiss(self, finding: str, reason: str, actor: str | None = None, run_dir: RunDir = None) -> Reply:
        """Close a finding, by its id. Only the user decides that: give their reason."""
        return self._session(run_dir).dismiss(finding, reason=reason, actor=actor)

    def lifecycle(
        self,
        action: Action,
        reason: str = "",
        confirm: str | None = None,
        actor: str | None = None,
        iterations: Annotated[int, Field(description="For extend.")] = 1,
        respawn: Annotated[
            bool | list[str], Field(description="For resume: overdue ants, or these.")
        ] = False,
        kill: Annotated[bool, Field(description="For pause and fail: end its workers.")] = False,
        dismiss: Annotated[str | None, Field(description="For reconcile: evidence to set aside.")] = None,
        run_dir: RunDir = None,
        run_id: str | None = None,
    ) -> Reply:
        """Change the session's state, through its guards. Some actions take a second call with `confirm`."""
        session = self._session(run_dir, run_id)
        if run_id and session is self._given:
            session = self._open(session=session.folder, run_id=run_id)
        arguments: dict[str, Any] = {} if action in ("pause", "extend") else {"confirm": confirm}
        for owners, name, value, is_given in (
            (["extend"], "iterations", iterations, iterations > 1),
            (["resume"], "respawn", respawn, bool(respawn)),
            (["pause", "fail"], "kill", kill, kill),
            (["reconcile"], "dismiss", dismiss, bool(dismiss)),
        ):
            if action in owners:
                arguments[name] = value
            elif is_given:
                message = f"{name} is for {' and '.join(owners)}, not for {action}. Nothing was done."
                raise InvalidInput("invalid_usage", message, "Call lifecycle again, corrected.")
        reply: Reply = getattr(session, action)(actor=actor, reason=reason, **arguments)
        return reply

    def team_msg(
        self,
        operation: str,
        session_id: str | None = None,
        sender: Annotated[str | None, Field(validation_alias="from")] = None,
        to: str | None = None,
        type: str | None = None,
        summary: str | None = None,
        data: dict[str, Any] | None = None,
        id: str | None = None,
        last: int = 20,
        role: str | None = None,
        ref: Annotated[str | None, Field(description="Short for data.ref.")] = None,
        delivery_method: str | None = None,
        team_session_id: Annotated[str | None, Field(description="The same as session_id.")] = None,
        run_dir: RunDir = None,
    ) -> Reply:
        """The message bus: log, broadcast, list, read, status, get_state, read_mailbox or mailbox_status.

        `to` defaults to coordinator and `type` to message. A state_update merges `data` into the sender's state.
        """
        parameters: dict[str, Any] = {
            "sender": sender,
            "to": to,
            "type": type,
            "summary": summary,
            "data": data,
            "id": id,
        }
        parameters |= {"ref": ref, "delivery_method": delivery_method, "team_session_id": team_session_id}
        session = self._session(run_dir, session_id or team_session_id)
        return session.msg(operation, session_id=session_id, last=last, role=role, **parameters)
