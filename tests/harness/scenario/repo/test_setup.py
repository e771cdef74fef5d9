"""What a set-up command builds in the workspace, and what it learns from git."""

import json
import os
import re
import shutil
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
from harness.scenario.check import ShellCheck, Submission
from harness.scenario.testrun.baseline import Baseline
from harness.scenario.testrun.grade import Grader
from harness.scenario.version import Version
from harness.spec.scenario import Scenario
from sandbox import builder, derive, engine, setup_cache, tree
from sandbox.image import Image
from sandbox.leftovers import scratch_folder
from sandbox.setup_cache import Report, SetupCache
from sandbox.tools import Touches
from sandbox.workspace import open_workspace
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


@pytest.mark.slow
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


TWO_LIBRARIES = {
    "a.c": '#include "shared.h"\n#include "own.h"\nint a(void) { return OWN; }\n',
    "impl.c": '#include "outer.h"\nint b(void) { return SHARED; }\n',
    "c.c": "int c(void) { return 0; }\n",
    "outer.h": '#include "shared.h"\n',
    "shared.h": "#define SHARED 0\n",
    "own.h": "#define OWN 1\n",
    "limit.txt.in": "0\n",
    "notes.md": "",
    "Makefile": "all: liba.so libb.so libc.so limit.txt\nliba.so: a.c\nlibb.so: impl.c\nlibc.so: c.c\n"
    "%.so:\n\tcc -shared -fPIC -o $@ $^\nlimit.txt: limit.txt.in\n\tcp $< $@\n",
    "tests/all.py": "from ctypes import CDLL\nopen('c.c'), open('limit.txt')\n"
    "raise SystemExit(sum(CDLL(f'./lib{name}.so')[name]() for name in 'abc'))\n",
}


@pytest.mark.skipif(not shutil.which("cc"), reason="there is no C compiler")
async def test_no_work_passes_on_an_old_build_of_a_source_that_it_changed(tmp_path, hosts):
    if isinstance(hosts["bwrap"], Exception):
        pytest.skip("only bubblewrap has this machine's compiler")
    made = frozenset({"liba.so", "libb.so", "libc.so", "limit.txt"})
    built = Built(lay_out(tmp_path / "built", TWO_LIBRARIES), made, frozenset(), frozenset(TWO_LIBRARIES))
    shell(built.workspace, "make -s")

    async def verdict(change, check="make -s liba.so && python3 tests/all.py"):
        async with open_workspace(hosts["bwrap"]) as workspace:
            tree.overlay(built.workspace, workspace.root)
            shell(workspace.root, f"echo '#define OWN 0' >own.h; echo >>notes.md; {change}")
            scenario = Scenario.model_validate(
                {"format": 1, "id": "two", "rounds": [{"id": "task", "prompt": "Mend it.", "check": check}]}
            )
            grader = Grader(scenario, built.workspace, Baseline(), built)
            shell_check = ShellCheck(check, 60, {}, prepare=built.outdate)
            return await grader.grade(shell_check, Submission("", workspace, Path()))

    assert (await verdict("true")).passed
    broken = await verdict("echo broken >impl.c; sed -i s/0/1/ shared.h c.c limit.txt.in")
    assert broken.exit_code == 0 and not broken.passed
    changed = re.findall(r"(\S+) was changed", broken.output.partition("\n")[0])
    assert changed == ["c.c", "impl.c", "limit.txt.in", "shared.h"]
    assert (await verdict("echo >>impl.c", "make -s && python3 tests/all.py")).passed
    failed = await verdict("echo >>impl.c", "python3 tests/all.py")
    assert failed.exit_code == 1 and "may not have seen the work: impl.c was changed" in failed.output


def test_a_source_whose_old_build_the_first_check_used_is_found(tmp_path):
    sources = frozenset({"a.c", "b.c", "later.c"})
    built = Built(tmp_path, frozenset({"a.so", "libb.so"}), frozenset(), sources)
    touches = Touches(read=("a.c", "a.so", "libb.so"), written=("a.so",))
    assert built.not_compiled_again(touches, sources) == ["b.c"]


def test_an_old_build_of_a_source_that_is_gone_is_noticed(tmp_path):
    sources = dict.fromkeys(("a.c", "b.c", "index.ts"), "text")
    made, before = frozenset({"a.o", "b.o", "node_modules"}), lay_out(tmp_path / "before", sources)
    built, work = Built(before, made, frozenset(), frozenset(sources)), lay_out(tmp_path, {"b.c": "text"})
    read = "a.o", "b.o", "node_modules/x/index.js"
    [fault] = built.stale(work, Touches(read=read))
    assert fault == "the check used a.o, which the set-up built from a file that is now gone"
    assert not list(built.stale(work, Touches(read=read, written=("a.o",))))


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
