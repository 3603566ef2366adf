import asyncio
import contextlib

import aiohttp
import pytest
from telegram.error import NetworkError, TimedOut

from bot.transport.client import is_outage, make_bot
from core.errors import LeafwiseError
from leafwise.doctor.network import TelegramChecks
from leafwise.settings import Settings
from tests.support.telegram import TOKEN


@pytest.fixture
def sessions(monkeypatch):
    def open_session(**options):
        opened.append(real(**options))
        return opened[-1]

    opened, real = [], aiohttp.ClientSession
    monkeypatch.setattr(aiohttp, "ClientSession", open_session)
    return opened


async def test_a_caller_sets_how_long_its_reply_may_take(telegram):
    telegram.stalls["sendChatAction"] = asyncio.Event()
    async with make_bot(TOKEN, telegram.url) as bot:
        with pytest.raises(TimedOut):
            await bot.send_chat_action(1, "typing", read_timeout=0.01)


@pytest.mark.parametrize(
    "reply", [b"", b"junk\r\n\r\n", b"HTTP/1.1 302 Found\r\nLocation: /\r\n\r\n"]
)
async def test_a_broken_reply_is_an_outage_and_its_error_hides_the_token(reply):
    requests = []

    async def answer(reader, writer):
        requests.append(await reader.readuntil(b"\r\n\r\n"))
        writer.write(reply)
        writer.close()

    async with await asyncio.start_server(answer, "127.0.0.1") as server:
        with pytest.raises(NetworkError) as raised:
            async with make_bot(TOKEN, f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"):
                pass
    assert is_outage(raised.value) and TOKEN.partition(":")[2] not in repr(raised.value)
    assert len(requests) == 1  # a second try is the outbox's decision


@pytest.mark.parametrize("steps", range(1, 5))
async def test_a_stop_at_any_moment_leaves_no_session_open(telegram, sessions, steps):
    bot = make_bot(TOKEN, telegram.url)
    starting = asyncio.create_task(bot.initialize())
    for _ in range(steps):
        await asyncio.sleep(0)
    starting.cancel()
    with contextlib.suppress(asyncio.CancelledError):
        await starting
    await bot.shutdown()
    assert all(session.closed for session in sessions)


async def test_a_request_after_the_stop_opens_no_session(telegram, sessions):
    async with make_bot(TOKEN, telegram.url) as bot:
        pass
    with pytest.raises(NetworkError):
        await bot.get_me()
    assert [session.closed for session in sessions] == [True]


async def test_doctor_closes_its_session_when_telegram_is_silent(telegram, sessions, monkeypatch):
    monkeypatch.setattr("leafwise.doctor.network.TIMEOUT_S", 0.05)
    telegram.stalls["getMe"] = asyncio.Event()
    checks = TelegramChecks(Settings(token=TOKEN, telegram_url=telegram.url))
    checks.proxy()
    with pytest.raises(LeafwiseError, match="Cannot reach"):
        await asyncio.to_thread(checks.token)
    assert [session.closed for session in sessions] == [True]
