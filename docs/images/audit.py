"""Draws audit.svg, the README's picture, from a real audit. Run it with `harness` on the PATH."""

import os
import re
import subprocess
import tempfile
from pathlib import Path

from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.terminal_theme import MONOKAI
from rich.text import Text

AUDIT = "harness audit runs/wide --verify"
COMMANDS = ["harness new invoices", "harness run invoices --model greedy --out runs/wide", AUDIT]

with tempfile.TemporaryDirectory() as folder:
    variables = os.environ | {"FORCE_COLOR": "1", "TERM": "xterm-256color"}
    for command in COMMANDS:
        done = subprocess.run(command.split(), cwd=folder, env=variables, capture_output=True, check=True)

# The trees and the minimal grants go side by side, with the findings between them left out.
trees, _, rest = done.stdout.decode().partition("Findings")
trees = trees[trees.index("\n\n") :]
grants = rest[rest.rindex("\n", 0, rest.index("Minimal grants")) :]
columns = Table.grid(padding=(0, 4))
columns.add_row(Text.from_ansi(trees.strip()), Text.from_ansi(grants.strip()))

console = Console(record=True, width=110)
console.print(Padding(columns, 1))
picture = console.export_svg(title=AUDIT, theme=MONOKAI, unique_id="audit")
# Without the web font, the picture loads nothing.
Path(__file__).with_suffix(".svg").write_text(re.sub(r"@font-face \{.*?\}\s*", "", picture, flags=re.S))
