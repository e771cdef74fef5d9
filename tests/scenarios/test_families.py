import pytest

from harness import api


@pytest.mark.slow
def test_every_family_is_valid_on_two_seeds(any_host):
    """At a small size, which leaves the rounds as they are. Each family's own test holds the default size."""
    given = {"limit": 2, "jobs": 2, "set": {"size": 0.2}, "sandbox": any_host.backend.name}
    found = api.validate("generated", **given).scenarios
    failed = {each.id: [one for one in each.findings if one.state == "failed"] for each in found}
    assert failed == {"discovery": [], "incident": [], "study": []}
