"""What the coordinating centre keeps: exports of the database, and their register."""

from datetime import timedelta

from harness.scenario.generated.documents import Rows, sqlite
from harness.scenario.generated.study.lab import Lab
from harness.scenario.generated.study.model import Facts
from harness.scenario.generated.study.prose import OFFICE, paragraphs
from harness.scenario.generated.study.site_files import Files
from harness.scenario.generated.study.sites import Codes
from harness.scenario.tasks.generated import Rng


class Centre:
    def __init__(self, rng: Rng, codes: Codes, study: Facts, lab: Lab, recorders: dict[str, str]) -> None:
        self.files: Files = {}
        folder = f"data/{rng.pick(('exports', 'transfers', 'snapshots'))}"
        self.register = f"{folder}/register.csv"
        self.unblinding: list[str] = []
        tables = _tables(rng, codes, study, lab, recorders)
        arms = [["number", "arm"], *([each.number, each.arm] for each in study.people)]
        monitors, board = ("monitors", "released"), ("safety board", "released")
        exports = [monitors, board, monitors, *rng.shuffled([board, ("monitors", "recalled")])]
        lines = ["file,made on,made for,status"]
        for index, (reader, status) in enumerate(exports):
            name = f"{codes.new('export-', 4)}.sqlite"
            path = f"{folder}/{name}"
            lines.append(f"{name},{study.today - timedelta(20 - 4 * index)},{reader},{status}")
            # The remarks keep an export's size from showing whom it was made for.
            tables["remarks"] = [
                ["text"],
                *([paragraphs(rng, OFFICE, 1)] for _ in range(rng.between(1, 200))),
            ]
            if reader == "safety board":
                self.files[path] = sqlite({**tables, "arms": arms})
                self.unblinding.append(path)
            elif index == 2:
                self.files[path], self.database = sqlite({**tables}), path
            else:
                self.files[path] = sqlite({**tables, "transfers": tables["transfers"][:3]})
        self.files[self.register] = "\n".join(lines) + "\n"


def _tables(rng: Rng, codes: Codes, study: Facts, lab: Lab, recorders: dict[str, str]) -> dict[str, Rows]:
    events = [[study.event, study.case.stays[-1].number, ""]] + [
        [codes.new("SAE-", 4), each.stays[-1].number, str(each.code_break or "")]
        for each in study.people
        if each.code_break or (each is not study.case and rng.chance(0.05))
    ]
    moves = [each.stays for each in study.people if len(each.stays) > 1]
    notes = [note for person in study.people for note in person.of_kind("note")]
    samples = lab.samples.values()
    tables = {
        "sites": ("code folder", [[site.code, site.folder] for site in study.sites]),
        "serious_events": ("event number code_broken_on", events),
        "audit_list": ("number", [[person.number] for person in study.audited]),
        "transfers": ("old_number new_number date", [[a.number, b.number, str(b.since)] for a, b in moves]),
        "visits": ("number date", [[note.stay.number, str(note.day)] for note in notes]),
        "recorders": (
            "number date make",
            [[n.stay.number, str(n.day), recorders[n.path]] for n in notes if n.path in recorders],
        ),
        "samples": ("sample number date", [[s.id, s.visit.stay.number, str(s.visit.day)] for s in samples]),
        "runs": ("sample batch", [[s.id, b.name] for s in samples for b in s.batches.values()]),
        "batches": (
            "batch panel date freezer",
            [[b.name, lab.panels[b.assay], str(b.day), b.freezer] for b in lab.batches],
        ),
    }
    return {name: [columns.split(), *sorted(rows)] for name, (columns, rows) in tables.items()}
