"""Makes git repositories."""

from harness.base.git import git
from tests.files import lay_out


def run_git(top, *arguments):
    git("-c", "user.name=A", "-c", "user.email=a@example.org", *arguments, cwd=top, own_config=False)


def commit(top, files):
    run_git(lay_out(top, files), "add", "-A")
    run_git(top, "commit", "-qm", "Change")
