"""Loads the experience that a run's options name."""

from collections.abc import Sequence
from pathlib import Path

from harness.base.errors import InputError, did_you_mean
from harness.run.experience import files
from harness.run.options import RunOptions
from harness.scenario.folder import Folder
from harness.spec.experience import KINDS, NOUNS, Experience, Kind

_NAMES = {name: kind for kind in KINDS for name in (kind, kind[:-1], NOUNS[kind], f"{NOUNS[kind]}s")}


def chosen_experience(options: RunOptions) -> Experience | None:
    if options.experience is None:
        if options.without:
            raise InputError("`without=` leaves out a kind of experience, and there is no `experience=`.")
        if options.in_sample:
            raise InputError("`in_sample=` says where to apply experience, and there is no `experience=`.")
        return None
    kinds = [_kind(name) for text in options.without for name in text.split(",")]
    experience = files.load(Path(options.experience).expanduser(), kinds)
    return experience.model_copy(update={"in_sample": options.in_sample})


def require_out_of_reach(experience: Path, folders: Sequence[Folder], original: Path | None) -> None:
    """Refuses experience inside a workspace, where agents could read it. `original` is an `OwnTask`'s."""
    place = experience.resolve()
    if original and place.is_relative_to(original.resolve()):
        place = (folders[0].workspace / place.relative_to(original.resolve())).resolve()
    if place.exists() and any(place.is_relative_to(top.resolve()) for f in folders for top in f.layers()):
        raise InputError(f"{experience} is inside the workspace, where agents could read it. Move it out.")


def _kind(name: str) -> Kind:
    if not (kind := _NAMES.get(name.strip().lower().replace("-", " ").replace("_", " "))):
        hint = did_you_mean(name, KINDS) or f" The kinds are: {', '.join(KINDS)}."
        raise InputError(f"`without=`: unknown kind '{name}'.{hint}")
    return kind
