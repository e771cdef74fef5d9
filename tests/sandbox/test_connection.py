"""The host believes nothing that a guest says without checking it."""

import asyncio

import pytest

from sandbox.connection import Connection
from sandbox.errors import SandboxLost


class Guest:
    """Gives one line, whatever it is asked."""

    def __init__(self, line):
        self.output, self._line = asyncio.StreamReader(), line

    def send(self, data):
        self.output.feed_data(self._line + b"\n")

    async def error_output(self):
        return ""

    async def stop(self):
        pass


@pytest.mark.parametrize(
    "line",
    [
        b"not json",
        b"\xff",
        b"[" * 100_000,
        b"[]",
        b'{"held": true}',
        b'{"status": "ungranted"}',
        b'{"surprise": 1}',
        b'{"disk": "much"}',
        b'{"attempts": {"read": ["../outside"]}}',
        b'{"attempts": {"written": ["/etc/passwd"]}}',
        b'{"attempts": {"sought": ["a\\u0000"]}}',
    ],
    ids=lambda line: ascii(line[:40]),
)
async def test_a_reply_that_makes_no_sense_loses_the_sandbox(line):
    connection = Connection(Guest(line))
    with pytest.raises(SandboxLost):
        await connection.ask({}, timeout_sec=0)
    await connection.close()
