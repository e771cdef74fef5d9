"""Runs the user's Codex in a private home, with our tools in place of its own."""

from harness.run.agents.codex.installation import find
from harness.run.agents.codex.preparation import prepare, with_rules_of
from harness.run.agents.codex.session import open_session
from harness.run.agents.program import Adapter

ADAPTER = Adapter(open_session, lambda: find().version, prepare, with_rules_of)
