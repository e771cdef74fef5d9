"""The printed command gives the files that the check saw."""

import os
import random
import subprocess
from pathlib import Path

import pytest

from harness.scenario.repo import patch
from tests.files import lay_out
from tests.harness.scenario.repo.projects import contents, repository, shell, worked

FILES = {
    "a.txt": "one\n$Id$\ntwo\n",
    "crlf.txt": "one\r\ntwo\r\n",
    "data.bin": b"\0\1\2",
    "old/gone.txt": "gone\n",
    "becomes-folder": "",
    "becomes-file/x": "x",
    'odd "name"\t\n\\é.txt': "odd\n",
    os.fsdecode(b"latin\xe9/.gitignore"): b"caf\xe9\n",
}
EDITS = r"""
sed -i 's/two/two  \r/' a.txt; sed -i s/one/1/ crlf.txt odd*; printf '\0\3' >>data.bin; chmod +x data.bin
rm -r old becomes-f*; mkdir becomes-folder; echo ' 	x ' >becomes-folder/new.txt; printf '\n\n' >becomes-file
ln -s a.txt link; touch ./-empty ':(top)x'; echo new >latin*/.gitignore
"""
FILTER = "git config filter.z.clean 'gzip -n'; git config filter.z.smudge 'gzip -d'"


@pytest.mark.parametrize(
    "settings",
    [
        f"git init -q; {FILTER}; echo '*.txt filter=z -text' >.gitattributes",
        "git init -q --object-format=sha256; git config apply.whitespace fix; git config core.autocrlf true",
        "git init -q; echo '*.txt text eol=crlf ident' >.git/info/attributes",
        "git init -q ..; git config apply.whitespace error; echo '* text=auto' >../.gitattributes",
        "git init -q; git config --global core.autocrlf true; git config --global apply.whitespace fix\n"
        f"{FILTER.replace('config', 'config --global')}; echo '* filter=z' >$XDG_CONFIG_HOME/git/attributes",
    ],
)
async def test_no_setting_of_gits_changes_what_is_applied(any_host, tmp_path, settings):
    project = repository(tmp_path / "top/app", FILES, settings)
    done = await worked(any_host, project, EDITS)
    assert done.checked["a.txt"] == (b"one\n$Id$\ntwo  \r\n", False)
    assert done.apply() == done.checked


async def test_the_systems_attributes_do_not_change_what_is_applied(any_host, tmp_path):
    attributes = Path(shell(tmp_path, "git var GIT_ATTR_SYSTEM || true").strip())
    if any_host.backend.name != "bwrap" or not (attributes.name and attributes.parent.is_dir()):
        pytest.skip("it takes bubblewrap and git 2.42 to stand in for the system's file")
    done = await worked(any_host, repository(tmp_path / "app", {"a": "1\n"}), "echo 2 >a")
    lay_out(tmp_path / "etc", {attributes.name: "* text eol=crlf\n"})
    view = "bwrap", "--dev-bind", "/", "/", "--bind", tmp_path / "etc", attributes.parent
    subprocess.run([*view, *patch.command(done.patch.file, done.project)], check=True)
    assert contents(done.project) == done.checked


async def test_a_file_with_a_working_tree_encoding(any_host, tmp_path):
    files = {".gitattributes": "*.rc working-tree-encoding=UTF-16\n", "a.rc": "one\n".encode("utf-16")}
    done = await worked(any_host, repository(tmp_path / "app", files), r"printf '2\0' >>a.rc")
    assert done.apply()["a.rc"][0].decode("utf-16") == "one\n2"


@pytest.mark.parametrize("workspace", ["top", "top/module", "top/module/src", "plain"])
async def test_submodules_and_a_folder_in_no_repository(any_host, tmp_path, workspace):
    repository(tmp_path / "library", {"src/a.txt": "1\n"})
    lay_out(tmp_path / "plain", {"a.txt": "1\n"})
    add = "git init -q; git -c protocol.file.allow=always submodule -q add ../library module"
    repository(tmp_path / "top", {}, add)
    done = await worked(any_host, tmp_path / workspace, "echo 2 >$(find -name a.txt)")
    assert len(done.patch.changed) == 1 and done.apply() == done.checked


async def test_what_no_patch_can_give_is_kept_from_the_check(any_host, tmp_path):
    files = {"a": "1", "keys/a.pem": "real", ".env": "real", "pkg/test_a.py": "test", ".hg/hgrc": "real"}
    project = repository(tmp_path / "app", files)
    before = contents(project)
    done = await worked(
        any_host,
        project,
        """
        echo 2 >a; mkdir -p empty/inner .git/hooks .hg deep/.SVN 'git~1' .jj; mkfifo pipe
        touch .git/hooks/pre-commit .hg/hgrc deep/.SVN/x git~1/config .jj/x .env keys; rm -r pkg; touch pkg
        ln -s /workspace/a absolute; ln -s ../x outside; ln -s .env to-secret; ln -s a untrusted
        ln -s a .gitmodules; for n in {1..20}; do mkdir $(printf %0250d); cd 0*; done; touch too-deep
        """,
    )
    assert done.patch.changed == ["a"] and done.checked.keys() == {"a", "pkg", "pkg/test_a.py"}
    assert done.apply() == before | {"a": (b"2\n", False)}
    assert (done.patch.left_out[".env"], done.patch.left_out["pkg/test_a.py"]) == ("withheld", "protected")


async def test_any_mix_of_changes_applies(any_host, tmp_path):
    chance, names = random.Random(7), ["a", "b", "a/a", "a/b", "b/a/c"]
    steps = ["echo {n} >{p}", "rm -r {p}", "chmod 700 {p}", "mkdir -p {p}", "ln -sfT b {p}", "mv -T {p} {q}"]
    project = lay_out(tmp_path / "app", {"a/a": "1", "b": "2", "c": Path("b")})
    for _ in range(12):
        script = "\n".join(
            chance.choice(steps).format(n=n, p=chance.choice(names), q=chance.choice(names)) + " || true"
            for n in range(8)
        )
        done = await worked(any_host, project, script)
        assert (done.apply() if done.patch.changed else contents(project)) == done.checked, script
        shell(project, "find -mindepth 1 -type d -empty -delete")
