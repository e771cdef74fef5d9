"""Proxy objects, which forward whatever is done with them to an object in the other process."""

import copy
import operator
import sys
from collections.abc import Callable
from typing import Any

Ask = Callable[..., Any]

PLAIN_BASES: dict[str, type] = {kind.__name__: kind for kind in (dict, list, tuple, set, str, int, float)}
_BINARY = ("add", "sub", "mul", "matmul", "truediv", "floordiv", "mod", "pow", "and", "or", "xor")
_OTHERS = ("lt", "le", "gt", "ge", "neg", "pos", "invert", "index", "contains")

OPERATIONS: dict[str, Callable[..., Any]] = {
    **{each.__name__: each for each in (getattr, setattr, delattr, dir, len, iter, next, reversed, hash)},
    **{each.__name__: each for each in (str, repr, format, bool, int, float, abs, round)},
    **{
        name: getattr(operator, f"__{name}__")
        for name in (*_BINARY, *_OTHERS, "getitem", "setitem", "delitem")
    },
    **{f"r{name}": lambda own, other, name=name: OPERATIONS[name](other, own) for name in _BINARY},
    "copy": copy.copy,
    "deepcopy": copy.deepcopy,
    "instancecheck": lambda own, other: isinstance(other, own),
    "enter": lambda own: own.__enter__(),
    "exit": lambda own, kind, error: own.__exit__(kind, error, None),
}
"""What each special method does to the real object, by its name without the underscores."""


class StandIn:
    def __init__(self, ask: Ask, base: type | None) -> None:
        """`base` is the plain type that the real object's class derives from, as a Counter's from dict."""
        vars(self).update(_ask=ask, _base=base)

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return self._base or StandIn

    def __getattr__(self, name: str) -> Any:
        if name == "__mro_entries__":
            raise TypeError(
                "This class is in another process, as agents wrote it, so a check cannot derive from it. "
                "Move such tests to checks/public, where they can share a process with agents' code."
            )
        return self._ask("getattr", self, name)

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        result, *after = self._ask("call", self, arguments, keywords)
        for given, changed in zip((*arguments, *keywords.values()), after, strict=True):
            if type(given) in (list, bytearray) and changed is not None:
                given[:] = changed
            elif type(given) in (dict, set) and changed is not None:
                given.clear()
                given.update(changed)
        return result

    def __eq__(self, other: object) -> bool:
        """A plain value may be the right answer, so it stays here."""
        if isinstance(other, StandIn):
            return bool(self._ask("eq", self, other))
        if self._base:
            value = self._ask("plain", self)
            return type(value) is self._base and bool(value == other)
        return NotImplemented

    def __hash__(self) -> int:
        return hash(self._ask("plain" if self._base else "hash", self))

    def __deepcopy__(self, memo: object) -> Any:
        return self._ask("deepcopy", self)

    def __exit__(self, kind: Any, error: Any, traceback: Any) -> Any:
        return self._ask("exit", self, kind, error)


def _forward(name: str) -> Callable[..., Any]:
    return lambda self, *arguments: self._ask(name, self, *arguments)


for _name in OPERATIONS:
    if f"__{_name}__" not in vars(StandIn):
        setattr(StandIn, f"__{_name}__", _forward(_name))


class Exit(SystemExit):
    """`sys.exit` in agents' code. A check may catch it and see its code, but it never ends a check with 0."""

    @property
    def code(self) -> Any:  # type: ignore[override]
        try:
            sys._getframe(1)
        except ValueError:  # no Python code is asking, so the interpreter is about to exit
            return "fail: agents' code called sys.exit"
        return self.args[0] if self.args else None


def error_class(module: str, name: str, bases: list[type]) -> type:
    """The local class for a remote error: a standard one, or a new one. Never unittest's, which can skip."""
    if (module, name) == ("builtins", "SystemExit"):
        return Exit
    top = module.partition(".")[0]
    known = getattr(sys.modules.get(module), name, None) if top in sys.stdlib_module_names else None
    if isinstance(known, type) and issubclass(known, BaseException) and top != "unittest":
        return known
    members = {"__module__": module, "__str__": _text_of, "__getattr__": _attribute_of}
    return type(name, tuple(bases) or (Exception,), members)


def _text_of(error: BaseException) -> str:
    return str(vars(error).get("_text") or BaseException.__str__(error))


def _attribute_of(error: BaseException, name: str) -> Any:
    if name.startswith("_") or "_real" not in vars(error):
        raise AttributeError(name)
    return getattr(vars(error)["_real"], name)
