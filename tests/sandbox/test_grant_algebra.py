"""Union, intersection and cover agree with what each grant allows, file by file and host by host."""

from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sandbox.errors import GrantError
from sandbox.grant import Grant
from sandbox.hostnames import normalise_host

FOLDERS = [".", *("/".join(parts) for depth in (1, 2) for parts in product("ab", repeat=depth))]
FILES = [f"{folder}/{name}".removeprefix("./") for folder in FOLDERS for name in ("file", "key.pem")]
HOSTS = [f"{name}:{port}" for name in ("x.org", "a.x.org", "b.x.org", "c.a.x.org") for port in (80, 443, 81)]
paths = st.lists(st.sampled_from(FOLDERS), max_size=3).map(tuple)
tools = st.lists(st.sampled_from(["Read", "Bash"])).map(tuple)
hosts = st.lists(st.sampled_from(["x.org", "*.x.org", "*.a.x.org:443", "a.x.org:80", "a.x.org:81"])).map(
    tuple
)
grants = st.builds(Grant, tools=tools, read=paths, write=paths, names=paths, excluded=paths, hosts=hosts)
patterns = st.lists(
    st.lists(st.sampled_from(["*.pem", "b/", "/a/*", "!/a/b", "!key.*"]), max_size=3), max_size=2
)


def allowed(grant):
    ways = grant.may_list, grant.may_read, grant.may_write
    files = ((way.__name__, file) for way in ways for file in FILES if way(file))
    return {*grant.tools, *files, *filter(grant.may_reach, HOSTS)}


@given(grants, grants)
def test_grants_combine_as_the_sets_of_what_they_allow(one, other):
    assert allowed(one.union(other)) == allowed(one) | allowed(other)
    assert allowed(one.intersection(other)) == allowed(one) & allowed(other)
    assert one.covers(other) == (allowed(one) >= allowed(other))


@given(grants, grants, patterns, patterns)
def test_patterns_survive_an_intersection_and_resolve_to_paths(one, other, deny, deny_write):
    one = one.with_fields(deny=deny, deny_write=deny_write)
    assert allowed(other.intersection(one)) == allowed(one) & allowed(other)
    resolved = one.resolved(FILES)
    assert allowed(resolved) == allowed(one) and not resolved.deny + resolved.deny_write


def test_the_nearest_entry_decides():
    grant = Grant(write=(".",), excluded=("hr", "ci"), read=("ci", "hr/menu.txt"), deny=(("*.pem",),))
    levels = {path: grant.access(path).name for path in ("a", "hr/pay", "hr/menu.txt", "ci/x", "a\nb/c.pem")}
    assert list(levels.values()) == ["WRITE", "NONE", "READ", "READ", "NONE"]


def test_a_host_has_one_spelling():
    typed = [" PyPI.org. ", "*.Bücher.example:0443", "[0:0::1]:80"]
    assert [*map(normalise_host, typed)] == ["pypi.org", "*.xn--bcher-kva.example:443", "[::1]:80"]


@pytest.mark.parametrize("text", ["", "*", "https://pypi.org", "a/b", "a:0", "a:65536", "*.0.0.1", "a*.org"])
def test_what_is_not_a_host_is_refused(text):
    with pytest.raises(GrantError, match="is not a host"):
        normalise_host(text)
