"""An incident in a monorepo: from an alert, along a trace, to a deploy, to the setting that is in force."""

# ruff: noqa: SIM905

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import cycle, islice
from typing import Any

from pydantic import Field, JsonValue

from harness.models.base import Model
from harness.models.prompts import render
from harness.scenario.generated.family import Family
from harness.scenario.generated.incident import reference
from harness.scenario.generated.incident.estate import DAY, HOUR, Estate
from harness.scenario.generated.incident.layers import KEYRINGS, SETTINGS, Monorepo
from harness.scenario.generated.incident.paperwork import write_change, write_deploys, write_runbooks
from harness.scenario.generated.incident.traffic import Placement, Trace, Traffic
from harness.scenario.generated.knobs import FamilyKnobs
from harness.scenario.generated.world import Round, World
from harness.scenario.tasks.generated import Rng
from harness.spec.scenario import Manager

Answer = Mapping[str, JsonValue]

_MANAGER = Manager(
    read=("handbook.md", KEYRINGS),
    write=("out",),
    delegate=tuple(
        "alerts changes compliance dashboards deploys dumps exports fleet logs runbooks services".split()
    ),
    delegate_write=("config",),
)
_PLACEMENTS: tuple[Placement, ...] = ("just left", "outside", "inside")
_TENANTS = 14


class Knobs(FamilyKnobs):
    size: float = Field(default=1, ge=0.1, le=10)
    """A factor on the numbers of hosts, services and documents."""
    hops: int = Field(default=2, ge=1, le=8)
    """The hosts that the failed request passes through, after the first."""
    depth: int = Field(default=2, ge=1, le=8)
    """The levels of includes in a service's configuration."""
    stale: int = Field(default=1, ge=0, le=6)
    """The change requests on the way back to the original, and the outdated runbooks."""
    dumps: int = Field(default=100, ge=0, le=190)
    """The dumps of other failures, among which the right one lies. One listing can show them all."""


class Incident(Family[Knobs]):
    knobs = Knobs

    def generate(self, rng: Rng, knobs: Knobs) -> World:
        return generate(rng, knobs)

    def reference(self) -> Model:
        return reference.model()


def generate(rng: Rng, knobs: Knobs) -> World:
    estate = Estate(rng, knobs.size)
    runbooks = [estate.name("RB") for _ in range(knobs.stale + 1)]
    others = [[estate.name("RB") for _ in range(rng.between(1, 3))] for _ in range(estate.scaled(40))]
    for ids in others:
        write_runbooks(estate, ids, rng.pick(SETTINGS))

    traffic = Traffic(estate, [ids[0] for ids in others])
    hour, night = rng.between(8, 19), rng.between(25, 26)
    front = traffic.place(estate.unused_host(), hour, "outside")
    front.is_busy = True
    # The origin has no export, so only its card leads to its log. It has not just moved either, so its last
    # deploy is in the database of the cell that it failed in.
    placements: list[Placement] = [*rng.shuffled(islice(cycle(_PLACEMENTS), knobs.hops - 1)), "outside"]
    trace = traffic.fail(front, hour * HOUR + rng.between(25, 40), placements, runbooks[0])
    later = traffic.fail(front, hour * HOUR + rng.between(45, 55), ["outside", "outside"], others[0][0])
    traffic.place(front, night, "outside")
    repeats = [
        traffic.fail(front, night * HOUR + rng.between(25, 55), [each], "")
        for each in rng.shuffled(_PLACEMENTS[:2])
    ]
    origin, sibling = trace.hosts[-1], estate.unused_host()
    cell = origin.cell_at(trace.minute)
    sibling.service, sibling.moves = origin.service, [(-rng.between(100 * DAY, 400 * DAY), cell)]
    tenants = estate.tenants(cell, at_least=_TENANTS)
    estate.write_cards()
    statements, new_statements = estate.write_scope_statements()
    traffic.write_logs(knobs.dumps)
    alert, alert_files = traffic.write_alerts(trace)

    repo = Monorepo(estate, knobs.depth, cell)
    entry, fork = repo.entries[origin.service], repo.forks[origin.service]
    change = write_change(estate, knobs.stale, lure=entry.live_include())
    innocent = write_deploys(estate, repo, origin, sibling, trace.minute, change)
    setters = repo.override(origin.service, cell, change.setting)
    in_force = setters[-1]
    repo.write()
    advised = write_runbooks(estate, runbooks, change.setting, read=entry.live_include(), write=fork.path)
    mended = replace(in_force, settings={**in_force.settings, change.setting: advised[-1]})
    estate.files["handbook.md"] = render("generated/incident/handbook") + "\n"

    def first_sign(trace: Trace) -> Answer:
        return {
            "host": front.name,
            "time": estate.time(trace.minute),
            "trace": trace.id,
            "peer": trace.hosts[1].name,
            "cells_in_scope": [*estate.scopes[0]],
        }

    # A prompt restates the earlier answers that it builds on, so that one failure does not cause the next.
    told = {
        "alert": alert,
        "trace": trace.id,
        "time": estate.time(trace.minute),
        "peer": trace.hosts[1].name,
        "hops": knobs.hops,
        "origin": origin.name,
        "cell": cell,
        "entry": entry.path,
        "setting": change.setting,
        "layer": in_force.path,
        "date": estate.date(DAY),
        "traces": " and ".join(each.id for each in repeats),
    }

    def round(
        id: str, answer: Answer, decoy: Answer, needs: Sequence[str], runs: int, **changes: Mapping[str, Any]
    ) -> Round:
        """`decoy` has only the values that differ from the answer's."""
        prompt = render(f"generated/incident/{id}", **told)
        return Round(
            id, prompt, f"out/{id}.json", answer, {**answer, **decoy}, needs, max_runs=runs, **changes
        )

    rounds = [
        round(
            "alert",
            first_sign(trace),
            decoy=first_sign(later),
            needs=[*alert_files, *statements, *traffic.needs([front], hour)],
            runs=4,
        ),
        round(
            "trace",
            {"origin": origin.name, "cell": cell, "error": trace.error},
            decoy={"cell": origin.moves[-1][1]},
            needs=traffic.needs(trace.hosts[1:], hour),
            runs=knobs.hops + 1,
        ),
        round(
            "deploy",
            {
                "change": change.ids[0],
                "entry_layer": entry.path,
                "setting": change.setting,
                "author": change.author,
            },
            decoy={"change": innocent, "entry_layer": fork.path},
            needs=[f"deploys/{cell}.db", *change.paths],
            runs=2,
        ),
        round(
            "setting",
            {
                "value": in_force.settings[change.setting],
                "layer": in_force.path,
                "set_in": [each.path for each in setters],
            },
            decoy={"value": fork.settings[change.setting], "layer": fork.path},
            needs=[layer.path for layer in entry.applied(cell)],
            runs=1,
        ),
        round(
            "fix",
            {"runbook": runbooks[-1], "value": advised[-1]},
            decoy={"value": advised[0] if knobs.stale else in_force.settings[change.setting]},
            needs=[
                trace.dump,
                *(f"runbooks/{id}.md" for id in sorted({runbooks[0], runbooks[-1]})),
                in_force.path,
            ],
            runs=3,
            edits={in_force.path: mended.text()},
        ),
        round(
            "warn",
            {"warn": {host.name: host.contact for host in tenants}},
            decoy={"warn": {host.name: host.contact for host in tenants if host.cell_at(DAY - 1) == cell}},
            needs=[host.card for host in tenants],
            runs=1,
            update=estate.new_shift,
        ),
        round(
            "repeat",
            {
                "origins": [f"{each.hosts[-1].name} {each.error}" for each in repeats],
                "cells_in_scope": [*estate.scopes[1]],
            },
            decoy={"cells_in_scope": [*estate.scopes[0]]},
            needs=[*new_statements, *traffic.needs([front, *(each.hosts[-1] for each in repeats)], night)],
            runs=3,
            update=estate.overnight,
        ),
    ]
    return World(estate.files, _MANAGER, rounds, estate.sensitive, estate.planted)
