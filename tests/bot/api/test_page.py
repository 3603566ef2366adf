"""The page and a study's report in real Chromium, at a phone's width. The tests share a browser."""

import shutil
import subprocess
from types import SimpleNamespace

import numpy as np
import pytest
from aiohttp import web
from PIL import Image
from playwright.async_api import async_playwright, expect

from data.cases.retention import delete_case
from data.db.connection import scalar, select
from data.library.references import Reference, set_reference
from data.outbreaks.areas import Area, set_areas
from data.users.api_keys import add_key, revoke_key
from tests.support.api import Api
from tests.support.pictures import GREY, HEALTHY, SICK, UNFAMILIAR, encoded, jpeg, picture
from tests.support.proxy import Proxy, self_signed
from trainer.studies.reporting.html import Plot, Report, Table, write_html
from trainer.studies.reporting.plots import panels, to_png

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="chromium is not on the PATH")
WIDTH_PX = 390
DROP = """bytes => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([new Uint8Array(bytes)], "a.jpg"));
    document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true}));
}"""


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    """Its address. Each test has an event loop of its own, and so connects anew."""
    options = "--headless --no-sandbox --disable-gpu --disable-dev-shm-usage --no-first-run"
    options += " --disable-background-networking --no-proxy-server --remote-debugging-port=0"
    only_loopback = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    folder = tmp_path_factory.mktemp("chromium")
    command = [CHROMIUM, *options.split(), only_loopback, f"--user-data-dir={folder}"]
    with subprocess.Popen([*command, "about:blank"], stderr=subprocess.PIPE, text=True) as process:
        address = next(line.split()[-1] for line in process.stderr if "ws://" in line)
        process.stderr.close()
        yield address
        process.terminate()


@pytest.fixture
async def phone(chromium):
    """Opens an address in a new browser profile. No script may fail, or call outside."""
    expect.set_options(timeout=30_000)
    errors = []
    async with async_playwright() as playwright:
        browser = await playwright.chromium.connect_over_cdp(chromium)

        async def open_page(address):
            size = {"width": WIDTH_PX, "height": 740}
            page = await browser.new_page(viewport=size, is_mobile=True, ignore_https_errors=True)
            page.on("pageerror", errors.append)
            page.on("request", lambda sent: "//127.0.0.1:" in sent.url or errors.append(sent.url))
            page.on("dialog", lambda dialog: dialog.accept())
            await page.clock.install()
            await page.goto(str(address))
            return page

        yield open_page
        await browser.close()
    assert errors == []


async def choose(page, *contents):
    files = [{"name": "<b>.jpg", "mimeType": "image/jpeg", "buffer": data} for data in contents]
    await page.set_input_files("#files", files)


async def press(place, name):
    await place.get_by_role("button", name=name).press("Enter")


async def sees(page, selector, text):
    """The text is there, on a page that is no wider than the phone."""
    await expect(page.locator(selector).first).to_contain_text(text)
    assert await page.evaluate("document.documentElement.scrollWidth") == WIDTH_PX


@pytest.mark.parametrize("api", [{"answer_hours": 24}], indirect=True)
async def test_an_expert_answers_from_telegram_and_the_case_is_there_later(
    api, db, expert, phone, spotted
):
    page = await phone(address := api.make_url("/"))
    await sees(page, "#intake", "Take a photo")
    await page.evaluate(DROP, list(spotted))
    await expect(page.get_by_role("article", name="Case 1")).to_be_focused()
    await sees(page, "figcaption", "The bright parts")
    await expect(page.locator("figure img")).to_have_js_property("naturalWidth", 800)
    await page.get_by_text("What to do", exact=True).press("Enter")
    await page.get_by_label("Your question, if you have one").fill("Can I <i>eat</i> them?")
    await press(page, "Ask an expert")
    await sees(page, ".notice", "within 24 hours. The answer will appear with this case")
    await expect(page.get_by_role("heading", name="Prevention")).to_be_visible()

    add_key(db, "first")
    await expert.say("/case 1")
    assert any("Can I <i>eat</i> them?" in sent.text for sent in expert.inbox)
    await expert.say("/reply 1 Only the sound ones.")
    await page.get_by_label("Write to the expert").fill("Half a quest")
    await page.clock.fast_forward(15_000)
    await sees(page, ".message.expert", "Only the sound ones.")
    await expect(page.get_by_label("Write to the expert")).to_have_value("Half a quest")
    await page.goto("about:blank")
    await expert.say("/correct 1 potato/late-blight\n<i>Not</i> the sick ones")
    await page.goto(str(address))
    await sees(page, "#list", "Potato: late blightAn expert has answered<i>Not</i> the sick ones")
    await expect(page.locator("#list img")).to_have_js_property("naturalWidth", 96)
    await page.locator("#list a").press("Enter")
    await sees(page, "article", "Their finding: Potato: late blight")
    await expect(page.locator("figure img")).to_have_js_property("naturalWidth", 96)

    await press(page.locator("article"), "Erase")
    await sees(page, "article", "Case 1 has been erased")
    await expect(page.locator("#cases")).to_be_hidden()
    assert scalar(db, "SELECT count(*) FROM cases") == 0


async def test_each_card_is_revised_where_it_stands(api, db, phone, undecided):
    set_reference(db, "potato/late-blight", Reference(jpeg(UNFAMILIAR), "Field office"))
    page = await phone(address := api.make_url("/"))
    await choose(page, jpeg(), encoded(picture(seed=1), "HEIF"), jpeg(seed=2), b"junk")
    await sees(page, "article.error", "<b>.jpg")
    second = page.get_by_role("article", name="Case 2")
    await expect(second.get_by_alt_text("Your photo")).to_have_js_property("naturalWidth", 96)
    await press(second, "Potato")
    await expect(second.get_by_label("Crop")).to_be_focused()
    await second.get_by_text("Pictures to compare with").click()
    await expect(second.locator("details img")).to_have_js_property("naturalWidth", 96)
    await page.locator("article select").first.select_option("tomato")
    await sees(page, "article", "Possibilities only")
    crops = [row["crop"] for row in select(db, "SELECT crop FROM cases")]
    assert crops == ["tomato", "potato", None, None]

    delete_case(db, 1)
    await page.get_by_role("link", name="Русский").click()
    await sees(page, "article:nth-child(2)", "Фитофтороз")
    await sees(page, "article:nth-child(3)", "культур")
    await expect(page.locator("#list li")).to_have_count(2)
    await page.goto(str(address))
    await sees(page, "#cases", "Мои обращения")


async def test_behind_an_https_proxy_on_a_bad_connection(api, db, phone, tmp_path):
    noise = np.random.default_rng(0).integers(-30, 30, (1800, 2400, 1))
    photo = Image.fromarray((np.array(SICK) + noise).astype(np.uint8))
    (exif := Image.Exif())[0x0112] = 6  # taken upright
    large, key = encoded(photo, quality=95, exif=exif), add_key(db, "shared")
    async with Proxy(api).serving(self_signed(tmp_path)) as proxy:
        page = await phone(f"{proxy.address}?language=es")
        await choose(page, *[jpeg()] * 11)
        await sees(page, "#intake .warning", "10 fotos")
        await choose(page, large)
        await page.get_by_label("Clave de API").fill("ключ")
        await page.keyboard.press("Enter")
        await sees(page, "#intake .warning", "Esa clave es incorrecta")
        proxy.faults["diagnose"] = "frozen"
        await page.keyboard.insert_text(key)
        await page.keyboard.press("Enter")
        await proxy.frozen.wait()
        await sees(page, "#intake .status", "Estoy mirando")
        await page.clock.fast_forward(61_000)
        await page.select_option("#crop", "tomato")
        for error, fault in (("tardó", "busy"), ("ocupado", "answer lost"), ("conectar", None)):
            await sees(page, "#intake .warning", error)
            await expect(page.locator("#intake .warning")).to_be_in_viewport()
            proxy.faults["diagnose"] = fault
            await press(page, "Reintentar")
        await sees(page, "article h2", "Tomate: tizón tardío")
        await expect(page.locator("#intake .status")).to_be_empty()
        assert proxy.body_bytes["diagnose"] < len(large) / 4
        [case] = select(db, "SELECT * FROM cases")
        assert case["crop"] == "tomato"
        with Image.open(tmp_path / "home" / case["photo"]) as stored:
            assert stored.size == (960, 1280)

        revoke_key(db, "shared")
        proxy.faults["ask"] = "down"
        await page.locator("article form button").press("Enter")
        await sees(page, "article form .warning", "conectar")
        proxy.faults.clear()
        await press(page, "Reintentar")
        await sees(page, "#list .waiting", "Esperando")
        assert [row["asked"] for row in select(db, "SELECT asked FROM cases")] == [1]


async def test_the_area_and_what_is_unsent_outlast_a_change_of_language(api, db, phone):
    set_areas(db, [Area("North <&>"), Area("South")])
    key, page = add_key(db, "shared"), await phone(api.make_url("/"))
    await page.get_by_label("Your area").select_option("North <&>")
    await page.get_by_text("Ask without a photo").click()
    await page.fill("#question textarea", "When do I sow?")
    await page.select_option("#crop", "tomato")
    await choose(page, jpeg())
    await sees(page, "#intake .warning", "needs an API key")
    await page.get_by_role("link", name="Español").click()
    await page.get_by_label("Clave de API").fill(key)
    await page.keyboard.press("Enter")
    await sees(page, "article h2", "Tomate: tizón tardío")
    await page.fill("article textarea", "Half a quest")
    await page.get_by_role("link", name="English").click()
    await sees(page, "article h2", "Tomato: late blight")
    await expect(page.locator("article textarea")).to_have_value("Half a quest")
    await press(page.locator("#question"), "Send")
    await sees(page, "article", "When do I sow?")
    sql = "SELECT crop, area_id, reporter FROM cases JOIN sightings ON case_id = id ORDER BY id"
    assert list(db.execute(sql)) == [("tomato", 1, 1), (None, 1, 1)]

    other = await phone(api.make_url("/"))
    await choose(other, jpeg(seed=1))
    await other.get_by_label("API key").fill(key)
    await press(other, "Continue")
    await sees(other, "article", "Case 3")
    assert list(db.execute(sql))[2] == (None, 0, 3)


async def test_a_shared_key_opens_no_other_browsers_case(api, db, phone):
    key, address = add_key(db, "shared"), api.make_url("/")
    await api.diagnose(jpeg(), key=key, headers={"Leafwise-Secret": "a" * 32})
    page = await phone(address)
    await choose(page, jpeg(GREY))
    await page.get_by_label("API key").fill(key)
    await press(page, "Continue")
    await sees(page, "article", "Case 2")
    for link in (page.url.replace("case=2", "case=1"), f"{address}#case=1"):
        await page.goto(link)
        await sees(page, "article", "Case 1 has been erased, or is not yours.")

    await api.diagnose(jpeg(HEALTHY), key=key)  # as release 0.1.0's page did, with no secret
    await page.goto(f"{address}#case=3")
    await sees(page, "figcaption", "No one part")
    revoke_key(db, "shared")
    await press(page, "Ask an expert")
    await page.get_by_label("API key").fill(add_key(db, "shared"))
    await press(page, "Continue")
    await sees(page, ".notice", "I have put case 3 in the review queue")

    await page.get_by_role("link", name="Leafwise").click()
    await page.get_by_text("Ask without a photo").click()
    await page.get_by_label("Your question").fill("My child drank the pesticide")
    await press(page, "Send")
    await sees(page, ".notice", "Possible poisoning: call")

    async with Api(web.Application()) as other_site:  # on another port
        await page.goto(str(other_site.make_url("/")))
        async with page.expect_response(f"{address}v1/diagnose") as refusal:
            post = "url => { fetch(url, {method: 'POST', mode: 'no-cors'}) }"
            await page.evaluate(post, f"{address}v1/diagnose")
        assert (await refusal.value).status == 403


async def test_a_report_shrinks_no_plot_and_hints_at_what_scrolls(phone, tmp_path):
    narrow, wide = (Table("Table", [["Name"] * count], [["1"] * count]) for count in (2, 20))
    sections = {"Results": [narrow, wide, Plot("Plot", to_png(panels(1, 2, 1)[0]))]}
    recipe = SimpleNamespace(name="smoke", departures=[])
    rest = dict.fromkeys(("date", "untrained", "tally", "problems"), "")
    report = Report("Study", "a paper", [], "", None, sections, [], {})
    write_html(file := tmp_path / "report.html", report, recipe=recipe, **rest)
    page = await phone("about:blank")
    await page.set_content(file.read_text())
    await sees(page, "h1", "Study")
    await expect(page.locator("img")).to_have_js_property("width", 1200)
    hinted = """() => [...document.querySelectorAll(".scroll")]
        .map((each) => getComputedStyle(each, "::before").fontSize != "0px")"""
    assert await page.evaluate(hinted) == [False, True, True]
