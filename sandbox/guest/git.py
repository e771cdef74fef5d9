"""Where a sandbox finds its git repository, which `sandbox/repository.py` makes."""

GIT_DIR = "/.git"
"""It is above the workspace, so that git finds it from any folder and no listing shows it."""
STORE = "/opt/git"
"""The read-only part, with the files as the task began."""

HEAD = f"{GIT_DIR}/HEAD"
"""Every git command opens this first."""
INDEX_LOCK = f"{GIT_DIR}/index.lock"
"""A checkout takes this before it starts. A command that shows a file does not."""
OBJECTS = f"{STORE}/objects/"
SETTINGS_FILES = (".gitignore", ".gitattributes", ".mailmap")
"""Git opens these unasked: the first two in every folder that it enters, and the last for `git blame`."""
