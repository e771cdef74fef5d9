"""What an adapter tells the gateway."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field

from harness.models.base import Reply, ToolCall
from harness.models.spec import ModelSpec
from harness.run.agents.gateway.request import ModelRequest
from harness.run.agents.outside_agent import OutsideAgent
from sandbox.proxy.keys import Key


@dataclass(frozen=True)
class Gateway:
    """A tool in a namespace is named NAMESPACE.NAME. An exception from any function here ends the trial."""

    upstream: str | Callable[[Mapping[str, str]], str]
    """The server's base URL, or a function that picks it by a request's headers. The path is added to it."""
    identify: Callable[[ModelRequest], Awaitable[OutsideAgent | None]]
    """Gives the agent that makes a call. None refuses the call. It may change the request's headers."""
    allows: Callable[[OutsideAgent, str], bool]
    """Whether the program may be asked to run a tool. Offering any other ends the trial, unless it is
    removed. A tool that the provider runs is never allowed."""
    removes: Callable[[OutsideAgent, str], bool] = lambda agent, name: False
    """Whether a tool is taken out of a request."""
    vetoes: Callable[[OutsideAgent, ToolCall], bool] = lambda agent, call: False
    """Whether a call's arguments rule it out. Every call to that tool in the same reply is then disabled."""
    on_reply: Callable[[OutsideAgent, Reply], Awaitable[None]] | None = None
    """Gets each whole reply as the program will, before the program sees any call or the reply's end."""
    key: Key | None = None
    """Sent in place of the program's own login. Most of the program's headers are then dropped too."""
    spec: ModelSpec | None = None
    """The user's settings for the model, which may give its price."""
    variables: Mapping[str, str] = field(default_factory=dict)
    """Variables from the program's own settings, which may name a proxy or a certificate authority."""
