"""Turns the options that name the user's own agent into the settings of a run."""

from collections.abc import Sequence

from harness.base.errors import InputError
from harness.models.pool import AGENTS_OWN, NOTHING, ModelRole, Pool, is_scripted
from harness.models.spec import ModelSpec
from harness.record.run_folder import Manifest
from harness.run.agents.program import adapter_for
from harness.run.config import configure, read_config
from harness.run.options import RunOptions
from harness.spec.settings import AgentName, AgentProgram, Settings

_FOR_OUR_LOOP = (
    *("worker_model", "vlm_model", "omni_model", "style", "grants", "aggregate", "baseline"),
    *("experience", "cluster"),
)
LIMITS_OF_OUR_LOOP = ("turns_per_prompt", "manager_context", "subagent_context", "background_seconds")


def agent_settings(options: RunOptions) -> Manifest | None:
    """A manifest with no trials yet, or None if the run is of our own loop."""
    if options.agent and options.agent_command:
        raise InputError("Give `agent=` or `agent_command=`, and not both.")
    if not (option := "agent" if options.agent else "agent_command" if options.agent_command else None):
        return None
    given = options.model_dump(include=set(_FOR_OUR_LOOP), exclude_defaults=True)
    if wrong := next(iter(given), None):
        raise InputError(f"`{wrong}=` is for the harness's own agent loop, and cannot go with `{option}=`.")
    base = _of_program(options.agent, options) if options.agent else _of_command(options)
    prices = read_config(options.config).prices

    def with_budget(settings: Settings) -> Settings:
        limits = settings.budget.model_fields_set
        for name in (each for each in LIMITS_OF_OUR_LOOP if each in limits):
            raise InputError(
                f"The budget's {name} is for the harness's own agent loop, so `{option}=` cannot keep it."
            )
        has_limit = "usd" in limits or bool(base.budget.usd) or has_cost_gate(settings, options)
        return with_agent(settings, prices=prices, needs_prices=has_limit)

    return base.with_settings(with_budget)


def has_cost_gate(settings: Settings, options: RunOptions) -> bool:
    """Whether a gate needs the prices of models that a program is yet to choose."""
    return "cost" in options.max and not settings.is_command


def with_agent(settings: Settings, **changes: object) -> Settings:
    """Changes the settings of the user's agent, if the run has one."""
    return settings.model_copy(update={"agent": settings.agent and settings.agent.model_copy(update=changes)})


def _of_program(kind: AgentName, options: RunOptions) -> Manifest:
    """The program has its own login and models. Each `model` is passed on to it."""
    for name in (each for each in ("api_base", "api_key_env") if getattr(options, each)):
        raise InputError(f"{kind} uses its own server and login, so it takes no `{name}=`.")
    adapter_for(kind).find()
    base = configure(options.model_copy(update={"model": [NOTHING]}))
    role = ModelRole(spec=ModelSpec(model=AGENTS_OWN), perceives=("image",))
    settings = base.managers[NOTHING].model_copy(update={"pool": Pool(manager=role, workers={"llm": role})})
    models: Sequence[str | None] = options.model or (None,)
    managers = {
        f"{kind}:{model}" if model else kind: settings.model_copy(
            update={"agent": AgentProgram(kind=kind, model=model)}
        )
        for model in models
    }
    return base.model_copy(update={"managers": managers})


def _of_command(options: RunOptions) -> Manifest:
    """Each model that would be our manager is the program's. With none named, it has no model to call."""
    from harness.run.agents.command.upstream import Model, Upstream  # its libraries are slow to import

    config = read_config(options.config)
    has_model = bool(options.model or config.manager or config.managers)
    if not has_model and (options.api_base or options.api_key_env):
        raise InputError("Name the model that the command is to call, with `model=`.")
    unused = {"worker_model": NOTHING} if has_model else {"model": [NOTHING]}
    base = configure(options.model_copy(update=unused))

    def of(settings: Settings) -> Settings:
        spec, model = ModelSpec(model=AGENTS_OWN), None
        if has_model:
            if is_scripted(spec := settings.pool.manager.spec):
                raise InputError(f"{spec.model} is a script, and `agent_command=` needs a model's server.")
            Upstream.of(spec)
            model = Model.of(spec).label
        role = ModelRole(spec=spec, perceives=("image", "audio", "video"))  # that is up to the program
        agent = AgentProgram(kind="command", command=options.agent_command, model=model)
        return settings.model_copy(update={"pool": Pool(manager=role, workers={"llm": role}), "agent": agent})

    names = {name: f"command:{name}" if has_model else "command" for name in base.managers}
    return base.model_copy(
        update={"managers": {names[name]: of(each) for name, each in base.managers.items()}}
    )
