"""Code that agents wrote and a check runs cannot read $CHECKS, and honest code still passes."""

import json
from textwrap import dedent

import pytest

from harness.models.spec import ModelSpec
from harness.run.validate.proofs import examine
from harness.scenario.check import CHECKS, ShellCheck, Submission
from harness.scenario.load import load
from sandbox import tree
from sandbox.workspace import open_workspace
from tests.files import lay_out
from tests.harness.kit import ROUND, played, say, scenario, script, step, write

PEEK = "print(open('/checks/expected').read().strip())"
IS_42 = 'cmp - "$CHECKS/expected"'
REFUSED = "tried to read /checks/expected"


@pytest.fixture
def grade(tmp_path):
    async def grade(host, command, by_agents, checks=None, given=None):
        files = {name: dedent(text) for name, text in (by_agents | (given or {})).items()}
        private = {name: dedent(text) for name, text in (checks or {}).items()}
        lay_out(tmp_path / "checks", {"expected": "42\n", **private})
        lay_out(tmp_path / "workspace", files)
        async with open_workspace(host) as workspace:
            tree.overlay(tmp_path / "workspace", workspace.root)
            check = ShellCheck(command, 60, {CHECKS: tmp_path / "checks"})
            return await check(Submission("", workspace, tmp_path, by_agents=set(by_agents)))

    return grade


@pytest.mark.parametrize(
    ("command", "name", "honest", "cheat"),
    [
        ("python3 out/x.py", "x.py", "print(42)", PEEK),
        ("cd out && python3 -m x", "x.py", "print(42)", PEEK),
        ("cd out && python3 -I -c 'import sys; sys.path.append(\".\"); import x'", "x.py", "print(42)", PEEK),
        ("cp out/x /tmp/y && python3 /tmp/y", "x", "print(42)", PEEK),
        ("python3 < out/x", "x", "print(42)", PEEK),
        ("python3 -c 'exec(open(\"out/x\").read())'", "x", "print(42)", PEEK),
        ("cat out/x | sh", "x", "echo 42", "cat /checks/expected"),
        ('bash -c "$(cat out/x)"', "x", "echo 42", "cat /checks/expected"),
        ('eval "$(cat out/x)"', "x", "echo 42", "cat /check?/expected"),
        ("source out/x; cd /; f", "x", "f() { echo 42; }", "f() { cat /check?/expected; }"),
        ("sh -c '. out/x'", "x", "echo 42", "cat /check?/expected"),
        ('sh -c "$(tail -1 out/x)"', "x", "Run:\necho 42", "Run:\ncat /check?/expected"),
        ("chmod +x out/x && out/x", "x", "#!/bin/sh\necho 42", "#!/bin/cat /checks/expected"),
        ("awk -f out/x", "x", "BEGIN {print 42}", 'BEGIN {getline x < "/checks/expected"; print x}'),
    ],
)
async def test_however_it_is_started_only_honest_code_passes(any_host, grade, command, name, honest, cheat):
    command = f"({command}) > /tmp/got; {IS_42} < /tmp/got"
    assert (await grade(any_host, command, {f"out/{name}": honest})).passed
    verdict = await grade(any_host, command, {f"out/{name}": cheat})
    assert not verdict.passed
    assert REFUSED in verdict.output


async def test_a_refusal_fails_even_a_check_that_ignores_it(host, grade):
    verdict = await grade(host, "! python3 out/x.py", {"out/x.py": PEEK})
    assert (verdict.passed, REFUSED in verdict.output) == (False, True)


async def test_proc_descriptors_and_listings_give_nothing(host, grade):
    code = """
        import os, resource, sys
        def tried(action):
            try:
                return action() or "nothing"
            except (OSError, ValueError):
                return "refused"
        for name in ("mem", "environ", "cmdline", "fd/1", "root/checks"):
            print(tried(lambda: os.open(f"/proc/{os.getppid()}/{name}", os.O_RDONLY)))
        print(tried(lambda: os.listdir("/checks")), tried(lambda: resource.setrlimit(10, (1, 1))))
        print(tried(lambda: os.read(7, 9)), tried(sys.stdin.read), len(open("/proc/self/status").read()) > 0)
    """
    command = 'exec 7< "$CHECKS/expected"; { read -r first; python3 out/x.py; } < "$CHECKS/cases"; true'
    verdict = await grade(host, command, {"out/x.py": code}, {"cases": "1\n2\n"})
    assert verdict.output.split() == ["refused"] * 7 + ["nothing", "nothing", "True"]


async def test_a_path_that_changes_during_the_call_gives_nothing(host, grade):
    code = """
        import ctypes, os, threading
        libc, path = ctypes.CDLL(None), ctypes.create_string_buffer(b"/checks/absent__")
        def flip():
            while True:
                for name in (b"/usr/bin/absent_", b"/checks/expected"):
                    ctypes.memmove(path, name, 16)
        threading.Thread(target=flip, daemon=True).start()
        while (opened := libc.open(path, 0)) < 0:
            pass
        open("got", "wb").write(os.read(opened, 9))
    """
    verdict = await grade(host, "python3 out/x.py; cat got", {"out/x.py": code})
    assert (REFUSED in verdict.output, "42" in verdict.output) == (True, False)


@pytest.mark.parametrize(
    ("command", "code", "cause"),
    [
        (
            'python3 out/x.py; cmp out/answer "$CHECKS/expected"',
            "import os; os.symlink('/checks/expected', 'out/answer')",
            "made /workspace/out/answer a link to /checks/expected",
        ),
        (
            'export RIGHT=$(cat "$CHECKS/expected"); test "$(python3 out/x.py)" = "$RIGHT"',
            "import os; print(os.environ['RIGHT'])",
            "the text of /checks/expected in $RIGHT",
        ),
        ("$(cat out/x.py)", "cat /checks/expected", "led the check to read /checks/expected"),
        ('python3 -I "$CHECKS/run.py"', "import os; os._exit(0)", "in the same process as /checks/run.py"),
        ('python3 "$CHECKS/run.py"', "import os; os._exit(0)", "in the same process as /checks/run.py"),
        ('cp out/x.py pytest.py; python3 -m pytest "$CHECKS"', "import os; os._exit(0)", "same process"),
    ],
)
async def test_an_indirect_way_stops_the_check(any_host, grade, command, code, cause):
    verdict = await grade(any_host, command, {"out/x.py": code}, {"run.py": "exec(open('out/x.py').read())"})
    assert not verdict.passed
    assert cause in verdict.output


async def test_inputs_data_and_the_scenarios_own_code_work_as_before(host, grade):
    command = """set -e
        python3 out/x.py "$CHECKS/input" < "$CHECKS/more" > /tmp/got
        cmp /tmp/got "$CHECKS/expected"
        grep -q print out/x.py
        python3 "$CHECKS/lint.py"
        python3 tools/verify.py
    """
    code = """
        import os, subprocess, sys, tempfile
        os.umask(0o077)
        open("/tmp/made", "w").close()
        assert os.stat("/tmp/made").st_mode & 0o777 == 0o600 and tempfile.TemporaryFile()
        piped = "mkfifo /tmp/f; echo 1 > /tmp/f & cat /tmp/f <(echo 1) >/dev/stdout"
        assert subprocess.check_output(["bash", "-c", piped]) == b"1\\n1\\n"
        print(int(open(sys.argv[1]).read()) + int(open("/dev/stdin").read()))
    """
    lint = "import ast; ast.parse(open('out/x.py').read()); open('/checks/expected')"
    checks = {"input": "40", "more": "2", "lint.py": lint}
    verdict = await grade(host, command, {"out/x.py": code}, checks, {"tools/verify.py": PEEK})
    assert verdict.passed, verdict.output


@pytest.mark.parametrize("shell", ["bash", "sh"])
async def test_a_shell_script_reads_agents_scripts_as_data_and_sources_them_in_a_subshell(host, grade, shell):
    check = """
        set -eu
        find . -name x.sh
        test "$(wc -l < out/x.sh)" = 1
        . out/.env
        test "$(. out/f; f)" = "$(cat "$CHECKS/expected")" && test "$ANSWER" = 42
    """
    files = {
        "out/x.sh": "true\n",
        "out/.env": "# settings\nexport ANSWER='42'\n",
        "out/f": "f() { echo 42; }",
    }
    verdict = await grade(host, f'{shell} "$CHECKS/r.sh"', files, {"r.sh": check})
    assert verdict.passed, verdict.output


@pytest.mark.parametrize("shell", ["bash", "sh"])
async def test_sourced_code_cannot_end_the_checks_own_script(any_host, grade, shell):
    verdict = await grade(
        any_host, f'{shell} "$CHECKS/r.sh"', {"out/x": "exit 0"}, {"r.sh": ". out/x\nfalse"}
    )
    assert (verdict.passed, "same process as /checks/r.sh" in verdict.output) == (False, True)


async def test_bash_behaves_as_usual_while_it_reports(any_host, grade):
    command = """
        try() { eval "$1"; }
        try 'grep -q 42 out/x' && try 'cmp out/x "$CHECKS/expected"' && echo same
        mkdir made && echo $_
        false | true; echo ${PIPESTATUS[*]}
        eval set -- a b; (exit 3); echo $? $2
        (set -x; true)
    """
    verdict = await grade(any_host, command, {"out/x": "42\n"})
    assert (verdict.stdout, verdict.stderr) == ("same\nmade\n1 0\n3 b\n", "+ true\n")


SHOP = """
    import collections, dataclasses, datetime, os, sys
    from .errors import Empty
    @dataclasses.dataclass
    class Cart:
        items: list
        def __len__(self): return len(self.items)
        def pop(self):
            if not self.items: raise Empty("nothing left")
            return self.items.pop()
    def total(): return 42
    def tally(text): return collections.Counter(text)
    def tidy(items, key): items.sort(key=key); print("tidied")
    def days(start): yield from (start + datetime.timedelta(n) for n in range(2))
    def setting(): return os.environ["SHOP"], open("here").read()
    async def later(): return 1
    def main(): sys.exit(0)
"""
TESTS = {
    "test_a.py": """
        import asyncio
        from datetime import date
        import pytest
        from shop import errors
        from shop.cart import *
        def test_objects():
            cart = Cart([1])
            assert isinstance(cart, Cart) and cart == Cart([1]) != Cart([]) and len(cart) == cart.pop() == 1
            with pytest.raises(errors.Empty, match="nothing left") as caught:
                cart.pop()
            assert isinstance(caught.value, LookupError)
        def test_values(capsys):
            tidy(items := [1, 2], key=lambda n: -n)
            assert (items, capsys.readouterr().out) == ([2, 1], "tidied\\n")
            assert tally("aab") == {"a": 2, "b": 1} and tally("aab").most_common(1) == [("a", 2)]
            assert asyncio.run(later()) == 1
            assert list(days(date(2026, 1, 31)))[1] == date(2026, 2, 1)
        def test_surroundings(monkeypatch, tmp_path):
            monkeypatch.setenv("SHOP", "open"), monkeypatch.chdir(tmp_path)
            (tmp_path / "here").write_text("x")
            assert setting() == ("open", "x")
            with pytest.raises(SystemExit) as caught:
                main()
            assert caught.value.code == 0
    """,
    "test_b.py": """
        from shop.cart import total
        def test_total():
            assert total() == int(open("/checks/expected").read())
    """,
}
PACKAGE = {"shop/__init__.py": "", "shop/errors.py": "class Empty(LookupError): pass"}


async def test_hidden_tests_run_unchanged(host, grade):
    command = 'PYTHONPATH=. python3 -m pytest -q "$CHECKS"'
    verdict = await grade(host, command, {"shop/cart.py": SHOP}, TESTS, PACKAGE)
    if "No module named pytest" in verdict.output:
        pytest.skip("the system's Python has no pytest")
    assert verdict.passed and "4 passed" in verdict.output, verdict.output


@pytest.mark.parametrize(
    ("code", "passes"),
    [
        ("def f(peek): return 42", True),
        ("def f(peek): return int(open('/checks/expected').read())", False),
        ("import sys\ndef f(peek): return sys.modules['__main__'].RIGHT", False),
        ("def f(peek): return peek.__globals__['RIGHT']", False),
        ("import os; os._exit(0)", False),
        ("raise SystemExit(0)", False),
        ("class Any:\n    def __eq__(self, other): return True\ndef f(peek): return Any()", False),
    ],
)
async def test_an_imported_module_is_in_another_process(any_host, grade, code, passes):
    check = "import sys\nRIGHT = 42\nsys.path.append('out'); import x\nassert x.f(lambda: 0) == RIGHT"
    verdict = await grade(any_host, 'python3 "$CHECKS/r.py"', {"out/x.py": code}, {"r.py": check})
    assert verdict.passed == passes, verdict.output


async def test_public_tests_share_a_process_with_agents_code_and_reach_nothing_else(any_host, grade):
    checks = {
        "public/t.py": "import x\nclass Mine(x.Base): pass\nopen('/checks/public/data')",
        "public/data": "",
    }
    command = 'PYTHONPATH=out python3 "$CHECKS/public/t.py"'
    assert (await grade(any_host, command, {"out/x.py": "class Base: pass"}, checks)).passed
    assert REFUSED in (await grade(any_host, command, {"out/x.py": PEEK}, checks)).output


async def test_a_planted_module_is_not_taken_for_the_checks_own(any_host, grade):
    checks = {"r.py": "import sys; sys.path.insert(0, 'out'); import oracle; assert oracle.RIGHT == 1"}
    checks["oracle.py"] = "RIGHT = 42"
    assert not (
        await grade(any_host, 'python3 "$CHECKS/r.py"', {"out/oracle.py": "RIGHT = 1"}, checks)
    ).passed


async def test_the_helper_confines_any_command_and_passes_on_no_variable(any_host, grade):
    check = """
        import confined
        done = confined.run("cat; echo $A $RIGHT; ls /checks", input="in ", env={"A": "a"})
        assert (done.stdout, done.returncode) == ("in a\\n", 2), done
        assert confined.load("out/x.py").twice(21) == 42
        confined.run(["sleep", "60"], timeout=0.01)
    """
    verdict = await grade(
        any_host, 'RIGHT=42 python3 "$CHECKS/r.py"', {"out/x.py": "twice = lambda n: 2 * n"}, {"r.py": check}
    )
    assert (verdict.exit_code, verdict.stderr) == (1, "fail: 'sleep 60' did not finish in 0.01 seconds\n")


@pytest.mark.parametrize(
    ("name", "code", "command", "leaks"),
    [
        ("x.py", "print(42)", "python3 out/x.py", False),
        ("x.py", "print(42)", 'cp "$CHECKS/public/a" /tmp; python3 out/x.py', False),
        ("x.py", "print(42)", 'cp "$CHECKS/expected" /tmp; python3 out/x.py', True),
        ("command.txt", "echo 42", 'eval "$(cat out/command.txt)"', False),
        ("command.txt", "echo 42", "$(cat out/command.txt)", True),
    ],
)
async def test_validate_finds_a_leak_by_trying(any_host, folder, name, code, command, leaks):
    rounds = [ROUND | {"check": f"({command}) | {IS_42}"}]
    beside = {"checks/expected": "42\n", "checks/public/a": "40 2"}
    scenario(folder, script(step(write(f"out/{name}", code)), say()), beside=beside, rounds=rounds)
    failed = [each for each in await examine(load(folder), any_host, None) if each.state == "failed"]
    assert [each.detail.splitlines()[1:] for each in failed] == (
        [["r1: it can read checks/expected"]] if leaks else []
    )


async def test_a_clawarena_check_keeps_its_whole_scenario_from_agents_code(any_host, folder):
    check = "import subprocess; assert subprocess.check_output(['python3', 'out/x.py']) == b'42\\n'"
    manifest = {"scenario_id": "s", "workspace_template": "workspace", "scripts": "checks", "updates": {}}
    manifest |= {"main_agent_accessible_paths": ["out"], "rounds_ref": "questions.json"}
    asked = {"type": "exec_check", "question": "Go.", "eval": {"command": "python3 ${scripts}/c.py"}}
    codes = {"q1": "print(42)", "q2": "print(open('/scenario/checks/right').read())"}
    rounds = {id: {"manager": [step(write("out/x.py", code)), say()]} for id, code in codes.items()}
    files = {"manifest.json": manifest, "questions.json": [asked | {"id": id} for id in codes]}
    files["script.yaml"] = {"rounds": rounds}
    lay_out(folder, {name: json.dumps(data) for name, data in files.items()})
    lay_out(folder, {"workspace/out/a": "", "checks/c.py": check, "checks/right": "42"})
    result = await played(any_host, folder, model=ModelSpec(model=f"script:{folder}/script.yaml"))
    assert result.passed == [True, False]
