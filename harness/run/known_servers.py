"""Remembers the servers that this user has named, so that a stranger's run.json cannot name another.

A run's settings can send any environment variable, as a key, to any address.
"""

from contextlib import suppress

from harness.record.run_folder import Manifest, state_folder

_FILE = "known-servers"


def remember(manifest: Manifest) -> None:
    if new := unknown(manifest):
        with suppress(OSError):  # with no home to write in, `resume` needs `trust_servers` each time
            state_folder().mkdir(parents=True, exist_ok=True)
            with (state_folder() / _FILE).open("a", encoding="utf-8") as file:
                file.writelines(f"{server}\n" for server in new)


def unknown(manifest: Manifest) -> list[str]:
    """The run's own servers, each with its key's variable, that no run of this user's has had."""
    servers = {
        f"{each.api_base} with the key in {each.api_key_env}" if each.api_key_env else each.api_base
        for settings in manifest.managers.values()
        for each in (*settings.models(), settings.web.search, settings.web.scholar)
        if each and each.api_base
    }
    with suppress(OSError):
        servers.difference_update((state_folder() / _FILE).read_text("utf-8").splitlines())
    return sorted(servers)
