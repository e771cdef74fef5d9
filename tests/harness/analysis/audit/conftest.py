import pytest

from harness.analysis.audit.result import Auditor
from harness.analysis.audit.verify import verify
from harness.run.replay.player import replay


@pytest.fixture
def verified(any_host, folder):
    """Audits a run with --verify, on the session's host."""

    def play(trial, policies):
        return replay(trial, folder, any_host, any_host.new_path("replay"), policies)

    async def audit(*runs, fit=None, tamper=lambda auditor: None):
        tamper(auditor := Auditor(runs, fit=fit))
        await verify(auditor, play)
        return auditor.report()

    return audit
