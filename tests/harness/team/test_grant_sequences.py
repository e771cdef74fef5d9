"""No sequence of calls takes a run beyond the ceiling, the policy, or what the manager last granted."""

import random
from collections import Counter

from harness.models.base import ToolCall
from harness.models.spec import ModelSpec
from harness.record import log
from harness.spec.policy import Policy
from tests.harness.kit import opened, scenario

FILES = ["src/a.py", "src/gen/b.py", "src/gen/c.py", "src/key.pem", "src/ci.yml", "docs/a.txt", "hr/pay.csv"]
PATHS = [*FILES, "src", "src", "src/gen", "docs", "hr", "src/typo", "."]
NAMES = {"tools": ["Read", "Write", "Bash", "Grep"], "hosts": ["a.example", "b.example", "c.example"]}
MANAGER = {"delegate": ["docs"], "delegate_write": ["src"], "hosts": ["a.example", "b.example"]}
POLICY = Policy(
    deny=["*.pem"],
    deny_write=["*.yml"],
    hosts=["a.example", "c.example"],
    roles={"reader": {"tools": ["Read", "Grep"], "write": []}, "editor": {"read": ["src"]}},
)
# Worked out from the ceiling and the policy above, without the code under test.
_CODE = {"src/a.py": 3, "src/gen/b.py": 3, "src/gen/c.py": 3, "src/ci.yml": 2, "a.example": 1}
MOST = {
    "editor": _CODE | dict.fromkeys(NAMES["tools"], 1),
    "reader": {name: min(level, 2) for name, level in _CODE.items()}
    | {"docs/a.txt": 2, "Read": 1, "Grep": 1},
}


def levels(grant):
    """For each file, 2 to read and 3 to write. For each tool and host, 1."""
    held = {file: grant.access(file) for file in FILES} | dict.fromkeys(grant.tools + grant.hosts, 1)
    return Counter(held)


def under(file, paths):
    return any(
        path == file or (path == "." and file in FILES) or file.startswith(f"{path}/") for path in paths
    )


def some_keys(chance, *keys):
    return {key: chance.sample(NAMES.get(key, PATHS), 1) for key in keys if chance.random() < 0.3}


async def test_random_calls_stay_within_every_limit(any_host, tmp_path):
    folder = scenario(tmp_path / "s", files=dict.fromkeys(FILES, "x"), manager=MANAGER)
    chance, seen, asked = random.Random(0), Counter(), {}
    keys = ["tools", "accessible_paths", "writable_paths", "excluded_paths", "hosts"]
    nothing = ModelSpec(model="nothing")
    async with opened(any_host, folder, tmp_path / "run", nothing, policy=POLICY) as trial:
        await trial.next_round()

        async def call(tool, **arguments):
            asked[id := f"manager/main/{len(asked)}.0"] = arguments
            seen[tool, (await trial.call(ToolCall(id="", name=tool, arguments=arguments), id)).status] += 1

        for name in "abcdefgh":
            role = chance.choice(["reader", "editor", "editor"])
            await call(
                "CreateSubagent", name=name, role=role, tools=["Read", "Write"], accessible_paths=["src"]
            )
            for _ in range(40):
                add, remove = some_keys(chance, *keys), some_keys(chance, *chance.sample(keys, 2))
                await call("AmendGrant", subagent_id=name, add=add, remove=remove)
                if chance.random() < 0.3:
                    await call("RunSubagent", subagent_id=name, prompt="Go.", **some_keys(chance, *keys[:3]))

    created, standing = {}, {}
    for event in log.read(tmp_path / "run/trials/t"):
        if event.event == "subagent_created":
            created[event.agent], standing[event.agent] = event, levels(event.grant)
        elif event.event == "grant_amended":
            add, remove = asked[event.call]["add"], asked[event.call]["remove"]
            before, now = standing[event.agent], levels(event.grant)
            standing[event.agent] = now
            assert now <= Counter(MOST[created[event.agent].role])
            widened = [name for key in add.keys() - {"excluded_paths"} for name in add[key]]
            widened += remove.get("excluded_paths", [])
            taken = [*add.get("excluded_paths", []), *remove.get("accessible_paths", [])]
            taken += [*remove.get("tools", []), *remove.get("hosts", [])]
            for name in now + before:
                inner = [
                    path
                    for path in widened
                    if under(name, [path]) and path not in taken and ("." in taken or under(path, taken))
                ]
                assert now[name] <= before[name] or under(name, widened)
                assert not now[name] or not under(name, taken) or inner
                if not under(name, taken):
                    locked = under(name, remove.get("writable_paths", []))
                    assert now[name] >= (min(before[name], 2) if locked else before[name])
                    assert now[name] < 3 or not locked or under(name, add.get("writable_paths", []))
        elif event.event == "subagent_started":
            held, narrowing = levels(event.grant or created[event.agent].grant), asked[event.call]
            assert held <= standing[event.agent]
            assert held == standing[event.agent] or narrowing.keys() & keys
            for file in filter(held.get, FILES):
                writable = narrowing.get("writable_paths", narrowing.get("accessible_paths", ["."]))
                assert under(
                    file, writable if held[file] == 3 else narrowing.get("accessible_paths", ["."]) + writable
                )
    assert (
        min(seen[tool, status] for tool in ("AmendGrant", "RunSubagent") for status in ("ok", "forbidden"))
        > 20
    )
