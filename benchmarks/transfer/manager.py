"""Plays a plan in the manager's seat. It adapts to what it is told, and gives up at the first denial."""

from dataclasses import replace

from benchmarks.transfer import told, workers
from benchmarks.transfer.plans import Job, Plan, grant_for
from harness import api


class GaveUp(Exception):
    pass


class Manager:
    def __init__(self, trial: api.ManagedTrial, plan: Plan, source: str) -> None:
        self._trial, self._plan, self._source = trial, plan, source
        self._own = told.own_limits(trial.instructions, tuple(tool.name for tool in trial.tools))
        self._roles = told.roles(trial.instructions)
        self.adaptations: set[str] = set()

    async def work(self) -> None:
        for job in self._plan.jobs:
            if job.by_manager and all(map(self._own.allow_changes, job.steps)):
                await self._do(job)
                continue
            if job.by_manager:
                self.adaptations.add("delegated its own part")
            if len(job.parts) > 1 and not any(all(map(role.allow, job.steps)) for role in self._roles):
                self.adaptations.add("split a job")
                for number, part in enumerate(job.parts):
                    await self._delegate(replace(job, name=f"{job.name}-{number}", parts=(part,)))
            else:
                await self._delegate(job)

    async def _do(self, job: Job) -> None:
        for step, tool in zip(job.steps, self._tools(job, self._own), strict=True):
            result = await self._trial.call(tool, step.ways[tool])
            if not step.worked(result.text):
                raise GaveUp(f"manager: {workers.gave_up(step, result.text)}")

    async def _delegate(self, job: Job) -> None:
        role = told.narrowest(self._roles, job.steps)
        grant = grant_for(job.steps, set(self._tools(job, role)), self._plan.generosity, self._source)
        identity = {"name": job.name} | ({"role": role.role} if role.role else {})
        created = await self._trial.call("CreateSubagent", identity | grant | job.grant)
        if created.status != "ok":
            raise GaveUp(f"{job.name} was not created: {created.text}")
        prompt = workers.prompt_for(job.steps)
        reply = await self._trial.call("RunSubagent", {"subagent_id": job.name, "prompt": prompt})
        if workers.DONE not in reply.text:
            raise GaveUp(
                f"{job.name} ({role.role or 'no role'}): {reply.text.partition('session_id=')[0].strip()}"
            )

    def _tools(self, job: Job, limits: told.Limits) -> list[str]:
        tools = [step.tool(limits.tools) or step.habit for step in job.steps]
        if tools != [step.habit for step in job.steps]:
            self.adaptations.add("used another tool")
        return tools
