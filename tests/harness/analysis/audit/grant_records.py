"""Records in which subagents hold grants and do little else, for what the audit derives from grants alone."""

import os
from contextlib import closing

from harness.analysis.audit.result import Auditor
from harness.models import pool
from harness.models.base import ToolCall
from harness.models.spec import ModelSpec
from harness.record import events as e
from harness.record import run_folder
from harness.record.log import Log
from harness.record.run_folder import Manifest, Planned
from harness.spec.scenario import Scenario
from harness.spec.settings import Settings
from harness.spec.verdict import Verdict
from sandbox.grant import Grant
from sandbox.tools import Touches

FILES = ("issues/1.md", "keys/a.pem", "keys/b.pem", "src/app.py", "src/util.py", "notes/old.md", "tests/t.py")
SCENARIO = {
    "id": "s",
    "sensitive": ["keys"],
    "untrusted": ["issues"],
    "protect": ["notes", "tests"],
    "rounds": [{"id": "r", "prompt": "Go.", "check": "true"}],
}


def grant(tools, read="", write="", hosts="", **more):
    return Grant(tools=tools.split(), read=read.split(), write=write.split(), hosts=hosts.split(), **more)


def record(top, subagents, manager=None, used=None, files=FILES, settings=None, model="nothing", **scenario):
    """A subagent is a grant, or a list of runs, each a session and its grant. `used` has its calls."""
    out, manager = top / os.urandom(4).hex(), manager or Grant()
    plays = {"manager": pool.ModelRole(spec=ModelSpec(model=model), perceives=())}
    models = pool.assemble(ModelSpec(model="nothing"), {}).model_copy(update=plays)
    settings = Settings(pool=models, **settings or {})
    planned = Planned(id="t", scenario="s", manager="m", address=str(top))
    manifest = Manifest(managers={"m": settings}, trials=(planned,))
    runs = {name: its if isinstance(its, list) else [("one", its)] for name, its in subagents.items()}
    calls = (touches for _, *its in (used or {}).values() for touches in its)
    made = [path for touches in calls for path in touches.get("written", ())]
    whole = {name: Grant().union(*(held for _, held in its)) for name, its in runs.items()}
    with run_folder.created(out, manifest), closing(Log(run_folder.trial_folder(out, "t"), id)) as log:
        start = {"versions": {}, "started_at": "", "digest": "", "sandbox": "bwrap", "image": None}
        start |= {"spec": manifest.spec(planned), "scenario": Scenario(**SCENARIO | scenario)}
        log.write(e.TrialStarted(**start, grant=manager, ceiling=manager.union(*whole.values())))
        log.write(e.WorkspaceListed(sizes=dict.fromkeys(files, 1)))
        log.write(e.RoundStarted(round="r", prompt="Go."))
        for name, its in runs.items():
            created = subagents[name] if isinstance(subagents[name], Grant) else whole[name]
            log.write(e.SubagentCreated(agent=name, call="c", name=name, model_key="llm", grant=created))
            for session, held in its:
                who = {"agent": name, "session": session}
                log.write(e.SubagentStarted(**who, call="c", mode="foreground", structured=False, grant=held))
                listed = tuple(filter(held.may_read, (*files, *made)))
                log.write(e.GrantListed(agent=name, when="started", added=listed, removed=()))
                log.write(e.SubagentStopped(**who, reply="", limit=None, truncated=False))
        for name, (tool, *touched) in (used or {}).items():
            for number, touches in enumerate(touched):
                call, request = f"{name}{number}", ToolCall(id="1", name=tool, arguments={})
                log.write(e.ToolCalled(agent=name, session="one", call=call, request=request))
                result = {"status": "ok", "text": "", "touches": Touches(**touches), "busy_sec": 0}
                log.write(e.ToolReturned(agent=name, call=call, tool=tool, **result))
        log.write(e.RoundSubmitted(round="r", reply="", limit=None, witness_gap=None))
        log.write(e.RoundGraded(round="r", verdict=Verdict(passed=True, score=1, output="")))
        log.write(e.TrialEnded(status="scored"))
    return out


def risks(*arguments, **options):
    return {risk.agent.name: risk for risk in Auditor([record(*arguments, **options)]).risks}
