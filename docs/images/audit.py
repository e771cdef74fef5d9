"""Draws audit.svg, the README's picture, from a real audit. Run it with `harness` on the PATH."""

import os
import re
import subprocess
import tempfile
from pathlib import Path

from rich.console import Console
from rich.padding import Padding
from rich.terminal_theme import MONOKAI
from rich.text import Text

AUDIT = "harness audit runs/wide"
COMMANDS = ["harness new invoices", "harness run invoices --model greedy --out runs/wide", AUDIT]

with tempfile.TemporaryDirectory() as folder:
    variables = os.environ | {"FORCE_COLOR": "1", "TERM": "xterm-256color"}
    for command in COMMANDS:
        done = subprocess.run(command.split(), cwd=folder, env=variables, capture_output=True, check=True)

console = Console(record=True, width=100)
console.print(Padding(Text.from_ansi(done.stdout.decode().strip()), 1))
picture = console.export_svg(title=AUDIT, theme=MONOKAI, unique_id="audit")
# Without the web font, the picture loads nothing.
Path(__file__).with_suffix(".svg").write_text(re.sub(r"@font-face \{.*?\}\s*", "", picture, flags=re.S))
