"""The bot, running in the test's own event loop or as a real process."""

import asyncio
import contextlib
import os
import re
import sys

from bot.clinic import Policy
from bot.examiner import Examiner
from bot.service import Telegram, run_bot
from data.database import open_database, scalar, select
from data.labels import register_labels
from tests.support.people import Person, until
from tests.support.telegram import TOKEN

ADMIN, EXPERT, FARMER = 11, 22, 987654321
LEAFWISE = [sys.executable, "-c", "from leafwise.cli import main; main()"]


def is_idle(telegram, db):
    sql = """SELECT 1 FROM inbox WHERE state = 'waiting'
        UNION SELECT 1 FROM outbox UNION SELECT 1 FROM untold"""
    return not telegram.unconfirmed and not scalar(db, sql)


class RunningBot:
    def __init__(self, telegram, home, doctor):
        self.telegram, self.home, self.doctor = telegram, home, doctor
        self.db = open_database(home)
        self.task = None
        register_labels(self.db, doctor.model.labels)

    async def start(self, admins=(ADMIN,), answer_hours=24, digest_hours=4, token=TOKEN):
        await self.stop()
        policy = Policy(frozenset(admins), answer_hours, digest_hours)
        self.task = asyncio.create_task(self._run(Telegram(token, self.telegram.url, policy)))

    async def stop(self):
        if self.task and not self.task.done():
            self.task.cancel()
            with contextlib.suppress(asyncio.CancelledError):
                await self.task

    async def settle(self):
        await until(lambda: self.task.done() or is_idle(self.telegram, self.db))
        if self.task.done():
            self.task.result()

    def person(self, user_id, chat_id=None):
        return Person(self.telegram, user_id, self.settle, chat_id)

    def rows(self, table):
        return select(self.db, f"SELECT * FROM {table}")

    async def _run(self, telegram):
        with open_database(self.home) as db:
            await run_bot(db, Examiner(self.doctor, self.home), telegram)


class Service:
    """`leafwise serve`, as an operator starts it."""

    def __init__(self, home, telegram=None, **settings):
        self.log = home.root.parent / "serve.log"
        settings |= {"home": home.root, "port": 0}
        if telegram:
            settings = {"token": TOKEN, "telegram_url": telegram.url} | settings
        self.environment = {f"LEAFWISE_{k.upper()}": str(v) for k, v in settings.items()}

    async def __aenter__(self):
        with self.log.open("w") as log:
            self.process = await asyncio.create_subprocess_exec(
                *LEAFWISE, "serve", env=os.environ | self.environment, stdout=log, stderr=log
            )
        return self

    async def __aexit__(self, *_):
        if self.process.returncode is None:
            self.process.kill()
        await self.process.wait()

    async def ready(self):
        """The HTTP address. The first start of the shipped model includes a download."""
        await until(lambda: "Ready at" in self.log.read_text() or self.process.returncode, 900)
        found = re.search(r"Ready at (\S+)\.", self.log.read_text())
        assert found, self.log.read_text()
        return found[1]
