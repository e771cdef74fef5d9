"""What a set-up command builds in the workspace, and what it learns from git."""

import json
import os
import re
import stat
import tarfile
import time
from pathlib import Path

import pytest
import yaml

from harness.analysis.audit.minimal import minimal_grant
from harness.analysis.audit.use import uses
from harness.record.trial_record import Run
from harness.scenario.built import Built
from harness.scenario.version import Version
from sandbox import builder, derive, engine, setup_cache
from sandbox.image import Image
from sandbox.leftovers import scratch_folder
from sandbox.setup_cache import Report, SetupCache
from sandbox.tools import Touches
from tests.files import lay_out
from tests.harness.kit import bash, cli, create, run, say, step
from tests.harness.scenario.repo.projects import COMMIT, repository, shell

GIT = "git -c user.name=a -c user.email=a@example.org"
EMPTY = f"{GIT} commit -qm 'private words' --allow-empty"
PROJECT = {
    "src/calc.c": "1\n",
    "src/calc.h": "h\n",
    "lock": "old\n",
    "gone": "",
    "notes.md": "",
    ".env": "KEY=hunter2",
    "Makefile": "src/calc.so: src/calc.c\n\t@cat src/calc.c src/calc.h >$@\n",
    "tests/all.sh": "node_modules/.bin/tool && venv/sh -c 'grep -q 2 src/calc.so' && grep -q new lock\n",
}
SETUP = """
make; git describe --tags | cut -d- -f1,2 >src/version; git log -p >/opt/log; echo new >lock; rm gone
mkdir -p node_modules/.bin venv; git init -q node_modules/tool; cp /bin/true node_modules/tool
ln -s ../tool/true node_modules/.bin/tool; ln -s /bin/sh venv/sh; ln src/version venv/twin
test "${FTP_PROXY##*@}" = proxy.invalid
"""
LOOK = """
cat src/version; ls -A node_modules/tool; find /opt -name report.json -o -name output.tar
env | cat - /opt/log | grep -c 'hunter2\\|private\\|proxy-password'
"""


@pytest.fixture
def work(tmp_path, hosts, monkeypatch):
    """Runs a subagent's command on a project in a folder of its repository."""
    if isinstance(hosts["docker"], Exception):
        pytest.skip("there is no engine")
    repository(tmp_path / "repo", {f"app/{path}": text for path, text in PROJECT.items()})
    shell(tmp_path / "repo", f"git tag v1.2; {EMPTY}")

    proxies = {"proxies": {"default": {"ftpProxy": "ftp://me:proxy-password@proxy.invalid"}}}
    config = Path(os.environ.get("DOCKER_CONFIG") or Path.home() / ".docker")
    settings = json.loads((config / "config.json").read_text()) if (config / "config.json").exists() else {}
    lay_out(
        tmp_path / "docker", {"config.json": json.dumps(settings | proxies), "contexts": config / "contexts"}
    )
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path / "docker"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))

    def work(out, command, *more, check="make -s && bash tests/all.sh", task="Mend it."):
        writable = ["src", "node_modules", "lock"]
        manager = [
            step(create("a", ["Bash"], ["tests", "venv", "Makefile"], writable_paths=writable), run("a"))
        ]
        script = {"manager": [*manager, say()], "subagents": {"a": [step(bash(command)), say()]}}
        lay_out(tmp_path, {"script.yaml": yaml.safe_dump({"rounds": {"task": script}})})
        flags = "--setup", f"{SETUP} # {tmp_path}", "--task", task, "--check", check, "--out", out, *more
        return cli("run", "--workspace", "repo/app", *flags, "--model", "script:script.yaml", cwd=tmp_path)

    yield work
    derive.remove_cached(engine.connect())


def test_a_build_reaches_agents_and_checks_and_no_patch_or_score(work, tmp_path):
    done = work("fixed", f"{LOOK} echo 2 >src/calc.h; make -sB && bash tests/all.sh && echo good")
    # The Makefile does not know that the header is used, and the check must compile it all the same.
    assert done.returncode == 0 and "The patch changes 1 file." in done.stderr, done.stderr
    [trial] = Run.load(tmp_path / "fixed").trials()
    [call] = (each.result for each in trial.calls if each.result.tool == "Bash")
    assert call.text.split() == ["v1.2-1", "true", "0", "good"]
    assert trial.files == PROJECT.keys() - {".env", "gone"}
    top = engine.connect().containers.run(trial.started.image, "-A /", entrypoint="ls", remove=True)
    assert b"usr" in top and b".git" not in top
    assert "proxy-password" not in str(engine.connect().api.inspect_image(trial.started.image))
    assert stat.S_IMODE(setup_cache.folder().stat().st_mode) == 0o700
    assert re.search(r"(?m)^a .* of \d+ +1 +0 *$", done.stdout), "it wrote one file, and rebuilt another"
    minimal = minimal_grant(uses(trial))
    assert {"node_modules", "src/version"} <= set(minimal.read)

    done = work("forged", "echo 2 | tee src/calc.so >node_modules/new; echo 2 >>lock")
    assert done.returncode == 1 and "The patch is empty" in done.stderr and "Running the" not in done.stderr
    assert "(made or changed by the set-up): lock, node_modules, src/calc.so\n" in done.stderr

    lay_out(tmp_path, {"policy.yaml": "ceiling: {read: [venv, vnev]}"})
    done = work(
        "stale",
        "true",
        "--policy",
        "policy.yaml",
        "--write",
        "src",
        "--read",
        ".",
        check="bash tests/all.sh",
        task="Mend calc.c.",
    )
    assert done.returncode == 2 and "uses the set-up's build of src/calc.c" in done.stderr
    assert re.findall(r"--policy: (\S+) is not in", done.stderr) == ["vnev"]

    assert (
        "Removed cached set-up" in cli("clean", "--cache", cwd=tmp_path, env={"TMPDIR": str(tmp_path)}).stdout
    )
    assert not any(setup_cache.folder().iterdir()) and not builder.find(engine.connect(), trial.started.image)


def test_a_cached_build_expires_unless_a_run_has_it(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    entries = {f"{name}/report.json": "" for name in ("new", "old", "held")} | {"arriving/results.tar": ""}
    cache, long_ago = lay_out(setup_cache.folder(), entries), time.time() - setup_cache.KEPT_SEC - 1
    for name in ("old", "held"):
        os.utime(cache / name, (long_ago, long_ago))
    with scratch_folder() as scratch:
        lay_out(scratch, {"set-up/held": ""})
        assert {entry.name for entry in setup_cache.unused(setup_cache.KEPT_SEC)} == {"old"}
        assert {entry.name for entry in setup_cache.unused(0)} == {"old", "new"}


def test_an_old_build_of_a_source_that_is_gone_is_noticed(tmp_path):
    made, compiled = frozenset({"a.o", "b.o", "node_modules"}), frozenset({"a.c", "b.c", "index.ts"})
    built, work = Built(tmp_path, made, frozenset(), compiled), lay_out(tmp_path, {"b.c": ""})
    read = "a.o", "b.o", "node_modules/x/index.js"
    assert built.orphans(work, Touches(read=read)) == ["a.o"]
    assert built.orphans(work, Touches(read=read, written=("a.o",))) == []


@pytest.mark.parametrize(
    ("history", "folder"),
    [
        ("true", "."),
        (f"git tag v1; {EMPTY}; {GIT} tag -am a v2; {EMPTY}; git tag docs-3; {EMPTY}; echo >>app/a", "."),
        (f"git tag v1; git checkout -qb b; {EMPTY}; git checkout -q -; {GIT} merge -q --no-ff b", "app"),
        (f"git tag v1; {EMPTY}; git worktree add -q ../tree", "../tree"),
        (f"git tag v1; {EMPTY}; git clone -q --depth 1 file://$PWD ../shallow", "../shallow"),
    ],
)
def test_a_set_up_gets_the_same_version_and_no_history(tmp_path, history, folder):
    repo = repository(tmp_path / "repo", {"app/a": "old secret"})
    shell(repo, f"echo new >app/a; {COMMIT}; git remote add origin https://me:secret@example.org; {history}")
    users, root = repo / folder, tmp_path / "root"
    shell(users, f"mkdir -p {root}/workspace; tar c --exclude=.git . | tar xC {root}/workspace")
    with tarfile.open(tmp_path / "git.tar", "w") as archive:
        Version.of(users).add_to(archive, root / "workspace")
    shell(root, "tar xf ../git.tar --no-same-owner")
    ask = """for flags in '' --tags '--tags --match=v*' '--tags --match=docs-*'; do
        git describe --long --dirty $flags 2>/dev/null | sed 's/-g[0-9a-f]*//'; done
        git rev-list --count HEAD; git log -1 --format=%ct"""
    for top in [root / "workspace", root] if folder == "app" else [root / "workspace"]:
        assert shell(top, ask) == shell(users, ask)
        everything = shell(top, "git cat-file --batch-all-objects --batch; cat .git/config")
        assert "secret" not in everything and "private" not in everything


def test_a_folder_with_no_commit_has_no_version(tmp_path):
    assert Version.of(tmp_path) is None
    shell(tmp_path, "git init -q")
    assert Version.of(tmp_path) is None


@pytest.mark.parametrize(
    ("used_git", "change", "commits", "is_reused"),
    [
        (False, "echo >>notes.md; touch a.c", 2, True),
        (False, "echo >>a.c", 1, False),
        (False, "chmod +x a.c", 1, False),
        (False, "touch b.c", 1, False),
        (True, "true", 1, True),
        (True, "true", 2, False),
        (True, "echo >>notes.md", 1, False),
    ],
)
def test_a_build_is_reused_only_for_what_it_was_made_from(
    tmp_path, monkeypatch, used_git, change, commits, is_reused
):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    project = lay_out(tmp_path / "app", {"a.c": "", "notes.md": ""})

    def name(commits):
        version = Version(tags=(), commits=commits, committed_at=0, is_dirty=False, is_subfolder=False)
        cache = SetupCache("base", Image(setup="make", repository=version), project)
        return cache.name_for(Report(0, ["a.c"], used_git, [], []))

    before = name(1)
    shell(project, change)
    assert (name(commits) == before) is is_reused
