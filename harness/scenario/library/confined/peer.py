"""One end of the connection between a check and the process that runs agents' modules for it.

Either end may ask while it waits for an answer, since a check can pass a function to be called back.
"""

import json
import threading
from collections.abc import Callable
from contextlib import suppress
from socket import socket
from types import CoroutineType
from typing import Any

from . import values
from .stand_ins import OPERATIONS, PLAIN_BASES, StandIn, error_class

_TYPES = {(kind.__module__, kind.__name__): kind for kind in (*values.TYPES, object)}


class Peer:
    def __init__(self, connection: socket) -> None:
        self._stream = connection.makefile("rwb")
        self._one_at_a_time = threading.RLock()
        self._own: dict[int, Any] = {}
        """The local objects that the other end has a stand-in for, by id."""
        self._stand_ins: dict[int, Any] = {}
        self._numbers: dict[int, int] = {}
        """For the id of each stand-in, the id of its real object."""

    def ask(self, operation: str, *arguments: Any) -> Any:
        with self._one_at_a_time:
            self._send(operation, self._encode(arguments))
            kind, content = self.serve()
        if kind == "raised":
            raise content
        return content

    def serve(self) -> tuple[str, Any]:
        """Answers requests, until an answer comes instead."""
        while (message := self._receive())[0] not in ("returned", "raised"):
            try:
                self._send("returned", self._encode(self.perform(message[0], *message[1])))
            except BaseException as error:
                self._send("raised", self._encode(error))
        return message

    def adopt(self, stand_in: Any, number: int) -> Any:
        self._numbers[id(stand_in)] = number
        self._stand_ins[number] = stand_in
        self._own[id(stand_in)] = stand_in  # so that its id is never used again
        return stand_in

    def offer(self, value: Any) -> int:
        self._own[id(value)] = value
        return id(value)

    def perform(self, operation: str, *arguments: Any) -> Any:
        match operation, arguments:
            case "call", (function, positional, keywords):
                return self._call(function, positional, keywords)
            case "eq", (one, other):
                return bool(one == other)
            case "plain", (value,):
                base = _plain_base(value)
                return str.__str__(value) if base is str else base(value) if base else None
        return OPERATIONS[operation](*arguments)

    def name_of(self, value: Any) -> tuple[str, str] | None:
        """The module and name of a class or function, if the other end has its own copy of it."""
        return next((name for name, kind in _TYPES.items() if kind is value), None)

    def named(self, module: str, name: str) -> Any:
        return _TYPES[module, name]

    def context(self) -> Any:
        """The process state that is sent with each message. The other end gives it to `apply_context`."""
        raise NotImplementedError

    def apply_context(self, context: Any) -> None:
        raise NotImplementedError

    def lost(self) -> BaseException:
        raise NotImplementedError

    def _call(self, function: Callable[..., Any], positional: Any, keywords: Any) -> list[Any]:
        """The result, and then each argument if it was changed in place."""
        given = (*positional, *keywords.values())
        before = list(map(self._encode, given))
        result = function(*positional, **keywords)
        after = zip(given, before, strict=True)
        return [result, *(None if self._encode(each) == old else each for each, old in after)]

    async def _awaited(self, coroutine: StandIn) -> Any:
        return self.ask("await", coroutine)

    def _send(self, kind: str, content: Any) -> None:
        with suppress(OSError):  # the next read reports it
            self._stream.write(json.dumps([kind, content, self.context()]).encode() + b"\n")
            self._stream.flush()

    def _receive(self) -> tuple[str, Any]:
        try:
            kind, content, context = json.loads(self._stream.readline())
            self.apply_context(context)
            return kind, self._decode(content)
        except Exception:
            raise self.lost() from None

    def _encode(self, value: Any) -> Any:
        return values.encode(value, self._refer)

    def _decode(self, data: Any) -> Any:
        return values.decode(data, self._resolve)

    def _refer(self, value: Any) -> list[Any]:
        if id(value) in self._numbers:
            return ["yours", self._numbers[id(value)]]
        if isinstance(value, BaseException):
            public = {name: each for name, each in vars(value).items() if not name.startswith("_")}
            return ["error", self.offer(value), self._encode((type(value), value.args, public, str(value)))]
        if isinstance(value, type) and issubclass(value, BaseException):
            bases = [base for base in value.__bases__ if issubclass(base, BaseException)]
            return ["error class", self.offer(value), value.__module__, value.__name__, self._encode(bases)]
        if name := self.name_of(value):
            return ["named", *name]
        if type(value) is CoroutineType:
            return ["coroutine", self.offer(value)]
        base = _plain_base(value)
        return ["object", self.offer(value), base and base.__name__]

    def _resolve(self, tag: str, *parts: Any) -> Any:
        match tag, parts:
            case "yours", (number,):
                return self._own[number]
            case "named", (module, name):
                return self.named(module, name)
            case "coroutine", (number,):
                return self._awaited(self._resolve("object", number, None))
            case "error", (number, content):
                error = _error(*self._decode(content))
                vars(error)["_real"] = self._resolve("object", number, None)
                return error
            case _, (number, *_) if number in self._stand_ins:
                return self._stand_ins[number]
            case "error class", (number, module, name, bases):
                return self.adopt(error_class(module, name, self._decode(bases)), number)
            case "object", (number, base):
                return self.adopt(StandIn(self.ask, PLAIN_BASES.get(base)), number)
        raise ValueError(f"unknown tag: {tag}")


def _plain_base(value: Any) -> type | None:
    return next((base for base in PLAIN_BASES.values() if issubclass(type(value), base)), None)


def _error(kind: Any, arguments: tuple[Any, ...], attributes: dict[str, Any], text: str) -> BaseException:
    if not (type(kind) is type and issubclass(kind, BaseException)):
        raise TypeError("not a class of error")
    try:
        error = kind(*arguments)
    except Exception:  # its arguments are not those that it was made with
        error = kind.__new__(kind, *arguments)
    vars(error).update(attributes, _text=text)
    return error
