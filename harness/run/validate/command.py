"""`harness validate`, from folders to an exit code."""

import json
from collections.abc import Sequence

from rich.console import Console

from harness.analysis.gates import Exit
from harness.base.errors import HarnessError, InputError
from harness.base.interrupts import interruptibly
from harness.cli.views.console import console, line, say
from harness.models import pool, provider
from harness.record import faults
from harness.run.validate.finding import Finding
from harness.run.validate.proofs import examine
from harness.scenario.folder import Folder
from harness.scenario.host import Needs, host_for
from harness.spec.settings import Settings
from sandbox.host import Choice, Host
from sandbox.probe import probe

_STYLES = {"ok": "green", "note": "yellow", "unmet": "yellow", "failed": "red"}


def validate(
    folders: Sequence[Folder], sandbox: Choice, model: Settings | None, strict: bool, as_json: bool
) -> Exit:
    terminal = console(stderr=as_json)
    if tasks := [folder.scenario.id for folder in folders if folder.scenario.task]:
        raise InputError(f"{tasks[0]} is a built-in task. To try it, run it with --model reference.")
    if model:
        for folder in folders:
            pool.require(model.pool, folder.scenario.id, folder.needed_media())
    fatal = ("failed", "unmet") if strict else ("failed",)
    results = []

    async def examine_all(host: Host) -> None:
        await probe(host)
        try:
            for folder in folders:
                findings = await _examine(folder, host, model)
                valid = not any(finding.state in fatal for finding in findings)
                _show(terminal, folder.scenario.id, valid, findings, in_full=len(folders) == 1)
                results.append(
                    {
                        "id": folder.scenario.id,
                        "valid": valid,
                        "findings": [each.model_dump() for each in findings],
                    }
                )
        finally:
            await provider.close_connections()

    with host_for(Needs(folders), sandbox, [], lambda text: say(terminal, text)) as host:
        interruptibly(examine_all(host))
    if as_json:
        print(json.dumps({"scenarios": results}, indent=2))
    return Exit.OK if all(result["valid"] for result in results) else Exit.GATE_MISSED


async def _examine(folder: Folder, host: Host, model: Settings | None) -> list[Finding]:
    try:
        return await examine(folder, host, model)
    except InputError:
        raise
    except Exception as fault:
        raise HarnessError(f"{folder.scenario.id}: {faults.ending(fault).error}") from None


def _show(terminal: Console, id: str, valid: bool, findings: Sequence[Finding], in_full: bool) -> None:
    terminal.print(line((id, "bold"), ": ", ("valid", "green") if valid else ("NOT VALID", "red")))
    for finding in findings:
        if in_full or finding.state != "ok":
            terminal.print(line((f"  {finding.state:8}", _STYLES[finding.state]), finding.subject))
            for text in finding.detail.splitlines():
                say(terminal, f"{'':12}{text}", "dim")
