import typer

from harness.cli import flags, method_flags, own_flags, task_flags
from harness.cli.score_flag import Score


def run(
    context: typer.Context,
    scenarios: flags.OptionalScenarios = None,
    only: flags.Only = None,
    model: flags.Models = None,
    worker_model: flags.WorkerModel = None,
    vlm_model: flags.VlmModel = None,
    omni_model: flags.OmniModel = None,
    judge_model: flags.JudgeModel = None,
    api_base: flags.ApiBase = None,
    api_key_env: flags.ApiKeyEnv = None,
    config: flags.Config = None,
    budget: flags.Budget = None,
    policy: flags.Policy = None,
    experience: flags.Experience = None,
    without: flags.Without = None,
    in_sample: flags.InSample = False,
    split: flags.Split = None,
    sandbox: flags.Sandbox = "auto",
    style: method_flags.Style = None,
    aggregate: method_flags.Aggregate = 1,
    baseline: method_flags.Baseline = None,
    n: method_flags.N = None,
    match_cost: method_flags.MatchCost = None,
    data: task_flags.Data = None,
    limit: task_flags.Limit = None,
    seed: task_flags.Seed = None,
    settings: task_flags.Set = None,
    epochs: flags.Epochs = 1,
    jobs: flags.Jobs = None,
    cluster: flags.Cluster = None,
    run_budget: flags.RunBudget = None,
    dry_run: flags.DryRun = False,
    out: flags.Out = None,
    minimums: flags.Minimums = None,
    maximums: flags.Maximums = None,
    as_json: flags.Json = False,
    junit: flags.Junit = None,
    score: Score = None,
    workspace: own_flags.Workspace = None,
    task: own_flags.Task = None,
    check: own_flags.Check = None,
    read: own_flags.Read = None,
    write: own_flags.Write = None,
    delegate: own_flags.Delegate = None,
    delegate_write: own_flags.DelegateWrite = None,
    include: own_flags.Include = None,
    protect: own_flags.Protect = None,
    no_default_protect: own_flags.NoDefaultProtect = False,
    image: own_flags.Image = None,
    setup: own_flags.Setup = None,
    check_timeout: own_flags.CheckTimeout = None,
) -> None:
    """Run a manager on scenarios, and score it. With no model named, the reference solution plays."""
    from harness.analysis.gate_checks import check_planned
    from harness.analysis.gates import parse_bounds
    from harness.cli.outputs import Outputs
    from harness.cli.views.console import console
    from harness.cli.views.preview import preview
    from harness.cli.views.progress import Progress
    from harness.run.config import Flags, set_up
    from harness.run.execute import execute
    from harness.run.experience.choice import with_experience
    from harness.run.methods import Method
    from harness.run.plan import Wanted, planned

    outputs = Outputs(parse_bounds(minimums or [], maximums or []), as_json, junit, score)
    own, samples = own_flags.own_task(context.params), task_flags.task_options(data, limit, seed, settings)
    gating = {"--min": minimums, "--max": maximums, "--junit": junit, "--workspace": own}
    models = model, worker_model, vlm_model, omni_model, api_base, api_key_env, config
    given = Flags(*models, budget or [], judge_model, run_budget or [])
    method = Method(style, aggregate, baseline, n, match_cost)
    chosen = method.apply(
        set_up(given, [flag for flag, value in gating.items() if value], keys_here=cluster is None)
    )
    chosen = with_experience(chosen, experience, without or [], in_sample)
    wanted = Wanted(own or scenarios or [], only or [], samples, epochs, jobs, policy, out, split)
    with Progress(console(stderr=True)) as progress, planned(wanted, chosen, progress.say) as plan:
        check_planned(outputs.bounds, plan.manifest)
        if dry_run:
            return preview(plan.manifest, as_json, cluster is not None)
        execute(plan, sandbox, progress, cluster)
    raise typer.Exit(outputs.report(plan.out))
