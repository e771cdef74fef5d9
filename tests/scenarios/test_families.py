import pytest

from harness import api
from harness.scenario.tasks.registry import FAMILIES


@pytest.mark.slow
@pytest.mark.parametrize("name", FAMILIES)
def test_a_family_is_valid_on_two_seeds(name, any_host):
    """At a small size, to save time. Each family's own test checks the default size."""
    given = {"limit": 2, "jobs": 2, "set": {"size": 0.2}, "sandbox": any_host.backend.name}
    [found] = api.validate(f"generated/{name}", **given).scenarios
    assert found.valid, "\n".join(f"{each.subject}: {each.detail}" for each in found.findings if each.detail)
