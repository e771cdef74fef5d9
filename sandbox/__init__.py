"""Runs an agent's tools in a sandbox that holds only its grant, and reports each file that they touch.

Start with `host.open_host`, `workspace.open_workspace` and `sandbox.Sandbox`. The parts are:
- the backend (`docker`, `podman`, `bwrap`), which starts a sandbox with a given set of mounts;
- the layout (`layout`), which is the set of mounts that enforces a grant;
- the stage (`stage`, `mirror`), a sandbox's private folder on the host, for what cannot be mounted;
- the guest (`guest/`), our program inside the sandbox, which runs the tools and monitors commands;
- the witness (`witness`), which checks the guest's reports against the host's own file events.
"""

import sys

if sys.platform == "win32":
    raise ImportError(
        "least-privilege-harness does not run on Windows itself. Install and run it in WSL 2 "
        "(`wsl --install`), with your files in WSL's own file system."
    )
