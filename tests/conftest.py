import os
import signal

import pytest

from tests.support import Clock, start

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Tests already run in parallel.
# A shell's background job ignores SIGINT, and the commands that tests start would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """Many tests wait for a process or a timeout, and would leave their core idle."""
    return (os.cpu_count() or 1) + 1


@pytest.fixture(autouse=True)
def _own_world(tmp_path, monkeypatch):
    """No test sees the developer's sessions, variables, broker or agents' settings."""
    for name in [name for name in os.environ if name.startswith("SWARM_ES_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("MAESTRO_HOME", str(tmp_path / "maestro"))
    for name in ("CODEX_HOME", "GEMINI_CLI_HOME"):
        monkeypatch.setenv(name, str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def session(tmp_path, clock):
    """Nodes a to d, two ants, five iterations, in the running Run `run-1`."""
    return start(tmp_path / "run", run_file=True, clock=clock)
