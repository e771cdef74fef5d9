"""The one HTML file. Each trial is packed in it, and the browser unpacks only the one that is opened."""

import base64
import gzip
import hashlib
import json
from collections.abc import Iterator, Sequence
from pathlib import Path

from markupsafe import Markup

from harness.analysis.audit.use import uses
from harness.analysis.compare.entrants import entrants
from harness.analysis.report import grants, patch, trials, workspace
from harness.analysis.report.chains import explained
from harness.analysis.report.dependencies import dependencies
from harness.analysis.report.graph import Graph
from harness.analysis.report.hosts import host_uses
from harness.analysis.report.requests import requests
from harness.analysis.report.study import Study
from harness.analysis.report.templating import render
from harness.analysis.report.timeline import Timeline
from harness.analysis.report.trials import ListedTrial
from harness.record import events as e
from harness.record import process
from harness.record.summary import headline
from harness.record.trial_record import TrialRecord

_STATIC = Path(__file__).with_name("static")
_STYLES = ("base.css", "study.css", "trial.css", "review.css")
_SCRIPTS = ("tree.js", "search.js", "list.js", "router.js")


def page(runs: Sequence[Path], score: str | None = None) -> str:
    compared = entrants(runs)
    listed = trials.of_entrants(compared, runs)
    style, script = (
        "\n".join((_STATIC / name).read_text("utf-8") for name in names) for names in (_STYLES, _SCRIPTS)
    )
    return render(
        "page",
        study=Study(compared, listed, score) if len(listed) != 1 else None,
        trials=listed,
        packed=(each for trial in listed for each in _packed(trial, score)),
        style=Markup(style),
        script=Markup(script),
        style_hash=_hash(style),
        script_hash=_hash(script),
    )


def _hash(source: str) -> str:
    """A hash for the page's Content-Security-Policy, under which injected markup can run nothing."""
    return "sha256-" + base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()


def _packed(trial: ListedTrial, score: str | None) -> Iterator[tuple[str, Markup]]:
    members = trial.members()
    view = _view(trial, members, score or headline([trial.summary]))
    data = gzip.compress(json.dumps(view).encode(), compresslevel=6, mtime=0)
    yield trial.key, Markup(base64.b64encode(data).decode())
    for member in members:
        yield from _packed(member, score)


def _view(trial: ListedTrial, members: Sequence[ListedTrial], score: str) -> dict[str, object]:
    record = TrialRecord(trial.folder, trial.planned)
    if not record.history.started:
        return {"html": render("trial", trial=trial, members=members, started=None, process=None)}
    story, events, agents = record.story, list(record.events()), uses(record, with_manager=True)
    html = render(
        "trial",
        trial=trial,
        members=members,
        score=score,
        started=record.started,
        length_sec=events[-1].t,
        story=story,
        timeline=Timeline(events, story.names),
        graph=Graph(nodes) if (nodes := dependencies(events)) else None,
        patch=patch.of_trial(record),
        findings=explained(record, agents),
        grants=[] if members else list(grants.diffs(agents)),
        requests=requests(events),
        hosts=host_uses(agents),
        # A call in the background has no turn of its own to link to.
        turn_of={each.call: each.within or each.call for each in events if isinstance(each, e.ToolCalled)},
        process=process.read(trial.folder),
        transcripts=record.transcripts(),
    )
    return {"html": html, "workspace": workspace.marks(record, agents)}
