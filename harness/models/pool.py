"""The models of a trial: the manager's, one for each pool key, and the media that each perceives."""

from collections.abc import Iterator, Mapping
from typing import Literal, get_args

from harness.base.errors import InputError
from harness.base.frozen import Frozen
from harness.models import catalog
from harness.models.route import find_route
from harness.models.spec import ModelSpec
from scoring.modality import Modality

REFERENCE = "reference"
GREEDY = "greedy"
NOTHING = "nothing"
OUTSIDE = "outside"
"""The model name of a manager that an outside program plays."""
AGENTS_OWN = "agent"
"""The model name that stands for whichever models Claude Code or Codex chooses."""
SCRIPT = "script:"

Key = Literal["llm", "vlm", "omni"]
KEYS: tuple[Key, ...] = get_args(Key)

# As on the ClawArena-Team leaderboard, the manager and `llm` take only text, whatever their models can do.
_ROLES: dict[str, tuple[Modality, ...]] = {
    "manager": (),
    "llm": (),
    "vlm": ("image", "video"),
    "omni": ("image", "audio", "video"),
}
_ATTACHMENTS: dict[Modality, int] = {"image": 48, "video": 8}
_HEARING_ATTACHMENTS: dict[Modality, int] = {"image": 24, "audio": 4, "video": 4}


class ModelRole(Frozen):
    """A model as the manager, or under one pool key."""

    spec: ModelSpec
    perceives: tuple[Modality, ...]
    """The media that it is sent in this role."""

    @property
    def attachments(self) -> dict[Modality, int]:
        return (_HEARING_ATTACHMENTS if "audio" in self.perceives else _ATTACHMENTS) | self.spec.attachments


class Pool(Frozen):
    manager: ModelRole
    workers: dict[str, ModelRole]
    """The models that subagents may use, by `model_key`."""

    def specs(self) -> Iterator[ModelSpec]:
        return (role.spec for role in (self.manager, *self.workers.values()))


def is_scripted(spec: ModelSpec) -> bool:
    return spec.model in (REFERENCE, GREEDY, NOTHING) or spec.model.startswith(SCRIPT)


def assemble(manager: ModelSpec, named: Mapping[str, ModelSpec]) -> Pool:
    """Builds the pool. A key with no model falls back to `llm`'s, and `llm` to the manager's.

    If the user names any custom key, the pool has only the named keys.
    """
    fallback = named.get("llm", manager)
    keys = named if named.keys() - set(KEYS) else KEYS
    workers = {key: _role(key, named.get(key, fallback), own=key in named) for key in keys}
    return Pool(manager=_role("manager", manager, own=True), workers=workers)


def _role(role: str, spec: ModelSpec, own: bool) -> ModelRole:
    if spec.perceives is not None:
        perceives = [each for each in spec.perceives if own or each in _ROLES[role]]
    else:
        lacks = frozenset() if is_scripted(spec) else catalog.lacks(spec)
        perceives = [each for each in _ROLES.get(role, ()) if each not in lacks]
    return ModelRole(spec=spec, perceives=tuple(perceives))


def require(pool: Pool, scenario: str, needed: Mapping[Modality, str]) -> None:
    """Raises InputError if no model perceives a kind of media that is `needed`."""
    for modality, file in sorted(needed.items()):
        if not any(modality in role.perceives for role in (pool.manager, *pool.workers.values())):
            key = "omni" if modality == "audio" else "vlm"
            model = pool.workers[key].spec.model if key in pool.workers else "the pool"
            raise InputError(
                f"{scenario} needs {modality} ({file}), which {model} cannot perceive. "
                f"Name a model that can with `{key}_model=`, or as pool.{key} in harness.yaml."
            )


def provider_of(spec: ModelSpec) -> str:
    """The name of a model's provider, as it is written under `providers` in harness.yaml."""
    if spec.model == AGENTS_OWN:
        return AGENTS_OWN
    return "scripted" if is_scripted(spec) else spec.api_base or find_route(spec).provider
