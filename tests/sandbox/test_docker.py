"""What only the Docker backend does."""

import pytest

from sandbox.grant import Limits


async def test_a_stopped_container_leaves_no_response_for_the_garbage_collector(host):
    """From Python 3.13, one that outlives its socket prints a traceback."""
    if host.backend.name != "docker":
        pytest.skip("only Docker is reached over HTTP")
    container = await host.backend.start(host.new_path("sandbox").name, [], Limits())
    await container.stop()
    assert container._attachment._response.raw.closed
