"""A photo through the service and the command line. A part of `benchmarks.speed`."""

import asyncio
import io
import itertools
import statistics
import time
from collections import defaultdict
from functools import partial

import aiohttp
import psutil
import torch

from benchmarks import stock
from benchmarks.timing import command, grainy, keep_heap
from bot.transport.pacing import overall_rate
from core.diagnosis.diagnoser import Diagnoser
from core.engines.select import open_engine
from core.model.storage import load_model
from core.photo.decode import decode
from data.db.connection import open_database, scalar
from data.home import SHIPPED_MODEL, Home
from leafwise.tables import print_table
from tests.support.people import Person, until
from tests.support.pictures import jpeg, write_photos, write_set
from tests.support.running import Service
from tests.support.telegram import TelegramServer
from tests.support.verdicts import diagnose

REPEATS, CROWD, FOLDERS = 30, 100, (1_000, 10_000)
BASELINE = "File bytes to verdict"
TIMM = "Plain timm's forward pass alone"
CAPTION = "Brown spots on the leaves of my tomatoes"


async def _served(folder):
    model, users = load_model(SHIPPED_MODEL), itertools.count(1000)
    diagnoser, home = Diagnoser(model, open_engine(model)), Home(folder / "home")
    pair = stock.Pair()
    crowd = [grainy((1280, 960), seed) for seed in range(CROWD)]
    files = sorted(write_photos(folder / "crowd", crowd).iterdir())

    async with (
        TelegramServer() as telegram,
        Service(home, telegram) as service,
        aiohttp.ClientSession() as http,
    ):
        address = await service.ready()

        server, db = psutil.Process(service.process.pid), open_database(home)

        async def in_process(photos):
            start = time.monotonic()
            if len(photos) == 1:
                diagnose(diagnoser, [decode(photos[0])])
            else:
                list(diagnoser.diagnose_files(files))
            return {BASELINE: time.monotonic() - start}

        async def forward_pass(photos):
            start = time.monotonic()
            pair(torch.zeros(1, 3, stock.SIDE_PX, stock.SIDE_PX))
            return {TIMM: (time.monotonic() - start) * len(photos)}

        async def post(content):
            body = {"photo": io.BytesIO(content)}
            async with http.post(f"{address}/v1/diagnose", data=body) as response:
                response.raise_for_status()
                await response.read()

        async def by_http(photos):
            start = time.monotonic()
            await asyncio.gather(*map(post, photos))
            return {"HTTP": time.monotonic() - start}

        async def by_telegram(photos, name="Telegram", **caption):
            people = [Person(telegram, next(users)) for _ in photos]
            for person, content in zip(people, photos, strict=True):
                person.post_photo(content, **caption)
            start, start_at = time.monotonic(), time.time()  # the test server has yet to run
            await until(lambda: all(person.inbox for person in people), 600, 0.05)
            taken = {name: max(person.inbox[0].at for person in people) - start}
            if not caption:
                last_at = scalar(db, "SELECT max(created_at) FROM cases")
                taken["  until the last case is stored"] = last_at - start_at
            return taken

        captioned = partial(by_telegram, name="Telegram, with a caption", caption=CAPTION)
        rows = defaultdict(list)
        for rounds in ([[one] for one in crowd[: REPEATS + 1]], [crowd] * 2):
            times, cpu = defaultdict(list), defaultdict(list)
            for photos, work in itertools.product(
                rounds, (in_process, by_http, by_telegram, captioned, forward_pass)
            ):
                await asyncio.sleep(0.1)
                before_s = time.process_time()
                taken = await work(photos)
                cpu[work].append(1000 * (time.process_time() - before_s) / len(photos))
                for name, seconds in taken.items():
                    times[name].append(1000 * seconds / len(photos))
            medians = {name: statistics.median(each[1:]) for name, each in times.items()}
            for name, ms in medians.items():
                rows[name].append(f"{ms:.1f} ({ms / medians[BASELINE] - 1:+.0%})")
            rows["That pass, in HTTP requests"].append(f"{medians[TIMM] / medians['HTTP']:.1f}")
            rate = overall_rate()
            paced_s = max(rate.book(0) for _ in rounds[0])
            rows["The least that the flood limit allows"].append(
                f"{1000 * paced_s / len(rounds[0]):.1f}"
            )
            for name, work in (("the HTTP client", by_http), ("the test server", by_telegram)):
                rows[f"CPU time of {name}"].append(f"{statistics.median(cpu[work][1:]):.1f}")
        memory = sum(one.memory_info().rss for one in [server, *server.children(True)])
    title = f"The service, which then holds {memory / 1e6:.0f} MB"
    table = [[name, *cells] for name, cells in rows.items()]
    print_table(["Ms a photo", "1 user", f"{CROWD} users"], table, title)


def served(folder):
    keep_heap()
    asyncio.run(_served(folder))


def commands(folder):
    (photo := folder / "a.jpg").write_bytes(grainy((1280, 960)))
    rows = []
    for words in (["--help"], ["diagnose", photo], ["diagnose", photo, "--engine", "eager"]):
        seconds, megabytes = sorted(command(folder / "home", *words) for _ in range(5))[2]
        name = " ".join(getattr(word, "name", word) for word in words)
        rows.append([name, f"{seconds:.2f}", f"{megabytes:.0f}"])
    print_table(["leafwise", "Seconds", "Peak MB"], rows)


def folders(folder):
    """With a `smoke` model, whose engine is too quick to hide anything else that grows."""
    rows, model = [], folder / "tiny"
    command(folder, "train", write_set(folder / "colours"), "--recipe", "smoke", "--out", model)
    for count in FOLDERS:
        photos = (jpeg(seed=seed, size=(320, 240)) for seed in range(count))
        added = write_photos(folder / f"set{count}" / "tomato healthy", photos).parent
        for words in (["data", "add"], ["diagnose", "--model", model]):
            seconds, megabytes = command(folder / f"library{count}", *words, added)
            each = f"{1000 * seconds / count:.1f}"
            rows.append(
                [
                    " ".join(words[:2]).removesuffix(" --model"),
                    f"{count:,}",
                    each,
                    f"{megabytes:.0f}",
                ]
            )
    print_table(["leafwise", "Photos", "Ms a photo", "Peak MB"], sorted(rows))
