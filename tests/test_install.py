"""The built package works outside the checkout."""

import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from sandbox import tree
from tests.harness.kit import Played, bash, cli, say, scenario, script, step

ROOT = Path(__file__).parents[1]
UV = str(Path(sys.executable).with_name("uv"))


@pytest.mark.slow
def test_the_wheel_runs_a_bundled_scenario(tmp_path, any_host):
    def call(*command):
        return subprocess.run(command, check=True, capture_output=True, text=True, cwd=tmp_path).stdout

    call(UV, "build", "--out-dir", "dist", ROOT)  # the wheel is built from the source archive
    call(UV, "venv", "--python", sys.executable, "env")
    call(
        UV,
        "pip",
        "install",
        "--python",
        "env",
        "--no-deps",
        "--compile-bytecode",
        *(tmp_path / "dist").glob("*.whl"),
    )
    # Only the dependencies are borrowed. A folder in a .pth file does not bring its own .pth files.
    site = next((tmp_path / "env/lib").glob("*/site-packages"))
    (site / "dependencies.pth").write_text(sysconfig.get_path("purelib"))

    flags = "--sandbox", any_host.backend.name, "--json", "--out", "run"
    done = cli("run", "scenarios/eng_01", *flags, cwd=tmp_path, command=[tmp_path / "env/bin/harness"])
    assert (done.returncode, done.json["scores"]["tcr"]) == (0, 1)
    # Installing has compiled the scenario's own Python files, and that must not show in its workspace.
    [listed] = Played(tmp_path / "run").events("workspace_listed")
    assert any((site / "harness/bundled/eng_01/workspace").rglob("*.pyc"))
    assert not any(path.endswith(".pyc") for path in listed.sizes)
    recipe = call(
        tmp_path / "env/bin/python",
        "-c",
        "from sandbox import builder; builder.tag(); print(builder.RECIPE)",
    )
    assert Path(recipe.strip()) == site / "sandbox/containers"
    assert {each.name for each in site.glob("[a-z]*/") if not each.suffix} == {
        "harness",
        "sandbox",
        "scoring",
    }


def test_an_installation_under_usr_shows_an_agent_no_answers(tmp_path, backend):
    if backend == "docker":
        pytest.skip("a container mounts none of the host's system")
    site, mounted_at = tmp_path / "site", "/usr/local/share"
    for package in ("harness", "sandbox", "scoring"):
        shutil.copytree(ROOT / package, site / package)
    shutil.copytree(ROOT / "scenarios/law_01", site / "harness/bundled/law_01")
    tree.open_to_all(site)
    search = bash(f"cd {mounted_at}; find harness/{{trial.py,bundled,scenario/generated}} -type f")
    scenario(tmp_path / "scenario", script(step(search), say()))
    # In a mount namespace of its own, so the machine's /usr stays as it is.
    installed = ["bwrap", "--dev-bind", "/", "/", "--ro-bind", site, mounted_at, sys.executable]
    arguments = "-m", "harness", "run", "scenario", "--sandbox", "bwrap", "--out", "run"
    cli(*arguments, cwd=tmp_path, command=installed, env={"PYTHONPATH": mounted_at})
    assert Played(tmp_path / "run").results("Bash")[0].text == "harness/trial.py"
