"""The matcher, against git itself."""

import random

from harness.base.git import git, paths_in, scratch_repository
from sandbox import gitignore

PATTERNS = [
    "*",
    "*/",
    "a",
    "a/",
    "b",
    "*.x",
    "?.y",
    "[ab]",
    "/a",
    "a/*",
    "a/**",
    "a/b",
    "**/b/*.x",
    "a/**/c.x",
]
FILES = [folder + name for folder in ("", "a/", "b/", "a/b/", "b/a/", "d.x/") for name in ("c.x", "c.y", "e")]


def test_it_agrees_with_git_unless_an_exception_spells_out_a_folder():
    choose = random.Random(0)
    lists = [
        tuple(choose.choice(["", "!"]) + each for each in choose.sample(PATTERNS, 4)) for _ in range(300)
    ]
    with scratch_repository() as top:
        for index, patterns in enumerate(lists):
            (top / str(index)).mkdir()
            (top / f"{index}/.gitignore").write_text("\n".join(patterns))
        asked = "".join(f"{index}/{file}\0" for index in range(len(lists)) for file in FILES).encode()
        ignored = set(paths_in(git("check-ignore", "-z", "--stdin", cwd=top, own_config=False, stdin=asked)))
    for index, patterns in enumerate(lists):
        by_git = {file for file in FILES if f"{index}/{file}" in ignored}
        ours = {file for file in FILES if gitignore.matches(patterns, file, is_file=True)}
        assert ours <= {file for file in FILES if gitignore.matches(patterns, file)}
        spells_out = any(each.startswith("!") and "/" in each[:-1] for each in patterns)
        assert ours <= by_git if spells_out else ours == by_git, patterns


def test_an_exception_that_spells_out_a_folder_works_inside_a_matched_one():
    patterns = ("keys/", "!keys/README", "!*.example")
    assert not gitignore.matches(patterns, "keys/README") and gitignore.matches(patterns, "keys/a.example")
