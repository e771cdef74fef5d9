"""`api.confine`, used as a framework would use it."""

import asyncio
import inspect
import io
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import api
from tests.files import lay_out

FILES = {"src/a.txt": "alpha\n", "docs/b.txt": "beta\n", "docs/c.txt": "gamma\n"}


@pytest.fixture
def confine(tmp_path, any_host):
    project, where = lay_out(tmp_path / "project", FILES), {"out": tmp_path / "run"}
    task = api.OwnTask(project, paths={"read": ["docs"], "write": ["src"]})
    return lambda **options: api.confine(task, sandbox=any_host.backend.name, **where, **options)


def tools_of(agent):
    return {tool.__name__: tool for tool in agent.tools}


async def test_agents_work_at_once_within_their_grants_and_the_record_replays(confine, tmp_path, any_host):
    (tmp_path / "policy.yaml").write_text("subagents: {reader: {tools: [Read], read: [docs/b.txt, src]}}")
    async with confine(check="grep -q delta src/a.txt", policy=tmp_path / "policy.yaml") as team:
        for grant, cause in [
            ({"read": ["doc"]}, "not within the paths"),
            ({"read": ["docs/bb.txt"]}, "Did you mean 'docs/b.txt'"),
            ({"write": ["src/new"]}, "`create=`"),
            ({"write": ["docs"]}, "may grant writable"),
            ({"tools": ["bash"]}, "Did you mean 'Bash'"),
        ]:
            with pytest.raises(api.InputError, match=cause):
                await team.agent("wrong", **grant)
        reader, fixer = await asyncio.gather(team.agent("reader"), team.agent("fixer", write="src"))
        with pytest.raises(api.InputError, match="arguments"):
            await reader.call("Read", '{"file_path": "docs/b.txt"}')
        with pytest.raises(api.InputError, match="any other agent"):
            await team.agent("*")
        [read], bash = reader.tools, tools_of(fixer)["Bash"]
        slow = asyncio.create_task(bash("sleep 60"))
        allowed, denied = await asyncio.gather(read("docs/b.txt"), read(file_path="docs/c.txt", limit=None))
        slow.cancel()
        await asyncio.to_thread(asyncio.run, bash("sed -i s/alpha/delta/ src/a.txt"))  # from another loop
        assert "beta" in allowed and "gamma" not in denied and "delta" in await read("src/a.txt")
        await fixer.report_usage(input_tokens=70, output_tokens=5, cost_usd=0.5)
    with pytest.raises(api.OutOfOrder):
        await read("docs/b.txt")

    assert team.passed and "+delta" in team.patch.read_text()
    assert not team.summary.trials[0].manager.tools
    assert team.summary.cost_usd is None and team.summary.tokens.input == 70  # the reader's is unknown
    assert not api.export(team.run, format="sft", out=io.BytesIO(), keep_unclean=True).written
    assert (await api.replay_async(team.run, sandbox=any_host.backend.name)).same


def test_blocking_code_gets_blocking_tools_and_an_exception_keeps_the_work(confine):
    with pytest.raises(ZeroDivisionError), confine() as team:
        write = tools_of(team.agent("writer", create=["src/new.txt"]))["Write"]
        assert not inspect.iscoroutinefunction(inspect.unwrap(write))
        with ThreadPoolExecutor() as threads:
            threads.submit(write, "src/new.txt", "kept\n").result()
        raise ZeroDivisionError

    assert team.passed is False and "+kept" in team.patch.read_text()
    assert team.summary.trials[0].status == "interrupted"


async def test_a_run_in_which_no_tool_was_called_verifies_no_policy(confine, tmp_path, any_host):
    async with confine() as team:
        await team.agent("idle")
    policy = tmp_path / "policy.yaml"
    audit = await api.audit_async(team.run, verify=True, write_policy=policy, sandbox=any_host.backend.name)

    assert audit.verified is False and "No agent called a tool" in audit.divergences[0]
    assert not policy.exists()
    assert [each.paths for each in audit.findings if each.kind == "paths-untouched"] == [("docs", "src")]
