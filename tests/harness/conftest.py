import pytest

from harness.models.library import close_connections


@pytest.fixture
def folder(tmp_path):
    """Where a test's scenario goes."""
    return tmp_path / "scenario"


@pytest.fixture
def quick(any_host):
    """The flags for a run in which the backend plays no part."""
    return "--sandbox", any_host.backend.name


@pytest.fixture
async def real_models():
    yield
    await close_connections()
