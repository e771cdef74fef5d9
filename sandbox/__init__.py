"""A grant in, a confined and observed place out. Start with `host.open_host` and `sandbox.Sandbox`."""

import sys

if sys.platform == "win32":
    raise ImportError(
        "least-privilege-harness does not run on Windows itself. Install and run it in WSL 2 "
        "(`wsl --install`), with your files in WSL's own file system."
    )
