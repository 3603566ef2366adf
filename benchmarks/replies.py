"""Commands, buttons and endpoints, with few cases and with many. A part of `benchmarks.speed`.

    python -m benchmarks.replies [CASES]    # for another size of the large home

The bot has the colour model, so no time is the engine's, and no flood limit. A reply's time runs
from handing its update to the test Bot API server until all that it causes has been sent. "Others
wait" is the longest that it holds up the event loop in the large home. `benchmarks.busy_home`
describes the cases. Their library is of labels that this model lacks, the worst case of /lessons.
"""

import asyncio
import contextlib
import io
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from functools import partial
from pathlib import Path
from unittest import mock

from aiohttp.test_utils import TestClient, TestServer

from benchmarks import busy_home
from benchmarks.timing import command, grainy
from bot.api.app import make_app
from bot.diagnosis.service import DiagnosisService
from bot.texts.i18n import Languages
from bot.transport import pacing
from data.cases import scrub
from data.db.connection import scalar, set_state
from data.home import Home
from leafwise.tables import print_table
from tests.support.colour_model import write_colour_model
from tests.support.people import until
from tests.support.pictures import jpeg
from tests.support.running import ADMIN, RunningBot, is_idle
from tests.support.telegram import TelegramServer

SMALL, LARGE, ROUNDS = 3000, 400_000, len(busy_home.KEEN_FARMERS)
TICK_S = 0.001
LABEL = "tomato/late-blight"


class Stopwatch:
    """Times replies, and the longest that each holds up the event loop, and so every farmer."""

    def __init__(self, bot):
        self.bot, self.taken_ms, self.held_ms = bot, defaultdict(list), defaultdict(list)

    @contextlib.asynccontextmanager
    async def timing(self, name):
        ticks = [time.perf_counter()]

        async def tick():
            while True:
                await asyncio.sleep(TICK_S)
                ticks.append(time.perf_counter())

        ticker = asyncio.create_task(tick())
        yield
        await until(lambda: is_idle(self.bot.telegram, self.bot.db), 120, TICK_S)
        ticker.cancel()
        ticks.append(time.perf_counter())
        self.taken_ms[name].append(1000 * (ticks[-1] - ticks[0]))
        self.held_ms[name].append(1000 * max(map(float.__sub__, ticks[1:], ticks)))

    async def send(self, person, name, expected, post):
        """`expected` is in a reply or its buttons, which shows that no refusal was timed."""
        before = len(person.inbox)
        async with self.timing(name):
            post()
        replies = [f"{sent.text} {sent.buttons}" for sent in person.inbox[before:]]
        assert expected is None or any(expected in reply for reply in replies), (name, replies)
        return person.last

    async def say(self, person, text, expected, name=None):
        return await self.send(person, name or text, expected, lambda: person.post(text=text))

    async def tap(self, person, name, sent, action, expected):
        data = next(data for data in sent.buttons.values() if data.startswith(action))
        return await self.send(person, name, expected, lambda: person.post_press(sent, data))


async def farmers(watch, number):
    farmer, say, tap = watch.bot.person(busy_home.KEEN_FARMERS[number]), watch.say, watch.tap
    answer = await watch.send(farmer, "A photo", "signs:", lambda: farmer.post_photo(jpeg()))
    await tap(farmer, "Signs", answer, "signs:", "")
    await tap(farmer, "Change crop", answer, "which:", "grows:")
    await say(farmer, "The leaves have been curling since Monday", "", "Words on a case")
    await tap(farmer, "Ask an expert", answer, "expert:", None)
    await say(farmer, "My son drank pesticide and is vomiting", "", "A report of poisoning")
    await say(farmer, "/history", "open:")
    await say(farmer, "/crops", "covers:")
    await say(farmer, "/area", "area:")
    asked = await say(farmer, "/forget", "forget:")
    await tap(farmer, "Yes, erase: a thousandth of all", asked, "forget:", "Cases erased")


async def experts(watch, number):
    expert, say, tap = watch.bot.person(ADMIN), watch.say, watch.tap
    for typed in ("", LABEL, "tomato", "spots", "7d", "tomato spots 7d"):
        await say(expert, f"/cases {typed}".strip(), "card:")
    for typed, name in (("okra", "CROP"), ("wilted", "WORD"), ("2020-01-01", "DAY")):
        await say(expert, f"/cases {typed}", "No case matches", f"/cases {name}, with no match")
    await say(expert, "/review okra", "No more such", "/review CROP, with no match")
    await say(expert, "/review tomato", "Case")
    card = await say(expert, "/review", "Case")
    if any(data.startswith("canttell:") for data in card.buttons.values()):
        await tap(expert, "A finding, to the next case", card, "canttell:", "Case")
    sql = """SELECT case_id FROM queue JOIN cases ON id = case_id
        WHERE reason = 'unsure' AND NOT asked ORDER BY id LIMIT 51"""
    case, *others = [str(row[0]) for row in watch.bot.db.execute(sql)]
    sheet = await say(expert, f"/similar {case}", "bulklabel:", "/similar")
    await tap(expert, "A tick on a sheet", sheet, "bulktick:", None)
    await tap(expert, "A sheet's label, to the next", sheet, "bulklabel:", "")
    await tap(expert, "Undo of a sheet", sheet, "undo:", "undone")
    fixed = await say(expert, f"/correct {' '.join(others)} {LABEL}", "undo:", "/correct, 50 cases")
    await tap(expert, "Undo of 50", fixed, "undo:", "undone")
    await say(expert, f"/case {case}", "similar:", "/case")
    await say(expert, f"/reply {case} Water less.", "", "/reply")
    await say(expert, f"/advice {LABEL}", "Tap one", "/advice")
    await say(expert, f"/reference {LABEL}", "", "/reference")
    own = partial(expert.post_photo, jpeg(seed=number + 1), caption="/reference maize/healthy")
    await watch.send(expert, "/reference with a photo, after the first", "Saved", own)
    file = (await say(expert, "/sheet", "All names")).upload
    document = watch.bot.telegram.new_file(file) | {"file_name": "advice.xlsx"}
    await watch.send(
        expert, "That sheet, sent back", "Texts", lambda: expert.post(document=document)
    )
    await say(expert, "/stats", "")
    await say(expert, "/outbreaks", "series:")
    overview = next(sent for sent in reversed(expert.inbox) if sent.buttons)
    await tap(expert, "Review of an outbreak", overview, "series:", "")
    await say(expert, "/report", "Open it")
    await say(expert, "/export", "cases")
    await say(expert, "/lessons", "")
    await say(expert, "/labels", "")
    await say(expert, "/areas", "District")
    await say(expert, "/broadcast\ncrop: tomato\nen: Blight.", "Send to", "/broadcast's preview")
    names = ["maize/rust", "maize/rust-a", "maize/rust-b", "maize/rust-c"][number : number + 2]
    await say(expert, f"/rename {', '.join(names)}", "is now", "/rename")


async def page(watch, client):
    async def call(method, path, name=None, **body):
        async with watch.timing(f"{method} {name or path}"):
            response = await client.request(method, path, raise_for_status=True, **body)
            await response.read()
        return response

    for path in ("/", "/v1/labels", "/metrics"):
        await call("GET", path)
    await call("POST", "/v1/questions", json={"question": "When should I spray my tomatoes?"})
    answer = await call("POST", "/v1/diagnose", data={"photo": io.BytesIO(grainy((1280, 960)))})
    case = f"/v1/cases/{(await answer.json())['case']}"
    for method, path, body in (
        ("GET", "", None),
        ("GET", "/photo?side=320", None),
        ("PUT", "/crop", {"crop": "tomato"}),
        ("POST", "/ask", {"question": "Will it spread?"}),
        ("DELETE", "", None),
    ):
        await call(method, case + path, f"/v1/cases/N{path}", json=body)


def command_line(watch, folder):
    """Each is a whole process, run once."""
    set_state(watch.bot.db, scrub.STATE, None)  # or the first would pay for the earlier /forget
    case = scalar(watch.bot.db, "SELECT min(case_id) FROM queue")
    for name, *words in (
        ("cases list", "--waiting"),
        ("cases show", case),
        ("cases label", case, LABEL),
        ("cases export", folder / "cases.csv"),
        ("data list",),
        ("labels export", folder / "advice.xlsx"),
        ("labels import", folder / "advice.xlsx"),
        ("report", folder / "report.html"),
    ):
        seconds, _ = command(watch.bot.home.root, *name.split(), *map(str, words))
        watch.taken_ms[f"leafwise {name}"].append(1000 * seconds)


async def measure(folder, count):
    async with TelegramServer() as telegram:
        bot = RunningBot(telegram, Home(folder / "home"), write_colour_model(folder / "colours"))
        busy_home.fill(bot.db, bot.home, bot.diagnoser.model, count)
        await bot.start()
        await bot.person(ADMIN).say("/help")
        watch = Stopwatch(bot)
        app = make_app(bot.db, DiagnosisService(bot.diagnoser, bot.home), Languages())
        async with TestClient(TestServer(app)) as client:
            for number in range(ROUNDS):
                await experts(watch, number)
                await farmers(watch, number)
                await page(watch, client)
        await bot.stop()
    command_line(watch, folder)
    return watch


def replies(folder, cases=LARGE):
    def unlimited(*_):
        return pacing.Rate(0, 1)

    with mock.patch.multiple(pacing, chat_rate=unlimited, overall_rate=unlimited):
        small = asyncio.run(measure(folder / "small", SMALL))
        large = asyncio.run(measure(folder / "large", cases))
    columns = (small.taken_ms, large.taken_ms, large.held_ms)
    rows = [
        [name, *(f"{statistics.median(ms[name]):,.0f}" if ms[name] else "" for ms in columns)]
        for name in small.taken_ms
    ]
    print_table(["Median ms", f"{SMALL:,} cases", f"{cases:,} cases", "Others wait"], rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        replies(Path(scratch), *map(int, sys.argv[1:]))
