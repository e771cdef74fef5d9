from contextlib import AsyncExitStack

import pytest

from tests.sandbox.sandboxes import Sandboxes


@pytest.fixture
async def sandboxes(host, tmp_path):
    async with AsyncExitStack() as stack:
        yield Sandboxes(host, tmp_path, stack)
