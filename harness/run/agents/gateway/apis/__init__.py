"""The wire formats that the gateway can read."""

from harness.run.agents.gateway.apis.base import Api
from harness.run.agents.gateway.apis.chat import Chat
from harness.run.agents.gateway.apis.messages import Messages
from harness.run.agents.gateway.apis.responses import Responses

APIS: dict[str, Api] = {
    "messages": Messages(),
    "messages/count_tokens": Messages(),
    "responses": Responses(),
    "responses/compact": Responses(),
    "responses/input_tokens": Responses(),
    "chat/completions": Chat(),
}
"""By their paths, without the version."""
