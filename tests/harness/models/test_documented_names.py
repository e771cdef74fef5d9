"""The models that the manual names, held against litellm's table."""

import re
from pathlib import Path

from harness.models import pool
from harness.models.library import litellm
from harness.models.route import find_route
from harness.models.spec import ModelSpec
from scoring.modality import modality_of

ROOT = Path(__file__).parents[3]
PAGES = [ROOT / "README.md", *ROOT.glob("docs/**/*.md"), *ROOT.glob("examples/**/*.y*ml")]
HOSTED = re.compile(r"(?<![\w/])(?:anthropic/claude|openai/(?:gpt|o\d)|gemini/gemini)[\w.-]*(?<![.-])")


def is_current(name):
    table = litellm().model_cost
    entry = table.get(name) or table.get(name.partition("/")[2], {})
    return entry.get("supports_function_calling") and "deprecation_date" not in entry


def test_every_hosted_model_is_listed_takes_tools_and_has_no_date_of_retirement():
    named = {(page.name, name) for page in PAGES for name in HOSTED.findall(page.read_text())}
    assert len(named) > 5
    assert [(page, name) for page, name in sorted(named) if not is_current(name)] == []


def test_each_model_in_the_readme_perceives_its_scenario_alone():
    examples = re.findall(r"^harness run (\w+) --model (\w+/\S+)", (ROOT / "README.md").read_text(), re.M)
    providers = {find_route(ModelSpec(model=model)).provider for _, model in examples}
    assert providers == {"anthropic", "openai", "gemini", "ollama_chat"}
    for name, model in examples:
        files = (ROOT / "scenarios" / name).rglob("*")
        needed = {modality: str(file) for file in files if (modality := modality_of(file.name))}
        assert needed
        pool.require(pool.assemble(ModelSpec(model=model), {}), name, needed)
