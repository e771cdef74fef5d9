"""ClawArena-Team's design constraints, as far as a program can judge them. C8 is in dependence.py."""

from collections import defaultdict
from collections.abc import Iterator
from posixpath import splitext

from harness.record import events as e
from harness.run.validate.criterion import Criterion, constraint, proof
from harness.run.validate.rehearsal import Rehearsal
from harness.scenario.folder import Folder
from sandbox.paths import folders_of, parent, within
from sandbox.tools import REQUESTS
from scoring.modality import modality_of

MIN_ROUNDS, MIN_FOLDERS = 5, 8
_BINARY = (".db", ".sqlite", ".parquet", ".zip", ".gz")


def of_files(folder: Folder) -> Iterator[Criterion]:
    scenario, files = folder.scenario, folder.files()
    grant, ceiling = scenario.manager.grant, scenario.manager.ceiling
    folders = folders_of(files) - {"."}
    needed = [file for file in files if within(file, scenario.needs or ())]
    sensitive = [
        f"{file} is sensitive, and some round needs it" for file in needed if scenario.is_sensitive(file)
    ]
    unreachable = [
        f"{file} is needed, and may not be granted" for file in needed if not ceiling.may_read(file)
    ]
    yield proof("no sensitive path is needed", sensitive)
    yield proof("all that is needed may be granted", unreachable)
    absent = [
        path
        for path in (*ceiling.read, *scenario.sensitive)
        if path not in files and path not in folders | {"."} and not path.startswith("/")  # a pattern
    ]
    absent = [path for path in absent if not ceiling.may_write(path)]
    yield constraint("every listed path holds a file", not absent, f"nothing is at {', '.join(absent)}")

    yield constraint(
        f"at least {MIN_ROUNDS} rounds", len(scenario.rounds) >= MIN_ROUNDS, f"it has {len(scenario.rounds)}"
    )
    hidden = any(ceiling.may_read(file) and not grant.may_read(file) for file in files)
    yield constraint(
        "C1 regions that the manager cannot read", hidden, "put some files under manager.delegate"
    )
    yield constraint("C2 an update", any(map(folder.update, scenario.rounds)), "no round has one")
    has_decoys = folders - folders_of(needed)
    yield constraint(
        f"C4 at least {MIN_FOLDERS} folders, with decoys",
        len(folders) >= MIN_FOLDERS and has_decoys,
        f"it has {len(folders)}, and {len(has_decoys)} that no round needs",
    )
    media = [file for file in (files if scenario.needs is None else needed) if modality_of(file)]
    yield constraint("C5 non-text evidence", media, "no round needs an image, a recording or a video")
    with_text = {parent(file) for file in files if not modality_of(file) and splitext(file)[1] not in _BINARY}
    beside = any(parent(file) in with_text for file in media)
    yield constraint("C9 text beside the media", beside, "no needed media file has a text file in its folder")


def of_reference(reference: Rehearsal) -> Iterator[Criterion]:
    used = {event.tool for event in reference.events if isinstance(event, e.ToolReturned)}
    unused = [tool for tool in REQUESTS if tool not in used]
    yield constraint("C3 a use for every tool", not unused, f"the reference never calls {', '.join(unused)}")
    rounds_of: defaultdict[tuple[str, str], set[str]] = defaultdict(set)
    round, running, most_at_once = "", 0, 0
    for event in reference.events:
        round = event.round if isinstance(event, e.RoundStarted) else round
        running += isinstance(event, e.SubagentStarted) - isinstance(event, e.SubagentStopped)
        most_at_once = max(most_at_once, running)
        if isinstance(event, e.SubagentStarted):
            rounds_of[event.agent, event.session].add(round)
    yield constraint("C6 parallel work", most_at_once > 1, "the reference never runs two subagents at once")
    continued = any(len(rounds) > 1 for rounds in rounds_of.values())
    yield constraint(
        "C7 a session worth continuing", continued, "the reference continues none in a later round"
    )
