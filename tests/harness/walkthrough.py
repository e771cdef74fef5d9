"""Follows a page of the manual as a reader would, and holds it to the output that it quotes.

An `sh` block is run, unless `<!-- not run -->` comes before it. It must exit 0, or 1 if it ends in
`# exits 1`. A `text` block must be in the last command's output, with anything in place of `...`. A block
whose first line is a comment with a file's name is saved as that file. Blocks inside a list are left alone.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

from tests.files import lay_out
from tests.harness.kit import environment

ROOT = Path(__file__).parents[2]
BLOCK = re.compile(r"(?<!<!-- not run -->\n)^```(\w+)\n(.*?)^```", re.S | re.M)
PRELUDE = """
harness() {
    case $1 in
        run | validate) command harness "$@" --sandbox "$SANDBOX" ;;
        *) command harness "$@" ;;
    esac
}
"""


def follow(page, folder, sandbox, agent="claude-code", **more):
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    variables = environment(PATH=path, SANDBOX=sandbox, **more)
    output, quotes = "", 0
    for language, text in BLOCK.findall((ROOT / "docs" / page).read_text()):
        if language == "sh":
            done = subprocess.run(
                [
                    "bash",
                    "-ec",
                    f"exec 2>&1{PRELUDE}{text}".replace("--agent claude-code", f"--agent {agent}"),
                ],
                cwd=folder,
                env=variables,
                capture_output=True,
                text=True,
            )
            output = re.sub(" +$", "", done.stdout, flags=re.M)
            assert done.returncode == text.endswith("# exits 1\n"), text + output
        elif language == "text":
            pattern = ".*".join(re.escape(part.strip()) for part in text.split("..."))
            assert re.search(pattern, output, re.S), f"{page} quotes\n{text}\nand the output is\n{output}"
            quotes += 1
        elif name := re.match(r"# (\S+\.\w+)\n", text):
            lay_out(folder, {name[1]: text.replace(' out="', f' sandbox="{sandbox}", out="')})
    assert quotes
