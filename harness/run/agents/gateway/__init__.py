"""The reverse proxy between an agent program and its model. It checks, counts and records every call."""

from harness.run.agents.gateway.request import ModelRequest
from harness.run.agents.gateway.rules import Gateway
from harness.run.agents.gateway.server import rehearsal, serving_gateway

__all__ = ["Gateway", "ModelRequest", "rehearsal", "serving_gateway"]
