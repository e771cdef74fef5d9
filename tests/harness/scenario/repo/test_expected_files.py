import pytest

from harness.scenario.repo.expected_files import ExpectedFiles, as_folders
from sandbox.tools import Touches
from tests.files import lay_out


@pytest.mark.parametrize(
    ("path", "test", "code", "task", "is_protected"),
    [
        ("testdata/a.any", "", "", "", True),
        ("out/golden/a.any", "", "", "Match out/golden/a.any", True),
        ("data/answer.txt", "import calc; open('data/answer.txt')", "", "", True),
        ("samples/1.json", "import calc; Path('samples').glob('*')", "", "", True),
        ("answer.txt", "import subprocess; open('answer.txt')", "", "", True),
        ("snapshots/a.any", "", "", "", True),
        ("compared.any", "", "", "", True),
        ("a.stdout", "import calc; check('a.stdout')", "", "", True),
        ("a.sql", "import calc; assert calc.sql() == open('a.sql').read()", "", "", True),
        ("pkg/a.txt", "import calc; self.assertEqual(calc.f(), Path('pkg/a.txt').read_text())", "", "", True),
        ("a.dot", "import calc\nwith open('a.dot') as file:\n    expected = file.read()", "", "", True),
        # The code's own data, a test of the data itself, and a file that the task is about.
        ("rates.json", "import calc; open('rates.json')", "open('rates.json')", "", False),
        ("locale/en.json", "import calc; Path('locale')", "open(f'locale/{name}.json')", "", False),
        ("fixtures/users.json", "", "load('users.json')", "", False),
        ("approved.html", "", "render('approved.html')", "", False),
        ("pkg/table.csv", "import calc; open('pkg/table.csv')", "", "", False),
        ("query.sql", "import calc; assert calc.run(open('query.sql').read()) == 3", "", "", False),
        ("config.json", "import json; open('config.json')", "", "", False),
        ("config.json", "import calc; open('config.json')", "", "Mend config.json.", False),
        ("CHANGELOG.md", "import calc; open('CHANGELOG.md')", "", "", False),
        ("expected_value.py", "import calc, expected_value", "", "", False),
    ],
)
def test_the_tests_data_is_told_from_data_that_may_be_the_fault(
    tmp_path, path, test, code, task, is_protected
):
    files = {path: "", "test_it.py": test, "calc.py": code, "pkg/__init__.py": ""}
    lay_out(tmp_path, files)
    touches, check = Touches(read=(path, "test_it.py", "calc.py")), "./it | diff - compared.any"
    found = ExpectedFiles(tmp_path, files, touches, check, task, "test_it.py".__eq__).find()
    assert found == ([path] if is_protected else [])


def test_data_is_found_though_the_code_that_its_test_imports_is_yet_to_be_written(tmp_path):
    files = {"cases/1.txt": "", "notes/1.txt": "", "test_it.py": "import calc; open(f'cases/{n}.txt')"}
    lay_out(tmp_path, files)
    found = ExpectedFiles(tmp_path, files, Touches(read=("test_it.py",)), "", "", "test_it.py".__eq__, False)
    assert found.find() == ["cases/1.txt"]


def test_a_folder_stands_for_its_files_only_if_all_are_chosen():
    chosen = ["a/1", "a/b/2", "c/3", "4"]
    assert as_folders(chosen, [*chosen, "c/code.py"]) == ["4", "a", "c/3"]
