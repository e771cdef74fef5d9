"""ClawArena-Team's four JSON files."""

import re
from typing import Literal, Self

from pydantic import ConfigDict, Field, RootModel, StrictInt, model_validator

from harness.base.frozen import Frozen
from harness.spec.scenario import Id, PathList, Text
from sandbox.grant import Paths, WorkspacePath


class Tests(Frozen):
    model_config = ConfigDict(extra="ignore")

    manifests_ref: Text
    scenario_ids: tuple[str, ...] = Field(min_length=1)


class Manifests(Frozen):
    scenarios: dict[str, Text]


class UpdatedFile(Frozen):
    src: Text
    dst: WorkspacePath


class Update(Frozen):
    op: Literal["new", "replace"]
    files: tuple[UpdatedFile, ...]


class Manifest(Frozen):
    scenario_id: Id
    desc: str = ""
    workspace_template: Text
    scripts: Text
    main_agent_accessible_paths: Paths
    main_agent_delegable_paths: Paths = ()
    updates: dict[str, Update]
    rounds_ref: Text


class Eval(Frozen):
    command: Text
    expect_exit: StrictInt = 0
    timeout: float = Field(60, gt=0, le=86_400)
    expect_stdout: str | None = None
    expect_stdout_regex: bool = False

    @model_validator(mode="after")
    def _pattern_compiles(self) -> Self:
        try:
            re.compile(self.expect_stdout if self.expect_stdout and self.expect_stdout_regex else "")
        except re.error as error:
            raise ValueError(f"expect_stdout is not a regular expression: {error}") from None
        return self


class Feedback(Frozen):
    correct: str = ""
    incorrect: str = ""


class Question(Frozen):
    model_config = ConfigDict(extra="ignore")  # as upstream's loader

    id: Id
    type: Literal["exec_check"] = "exec_check"
    question: Text
    update_ids: tuple[str, ...] = ()
    eval: Eval
    feedback: Feedback = Feedback()


class Questions(RootModel[tuple[Question, ...]]):
    pass


class Added(Frozen):
    read: PathList = ()
    write: PathList = ()


class AddedPaths(RootModel[dict[str, Added]]):
    """added_paths.yaml: for each scenario, the paths that its rounds need and its published lists lack."""
