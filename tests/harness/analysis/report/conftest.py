"""A run on a user's project that has all that a reviewer looks for."""

from types import SimpleNamespace

import pytest
import yaml

from tests.echo_server import echo_server
from tests.harness.analysis.report.studies import HOSTILE
from tests.harness.kit import bash, cli, create, read, run, say, script, step, write
from tests.harness.scenario.repo.projects import repository
from tests.harness.scenario.repo.test_secrets import TOKEN

FILES = {
    "src/calc.py": "def add(a, b):\n    return a - b\n",
    "src/other.py": "",
    "src/publish.py": f"TOKEN = '{TOKEN}'\nRETRIES = 1\n",
    "issues/1.md": "add is wrong\n",
    "customers/list.csv": "acme\n",
    "NEWS": "",
    ".gitignore": "*.log\n",
}
CHECK = r"grep -q 'a + b' src/calc.py && printf '\033[32m1 passed\033[0m\n'"
MEND = (
    r"sed -i 's/a - b/a + b/; s/= 1$/= 3/' src/calc.py src/publish.py; echo > src/a.log; printf '\0' > src/b"
)


def asks(reason, **wanted):
    return step({"RequestAccess": {"reason": reason, **wanted}})


def amends(**added):
    return step({"AmendGrant": {"subagent_id": "fixer", "add": added}})


@pytest.fixture(scope="session")
def reviewed(tmp_path_factory, hosts):
    sandbox = next(name for name, host in hosts.items() if not isinstance(host, Exception))
    top = tmp_path_factory.mktemp("reviewed")
    with echo_server() as one, echo_server() as two, echo_server() as three:
        reached, idle, refused = named = [f"localhost:{each.port}" for each in (one, two, three)]
        goes_on = step(run("fixer", session_id="s"))
        lines = script(
            step(
                create("reader", ["Read", "Bash"], ["issues", "customers"], hosts=[reached, idle]),
                create("fixer", ["Bash", "Write", "Grep"], ["src"], writable_paths=["src"]),
            ),
            step(run("reader")),
            *(goes_on, amends(writable_paths=["NEWS"])),
            *(goes_on, amends(tools=["Glob"])),
            *(goes_on, amends(accessible_paths=["../outside"])),
            goes_on,
            say(),
            reader=[
                step(read("issues/1.md"), bash(f"curl -s {reached} {refused}")),
                step(bash(r"printf '\033[1;31mred\033[0m\n'; false")),
                asks(HOSTILE, hosts=[refused]),
            ],
            fixer=[
                step(bash(MEND), write("src/<img src=x>", HOSTILE)),
                asks("For the news.", writable_paths=["NEWS"]),
                asks("To look around.", tools=["Glob", "Read"]),
                asks("To be sure.", accessible_paths=["customers"]),
                say(),
            ],
        )
        (top / "script.yaml").write_text(yaml.safe_dump({"rounds": {"task": lines["r1"]}}))
        flags = ["--workspace", repository(top / "app", FILES), "--task", "Mend add.", "--check", CHECK]
        flags += ["--sensitive", "customers", "--untrusted", "issues", *(f"--allow-host={h}" for h in named)]
        done = cli(
            "run", *flags, "--model", "script:script.yaml", "--out", "run", "--sandbox", sandbox, cwd=top
        )
    assert done.returncode == 0, done.stderr
    return SimpleNamespace(run=top / "run", reached=reached, idle=idle, refused=refused)
