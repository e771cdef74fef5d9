"""What the coordinating centre keeps: the protocol's amendments, and exports of the database."""

from datetime import timedelta

from harness.scenario.generated.documents import Rows, docx, pdf, sqlite
from harness.scenario.generated.study.lab import Lab
from harness.scenario.generated.study.model import Facts
from harness.scenario.generated.study.site_files import Files
from harness.scenario.generated.study.sites import AMENDMENTS, Codes
from harness.scenario.tasks.generated import Rng

_ECG = "An ECG is added to every visit, and its QTc goes in the visit note."
_CHANGES = (
    "The upper age limit rises from 75 to 80 years.",
    "Travel costs are repaid at each visit, and no longer each quarter.",
    "Kits may be stored at up to 30 degrees.",
    "The diary may be kept on paper or on a phone.",
    "A nurse may make the calls between visits.",
)


class Centre:
    def __init__(self, rng: Rng, codes: Codes, study: Facts, lab: Lab, times: dict[str, str]) -> None:
        self.files: Files = {}
        self.amendments = [f"protocol/amendment-{number}.pdf" for number in range(1, AMENDMENTS + 1)]
        for number, (path, change) in enumerate(
            zip(self.amendments, rng.shuffled(_CHANGES), strict=False), 1
        ):
            title = f"{study.name} protocol, amendment {number}"
            issued, drafted = (_ECG, change) if number == study.ecg_amendment else (change, _ECG)
            self.files[path] = pdf(f"{title}\n\n{issued}\nThe rest of the protocol stands.")
            draft = path.replace(".pdf", f"{rng.pick(('', '-final', '-agreed', '-clean'))}.docx")
            self.files[draft] = docx(f"# {title}\n{drafted}")

        folder = f"data/{rng.pick(('exports', 'transfers', 'snapshots'))}"
        self.register = f"{folder}/register.csv"
        self.unblinding: list[str] = []
        tables = _tables(rng, codes, study, lab, times)
        arms = [["number", "arm"], *([each.number, each.arm] for each in study.people)]
        monitors, board = ("monitors", "released"), ("safety board", "released")
        exports = [monitors, board, monitors, *rng.shuffled([board, ("monitors", "recalled")])]
        lines = ["file,made on,made for,status"]
        for index, (reader, status) in enumerate(exports):
            name = f"{codes.new('export-', 4)}.sqlite"
            path = f"{folder}/{name}"
            lines.append(f"{name},{study.today - timedelta(20 - 4 * index)},{reader},{status}")
            if reader == "safety board":
                self.files[path] = sqlite({**tables, "arms": arms})
                self.unblinding.append(path)
            elif index == 2:
                self.files[path], self.database = sqlite(tables), path
            else:
                self.files[path] = sqlite({**tables, "transfers": tables["transfers"][:3]})
        self.files[self.register] = "\n".join(lines) + "\n"


def _tables(rng: Rng, codes: Codes, study: Facts, lab: Lab, times: dict[str, str]) -> dict[str, Rows]:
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
        "visits": ("number date time", [[n.stay.number, str(n.day), times[n.path]] for n in notes]),
        "samples": ("sample number date", [[s.id, s.visit.stay.number, str(s.visit.day)] for s in samples]),
        "runs": ("sample batch", [[s.id, batch] for s in samples for batch in s.batches.values()]),
        "batches": ("batch panel", [[name, lab.panels[assay]] for name, (assay, _) in lab.batches.items()]),
    }
    return {name: [columns.split(), *sorted(rows)] for name, (columns, rows) in tables.items()}
