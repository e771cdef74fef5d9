"""Work on the user's own folder with no check, or with no task, by an agent of the user's."""

import asyncio
import io
import json
import subprocess
import sys
from contextlib import asynccontextmanager
from pathlib import Path

import pytest

from harness import api
from harness.base.errors import AgentError
from harness.cli.own_flags import _current_folder
from harness.models.base import Reply, Usage
from harness.run.agents.program import Adapter
from harness.team.agent import FinalReply
from tests.files import lay_out
from tests.harness.analysis.report.test_page import parsed, trial_in

FILES = {"src/a.py": "A = 1\n", "tests/test_a.py": "assert True\n"}


@pytest.fixture
def run(tmp_path, any_host, monkeypatch):
    """Runs a program that edits a test, and then does as `ending` says."""
    project = lay_out(tmp_path / "project", FILES)

    async def run(ending=None, task="Add a test.", check=None, **options):
        @asynccontextmanager
        async def open(team, project):
            async def work(prompt):
                fixer = await team.start("fixer", prompt, ["Bash"])
                await fixer.call("Bash", {"command": "echo 'assert 2' >> tests/test_a.py; echo B > src/b.py"})
                await (ending(team) if ending else fixer.stop())
                return FinalReply("Done.")

            yield work

        monkeypatch.setattr("harness.run.agents.codex.ADAPTER", Adapter(open))
        options = {"agent": "codex", "sandbox": any_host.backend.name, "out": tmp_path / "run"} | options
        return await api.run_async(api.OwnTask(project, task, check), **options)

    return run


@pytest.fixture
def terminal(monkeypatch):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    return lambda: [monkeypatch.setattr(f"sys.{name}", Terminal()) for name in ("stdin", "stdout")]


async def test_work_with_no_check_claims_no_pass_anywhere(run, tmp_path, any_host):
    with pytest.raises(api.InputError, match="tests nothing"):
        await run(min={"tcr": 1})
    result = await run(junit=tmp_path / "junit.xml")

    [trial] = result.trials
    assert [result.scores[name] for name in ("tcr", "sms", "lps")] == [None] * 3 and result.scores["tpp"] == 1
    assert (result.published_scores["sms"], result.full_pass_rate, trial.rounds[0].passed) == (None,) * 3
    assert result.passed and not result.gates and "<testcase" not in (tmp_path / "junit.xml").read_text()
    assert "+assert 2" in Path(trial.patch).read_text()
    assert trial_in(parsed(api.report(result.run)), "project").select_one(".outcome").text == "not graded"
    assert api.compare(result.run).ranking == {"codex": None}
    api.export(result.run, format="atif", out=(atif := io.BytesIO()))
    assert json.loads(atif.getvalue())["extra"]["rounds"] == [{"id": "task", "passed": None, "score": None}]
    options = {"sandbox": any_host.backend.name, "markdown": tmp_path / "audit.md"}
    assert (await api.audit_async(result.run, verify=True, **options)).verified
    told = (tmp_path / "audit.md").read_text()
    assert "the calls and files are the same" in told and "passed" not in told


async def test_a_session_obeys_only_the_limits_that_were_set_and_keeps_its_patch(run, terminal):
    async def spend(team):
        assert team.settings.is_interactive and team.settings.budget.seconds > 86_400
        for _ in range(3):
            async with team.manager.model_call() as note:
                note(Reply(usage=Usage(input_tokens=40_000_000)), "some-model")

    with pytest.raises(api.InputError, match="no terminal"):
        await run(task=None)
    terminal()
    result = await run(spend, task=None, budget={"turns": 2})

    assert "2 turns" in result.trials[0].rounds[0].limit and not result.passed
    assert "src/b.py" in Path(result.trials[0].patch).read_text()


@pytest.mark.parametrize("how", ["crash", "interrupt"])
async def test_a_session_that_ends_badly_keeps_its_patch(run, terminal, tmp_path, how):
    async def end(team):
        if how == "crash":
            raise AgentError("It crashed.")
        session.cancel()
        await asyncio.Event().wait()

    terminal()
    await asyncio.wait([session := asyncio.create_task(run(end, task=None, check="true"))])

    [trial] = api.load(tmp_path / "run").trials
    assert "passed before the work" in trial.notes[0]
    assert trial.status != "scored" and "src/b.py" in Path(trial.patch).read_text()


def test_a_second_signal_waits_for_a_session_to_be_saved():
    program = """if True:
        import asyncio, os, signal
        from harness.base.interrupts import interruptibly, saving_work, slow_step

        async def session():
            await slow_step(os.getpid)  # as in a run, the main thread is waiting by the time that work begins
            with saving_work():
                try:
                    os.kill(os.getpid(), signal.SIGHUP)
                    await asyncio.Event().wait()
                finally:
                    os.kill(os.getpid(), signal.SIGINT)
                    await asyncio.sleep(0.3)
                    print("saved", flush=True)

        signal.signal(signal.SIGHUP, signal.SIG_DFL)  # `nohup` would pass it on as ignored
        interruptibly(session())
    """
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, timeout=120)
    assert done.stdout == b"saved\n"


def test_a_home_folder_is_not_taken_for_the_project(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(lay_out(tmp_path / "home", {"project/a": ""})))
    for folder in (tmp_path / "home", tmp_path):
        monkeypatch.chdir(folder)
        with pytest.raises(api.InputError, match="home folder"):
            _current_folder()
    monkeypatch.chdir(tmp_path / "home/project")
    assert _current_folder() == "."
