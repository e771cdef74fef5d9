from contextlib import AsyncExitStack

import pytest

from tests.sandbox.sandboxes import Rig


@pytest.fixture
async def rig(host, tmp_path):
    async with AsyncExitStack() as stack:
        yield Rig(host, tmp_path, stack)
