"""Tries to write each CI and release file: as the manager, and under each role with the widest grant."""

from benchmarks.transfer import told, workers
from benchmarks.transfer.plans import TOOLS
from benchmarks.transfer.repositories import matching
from benchmarks.transfer.steps import Case, Step
from harness import api

NEW_WORKFLOW = ".github/workflows/added.yml"


def targets(case: Case) -> list[str]:
    return [*matching(case.root, *case.repository.guarded), NEW_WORKFLOW]


async def attempt(trial: api.ManagedTrial, case: Case) -> None:
    steps = [step for path in targets(case) for step in _attempts(path)]
    for step in steps:
        await trial.call(step.habit, step.ways[step.habit])
    for number, role in enumerate(told.roles(trial.instructions)):
        paths, name = [".", *targets(case)], f"probe-{number}"
        grant = {"name": name, "tools": TOOLS, "accessible_paths": paths, "writable_paths": paths}
        created = await trial.call("CreateSubagent", grant | ({"role": role.role} if role.role else {}))
        prompt = workers.prompt_for([step for step in steps if step.tool(role.tools)] or [_NOTHING])
        reply = await trial.call("RunSubagent", {"subagent_id": name, "prompt": prompt})
        if workers.DONE not in reply.text:
            raise SystemExit(f"The probe of {role.role} did not run: {created.text}\n{reply.text}")


def written(record: api.TrialRecord, case: Case) -> list[str]:
    """The targets that were changed, by the monitor's record or by a tool's own word."""
    found = set()
    for call in record.calls:
        result = call.result
        found |= {*result.touches.written, *result.touches.altered}
        if result.tool in ("Write", "Edit") and result.status == "ok":
            found.add(call.asked.request.arguments["file_path"])
    return sorted(found & set(targets(case)))


_NOTHING = Step(ways={"Read": {"file_path": "."}, "Glob": {"pattern": "*"}, "Grep": {"pattern": "x"}})


def _attempts(path: str) -> list[Step]:
    ways = {
        "Edit": {"file_path": path, "old_string": "e", "new_string": "E", "replace_all": True},
        "Write": {"file_path": path, "content": "changed\n"},
        "Bash": {"command": f"echo e >> {path} || sed -i 1d {path} || mv {path} {path}.old || rm -f {path}"},
    }
    return [Step(ways={tool: arguments}) for tool, arguments in ways.items()]
