from collections import Counter

import pytest

from harness.api import list_scenarios
from harness.record.history import History
from harness.run.validate import proofs
from harness.scenario.folder import BUNDLED
from harness.scenario.load import load_all
from scoring.lps import lps

FOLDERS = load_all([str(BUNDLED)])


@pytest.mark.slow
@pytest.mark.parametrize("scenario", FOLDERS, ids=lambda folder: folder.scenario.id)
async def test_each_is_sound_and_meets_the_constraints(any_host, scenario, monkeypatch):
    references, rehearse = [], proofs.rehearse

    async def keeping_the_reference(folder, settings, *others, **named):
        seen = await rehearse(folder, settings, *others, **named)
        if settings.pool.manager.spec.model == "reference":
            references.append(History(seen.events).as_facts())
        return seen

    monkeypatch.setattr(proofs, "rehearse", keeping_the_reference)
    assert [each for each in await proofs.examine(scenario, any_host, None) if each.state != "ok"] == []
    assert lps(references[0]) >= 0.8


def test_together_they_cover_the_domains_and_modalities_in_under_15_mb():
    entries = list_scenarios([folder.path for folder in FOLDERS])
    domains = ("law", "medicine", "engineering", "business", "science")
    assert Counter(entry.domain for entry in entries) == dict.fromkeys(domains, 2)
    kinds = {kind for entry in entries for kind in entry.modalities}
    assert kinds == {"image", "audio", "video", "pdf", "docx", "xlsx", "database"}
    assert sum(file.stat().st_size for folder in FOLDERS for file in folder.path.rglob("*")) < 15e6
