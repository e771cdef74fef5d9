"""Turns harness.yaml, and the options that override it, into the settings of a run."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from itertools import filterfalse
from pathlib import Path
from typing import Annotated, TypeVar

from pydantic import BeforeValidator, ValidationError, field_validator

from harness.base.arguments import as_input_error
from harness.base.errors import InputError, did_you_mean, require_known
from harness.base.frozen import Frozen, format_up_to
from harness.base.yaml_file import YamlFile
from harness.models import catalog, pool, prices
from harness.models.key_variable import key_in
from harness.models.limiter import ProviderLimits, RunBudget
from harness.models.pool import REFERENCE, SCRIPT, is_scripted, provider_of
from harness.models.retry import RetryPolicy
from harness.models.route import has_route
from harness.models.spec import ModelSpec, Price
from harness.record.events import MANAGER
from harness.record.run_folder import Manifest
from harness.run.options import ModelOptions
from harness.spec.hosts import HostKeys
from harness.spec.own_tools import McpServer, OwnTool
from harness.spec.scenario import Id
from harness.spec.settings import Budget, Settings
from harness.spec.web import WebConfig
from harness.team.styles.table import name_problem
from harness.tools.web import tools as web
from sandbox.grant import Limits

FORMAT = 1

B = TypeVar("B", Budget, RunBudget)
NamedModel = Annotated[ModelSpec, BeforeValidator(lambda v: {"model": v} if isinstance(v, str) else v)]


class Config(Frozen):
    """The contents of harness.yaml."""

    format: Annotated[int, format_up_to(FORMAT)] = 1
    manager: NamedModel | None = None
    """The manager's model, as a name or with its settings."""
    managers: dict[str, NamedModel] = {}
    """Several managers to compare, by the names to show. `--model` chooses among them."""
    pool: dict[Id, NamedModel] = {}
    """The subagents' models, under `llm`, `vlm`, `omni` or keys of your own."""
    judge: NamedModel | None = None
    """The model that grades, for tasks that need one."""
    prices: dict[str, Price] = {}
    """Prices of the models that Claude Code or Codex calls, by the name in its requests."""
    web: WebConfig = WebConfig()
    tools: dict[str, OwnTool] = {}
    """Your own tools, by name: each has a `command`, or a `python` function."""
    mcp_servers: dict[str, McpServer] = {}
    """MCP servers, whose tools are granted as `mcp__SERVER__TOOL`."""
    host_keys: HostKeys = {}
    """Keys that the proxy adds to agents' requests, by `HOST` or `HOST:PORT`."""
    budget: Budget = Budget()
    run_budget: RunBudget = RunBudget()
    providers: dict[str, ProviderLimits] = {}
    """Rate limits, by a provider's name or by `api_base`."""
    limits: Limits = Limits()
    retry: RetryPolicy = RetryPolicy()

    @field_validator("providers")
    @classmethod
    def _spelt_as_api_base_is(cls, providers: dict[str, ProviderLimits]) -> dict[str, ProviderLimits]:
        return {key.rstrip("/"): limits for key, limits in providers.items()}


def one_manager(options: ModelOptions) -> Settings:
    """The settings for a command that takes one manager."""
    return only_manager(configure(options), options)


def only_manager(manifest: Manifest, options: ModelOptions) -> Settings:
    first, *others = manifest.managers.values()
    if others:
        raise InputError(f"{options.config} has several managers. Choose one with `model=`.")
    return first


def configure(options: ModelOptions, gating: Sequence[str] = (), keys_here: bool = True) -> Manifest:
    """Returns a manifest with the models and budgets, but no trials yet.

    `gating` lists the given options that require a named manager. `keys_here` is false on a cluster.
    """
    config = read_config(options.config)
    names = options.model
    if len(set(names)) < len(names):
        raise InputError("`model=` names a manager twice. To repeat it, use `epochs=`.")
    roles = {"llm": "worker_model", "vlm": "vlm_model", "omni": "omni_model", "judge": "judge_model"}
    by_option = {
        role: named_model(option, name, options)
        for role, option in roles.items()
        if (name := getattr(options, option)) is not None
    }
    named = {name: _other_manager(name, config, options) for name in names if name not in config.managers}
    if (
        (options.api_base, options.api_key_env) != (None, None)
        and (names or config.manager or config.managers)
        and all(map(is_scripted, (*named.values(), *by_option.values())))
    ):
        raise InputError(
            "`api_base=` and `api_key_env=` apply to real models that are named by flags, and there is none. "
            "In harness.yaml, each model has its own api_base and api_key_env."
        )
    managers = (
        {name: named.get(name) or config.managers[name] for name in names}
        or ({config.manager.model: config.manager} if config.manager else config.managers)
        or _reference(options, gating)
    )
    judge = by_option.pop("judge", config.judge)
    workers = {key: _with_absolute_path(spec) for key, spec in (config.pool | by_option).items()}
    if (
        len(managers) > 1
        and not workers.keys() - {"vlm", "omni"}
        and not all(map(is_scripted, managers.values()))
    ):
        raise InputError(
            "Managers are compared over one fixed pool, and none is named. Each would otherwise be its own "
            "workers. Give `worker_model=`, or a pool in harness.yaml."
        )
    if judge and is_scripted(judge):
        raise InputError(f"A judge is a real model, and {judge.model} is a script.")
    if keys_here:  # a cluster's workers have their own
        require_keys(config, filter(None, (*managers.values(), *workers.values(), judge)))
    budget = _merged("budget", config.budget, options.budget)
    if "usd" in budget.model_fields_set or _merged("run_budget", config.run_budget, options.run_budget).usd:
        managers = {name: prices.relying_on_provider(spec) for name, spec in managers.items()}
        workers = {key: prices.relying_on_provider(spec) for key, spec in workers.items()}
        judge = judge and prices.relying_on_provider(judge)
    common = partial(
        Settings, judge=judge, web=config.web, budget=budget, limits=config.limits, retry=config.retry
    )
    settings = {
        name: common(pool=pool.assemble(_with_absolute_path(spec), workers), host_keys=config.host_keys)
        for name, spec in managers.items()
    }
    if "usd" in budget.model_fields_set:
        prices.require_prices("`budget=`", (spec for each in settings.values() for spec in each.pool.specs()))
    total = run_budget(config.run_budget, options.run_budget, settings.values())
    return Manifest(
        managers=settings, budget=total, providers=_providers(config, options, settings.values()), trials=()
    )


def require_keys(config: Config | Settings, models: Iterable[ModelSpec]) -> None:
    """Refuses a search provider, a host or a model that this machine cannot call."""
    web.check(config.web)
    for host, key in config.host_keys.items():
        key_in(key.api_key_env, host)
    for spec in filterfalse(is_scripted, models):
        catalog.check(spec)


def read_config(path: Path | None) -> Config:
    if not path:
        return Config()
    file = YamlFile(path)
    config = file.parse(Config)
    for key, spec in config.pool.items():
        if key == MANAGER:
            file.fail(["pool", key], "the pool is for workers. Name the manager beside it, at the top level.")
        if key not in pool.KEYS and not spec.description:
            hint = did_you_mean(key, pool.KEYS)
            file.fail(["pool", key], f"a key of your own needs a description, to choose it by.{hint}")
    for name in config.tools:
        problem = "mcp__ is for the tools of mcp_servers" if name.startswith("mcp__") else name_problem(name)
        if problem:
            file.fail(["tools", name], f"rename it: {problem}.")
    for name in config.mcp_servers:
        if len(name) > 32 or not re.fullmatch(r"[A-Za-z0-9-]+(_[A-Za-z0-9-]+)*", name):
            file.fail(["mcp_servers", name], "rename it: use at most 32 letters, digits, - and single _.")
    if config.manager and config.managers:
        file.fail(["managers"], "give manager or managers, and not both")
    return config


def run_budget(base: RunBudget, given: Mapping[str, float], managers: Iterable[Settings]) -> RunBudget:
    budget = _merged("run_budget", base, given)
    if budget.usd:
        prices.require_prices("`run_budget=`", (spec for settings in managers for spec in settings.models()))
    return budget


def budget_for(spec: ModelSpec, base: RunBudget, given: Mapping[str, float]) -> tuple[ModelSpec, RunBudget]:
    """The model and its budget, for a command that calls one model and plays no trial."""
    budget = _merged("budget", base, given)
    if "usd" in budget.model_fields_set and budget.usd:
        prices.require_prices("`budget=`", [spec := prices.relying_on_provider(spec)])
    return spec, budget


def named_model(option: str, name: str, options: ModelOptions) -> ModelSpec:
    if not name.strip():
        raise InputError(f"`{option}=` is empty. Is a variable unset?")
    if is_scripted(spec := ModelSpec(model=name)):
        return spec
    with as_input_error():
        return ModelSpec(model=name, api_base=options.api_base, api_key_env=options.api_key_env)


def _other_manager(name: str, config: Config, options: ModelOptions) -> ModelSpec:
    """A manager that the options name and harness.yaml does not."""
    spec = named_model("model", name, options)
    if (hint := did_you_mean(name, config.managers)) and not (is_scripted(spec) or has_route(spec)):
        raise InputError(f"`model=`: neither {options.config} nor any known provider has {name}.{hint}")
    return spec


def _reference(options: ModelOptions, gating: Sequence[str]) -> dict[str, ModelSpec]:
    """The default manager. It is refused beside a gate, so that no CI job goes green on it by accident."""
    for_models = ("worker_model", "vlm_model", "omni_model", "api_base", "api_key_env", "config")
    if wrong := [*gating, *(name for name in for_models if getattr(options, name) is not None)]:
        raise InputError(
            f"`{wrong[0]}=` was given, but no manager was named. Name one with `model=`, or as manager in "
            "harness.yaml. For the scenario's scripted solution, say `model=` reference."
        )
    return {REFERENCE: ModelSpec(model=REFERENCE)}


def _with_absolute_path(spec: ModelSpec) -> ModelSpec:
    """Makes a script's path absolute, so that the run can be resumed from any folder."""
    if not spec.model.startswith(SCRIPT):
        return spec
    path = Path(spec.model.removeprefix(SCRIPT)).expanduser().absolute()
    return spec.model_copy(update={"model": f"{SCRIPT}{path}"})


def _providers(
    config: Config, options: ModelOptions, managers: Iterable[Settings]
) -> dict[str, ProviderLimits]:
    limits = config.providers
    used = {provider_of(spec) for settings in managers for spec in settings.models()} if limits else set()
    for key in limits.keys() - used:
        # A key for another run's provider is harmless, but a misspelt one would silently set no limit.
        if hint := did_you_mean(key, used - limits.keys()):
            raise InputError(f"{options.config}: providers: no model here uses '{key}'.{hint}")
    return limits


def _merged(option: str, from_file: B, given: Mapping[str, float]) -> B:
    require_known(option, given, type(from_file).model_fields)
    fields = from_file.model_dump(exclude_unset=True) | dict(given)
    try:
        return type(from_file)(**fields)
    except ValidationError as invalid:
        error = invalid.errors()[0]
        raise InputError(f"`{option}=`: {error['loc'][0]}: {error['msg']}") from None
