"""Remembers the servers that this user has named, so that a stranger's run.json cannot name another.

A run's settings can send any environment variable, as a key, to any address, and can open a private
host to the run's agents. They can also start the user's own agent, which has a login to spend.
"""

import hashlib
import json
from contextlib import suppress
from pathlib import Path
from typing import get_args

from harness.record.run_folder import Manifest, state_folder
from harness.spec.settings import AgentName

_FILE = "known-servers"


def remember(manifest: Manifest, run: Path) -> None:
    if new := unknown(manifest, run):
        with suppress(OSError):  # with no home to write in, `resume` needs `trust_servers` each time
            state_folder().mkdir(parents=True, exist_ok=True)
            with (state_folder() / _FILE).open("a", encoding="utf-8") as file:
                file.writelines(f"{server}\n" for server in new)


def unknown(manifest: Manifest, run: Path) -> list[str]:
    """The run's own servers, each with its key's variable, that no run of this user's has had."""
    servers = {
        f"{each.api_base} with the key in {each.api_key_env}" if each.api_key_env else each.api_base
        for settings in manifest.managers.values()
        for each in (*settings.models(), settings.web.search, settings.web.scholar)
        if each and each.api_base
    }
    servers |= _for_this_plan(manifest, run)
    with suppress(OSError):
        servers.difference_update((state_folder() / _FILE).read_text("utf-8").splitlines())
    return sorted(servers)


def _for_this_plan(manifest: Manifest, run: Path) -> set[str]:
    """The hosts, keys and logins that agents may use. Trust is for one run, as its plan says what they do."""
    managers = manifest.managers.values()
    hosts = {host for each in managers for host in each.allowed_hosts}
    for each in managers:
        hosts |= {f"{host} with the key in {key.api_key_env}" for host, key in each.host_keys.items()}
    programs = {each.agent.kind for each in managers if each.agent}.intersection(get_args(AgentName))
    hosts |= {
        f"your own {kind}, with its login, on {manifest.workspace or 'a scenario'!r}" for kind in programs
    }
    if not hosts:
        return hosts
    trials = sorted({(each.address, each.digest) for each in manifest.trials})
    models = [spec.model for each in managers for spec in each.models()]
    plan = json.dumps([str(run.resolve()), trials, models, manifest.inputs])
    digest = hashlib.sha256(plan.encode()).hexdigest()[:32]
    return {f"{host} (for plan {digest})" for host in hosts}
