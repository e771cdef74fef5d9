import os

import pytest

from harness.base.errors import InputError
from harness.models.base import Usage
from harness.models.catalog import check, has_price, lacks
from harness.models.prices import cost_usd
from harness.models.route import find_route
from harness.models.spec import ModelSpec, Price

SERVER = "http://server.invalid/v1"


@pytest.fixture(autouse=True)
def no_credentials(monkeypatch: pytest.MonkeyPatch) -> None:
    for name in list(os.environ):
        if any(word in name for word in ("KEY", "TOKEN", "API_BASE", "AZURE", "OPENAI", "ANTHROPIC_FED")):
            monkeypatch.delenv(name)


def refusal(model: str, **fields: str) -> str:
    with pytest.raises(InputError) as refused:
        check(ModelSpec.model_validate({"model": model, **fields}))
    return str(refused.value)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("antropic/claude-sonnet-4-5", "anthropic/claude-sonnet-4-5"), ("gtp-4o-mini", "gpt-4o-mini")],
)
def test_an_unknown_provider_gets_a_suggestion(typed: str, meant: str) -> None:
    assert f"Did you mean '{meant}'?" in refusal(typed)
    assert "`api_base=`" in refusal(typed)


@pytest.mark.parametrize(
    ("model", "variable"),
    [
        ("gpt-4o", "OPENAI_API_KEY"),
        ("anthropic/claude-sonnet-4-5", "ANTHROPIC_API_KEY"),
        ("gemini/gemini-2.5-pro", "GEMINI_API_KEY"),
        ("deepseek/deepseek-chat", "DEEPSEEK_API_KEY"),
    ],
)
def test_a_missing_or_empty_key_is_named(model: str, variable: str, monkeypatch: pytest.MonkeyPatch) -> None:
    assert f"Set {variable}, or name another variable with `api_key_env=`" in refusal(model)
    monkeypatch.setenv(variable, "")
    assert f"Set {variable}" in refusal(model)
    monkeypatch.setenv(variable, "a-key")
    check(ModelSpec(model=model))


def test_a_named_variable_must_hold_a_key(monkeypatch: pytest.MonkeyPatch) -> None:
    assert "MINE, which is not set" in refusal("gpt-4o", api_key_env="MINE")
    monkeypatch.setenv("MINE", " ")
    assert "MINE, which is empty" in refusal("gpt-4o", api_key_env="MINE")
    monkeypatch.setenv("MINE", "two\nlines")
    assert "characters that no key has" in refusal("gpt-4o", api_key_env="MINE")
    monkeypatch.setenv("MINE", "a-key\n")
    check(ModelSpec(model="gpt-4o", api_key_env="MINE"))


@pytest.mark.parametrize(
    "model",
    [
        "ollama_chat/llama3",
        "llamafile/mine",
        "bedrock/us.anthropic.claude-sonnet-4-6",
        "vertex_ai/gemini-2.5-pro",
        "github_copilot/gpt-4o",
    ],
)
def test_local_and_cloud_providers_need_no_key(model: str) -> None:
    check(ModelSpec(model=model))


def test_a_provider_with_no_address_of_its_own_needs_one() -> None:
    assert "`api_base=`" in refusal("hosted_vllm/mine")
    check(ModelSpec(model="hosted_vllm/mine", api_base=SERVER))


@pytest.mark.parametrize("model", ["bedrock/amazon.nova-pro-v1:0", "vertex_ai/gemini-2.5-pro"])
def test_cloud_credentials_are_kept_from_other_servers(model: str, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("MINE", "a-key")
    assert "credentials" in refusal(model, api_base=SERVER)
    assert "credentials" in refusal(model, api_base=SERVER, api_key_env="MINE")


def test_an_untested_provider_needs_a_named_key_for_another_server(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("MINE", "a-key")
    assert "'hosted_vllm/mine'" in refusal("cerebras/mine", api_base=SERVER)
    check(ModelSpec(model="cerebras/mine", api_base=SERVER, api_key_env="MINE"))


@pytest.mark.parametrize("variable", ["OPENAI_CUSTOM_HEADERS", "AZURE_PASSWORD"])
def test_credentials_that_a_key_does_not_displace(variable: str, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv(variable, "secret")
    assert variable in refusal("azure/gpt-4o", api_base=SERVER)


@pytest.mark.parametrize(
    ("model", "lacking"),
    [
        ("gpt-3.5-turbo", "image audio video"),
        ("o3-mini", "image audio video"),
        ("gpt-4o", "audio video"),
        ("openai/gpt-5", "audio video"),
        ("gpt-audio", "image video"),
        ("claude-sonnet-4-5", "audio video"),
        ("anthropic/claude-of-the-future", "audio video"),
        ("vertex_ai/claude-sonnet-4-5", "audio video"),
        ("gemini/gemini-2.5-flash", ""),
        ("gemini-2.5-flash", ""),
        ("gemini/gemini-2.5-pro", ""),
        ("ollama_chat/llava", "audio video"),
        ("openai/mine", ""),
        ("hosted_vllm/gpt-4o", ""),
    ],
)
def test_what_a_model_lacks(model: str, lacking: str) -> None:
    assert lacks(ModelSpec(model=model, perceives=("audio",))) == set(lacking.split())


def test_a_price_comes_from_the_table_or_the_spec() -> None:
    assert has_price(ModelSpec(model="gpt-4o"))
    assert has_price(ModelSpec(model="bedrock/us.anthropic.claude-sonnet-4-6"))
    assert has_price(ModelSpec(model="mine", api_base=SERVER, price=Price(input=0, output=0)))
    assert not has_price(ModelSpec(model="mine", api_base=SERVER))
    assert not has_price(ModelSpec(model="ollama/llama3"))


def test_the_choice_of_api_does_not_make_a_model_free() -> None:
    spec = ModelSpec(model="openai/responses/gpt-5")
    usage = Usage(input_tokens=1000, estimated=True)
    assert cost_usd(spec, find_route(spec), usage, {}, None) == pytest.approx(0.00125)
