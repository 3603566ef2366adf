"""The running service: the HTTP API, and with a token the bot and its chores."""

import asyncio
import contextlib
import logging
import signal
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass, field
from datetime import UTC
from functools import partial

from aiohttp import web
from apscheduler.schedulers.asyncio import AsyncIOScheduler
from sqlite_utils import Database

from bot import notices
from bot.clinic import Clinic, Policy
from bot.examiner import Examiner
from bot.menus import publish_menus
from bot.router import Router
from bot.transport.client import connect, make_bot
from bot.transport.inbox import Inbox
from bot.transport.outbox import Outbox
from bot.transport.polling import poll
from bot.web import HOST, make_app
from core.doctor import Doctor
from core.errors import LeafwiseError
from data.database import open_database, transaction
from data.home import Home
from data.labels import register_labels

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Telegram:
    token: str = field(repr=False)
    url: str
    policy: Policy


async def serve(
    home: Home,
    doctor: Doctor,
    port: int,
    telegram: Telegram | None,
    on_ready: Callable[[str], None],
) -> None:
    """Until SIGINT or SIGTERM. Stopping needs no draining: what is unfinished is on disk."""
    main = asyncio.current_task()
    assert main is not None
    for stop in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(stop, main.cancel)
    examiner = Examiner(doctor, home)
    with open_database(home) as db, contextlib.suppress(asyncio.CancelledError):
        register_labels(db, doctor.model.labels)
        async with _listening(make_app(db, examiner), port) as address:
            on_ready(address)
            await (run_bot(db, examiner, telegram) if telegram else asyncio.Event().wait())
    log.info("Stopped.")


async def run_bot(db: Database, examiner: Examiner, telegram: Telegram) -> None:
    bot = make_bot(telegram.token, telegram.url)
    clinic = Clinic(db, examiner.home, bot, Outbox(db, bot), examiner, telegram.policy)
    inbox = Inbox(db, Router(clinic))
    chores = _chores(clinic, inbox)
    chores.start(paused=True)
    try:
        await connect(bot)
        log.info("The bot is online. Send it a photo: https://t.me/%s", bot.username)
        with transaction(db):
            publish_menus(clinic)
        chores.resume()
        async with asyncio.TaskGroup() as tasks:
            for part in (poll(bot, inbox), inbox.run(), clinic.outbox.run()):
                tasks.create_task(part)
    except* LeafwiseError as group:
        raise group.exceptions[0] from None
    finally:
        chores.shutdown(wait=False)
        await bot.shutdown()


def _chores(clinic: Clinic, inbox: Inbox) -> AsyncIOScheduler:
    async def on_the_loop(chore: Callable[[], None]) -> None:  # where the connection belongs
        chore()

    scheduler = AsyncIOScheduler(timezone=UTC, job_defaults={"misfire_grace_time": None})
    policy = clinic.policy
    for chore, seconds in (
        (partial(notices.tell_findings, clinic), 1),  # those made on the command line
        (partial(notices.tell_overdue, clinic), min(60, 360 * policy.answer_hours)),
        (partial(notices.send_digest, clinic), min(60, 360 * policy.digest_hours)),
        (inbox.prune, 3600),
    ):
        scheduler.add_job(on_the_loop, "interval", [chore], seconds=seconds)
    return scheduler


@contextlib.asynccontextmanager
async def _listening(app: web.Application, port: int) -> AsyncIterator[str]:
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=3)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, HOST, port).start()
        except OSError as error:
            message = f"Cannot listen on port {port}: {error.strerror}. Set another LEAFWISE_PORT."
            raise LeafwiseError(message) from error
        yield f"http://{HOST}:{runner.addresses[0][1]}"
    finally:
        await runner.cleanup()
