import json

import pytest
from typer.testing import CliRunner

from harness.cli import app


@pytest.fixture
def harness(tmp_path, monkeypatch):
    """The command, in this process and in `tmp_path`. Bad input raises."""
    monkeypatch.chdir(tmp_path)

    def invoke(*arguments):
        done = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
        done.json = json.loads(done.stdout) if "--json" in arguments else None
        return done

    return invoke
