"""The file in headless Chromium. With no browser these skip, unless HARNESS_TEST_BROWSER=1."""

import os
import shutil

import pytest
import pytest_asyncio
from playwright.async_api import async_playwright, expect

from harness.analysis.report.page import page as report
from harness.analysis.report.templating import LONGEST_TEXT
from harness.base.files import save
from tests.chat_server import ChatServer, text_reply
from tests.harness.analysis.report.studies import HOSTILE, goes_wrong, priced, rewrite, study
from tests.harness.kit import create, played, say, scenario, step

pytestmark = pytest.mark.asyncio(loop_scope="module")

LOWEST_CONTRAST = r"""() => {
  const light = (colour) => colour.match(/[\d.]+/g).slice(0, 3)
    .reduce((sum, x, i) => sum + ((x / 255 + 0.055) / 1.055) ** 2.4 * [0.2126, 0.7152, 0.0722][i], 0.05);
  const ground = (at, colour = getComputedStyle(at).backgroundColor) =>
    colour === "rgba(0, 0, 0, 0)" ? ground(at.parentElement) : colour;
  const texts = [...document.querySelectorAll("main *")].filter((e) => e.textContent && e.checkVisibility());
  const ratios = texts.map((e) => light(getComputedStyle(e).color) / light(ground(e)));
  return Math.min(...ratios.map((ratio) => Math.max(ratio, 1 / ratio)));
}"""

OVERLAPS = """() => [...document.querySelectorAll("svg.plot, svg.timeline")].flatMap((svg) => {
  const frame = svg.getBoundingClientRect();
  const labels = [...svg.querySelectorAll("text")].map((e) => [e.textContent, e.getBoundingClientRect()]);
  const meet = (a, b) =>
    a.left < b.right - 1 && b.left < a.right - 1 && a.top < b.bottom - 1 && b.top < a.bottom - 1;
  return labels.flatMap(([text, box], index) => [
    ...(box.left < frame.left - 1 || box.right > frame.right + 1 ? [[text, "the edge"]] : []),
    ...labels.slice(0, index).filter(([, other]) => meet(box, other)).map(([other]) => [text, other]),
  ]);
})"""


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def browser():
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        (pytest.fail if os.environ.get("HARNESS_TEST_BROWSER") == "1" else pytest.skip)("no chromium")
    async with async_playwright() as driver, await driver.chromium.launch(executable_path=program) as browser:
        yield browser


@pytest_asyncio.fixture(loop_scope="module")
async def page(browser):
    async with await browser.new_page(viewport={"width": 1280, "height": 720}) as page:
        yield page
        assert not await page.page_errors()


async def visit(page, run, place=""):
    save(file := run / "report.html", report([run]))
    await page.goto(file.as_uri() + place)


async def is_legible(page):
    for scheme in ("dark", "light"):
        await page.emulate_media(color_scheme=scheme)
        assert await page.evaluate(LOWEST_CONTRAST) >= 4.5
    assert await page.evaluate(OVERLAPS) == []
    for width in (360, 760, 1280):
        await page.set_viewport_size({"width": width, "height": 720})
        assert await page.evaluate("document.documentElement.scrollWidth") <= width


async def test_from_a_study_to_why_round_3_failed(page, any_host, folder, tmp_path):
    managers = {"good": [priced(2, passes=True)] * 2, "poor": [priced(1)] * 2}
    await visit(page, study(await goes_wrong(any_host, folder), tmp_path / "study", managers))
    await is_legible(page)
    assert await page.locator("#trial *").count() == 0, "no trial is unpacked until it is opened"

    cell = page.get_by_role("link", name="poor on s2")
    await expect(cell).to_be_in_viewport()
    await cell.click()
    await page.get_by_role("link", name="Round r3: failed").click()
    why = page.locator("[data-round=r3] .output")
    await expect(why).to_be_in_viewport()
    await page.reload()
    await expect(why).to_be_in_viewport()
    await expect(why).to_contain_text("the total is wrong")
    await expect(page.get_by_role("heading", level=1)).to_have_text("s2.poor")
    await is_legible(page)

    await page.get_by_role("link", name="Read hr/pay.csv").click()
    await expect(page.locator(".sought pre")).to_be_in_viewport()
    await page.evaluate("location.hash = 'trial=gone'")
    await expect(page.get_by_role("heading", level=1)).to_have_text("This report has no trial gone")


async def test_one_trial_by_keyboard_with_its_tree_and_search(page, any_host, folder):
    files = {f"docs/{number:04}.txt": "" for number in range(1000)}
    await visit(page, (await goes_wrong(any_host, folder, files=files)).out)
    third = page.locator("[data-round=r3] > summary")
    await expect(third).to_be_in_viewport()
    await third.press("Enter")
    await page.reload()
    await expect(page.locator("[data-round=r3] .output")).to_be_in_viewport()

    rows = page.locator(".tree tbody tr")
    await expect(rows.filter(has_text="pay.csv").locator("> *")).to_have_text(["pay.csvsensitive", "", "✕"])
    folded = rows.filter(has=page.get_by_role("button", name="out/", expanded=False))
    await expect(folded.locator("> *")).to_have_text(["out/1 file1 changed", "1/1◆1", ""])
    await expect(rows.filter(has_text="docs/").locator("td")).to_have_text(["", "1/1002"])
    await page.get_by_role("button", name="docs/").press("Enter")
    await expect(rows.nth(2).locator("> *")).to_have_text(["a.txt", "", "●"])
    await expect(rows.nth(3).locator("> *")).to_have_text(["0000.txt", "", "○"])
    assert await rows.count() < 50
    await page.get_by_label("Path", exact=True).fill("0999")
    await expect(rows).to_have_text(["docs/0999.txt○"])

    await page.get_by_label("Search").fill("ANSWER 42")
    await expect(page.locator(".turn:visible")).to_have_count(1)
    await expect(page.locator(".turn:visible pre")).to_be_visible()
    await page.get_by_label("Search").fill("(.*")
    await expect(page.locator("[data-at=transcripts] output")).to_have_text("Found in 0 turns")


async def test_model_text_stays_text_and_the_page_can_reach_nothing(page, any_host, folder):
    name = "<img src=x onerror=hit=1>"
    trial = await goes_wrong(any_host, folder, name, HOSTILE, {f"docs/{name}": ""})

    def enlarge(events):
        for event in events:
            if event["event"] == "round_graded":
                event["verdict"]["output"] = f"{HOSTILE}\ud800{'x' * 2_000_000}{HOSTILE}"

    rewrite(trial.folder, trial.folder, enlarge)
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    await visit(page, trial.out, "#round=r3")
    await page.get_by_role("button", name="docs/").click()
    await expect(page.locator(".tree")).to_contain_text(name)
    output = await page.locator("[data-round=r3] .output").text_content()
    assert output.startswith(HOSTILE.replace("\u202e", "\\u202e").replace("\x1b[2J", "") + "\\ud800")
    assert "characters left out" in output and len(output) < LONGEST_TEXT + 100
    assert await page.locator("img, main script").count() == 0
    assert [url for url in requests if not url.startswith(("file:", "blob:", "data:"))] == []
    await is_legible(page)

    # Even markup that did get in could neither run nor send.
    with ChatServer(lambda body: text_reply("")) as server:
        sent = (
            "url => fetch(url, {method: 'POST', mode: 'no-cors', body: '{}'}).then(() => true, () => false)"
        )
        assert not await page.evaluate(sent, server.url)
        assert not server.requests
    await page.evaluate(
        """html => new Promise(done => {
          document.body.insertAdjacentHTML("beforeend", html);
          document.querySelector("img").addEventListener("error", done);
        }).then(() => {})""",
        name,
    )
    assert await page.evaluate("window.hit") is None


async def test_a_review_is_legible_and_its_links_lead_to_calls(page, reviewed):
    await visit(page, reviewed.run)
    await expect(page.locator(".diff .added", has_text="return a + b")).to_be_visible()
    await page.locator("[data-at=hosts] tr", has_text="refused").get_by_role("link").click()
    await expect(page.locator(".sought")).to_contain_text(f"was denied{reviewed.refused}")
    await page.get_by_role("link", name="granted", exact=True).click()
    await expect(page.locator(".sought summary")).to_contain_text("RunSubagent")
    await page.evaluate("document.querySelectorAll('details').forEach((each) => { each.open = true })")
    await is_legible(page)
    assert await page.locator("img, main script").count() == 0


async def test_labels_keep_apart_in_a_crowded_plot(page, any_host, folder, tmp_path):
    costs = [1e-6, 900, None, None, None, *[1] * 12, *(1.3**n for n in range(12))]
    managers = {f"WIDE-MODEL-{number}": [priced(usd)] * 2 for number, usd in enumerate(costs)}
    await visit(page, study(await goes_wrong(any_host, folder), tmp_path / "study", managers))
    await page.get_by_text("For each scenario", exact=True).click()
    assert await page.locator("[data-at=cost] .plot").first.locator(".label").count() > 5
    await is_legible(page)


async def test_labels_keep_apart_on_a_crowded_timeline(page, any_host, folder):
    rounds = [{"id": f"WWWW{number}", "prompt": "Go.", "check": "true"} for number in range(8)]
    lines = {each["id"]: {"manager": [step(create("W" * 60, ["Read"], ["docs"])), say()]} for each in rounds}
    trial = await played(any_host, scenario(folder, lines, rounds=rounds))

    def each_round_is_shorter(events):
        started = 0
        for event in events:
            started += event["event"] == "round_started"
            event["t"] = 100 - 100 / 2.5 ** max(started - 1, 0)

    rewrite(trial.folder, trial.folder, each_round_is_shorter)
    await visit(page, trial.out)
    await expect(page.locator(".timeline a text").first).to_have_text("✓ WWWW0")
    await is_legible(page)
