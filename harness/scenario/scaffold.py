"""A new scenario to start from, and the JSON Schema that editors check it against."""

import json
import shutil
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from harness.base.arguments import checked
from harness.base.errors import InputError
from harness.base.files import StrPath
from harness.scenario.find import FILE
from harness.spec.scenario import Id, Scenario

SCHEMA_FILE = "scenario.schema.json"
TEMPLATE = Path(__file__).with_name("template")


def scenario_schema() -> str:
    """The JSON Schema of scenario.yaml, for editors."""
    schema = {"$schema": "https://json-schema.org/draft/2020-12/schema"} | Scenario.model_json_schema()
    return json.dumps(schema, indent=2) + "\n"


def id_for_new(folder: Path) -> str:
    """The id of a new scenario in this folder. Refuses a folder that is in use."""
    try:
        id = TypeAdapter[str](Id).validate_python(folder.resolve().name)
    except ValidationError as invalid:
        cause = invalid.errors()[0]["msg"].removeprefix("Value error, ")
        raise InputError(f"'{folder.name}' would be the scenario's id, and {cause}.") from None
    if folder.exists() and not (folder.is_dir() and not any(folder.iterdir())):
        raise InputError(f"{folder} exists already. Choose another name.")
    return id


@checked
def new_scenario(path: StrPath) -> None:
    """Makes a folder with a small scenario that already runs."""
    folder = Path(path)
    id = id_for_new(folder)
    ignore = shutil.ignore_patterns("__pycache__")
    try:
        shutil.copytree(TEMPLATE, folder, ignore=ignore, copy_function=shutil.copyfile, dirs_exist_ok=True)
    except OSError as error:
        raise InputError(f"{folder} cannot be made: {error.strerror or error}") from None
    (folder / FILE).write_text((TEMPLATE / FILE).read_text().replace("id: template", f"id: {id}"))
    (folder / SCHEMA_FILE).write_text(scenario_schema())
