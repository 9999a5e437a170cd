"""Workers that are processes. Their input and output are files, so they outlive a runner that is killed."""

import contextlib
import json
import marshal
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial

from msgspec.structs import replace

from swarm_es.agents import Adapter, Command, Task
from swarm_es.disk import attempt_files, files, platform, supervisor
from swarm_es.disk.files import HeldFile
from swarm_es.disk.layout import is_within
from swarm_es.domain import documents
from swarm_es.domain.records import AttemptKind
from swarm_es.domain.work.agent_output import MAX_OUTPUT_BYTES
from swarm_es.domain.work.attempts import Outcome
from swarm_es.domain.work.workers import role_of
from swarm_es.observe import attempt_output
from swarm_es.projections.render import as_json
from swarm_es.runner import programs
from swarm_es.runner.jobs import Handle, Job, Launcher, in_thread

QUIET_SECONDS = 5.0
"""How long a worker may stay, in silence, after printing its answer. Until then that may be a draft."""
_LOOK_SECONDS = 0.5
_POLL_SECONDS = 0.05
_SUPERVISOR_SECONDS = 5.0  # A supervisor that is this late with a timeout is gone.


class ProcessLauncher(Launcher):
    kind: AttemptKind = "process"
    adapter: Adapter

    def __init__(self, adapter: Adapter) -> None:
        self.adapter = adapter

    def start(self, job: Job) -> Handle:
        return _handle(job, spawn(self.adapter, job))


def adopt(job: Job, age: float, adapter: Adapter | None = None) -> Handle:
    """Watches a process that an earlier runner started."""
    deadline = time.monotonic() + (job.timeout or float("inf")) - age + _SUPERVISOR_SECONDS

    def has_ended() -> bool:
        for _ in range(round(_LOOK_SECONDS / _POLL_SECONDS)):
            if not attempt_files.is_running(job.stem):
                return True
            time.sleep(_POLL_SECONDS)
        if time.monotonic() > deadline or attempt_files.is_asked_to_stop(job.stem):
            attempt_files.end(job.stem)
        return False

    def watch() -> Outcome:
        outcome = _watch(job, adapter, has_ended)
        if outcome.answer is None and outcome.tokens is None:  # The earlier run may have used another agent.
            outcome = attempt_output.read_attempt(job.stem)
        if outcome.trouble == "lost" and job.timeout and time.monotonic() > deadline:
            return replace(outcome, error=attempt_output.too_slow(job.timeout), trouble=None)
        return outcome

    return _handle(job, watch)


def _handle(job: Job, work: Callable[[], Outcome]) -> Handle:
    return Handle(in_thread(work), partial(attempt_files.ask_to_stop, job.stem))


def spawn(adapter: Adapter, job: Job, *, tied: bool = False) -> Callable[[], Outcome]:
    """Starts an attempt, and returns the wait for its end. One that is `tied` ends with this process."""
    try:
        process, pipe = _start_supervisor(job.stem, _prepare(adapter, job) | {"tied": tied})
    except (OSError, ValueError) as error:
        return partial(attempt_output.not_started, job.stem, getattr(error, "errno", None), str(error))

    def has_ended() -> bool:
        with contextlib.suppress(subprocess.TimeoutExpired):
            if process.wait(_LOOK_SECONDS):
                attempt_files.kill_unsupervised(job.stem)
        return process.returncode is not None

    def wait() -> Outcome:
        try:
            return _watch(job, adapter, has_ended)
        finally:
            if process.returncode is None:  # Watching failed, and a retry must not run beside it.
                attempt_files.end(job.stem)
            pipe.close()

    return wait


def _start_supervisor(stem: str, orders: dict[str, object]) -> "tuple[subprocess.Popen[bytes], HeldFile]":
    """Also returns its standard input, whose closing is how a tied attempt learns of our death."""
    given, giving = os.pipe()
    pipe = HeldFile(giving)
    with (
        open(given, "rb") as stdin,
        open(platform.open_file(f"{stem}.stdout", os.O_RDWR | os.O_CREAT), "wb") as out,
        open(f"{stem}.stderr", "wb") as err,
    ):
        # The supervisor and the worker inherit this lock with their stdout: that is the proof of life.
        platform.hold(out.fileno())
        out.truncate()
        command = [sys.executable, "-S", "-P", supervisor.__file__]
        options = platform.detached(out.fileno())
        process = subprocess.Popen(command, stdin=stdin, stdout=out, stderr=err, **options)
    with contextlib.suppress(OSError):  # It died at once, and its stderr says why.
        files.write_all(pipe.fd, marshal.dumps(orders))
    return process, pipe


def _prepare(adapter: Adapter, job: Job) -> dict[str, object]:
    """Writes the attempt's files, and returns the supervisor's orders."""
    stem = job.stem
    root = job.root if job.root and os.path.isdir(job.root) else os.getcwd()
    own_folder = attempt_files.name_a_folder()
    task = Task(
        role=role_of(job.worker),
        stem=stem,
        schema=job.schema,
        usd_left=job.usd_left,
        needs_tools=job.needs_tools,
        off_limits=None if is_within(own_folder, root) else os.path.realpath(root),
    )
    launch = adapter.launch(task)
    folder = root if launch.starts == "in the project" else own_folder
    program, *arguments = launch.words
    if isinstance(adapter, Command):
        arguments = programs.anchored(arguments, root)
    command, needed = platform.command_line([programs.find(program), *arguments])
    files.make_folder(os.path.dirname(job.work.output_path))
    spare = attempt_files.name_a_spare(tempfile.gettempdir())
    written = {
        f"{stem}.spare": os.fsencode(spare),
        f"{stem}.prompt": documents.text(job.work.prompt).encode(),
        f"{stem}.assignment": as_json(job.work),
        f"{stem}.exit": b" " * supervisor.ENDING_BYTES,  # Room for the ending, should the disk fill.
    }
    if folder == own_folder:
        files.replace(f"{stem}.folder", [os.fsencode(folder)])
        os.makedirs(folder, 0o700)
    for name, data in (written | launch.files).items():
        files.make_folder(os.path.dirname(path := os.path.join(folder, name)))
        files.replace(path, [data])
    inherited = {name: value for name, value in os.environ.items() if name != "SWARM_ES_RUN_DIR"}
    ours = {
        "PWD": folder,  # Some programs trust it over the real working directory.
        "SWARM_ES_ASSIGNMENT": f"{stem}.assignment",
        "SWARM_ES_OUTPUT": job.work.output_path,
        "SWARM_ES_SESSION": job.session,
        "SWARM_ES_ACTOR": job.worker,
    }
    return {
        "command": command,
        "copier": _copier(job, root) if launch.starts == "beside a copy" else None,
        "env": inherited | launch.env | needed | ours,
        "folder": folder,
        "owns_folder": folder == own_folder,
        "stem": stem,
        "spare": spare,
        "output": job.work.output_path,
        "timeout": job.timeout,
        "max_bytes": MAX_OUTPUT_BYTES,
    }


def _copier(job: Job, root: str) -> list[str]:
    files.replace(f"{job.stem}.named", [json.dumps(job.named).encode()])
    return [sys.executable, "-P", "-m", "swarm_es.runner.project_copy", root, f"{job.stem}.named"]


def _watch(job: Job, adapter: Adapter | None, has_ended: Callable[[], bool]) -> Outcome:
    """Waits for the end, and brings it about once the worker has answered, or shows that it never will."""
    paths = (f"{job.stem}.stdout", f"{job.stem}.stderr")
    sizes, quiet_at = [0, 0], float("inf")
    answered = hopeless = False
    while not has_ended():
        if adapter is None or answered or hopeless:
            continue
        before, sizes = sizes, list(map(attempt_files.size, paths))
        if sizes != before:
            hopeless = adapter.is_hopeless(*(attempt_files.tail(p, attempt_output.TAIL_BYTES) for p in paths))
        if sizes[0] != before[0]:
            quiet_at = time.monotonic() + QUIET_SECONDS
        elif time.monotonic() > quiet_at:
            quiet_at = float("inf")
            answered = adapter.is_finished(files.read(paths[0], MAX_OUTPUT_BYTES) or b"")
        if answered or hopeless:
            attempt_files.ask_to_stop(job.stem)
    if (answered or hopeless) and attempt_files.ending(job.stem)[0] == "stopped":
        found = attempt_output.read_printed(job.stem, adapter, 0 if answered else None)
        return replace(found, trouble=None) if found.trouble == "lost" else found
    return attempt_output.read_attempt(job.stem, adapter, watched=True)
