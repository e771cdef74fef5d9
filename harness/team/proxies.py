"""Gives a trial's sandboxes their proxies, if its ceiling has any host or its agent runs inside one."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from harness.models.key_variable import key_in
from harness.record.run_folder import HOST_CALLS
from harness.spec.settings import Settings
from harness.team.hooks import Hooks
from sandbox.grant import Grant

if TYPE_CHECKING:
    from sandbox.proxy.proxy import Proxy


def proxy_factory(
    settings: Settings, ceiling: Grant, record: Path, hooks: Hooks, gateway_url: Callable[[], str]
) -> Callable[[Grant], "Proxy | None"]:
    """`record` is the trial's folder. An agent with no hosts has a proxy too, which refuses each by name."""
    gateway = gateway_url if settings.is_command else None
    if not (ceiling.hosts or gateway):
        return lambda grant: None
    # Few trials need these, and their libraries are slow to import.
    from sandbox.proxy.keys import Key
    from sandbox.proxy.network import Network
    from sandbox.proxy.proxy import Proxy
    from sandbox.proxy.recordings import Recordings

    if old := hooks.replaying:  # the record may be a stranger's, so its hosts and keys count for nothing
        network = Network(ceiling.hosts, is_offline=True, gateway=gateway)
        unchanged = old.history.provided.difference(*(call.result.touches.written for call in old.calls))
        recordings = Recordings(
            old.folder / HOST_CALLS, is_replay=True, lasting=old.files, unchanged=unchanged
        )
    else:
        keys = {
            host: Key(key_in(key.api_key_env, host), key.header, key.scheme, key.user)
            for host, key in settings.host_keys.items()
        }
        network = Network(ceiling.hosts, settings.allowed_hosts, keys, gateway=gateway)
        recordings = Recordings(record / HOST_CALLS, settings.limits.disk_mb << 20)
    return lambda grant: Proxy(network, grant, recordings) if "Bash" in grant.tools else None
