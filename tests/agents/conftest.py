"""These tests run other makers' programs, so they refuse to run anywhere but inside `isolated.sh`."""

import os
import socket

import pytest


@pytest.fixture(autouse=True)
def isolated(request, tmp_path_factory, monkeypatch):
    if not request.node.get_closest_marker("agents"):
        return
    if "PINNED_CLAUDE" not in os.environ:
        pytest.skip("`make test-agents` runs it")
    assert [name for _, name in socket.if_nameindex()] == ["lo"]
    monkeypatch.setenv("HOME", str(tmp_path_factory.mktemp("home")))
    monkeypatch.setenv("HARNESS_CLAUDE", os.environ["PINNED_CLAUDE"])
    monkeypatch.setenv("HARNESS_CODEX", os.environ["PINNED_CODEX"])
