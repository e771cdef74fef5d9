"""Validates the entries of one `swarm_run` call, and works out whose reports each waits for."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field, ValidationError

from harness.base.errors import did_you_mean
from harness.base.frozen import Frozen
from harness.base.text import shorten
from harness.models.arguments import without_nulls
from harness.team.offered import ASKS_FOR_A_ROLE, offered_fields, without
from harness.tools.toolbox import explain

EVERYONE = "*"
_MAX_ID = 200


def _is_id(text: object) -> bool:
    return (
        isinstance(text, str)
        and text.strip() not in ("", EVERYONE)
        and len(text) <= _MAX_ID
        and text.isprintable()
    )


def _checked_id(text: str) -> str:
    if not _is_id(text):
        raise ValueError(f"expected a name on one line, of up to {_MAX_ID} characters, other than '*'")
    return text


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("is empty")
    return text


class Entry(Frozen):
    model_config = ASKS_FOR_A_ROLE

    agent_id: Annotated[str, AfterValidator(_checked_id)] = Field(
        description="A name that no other subagent has had."
    )
    task: Annotated[str, AfterValidator(_not_blank)] = Field(description="What to do, and what to report.")
    system_prompt: str = Field("", description="A role, in place of the default one.")
    depends_on: Annotated[list[str], BeforeValidator(lambda ids: [ids] if isinstance(ids, str) else ids)] = (
        Field([], description='The agent_ids whose reports it receives, or ["*"] for all that succeed.')
    )
    tools: list[str] | None = None
    accessible_paths: list[str] = Field([], description="The files and folders that it may read.")
    writable_paths: list[str] | None = None
    excluded_paths: list[str] = Field([], description="Files and folders to leave out of its folders.")
    hosts: list[str] = []
    role: str = ""
    model_key: str = ""


@dataclass(frozen=True)
class Slot:
    """One position in a batch: either a valid entry, or the problem for which it was rejected."""

    label: str
    id: str | None
    """None if its id is missing or a duplicate, so that other entries cannot refer to it."""
    entry: Entry | None = None
    problem: str = ""
    waits_for: Sequence[str] = ()

    def rejected(self, problem: str) -> "Slot":
        return replace(self, entry=None, problem=problem)


def resolve(
    given: Sequence[object],
    earlier: Sequence[str],
    taken: Collection[str],
    hidden: frozenset[str] = frozenset(),
) -> list[Slot]:
    """A slot for each entry. `earlier` has the ids of past batches, and `taken` those not rejected."""
    slots, used = [], set(taken)
    for number, fields in enumerate(given, 1):
        slots.append(slot := _read(fields, number, used, hidden))
        used.update(filter(None, [slot.id]))
    known = dict.fromkeys([*earlier, *(slot.id for slot in slots if slot.id)])
    edges = {slot.entry.agent_id: slot.entry.depends_on for slot in slots if slot.entry}
    upstream = {id: _upstream(id, edges) for id in edges}
    # "*" leaves out every entry that itself waits on "*", so no two entries can wait for each other.
    everyone = [id for id in known if EVERYONE not in upstream.get(id, ())]

    def resolved(slot: Slot) -> Slot:
        if not (entry := slot.entry):
            return slot
        named = [id for id in entry.depends_on if id != EVERYONE]
        if unknown := [shorten(id, _MAX_ID) for id in named if id not in known]:
            return slot.rejected(
                f"It depends on an unknown id, '{unknown[0]}'.{did_you_mean(unknown[0], known)}"
            )
        if entry.agent_id in upstream[entry.agent_id]:
            way = next(id for id in named if entry.agent_id in upstream.get(id, ()))
            return slot.rejected(f"Its dependencies are circular: through '{way}' it waits for itself.")
        rest = everyone if EVERYONE in entry.depends_on else ()
        return replace(slot, waits_for=tuple(dict.fromkeys([*named, *rest])))

    return [resolved(slot) for slot in slots]


def _read(fields: object, number: int, used: Collection[str], hidden: frozenset[str]) -> Slot:
    if not isinstance(fields, dict):
        return Slot(f"entry {number}", None, problem="An entry is an object, with agent_id and task.")
    id = fields["agent_id"] if _is_id(fields.get("agent_id")) else None
    if id and id in used:
        return Slot(id, None, problem="Its id is a duplicate. Each subagent needs one that no other has had.")
    slot = Slot(id or f"entry {number}", id)
    try:
        entry = without(Entry, hidden).model_validate(without_nulls(fields))
    except ValidationError as invalid:
        return slot.rejected(explain(invalid, "this entry", offered_fields(Entry, hidden)))
    return replace(slot, entry=entry)


def _upstream(id: str, edges: Mapping[str, Sequence[str]]) -> set[str]:
    """The ids that an entry depends on, directly or indirectly."""
    found, pending = set[str](), [id]
    while pending:
        new = set(edges.get(pending.pop(), ())) - found
        found |= new
        pending += new
    return found
