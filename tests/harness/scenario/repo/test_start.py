"""Whether a check can start is decided by what happened in it, and not by what it printed."""

import shutil

import pytest

from harness.base.errors import InputError
from tests.harness.scenario.repo.checked import Checked

PYTEST, UNITTEST = "python3 -m pytest -q", "python3 -m unittest -q"
LATE = "import unittest\nclass T(unittest.TestCase):\n    def test_a(self):\n        import absent\n"
WORDS = """ModuleNotFoundError: No module named 'absent'
Cannot find module 'absent'
python3: No module named absent"""


@pytest.fixture
def task(hosts, tmp_path):
    if isinstance(hosts["docker"], Exception):
        pytest.skip("there is no engine")
    return Checked(hosts["docker"], tmp_path)


@pytest.mark.parametrize(
    ("files", "check"),
    [
        ({"test_a.py": "import absent"}, PYTEST),
        ({"conftest.py": "import absent"}, PYTEST),
        ({"test_a.py": "import absent"}, UNITTEST),
        ({"test_a.py": LATE}, UNITTEST),
        ({"a.py": "import absent"}, "python3 a.py"),
        ({"a.py": ""}, "python3 b.py"),
        ({"a.py": ""}, "python3 -m absent"),
    ],
)
async def test_a_missing_dependency_stops_the_run_though_nothing_is_printed(task, files, check):
    with pytest.raises(InputError, match="cannot start"):
        await task.begin(files, f"{check} >/dev/null 2>&1")


async def test_a_check_that_selects_no_test_is_told_so(task):
    with pytest.raises(InputError, match="pytest found no test to run"):
        await task.begin({"test_a.py": "def test_a():\n    assert False"}, f"{PYTEST} -k other")


@pytest.mark.skipif(not shutil.which("node", path="/usr/bin"), reason="there is no Node")
@pytest.mark.parametrize("files", [{"a.js": "require('absent')"}, {"a.mjs": "import 'absent'"}])
async def test_a_missing_node_package_stops_the_run(hosts, tmp_path, files):
    if isinstance(hosts["bwrap"], Exception):
        pytest.skip("only bubblewrap has this machine's Node")
    with pytest.raises(InputError, match="cannot start"):
        await Checked(hosts["bwrap"], tmp_path).begin(files, "node a.* 2>/dev/null")


async def test_tests_that_run_on_the_images_copy_of_the_project_prove_nothing(task, tmp_path):
    tests = {"test_a.py": "def test_a():\n    import pip\n    assert pip.__version__"}
    named = {"pyproject.toml": "[project]\nname = 'Pip'"}
    with pytest.raises(InputError, match="tests the pip that is installed"):
        await Checked(task.host, tmp_path / "a").begin(tests | {"src/pip.py": ""}, f"{PYTEST} && test -s a")
    with pytest.raises(InputError, match="tests the pip that is installed"):
        await Checked(task.host, tmp_path / "b").begin(
            {"test_pip.py": tests["test_a.py"]}, f"{PYTEST} && false"
        )
    await task.begin(tests | named, f"test -s a && {PYTEST}")
    assert "ran on the image's pip" in (await task.verdict({"a": "Done."})).output


async def test_words_about_a_missing_module_and_an_optional_import_stop_nothing(task):
    test = (
        f"try:\n    import absent\nexcept ImportError:\n    pass\ndef test_a():\n    assert print({WORDS!r})"
    )
    await task.begin({"test_a.py": test}, PYTEST)
    assert "(pytest): 1 failed" in task.said[-1]
