"""The tools. Their signatures and docstrings are what the model reads."""

import functools
import json
import os
from pathlib import Path
from typing import Annotated, Any, Literal

import bracex
from pydantic import Field

from swarm_es.audit.command.place import only_audit
from swarm_es.disk.layout import DEFAULT_RUNS
from swarm_es.domain import documents
from swarm_es.domain.config import as_list
from swarm_es.domain.config_check import ConfigCheck
from swarm_es.domain.errors import ChoiceNeeded, InvalidInput
from swarm_es.domain.findings.records import FindingState, Severity
from swarm_es.domain.replies import Reply
from swarm_es.engine.new_session import slug
from swarm_es.mcp.bounds import as_page, part_of
from swarm_es.session import Session, audit

RunDir = Annotated[
    str | None, Field(description="A run dir inside the project. Default: the current session.")
]
Action = Literal["reconcile", "pause", "resume", "complete", "fail", "extend", "abandon", "cleanup"]
Ids = Annotated[str | list[str], Field(description="The id of one finding, or of several.")]
Offset = Annotated[int, Field(ge=0, description="The `next_offset` of the page before.")]
FailOn = Annotated[
    Severity | None,
    Field(description="Sets `gate`: 5 if a finding this bad is open, 6 if the audit is incomplete, else 0."),
]
NAMES = (
    "audit",
    "init",
    "next",
    "prompt",
    "submit",
    "update",
    "heartbeat",
    "feedback",
    "status",
    "report",
    "findings",
    "dismiss",
    "reopen",
    "rate",
    "lifecycle",
    "team_msg",
)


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


def _as_list(given: str | list[str] | None) -> list[str]:
    return [given] if isinstance(given, str) else given or []


def _only_audit() -> str:
    try:
        return only_audit()
    except ChoiceNeeded as error:
        way_out = "Ask the user which one, and call again with its run_dir."
        raise ChoiceNeeded(error.code, error.message, way_out, **error.detail) from None
    except InvalidInput as error:
        way_out = "Call audit or init first, or give a run_dir."
        raise InvalidInput(error.code, "No session has been begun or named.", way_out) from None


class Tools:
    def __init__(self, session: Session | None, actor: str | None) -> None:
        self._given, self._actor, self._project = session, actor, Path.cwd().resolve()
        self._current = session
        # An open Session catches up from where it was, in place of reading the log again.
        self._open = functools.lru_cache(maxsize=32)(functools.partial(Session, actor=actor))

    def _session(self, run_dir: str | None, run_id: str | None = None) -> Session:
        """The one that is named, else the current one, else the project's only audit."""
        if run_id and not (run_dir or self._given) and os.path.isdir(os.path.join(DEFAULT_RUNS, run_id)):
            run_dir = os.path.join(DEFAULT_RUNS, run_id)
        if self._current and run_dir in (None, self._current.run_dir):
            return self._current
        session = self._open(run_dir, session=None if run_dir else _only_audit(), run_id=run_id)
        self._require_inside(session.folder)
        return session

    def _require_inside(self, path: str | Path) -> None:
        if "\0" in str(path) or not Path(path).resolve().is_relative_to(self._project):
            message = f"{path} is outside the project, {self._project}."
            raise InvalidInput("outside_project", message, "Call it again, with a path inside the project.")

    def audit(
        self,
        objective: Annotated[str, Field(description='Such as "Where can this lose data?"')],
        paths: Annotated[str | list[str], Field(description="Files and folders of the project.")] = ".",
        since: Annotated[str | None, Field(description="Review only the change from this commit.")] = None,
        more: Annotated[bool, Field(description="Also read on in the code that was never read.")] = False,
        ants: Annotated[int | None, Field(description="Default: enough to read it once, at most 12.")] = None,
        exclude: Annotated[
            str | list[str] | None, Field(description="Patterns of files to leave out.")
        ] = None,
        context: Annotated[
            str | list[str] | None, Field(description="Files for every worker to know.")
        ] = None,
        fail_on: FailOn = None,
        dry_run: bool = False,
        confirm: str | None = None,
        run_dir: Annotated[str | None, Field(description="Default: its own, under .swarm-es/.")] = None,
    ) -> dict[str, Any]:
        """Begin a pass of an audit of code, then call next in a loop. It starts no worker itself.

        Later, the same objective and paths go on with the same audit, and only what has changed is read.
        """
        own = self._given.run_dir if self._given else None
        for path in (*_as_list(paths), *_as_list(context), "." if run_dir in (None, own) else str(run_dir)):
            self._require_inside(path)
        begun = audit(
            objective,
            paths,
            run_dir=run_dir or own,
            since=since,
            more=more,
            ants=ants,
            exclude=exclude or (),
            context=context or (),
            fail_on=fail_on,
            dry_run=dry_run,
            confirm=confirm,
            start_only=True,
            actor=self._actor,
        )
        if not dry_run:
            self._current = self._open(begun.run_dir)
        page = as_page(begun, without=("commands",) if dry_run else ("commands", "left_out_files"))
        return page if begun.complete or begun.gate else page | {"gate": None}  # It has not passed yet.

    def init(
        self,
        config: dict[str, Any] | None = None,
        task: str = "",
        run_dir: RunDir = None,
        run_id: str | None = None,
        dry_run: bool = False,
    ) -> Reply:
        """Create a search for one best answer. It starts no worker and overwrites nothing.

        A small config: {"task_space": {"nodes": ["a", "b", "c"]}, "ant_prompt": {"objective": "..."},
        "swarm": {"n_ants": 4}, "convergence": {"max_iterations": 3}}.
        To find every defect in some code, call audit instead.
        """
        for path in _paths_in(config or {}):
            self._require_inside(os.path.expanduser(path.replace("\\", "/")))
        if not (run_dir or self._given):  # A repeated call finds its own session.
            name = f"{slug(task or 'swarm')}-{documents.digest(documents.storable([config, task]))[:6]}"
            run_dir = os.path.join(DEFAULT_RUNS, run_id or name)
        session = self._session(run_dir, run_id)
        started = session.init(config, task=task, dry_run=dry_run)
        if not (dry_run or self._given):
            self._current = session
        return started

    def next(
        self,
        tokens: Annotated[
            dict[str, int] | None, Field(description="What your workers used, by name.")
        ] = None,
        usd: Annotated[dict[str, float] | None, Field(description="What they cost, by name.")] = None,
        brief: Annotated[
            bool, Field(description="Give prompts as files, or through the prompt tool.")
        ] = True,
        run_dir: RunDir = None,
    ) -> Reply:
        """Do whatever is due. `action` says what you must do now: dispatch, wait, map, score, analyse or done."""
        return self._session(run_dir).next(brief=brief, tokens=tokens, usd=usd)

    def prompt(self, ant_id: str, offset: Offset = 0, run_dir: RunDir = None) -> dict[str, Any]:
        """The prompt that next has handed out for an ant or a `worker`. There is more until `next_offset` is null."""
        return part_of(self._session(run_dir).prompt(ant_id), offset)

    def submit(
        self,
        result: dict[str, Any] | list[Any] | str,
        worker: Annotated[
            str | None, Field(description="Whose it is: the `ant_id` or `worker` that next named.")
        ] = None,
        tokens: int | None = None,
        usd: float | None = None,
        run_dir: RunDir = None,
    ) -> Reply:
        """Hand in one worker's answer, as it gave it, with what the worker used if you know."""
        # As bytes, because a text would be taken for the path of a file.
        data = (result if isinstance(result, str) else json.dumps(result)).encode(errors="backslashreplace")
        return self._session(run_dir).submit(data, worker=worker, tokens=tokens, usd=usd)

    def update(
        self,
        iteration: int | None = None,
        scores: dict[str, Any] | None = None,
        findings: dict[str, Any] | None = None,
        allow_unverified: bool = False,
        run_dir: RunDir = None,
    ) -> Reply:
        """Close the iteration with the results that are in. `scores` and `findings` are verdicts of your own."""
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

    def findings(
        self,
        id: Annotated[str | None, Field(description="Only this one, in full and with its code.")] = None,
        all: Annotated[bool, Field(description="The closed ones too.")] = False,
        severity: Annotated[Severity | None, Field(description="The lowest to list.")] = None,
        state: FindingState | list[FindingState] | None = None,
        file: Annotated[str | list[str] | None, Field(description="Files, folders or patterns.")] = None,
        offset: Offset = 0,
        limit: Annotated[int, Field(description="A page has fewer if these do not fit.")] = 25,
        fail_on: FailOn = None,
        run_dir: RunDir = None,
    ) -> Reply | dict[str, Any]:
        """A page of the open findings, worst first. There are more until `next_offset` is null."""
        session = self._session(run_dir)
        if id is not None:
            return session.show(id)
        found = session.findings(
            all=all,
            severity=severity,
            state=state or (),
            file=file or (),
            offset=offset,
            limit=limit,
            fail_on=fail_on,
        )
        return as_page(found, offset, without=("markdown", "sarif"))

    def dismiss(self, finding: Ids, reason: str, actor: str | None = None, run_dir: RunDir = None) -> Reply:
        """Close findings. Only the user decides that: give their reason."""
        return self._session(run_dir).dismiss(finding, reason=reason, actor=actor)

    def reopen(self, finding: Ids, reason: str, actor: str | None = None, run_dir: RunDir = None) -> Reply:
        """Open findings that were dismissed or refuted. Only the user decides that: give their reason."""
        return self._session(run_dir).reopen(finding, reason=reason, actor=actor)

    def rate(
        self, finding: Ids, severity: Severity, reason: str, actor: str | None = None, run_dir: RunDir = None
    ) -> Reply:
        """Set the severity of findings. Only the user decides that: give their reason."""
        return self._session(run_dir).rate(finding, severity=severity, reason=reason, actor=actor)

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
        if run_id and session is self._current:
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
