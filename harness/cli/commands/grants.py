"""The commands that tighten grants: audit, replay and diff."""

from pathlib import Path
from typing import Annotated, Literal

from harness.base.errors import InputError
from harness.cli import flags
from harness.cli.flags import OUTPUT, argument, flag, switch
from harness.cli.groups import options
from harness.cli.outputs import finish, watched
from harness.cli.views.console import console, line, say_gate, tell
from harness.cli.views.shell import option


def audit(
    runs: Annotated[
        list[Path],
        argument("FOLDER...", "Runs. Or Claude Code's transcripts, a project with .claude/agents, or both."),
    ],
    plugins: flags.Plugins,
    marks: flags.Marks,
    fit: Literal["exact", "general"] | None = flag(
        "Draw the policy for this very task, or for tasks like it. By default, general for your own work."
    ),
    verify: bool = switch("--verify", "Check that the policy suffices, by a replay that calls no model."),
    write_policy: Path | None = flag("Save the policy in this file.", "FILE"),
    write_patch: Path | None = flag("For transcripts: save the tighter definitions as a diff.", "FILE"),
    baseline: Path | None = flag("Fail only on risk that is new since this policy file was written.", "FILE"),
    fail_on: Literal["low", "medium", "high", "critical"] | None = flag(
        "Exit 1 if there is a finding of this level or above."
    ),
    scenario: flags.MovedScenarios = None,
    sandbox: flags.Sandbox = "auto",
    agent: list[str] | None = flag(
        "Show only this agent, or manager: its files, its findings and its minimal grant.", "NAME", OUTPUT
    ),
    full: bool = switch("--full", "Show every agent, every finding and the whole policy.", OUTPUT),
    as_json: flags.Json = False,
    sarif: Path | None = flag("Write the findings as SARIF 2.1.0.", "FILE", OUTPUT),
    junit: flags.Junit = None,
    markdown: Path | None = flag(
        "Write a Markdown summary, such as for $GITHUB_STEP_SUMMARY.", "FILE", OUTPUT
    ),
) -> None:
    """Show what was granted and never needed, and the smallest grants that would have been enough."""
    from harness import api
    from harness.analysis.audit.gates import failing_level
    from harness.analysis.audit.result import require_agents
    from harness.analysis.transcript_sources import is_claude_codes
    from harness.cli.views import transcripts
    from harness.cli.views.audit import show
    from harness.cli.views.next_step import AuditRequest

    if any(map(is_claude_codes, runs)):
        for_runs = options(plugins, verify=verify, write_policy=write_policy, baseline=baseline, fit=fit)
        for_runs |= options(
            junit=junit, scenario=scenario, sandbox=sandbox != "auto", untrusted=marks.untrusted
        )
        _refuse_without_a_run(for_runs)
        given = options(fail_on=fail_on, write_patch=write_patch, sarif=sarif, markdown=markdown)
        found = api.audit_transcripts(runs, sensitive=marks.sensitive or (), **given)
        repeated = _words(sensitive=marks.sensitive)
        asked = transcripts.TranscriptRequest(runs, repeated, write_patch, agent or (), full)
        transcripts.show(console(stderr=as_json), found, asked)
        finish(found, as_json, found.passed)
    if write_patch:
        raise InputError("`write_patch=` is for Claude Code's transcripts. For a run, use `write_policy=`.")
    files = options(baseline=baseline, write_policy=write_policy, sarif=sarif, junit=junit, markdown=markdown)
    given = options(
        plugins, **files, fit=fit, verify=verify, fail_on=fail_on, scenario=scenario, sandbox=sandbox
    )
    require_agents(runs, agent or ())  # before a long replay
    result = watched(api.audit_async, stderr=as_json)(runs, **given, **options(marks))
    request = AuditRequest(
        policy=write_policy,
        baseline=baseline,
        failing_level=failing_level(fail_on, bool(baseline)),
        agents=agent or (),
        full=full,
        replay_flags=_words(
            **vars(plugins), scenario=scenario, sandbox=None if sandbox == "auto" else sandbox
        ),
        policy_flags=_words(**vars(marks), fit=fit),
    )
    show(console(stderr=as_json), result, request)
    finish(result, as_json, result.passed, result.errored)


def _words(**given: str | list[str] | None) -> list[str | Path]:
    """The flags as they would be typed, for a suggested command to repeat."""
    return [
        word
        for name, values in given.items()
        for value in ([values] if isinstance(values, str) else values or ())
        for word in option(f"--{name.replace('_', '-')}", value)
    ]


def _refuse_without_a_run(given: dict[str, object]) -> None:
    for name in (name for name, value in given.items() if value):
        raise InputError(
            f"`{name}=` needs a run: a transcript cannot be replayed, and shows neither grants of paths "
            "nor what a shell touched. `harness run --agent claude-code` makes a run."
        )


def replay(
    run: flags.Run,
    plugins: flags.Plugins,
    policy: flags.Policy = None,
    scenario: flags.MovedScenarios = None,
    sandbox: flags.Sandbox = "auto",
    as_json: flags.Json = False,
) -> None:
    """Make a run's recorded tool calls again, with no model, and report the first that differs."""
    from harness import api

    def show(trial: api.ReplayedTrial) -> None:
        verdict = trial.message, "green" if trial.same else "red"
        console(stderr=as_json).print(line((trial.id, "bold"), ": ", verdict), soft_wrap=True)

    given = options(plugins, policy=policy, scenario=scenario, sandbox=sandbox, on_trial=show)
    result = watched(api.replay_async, stderr=as_json)(run, **given)
    finish(result, as_json, result.same)


def diff(
    base: Annotated[str, argument("BASE", "A git ref, such as origin/main. With NEW, a file or a folder.")],
    new: Annotated[Path | None, argument("NEW", "A file or a folder to compare with BASE.")] = None,
    head: str | None = flag("Compare this ref, instead of the work tree.", "REF"),
    policy: list[str] | None = flag("A policy that must exist. Others are found by their keys.", "FILE"),
    as_json: flags.Json = False,
    markdown: Path | None = flag(
        "Write a Markdown summary, such as for $GITHUB_STEP_SUMMARY.", "FILE", OUTPUT
    ),
) -> None:
    """Fail if a policy or an agent's definition grants more than the base's did. It needs no key or run."""
    from harness import api
    from harness.analysis.diff.diff import verdict

    result = api.diff(base, new, head=head, policy=policy or (), markdown=markdown)
    for note in result.notes:
        tell(note)
    to = console(stderr=as_json)
    for widening in result.widenings:
        to.print(line(str(widening)), soft_wrap=True)
    say_gate(to, result.passed, verdict(result))
    finish(result, as_json, result.passed)
