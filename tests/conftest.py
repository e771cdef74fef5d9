"""Fixtures that start real sandboxes. A test that takes `backend` or `host` runs once on each backend."""

import asyncio
import os
from contextlib import ExitStack

import pytest
from hypothesis import settings

from sandbox.errors import SandboxUnavailable
from sandbox.host import open_host
from sandbox.probe import probe

BACKENDS = ("bwrap", "docker")
REQUIRED = os.environ.get("HARNESS_TEST_BACKENDS", "").split(",")

settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")


def pytest_configure(config):
    config.addinivalue_line("markers", "confined: runs on each backend, and is also run as an ordinary user")
    config.addinivalue_line("markers", "slow: takes tens of seconds, so `make test-slow` runs it")
    config.addinivalue_line("markers", "agents: runs another maker's program, so `make test-agents` runs it")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "host" in item.fixturenames:
            item.add_marker("confined")


@pytest.fixture(scope="session", autouse=True)
def own_state_folder(tmp_path_factory):
    """A run notes its servers there, and those of tests must not reach the developer's."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
        yield


@pytest.fixture(scope="session", autouse=True)
def no_agent_of_the_developer():
    """Only the pinned programs are ever run, and only by `tests/agents`."""
    with pytest.MonkeyPatch.context() as patch:
        for variable in ("HARNESS_CLAUDE", "HARNESS_CODEX"):
            patch.setenv(variable, "/nonexistent")
        yield


@pytest.fixture(scope="session", autouse=True)
def no_step_is_slow():
    """Otherwise a command's output would depend on the machine's load."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("harness.cli.views.slow_steps._IN_LOG_SEC", 3600)
        yield


@pytest.fixture(scope="session")
def hosts():
    """For each backend, a working host or the reason why there is none."""
    with ExitStack() as stack:
        found = {}
        for name in BACKENDS:
            try:
                found[name] = stack.enter_context(open_host(name))
                with asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner:
                    runner.run(probe(found[name]))
            except SandboxUnavailable as error:
                found[name] = error
        yield found


@pytest.fixture(params=BACKENDS)
def host(request, hosts):
    found = hosts[request.param]
    if isinstance(found, SandboxUnavailable):
        none_works = all(isinstance(each, SandboxUnavailable) for each in hosts.values())
        (pytest.fail if request.param in REQUIRED or none_works else pytest.skip)(str(found))
    return found


@pytest.fixture
def backend(host):
    return host.backend.name


@pytest.fixture
def any_host(hosts):
    """The quickest that works, for a test in which the backend plays no part."""
    for found in hosts.values():
        if not isinstance(found, SandboxUnavailable):
            return found
    pytest.fail(f"no backend works: {hosts}")


@pytest.fixture
def small_pools(monkeypatch):
    """Shares even a few files among processes, whatever the machine's cores."""
    monkeypatch.setattr("sandbox.parallel.FILES_PER_PROCESS", 1)
    monkeypatch.setattr("os.cpu_count", lambda: 3)
