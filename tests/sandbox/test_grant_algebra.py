"""Union, intersection and cover agree with what each grant allows, file by file."""

from itertools import product

from hypothesis import given
from hypothesis import strategies as st

from sandbox.grant import Grant

FOLDERS = [".", *("/".join(parts) for depth in (1, 2) for parts in product("ab", repeat=depth))]
FILES = [f"{folder}/file".removeprefix("./") for folder in FOLDERS]
paths = st.lists(st.sampled_from(FOLDERS), max_size=3).map(tuple)
tools = st.lists(st.sampled_from(["Read", "Bash"])).map(tuple)
grants = st.builds(Grant, tools=tools, read=paths, write=paths, names=paths)


def allowed(grant):
    ways = grant.may_list, grant.may_read, grant.may_write
    return {*grant.tools, *((way.__name__, file) for way in ways for file in FILES if way(file))}


@given(grants, grants)
def test_grants_combine_as_the_sets_of_what_they_allow(one, other):
    assert allowed(one.union(other)) == allowed(one) | allowed(other)
    assert allowed(one.intersection(other)) == allowed(one) & allowed(other)
    assert one.covers(other) == (allowed(one) >= allowed(other))
