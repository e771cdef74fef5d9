"""What `harness audit` prints first. Each command that it suggests is run in a shell, as printed."""

import re
import subprocess

import pytest
from rich.console import Console

from harness import api
from harness.cli.views import audit as view
from harness.cli.views.next_step import AuditRequest
from tests.files import lay_out
from tests.harness.analysis.transcripts.test_transcript_audit import call, definition, subagent
from tests.harness.kit import (
    bash,
    cli,
    create,
    environment,
    played,
    read,
    run,
    say,
    scenario,
    script,
    step,
    write,
)


def team(*names, paths=("docs", "hr"), does=None):
    """Each subagent holds three files and three tools, and reads one file."""
    created = (create(name, ["Read", "Bash", "Write"], [*paths], writable_paths=["drafts"]) for name in names)
    return script(
        step(*created, *map(run, names)),
        step(write("out/answer", "42")),
        say(),
        **{name: [step(does or read("docs/a.txt")), say()] for name in names},
    )


def suggested(done):
    [command] = re.findall("^Next: (.*)$", done.stdout, re.M)
    return command


def follow(done, cwd, **variables):
    command = ["bash", "-c", suggested(done)]
    result = subprocess.run(command, cwd=cwd, env=environment(**variables), capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result


async def test_a_large_team_fits_one_screen_and_the_rest_comes_on_request(any_host, folder, tmp_path):
    names = [f"clerk-{n}" for n in range(15)]
    out = (await played(any_host, scenario(folder, team(*names)))).out

    brief, full = cli("audit", out, cwd=tmp_path), cli("audit", out, "--full", cwd=tmp_path)

    lines = brief.stdout.splitlines()
    assert lines[0] == "15 subagents used 33% of the files and 33% of the tools granted."
    assert re.split(" {2,}", lines[2].strip()) == ["subagents", "15 of 45", "-", "15 of 45", "0 of 1"]
    assert len(lines) <= 24 and "A sensitive file was granted (1 of 15 shown)" in brief.stdout
    assert re.findall(r"^(\S+)  used", brief.stdout, re.M) == ["clerk-0"]
    assert all(f"{name}  used Read" in full.stdout and f"{name} was granted" in full.stdout for name in names)

    one = cli("audit", out, "--agent", "clerk-7", "--fail-on", "high", cwd=tmp_path)
    assert set(re.findall(r"clerk-\d+", one.stdout)) == {"clerk-7"} and "+ read  docs/a.txt" in one.stdout
    assert one.returncode == 1 and "findings of level high or above: 15" in one.stdout
    assert cli("audit", out, "--fail-on", "high", cwd=tmp_path).stdout.count(" was granted: hr/") == 12
    as_json = [cli("audit", out, "--json", *more, cwd=tmp_path).json for more in ([], ["--agent", "clerk-7"])]
    assert as_json[0] == as_json[1]
    wrong = cli("audit", out, "--agent", "clerk7", "--write-policy", "p.yaml", cwd=tmp_path)
    assert wrong.returncode == 2 and "clerk-7" in wrong.stderr and not (tmp_path / "p.yaml").exists()


@pytest.mark.parametrize("name", ["-it's $(touch x) *", "line\nbreak\x1b[2J!é"])
async def test_the_next_commands_lead_to_a_verified_policy(any_host, folder, tmp_path, quick, name):
    await played(any_host, scenario(folder, team("clerk")), tmp_path / name)
    (tmp_path / "policy.yaml").write_text("mine")

    first = cli("audit", f"./{name}", "--fit", "general", "--sensitive", "docs/b.txt", *quick, cwd=tmp_path)
    second = follow(first, tmp_path)

    assert "\x1b" not in first.stdout and "Verified: the work replays" in second.stdout
    policy = follow(second, tmp_path).stdout
    assert "roles:" in policy and re.search("^deny: .*docs/b.txt", policy, re.M)
    assert (tmp_path / "policy.yaml").read_text() == "mine" and not (tmp_path / "x").exists()


async def test_a_narrow_terminal_wraps_findings_but_not_the_command(any_host, folder, tmp_path):
    out = (await played(any_host, scenario(folder, team("clerk")))).out
    terminal = Console(record=True, width=50, force_terminal=True)

    view.show(terminal, await api.audit_async(out), AuditRequest())

    [too_long] = [line for line in terminal.export_text().splitlines() if len(line) > 50]
    assert too_long.startswith("Next: ") and f"{out} --verify --write-policy" in too_long


async def test_a_sensitive_read_or_new_access_leads_to_the_call(any_host, folder, tmp_path):
    tight = (await played(any_host, scenario(folder, team("a", paths=["docs"])), tmp_path / "tight")).out
    nosy = (await played(any_host, scenario(folder, team("a b", does=read("hr/pay.csv"))))).out
    cli("audit", tight, "--write-policy", "base.yaml", cwd=tmp_path)

    both = cli("audit", tight, nosy, cwd=tmp_path)
    gated = cli("audit", nosy, "--baseline", "base.yaml", cwd=tmp_path)

    assert "over 2 trials in 2 runs" in both.stdout and gated.returncode == 1
    assert all("hr/pay.csv" in follow(done, tmp_path).stdout for done in (both, gated))
    assert "Next:" not in cli("audit", tight, "--baseline", "base.yaml", cwd=tmp_path).stdout


async def test_a_run_that_cannot_be_verified_leads_to_the_cause(any_host, folder, tmp_path, quick):
    out = (await played(any_host, scenario(folder, team("clerk", does=bash("cat docs/a.txt"))))).out
    (folder / "workspace/docs/a.txt").write_text("another answer\n")

    failed = cli("audit", out, "--verify", *quick, cwd=tmp_path)

    command = ["bash", "-c", suggested(failed)]
    replayed = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (failed.returncode, replayed.returncode) == (1, 1) and "DIVERGED" in replayed.stdout

    [record] = out.glob("trials/*/*.jsonl")
    record.write_text("".join(record.read_text().splitlines(keepends=True)[:-3]))
    assert "has no scores" in follow(cli("audit", out, cwd=tmp_path), tmp_path).stdout


async def test_failed_work_leads_to_its_check_and_not_to_a_policy(any_host, folder, tmp_path):
    out = (await played(any_host, scenario(folder, script(say())))).out

    done = cli("audit", out, cwd=tmp_path)

    assert done.stdout.startswith("With no subagents, the manager used 0% of the files")
    assert "(failed: r1)" in follow(done, tmp_path).stdout


def test_definitions_lead_to_transcripts_then_a_patch_then_a_run(tmp_path):
    app = lay_out(tmp_path / "my app", definition("scout", "tools: Read, Write, Edit\n"))
    home = {"CLAUDE_CONFIG_DIR": str(tmp_path / "home/.claude")}
    kept = tmp_path / "home/.claude/projects" / re.sub("[^A-Za-z0-9]", "-", str(app))
    lay_out(kept, subagent(app, "scout", call("Read", file_path="a.py")))

    with_transcripts = follow(cli("audit", "my app", cwd=tmp_path, env=home), tmp_path, **home)
    follow(follow(with_transcripts, tmp_path, **home), tmp_path)

    assert "used 1 of the 3 listed" in with_transcripts.stdout and "may use" not in with_transcripts.stdout
    assert "tools: Read\n" in (app / ".claude/agents/scout.md").read_text()
    last = cli("audit", kept, app, "--agent", "scout", cwd=tmp_path, env=home)
    assert "may use  Read\n" in last.stdout
    assert suggested(last).endswith(f"harness run --agent claude-code --workspace '{app}'")


def test_many_findings_of_one_kind_do_not_hide_another(tmp_path):
    for n in range(20):
        lay_out(tmp_path, definition(f"bold-{n}", "tools: Read\npermissionMode: bypassPermissions\n"))
    lay_out(tmp_path, definition("reviewer"))

    done = cli("audit", ".", cwd=tmp_path, env={"CLAUDE_CONFIG_DIR": str(tmp_path / "home")})

    assert "reviewer holds every tool" in done.stdout and "and 13 more" in done.stdout
