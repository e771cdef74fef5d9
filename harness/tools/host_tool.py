"""A tool that is our own code on the host, such as a search or a game's move. It takes text as data."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

from harness.tools.tool import Outcome
from sandbox.grant import Grant
from sandbox.sandbox import Sandbox


@dataclass(frozen=True)
class Caller:
    agent: str
    name: str
    grant: Grant
    call: str
    sandbox: Sandbox
    """The way to the workspace, within the grant. Pass `label=call`, and return the touches."""
    lull: Callable[[], Awaitable[None]]
    """Returns when every agent is waiting, either for this or for a subagent."""


@dataclass(frozen=True)
class HostTool:
    name: str
    description: str
    arguments: type[BaseModel]
    run: Callable[[Any, Caller], Awaitable[Outcome]]
    uses: tuple[str, ...] = ()
    """The sandbox tools that it calls. Its caller need not hold them, and is not offered them."""
    writes: bool = False
    """Like Write, it makes a grant writable by default."""
    stateless: bool = False
    """Each call gets a fresh sandbox with its caller's grant, so that not even /tmp carries over."""
    repeatable: bool = True
    """If not, as with the live web, a replay takes its result from the record."""
