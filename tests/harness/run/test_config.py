import pytest

from harness.analysis.gates import bounds_of
from harness.base.errors import InputError
from harness.cli.pairs import numbers
from harness.models.pool import require
from harness.run.config import configure, one_manager
from harness.run.options import RunOptions

LOCAL = "http://127.0.0.1:9/v1"


@pytest.fixture
def config(tmp_path):
    def config(text):
        (tmp_path / "harness.yaml").write_text(text)
        return tmp_path / "harness.yaml"

    return config


@pytest.fixture(autouse=True)
def keys(monkeypatch):
    for name in ("ANTHROPIC_API_KEY", "GEMINI_API_KEY"):
        monkeypatch.setenv(name, "not-a-key")
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)


def parse_minimums(texts):
    return {bound.score: bound.limit for bound in bounds_of(numbers("--min", texts, "tcr"), {})}


def seats(settings):
    pool = settings.pool
    return {
        key: (seat.spec.model, seat.perceives)
        for key, seat in {"manager": pool.manager, **pool.workers}.items()
    }


def test_an_unknown_model_is_taken_to_perceive_what_its_key_is_for():
    assert seats(one_manager(RunOptions(model="big", worker_model="small", api_base=LOCAL))) == {
        "manager": ("big", ()),
        "llm": ("small", ()),
        "vlm": ("small", ("image", "video")),
        "omni": ("small", ("image", "audio", "video")),
    }


def test_a_modality_that_the_pool_is_known_to_lack_names_the_flag_that_mends_it():
    claude = "anthropic/claude-sonnet-4-5"
    needed = {"image": "scan.png", "audio": "call.wav"}
    with pytest.raises(InputError, match=r"needs audio \(call.wav\).*`omni_model=`"):
        require(one_manager(RunOptions(model=claude)).pool, "s", needed)
    require(one_manager(RunOptions(model=claude, omni_model="gemini/gemini-2.5-flash")).pool, "s", needed)


def test_flags_override_the_file_and_their_server_is_not_given_to_its_models(config):
    path = config(
        "manager: anthropic/claude-sonnet-4-5\n"
        "pool:\n  vlm: {model: gemini/gemini-2.5-flash, perceives: [image]}\n"
        "budget: {turns: 5, tokens: 7}\nlimits: {memory_mb: 99}\n"
    )
    settings = one_manager(RunOptions(model="mine", api_base=LOCAL, config=path, budget={"turns": 6}))
    assert seats(settings)["vlm"] == ("gemini/gemini-2.5-flash", ("image",))
    assert [spec.api_base for spec in settings.pool.specs()] == [LOCAL, LOCAL, None, LOCAL]
    assert (settings.budget.turns, settings.budget.tokens, settings.limits.memory_mb) == (6, 7, 99)


@pytest.mark.parametrize(
    ("flags", "gating", "message"),
    [
        (RunOptions(model=""), [], "`model=` is empty"),
        (RunOptions(model="reference", worker_model=" "), [], "`worker_model=` is empty"),
        (RunOptions(), ["min"], "`min=` was given, but no manager"),
        (RunOptions(), ["junit"], "`junit=` was given, but no manager"),
        (RunOptions(api_base=LOCAL), [], "`api_base=` was given, but no manager"),
        (RunOptions(worker_model="gemini/gemini-2.5-flash"), [], "`worker_model=` was given, but no manager"),
        (RunOptions(model="reference", api_base=LOCAL), [], "there is none"),
        (RunOptions(model="openai/gpt-4o"), [], "Set OPENAI_API_KEY.*`api_key_env=`"),
        (
            RunOptions(model="m", api_base="localhost:8000"),
            [],
            "`api_base=`: .*Did you mean 'http://localhost:8000/v1'",
        ),
        (RunOptions(model="m", api_base=LOCAL, budget={"usd": 5}), [], "price of m is unknown.*tokens=N"),
        (RunOptions.model_construct(budget={"token": 5}), [], "Did you mean 'tokens'"),
        (RunOptions(budget={"turns": 0}), [], "`budget=`: turns: .*greater than 0"),
    ],
)
def test_flags_that_cannot_work_are_refused(flags, gating, message):
    with pytest.raises(InputError, match=message):
        configure(flags, gating)


def test_a_config_with_no_manager_does_not_run_the_reference(config):
    with pytest.raises(InputError, match="`config=` was given, but no manager"):
        one_manager(RunOptions(config=config("budget: {turns: 5}")))


def test_a_mistyped_manager_of_the_config_is_suggested(config):
    file = config("managers: {good: reference, greed: nothing}")
    with pytest.raises(InputError, match="Did you mean 'good'"):
        one_manager(RunOptions(model="god", config=file))
    assert one_manager(RunOptions(model="greedy", config=file)).pool.manager.spec.model == "greedy"


def test_a_pool_key_cannot_take_the_managers_seat(config):
    text = "manager: reference\npool:\n  manager: {model: nothing, description: Idle.}\n"
    with pytest.raises(InputError, match=r"harness.yaml:3: pool.manager: the pool is for workers"):
        one_manager(RunOptions(config=config(text)))


def test_a_dollar_cap_in_the_file_needs_prices_too(config):
    text = f"budget: {{usd: 1}}\nmanager:\n  model: m\n  api_base: {LOCAL}\n"
    with pytest.raises(InputError, match="price of m is unknown"):
        one_manager(RunOptions(config=config(text)))
    assert one_manager(RunOptions(config=config(text + "  price: {input: 1, output: 2}\n"))).budget.usd == 1


def test_an_error_in_the_file_does_not_repeat_a_pasted_key(config):
    with pytest.raises(InputError, match=r"harness.yaml:3: manager.api_key: unknown key") as error:
        one_manager(RunOptions(config=config("manager:\n  model: m\n  api_key: sk-secret\n")))
    assert "sk-secret" not in str(error.value)


@pytest.mark.parametrize(
    ("texts", "minimums"),
    [
        ([], {"tcr": 1}),
        (["WPP = 0.5"], {"tcr": 1, "wpp": 0.5}),
        (["sms=.3", "npp=0,"], {"sms": 0.3, "npp": 0}),
    ],
)
def test_every_round_must_pass_unless_a_gate_says_otherwise(texts, minimums):
    assert parse_minimums(texts) == minimums


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("tcr=80", "Did you mean tcr=0.8"),
        ("wp=1", "Did you mean 'wpp'"),
        ("", "name=number"),
        ("tcr=nan", "not a number"),
    ],
)
def test_a_gate_that_cannot_be_meant_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        parse_minimums([text])
