from tests.harness.kit import create, played, read, run, say, scenario, script, step
from tests.sandbox.office_files import GREY_PICTURE, WHOLE_PAGE, pdf_of


async def test_a_scanned_page_is_attached_only_for_a_model_that_sees(any_host, folder):
    keys = ("llm", "vlm")
    hires = (create(key, ["Read"], ["docs"], model_key=key) for key in keys)
    looks = {key: [step(read("docs/fax.PDF")), say()] for key in keys}
    steps = script(step(*hires, *map(run, keys)), say(), **looks)
    files = {"docs/fax.PDF": pdf_of(WHOLE_PAGE, thing=GREY_PICTURE)}
    result = await played(any_host, scenario(folder, steps, files=files))
    names = {each.id: each.name for each in result.trial.subagents}
    attached = {names[each.agent]: each.attached for each in result.events("prompted") if each.attached}
    assert attached == {"vlm": ("docs/fax.PDF",)}
    assert ["is a scan" in each.text for each in result.results("Read")] == [True, True]
