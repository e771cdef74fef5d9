"""Helpers for workspace paths. They live in the guest, which can import nothing from outside itself."""

from sandbox.guest.paths import (
    WORKSPACE,
    ancestors,
    child,
    folders_of,
    nearest,
    open_folder,
    parent,
    relative,
    resolve,
    within,
)

__all__ = [
    "WORKSPACE",
    "ancestors",
    "child",
    "folders_of",
    "nearest",
    "open_folder",
    "parent",
    "relative",
    "resolve",
    "within",
]
