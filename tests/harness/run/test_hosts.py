"""Hosts through a whole run: the ceiling, the record, keys, the audit, replay and resume."""

import json
import re
import shutil

import pytest

from harness import api
from tests.echo_server import echo_server
from tests.harness.kit import Played, bash, create, run, say, scenario, script, step

SECRET = "sk-not-for-agents"
MOVE = "cd out; mkdir -p old/empty; touch old/file; ln -s file old/link; mv old new"


def team(port, other):
    url = f"localhost:{port}"
    return script(
        step(
            create("fetcher", ["Bash"], ["docs"], writable_paths=["out"], hosts=[url, "spare.test"]),
            create("asker", ["Bash"], [], hosts=[f"localhost:{other}"]),
        ),
        step(run("fetcher"), run("asker")),
        say(),
        fetcher=[
            step(bash(f"cat docs/a.txt; curl -s {url}/42 -o out/answer {url}/echo -o /tmp/echoed; {MOVE}")),
            step(bash("grep Authorization /tmp/echoed; find out/new | sort")),
            say(),
        ],
        asker=[step(bash(f"curl -s {url} localhost:{other} 2>&-; true")), say()],
    )


async def test_hosts_are_recorded_audited_and_replayed(folder, tmp_path, any_host, monkeypatch):
    monkeypatch.setenv("DB_KEY", SECRET)
    out, said = tmp_path / "run", []
    observer = type("Listening", (api.Observer,), {"say": staticmethod(said.append)})()
    with echo_server() as server, echo_server() as unallowed:
        host, other = f"localhost:{server.port}", f"localhost:{unallowed.port}"
        manager = {"write": ["out"], "delegate": ["docs"], "hosts": ["spare.test", other]}
        scenario(folder, team(server.port, unallowed.port), manager=manager, sensitive=[])
        keys = {name: {"api_key_env": "DB_KEY"} for name in (host, "spare.test")}
        (config := tmp_path / "harness.yaml").write_text(json.dumps({"host_keys": keys}))
        options = {"model": "reference", "config": config, "sandbox": any_host.backend.name}
        result = await api.run_async(folder, allow_host=host, out=out, observer=observer, **options)

        fetcher, asker = result.trials[0].subagents
        assert result.trials[0].rounds_passed == 1
        assert (fetcher.hosts_reached, fetcher.hosts_denied) == ((host,), ())
        assert (asker.hosts_reached, set(asker.hosts_denied)) == ((), {host, other})
        assert any(f"asks for {other}, which is private" in text for text in said)
        assert any("asks for spare.test. Your key for it is added only with" in text for text in said)
        assert server.requests[0][1]["Authorization"] == f"Bearer {SECRET}"
        assert any("Bearer ****" in each.text for each in Played(out).results("Bash"))
        assert not any(SECRET.encode() in file.read_bytes() for file in out.rglob("*") if file.is_file())

        prompts = [each.system_prompt for each in Played(out).events("session_opened")]
        assert f"Hosts that you may grant: spare.test, {other}, {host}\n" in prompts[0]
        assert any(f"and no others: {host}, spare.test" in prompt for prompt in prompts)
        await api.resume_async(out)

        monkeypatch.delenv("DB_KEY")
        audit = await api.audit_async(out, verify=True, observer=observer)
        assert any("trusts the stored results of 2 commands" in text for text in said)
        assert audit.verified, audit.divergences
        assert {each.name: each.minimal_grant.hosts for each in audit.subagents} == {
            "fetcher": (host,),
            "asker": (),
        }
        found = {(each.kind, each.agent) for each in audit.findings}
        assert {("host-denied", "asker"), ("hosts-unused", "fetcher")} <= found

        (policy := tmp_path / "policy.yaml").write_text("hosts: []")
        [without] = (await api.replay_async(out, policy=policy)).trials
        assert f"now denied: {host}" in without.divergence.detail
        shutil.copytree(out, forged := tmp_path / "forged")
        for file in forged.glob("trials/small/**/*.json*"):
            file.write_text(re.sub(r'("written": ?\[)"out/answer", ?', r"\1", file.read_text()))
        assert "now written: out/answer" in (await api.replay_async(forged)).trials[0].divergence.detail
        (folder / "workspace/docs/a.txt").write_text("answer 43\n")
        [changed] = (await api.replay_async(out)).trials
        assert "it read docs/a.txt, which now has other content" in changed.divergence.detail
        for file in (stored := out / "trials/small/host-calls").iterdir():
            file.write_text(json.dumps(json.loads(file.read_text()) | {"files": "AAAA"}))
        [damaged] = (await api.replay_async(out)).trials
        assert "its stored files are damaged" in damaged.divergence.detail
        shutil.rmtree(stored)
        assert not (await api.replay_async(out)).same
        assert (len(server.requests), unallowed.requests) == (2, [])

    # This user has allowed the same host, but not for that run.
    shutil.copytree(out, theirs := tmp_path / "theirs")
    with pytest.raises(api.InputError, match=f"would call {host} .*{host} with the key in DB_KEY"):
        await api.resume_async(theirs)


@pytest.mark.parametrize(
    ("host", "config", "cause"),
    [
        ("https://a.test/", "{}", "is not a host"),
        ("[fe80::1]:80", "{}", "link-local"),
        ("0x7f.1", "{}", "usual form"),
        ("a.test", "host_keys: {'*.a.test': {api_key_env: HOME}}", "cannot have a wildcard"),
        ("a.test", "host_keys: {a.test: {api_key_env: NO_SUCH_KEY}}", "NO_SUCH_KEY, which is not set"),
    ],
)
def test_a_bad_host_or_key_is_refused_before_the_run(tmp_path, host, config, cause):
    (file := tmp_path / "harness.yaml").write_text(config)
    with pytest.raises(api.InputError, match=cause):
        api.preview("law_01", model="reference", allow_host=host, config=file)
