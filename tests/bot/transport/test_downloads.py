"""Files from Telegram's servers and from one's own, directly and through proxies."""

import asyncio
import contextlib
from urllib.parse import urlsplit

import pytest
from telegram.error import TimedOut

from bot.transport import client, connections, inbox
from core.errors import LeafwiseError
from tests.support.people import until
from tests.support.running import FARMER
from tests.support.telegram import FILE_UNAVAILABLE, TOKEN


async def test_a_file_that_is_temporarily_unavailable_is_waited_for(farmer, telegram):
    telegram.failures["getFile"] = [FILE_UNAVAILABLE] * 2 * inbox.MAX_STRIKES
    assert (await farmer.send_photo()).text.startswith("Tomato")


async def test_a_local_server_needs_its_folder_shared_and_the_admins_are_told(
    bot, farmer, admin, telegram, tmp_path, monkeypatch, caplog
):
    monkeypatch.setattr(inbox, "MAX_DELAYS", 10**6)
    telegram.local_folder = tmp_path / TOKEN
    farmer.post_photo()
    await until(lambda: admin.inbox)
    assert "--local" in admin.last.text and "--local" in caplog.text
    assert "InvalidToken" not in caplog.text
    telegram.local_folder.mkdir()
    await bot.settle()
    assert farmer.last.text.startswith("Tomato") and len(admin.inbox) == 1


@contextlib.asynccontextmanager
async def proxy(scheme, telegram, monkeypatch, *, silent=False):
    """An HTTP or SOCKS5 proxy that leads to the test server alone. Yields what passed through."""
    passed, tasks = bytearray(), set()

    async def copy(source, target):
        with contextlib.closing(target), contextlib.suppress(ConnectionError):
            while chunk := await source.read(2**16):
                passed.extend(chunk)
                target.write(chunk)

    async def serve(reader, writer):
        tasks.add(asyncio.current_task())
        with contextlib.closing(writer), contextlib.suppress(asyncio.CancelledError):
            if silent:
                await asyncio.Event().wait()
            if scheme != "http":
                await reader.readexactly(3)
                writer.write(b"\5\0")
                await reader.readexactly(10)
                writer.write(b"\5\0\0\1" + bytes(6))
            answers, requests = await asyncio.open_connection(
                "127.0.0.1", urlsplit(telegram.url).port
            )
            await asyncio.gather(copy(reader, requests), copy(answers, writer))

    async with await asyncio.start_server(serve, "127.0.0.1", 0) as server:
        use_proxy(monkeypatch, f"{scheme}://127.0.0.1:{server.sockets[0].getsockname()[1]}")
        yield passed
        for task in tasks:
            task.cancel()


def use_proxy(monkeypatch, address):
    monkeypatch.setenv("http_proxy", address)  # the test server has no TLS
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)


@pytest.mark.parametrize("scheme", ["http", "socks5", "socks5h"])
async def test_every_call_goes_through_the_proxy(scheme, stopped_bot, telegram, monkeypatch):
    async with proxy(scheme, telegram, monkeypatch) as passed:
        await stopped_bot.start()
        assert (await stopped_bot.person(FARMER).send_photo()).text.startswith("Tomato")
        await stopped_bot.stop()
    assert all(call in passed for call in (b"/getUpdates", b"/file/bot", b"/sendMessage"))


async def test_a_silent_proxy_is_not_waited_for_without_end(telegram, monkeypatch):
    monkeypatch.setattr(connections, "DEADLINE_S", 0.1)
    async with proxy("socks5", telegram, monkeypatch, silent=True):
        bot = client.make_bot(TOKEN, telegram.url)
        with pytest.raises(TimedOut):
            await asyncio.wait_for(bot.initialize(), 10)
        await bot.shutdown()


@pytest.mark.parametrize("address", ["socks4://me:hush@127.0.0.1:1", "http://me:hush@127.0.0.1:x"])
def test_an_unusable_proxy_is_named_without_its_password(address, monkeypatch):
    use_proxy(monkeypatch, address)
    with pytest.raises(LeafwiseError, match="socks5://HOST:PORT") as refusal:
        client.make_bot(TOKEN, "http://127.0.0.1:1")
    assert "hush" not in str(refusal.value) and refusal.value.__suppress_context__


async def test_typing_shows_only_while_an_answer_is_slow(bot, farmer, telegram, monkeypatch):
    def shown():
        return [call for call in telegram.calls if call[0] == "sendChatAction"]

    monkeypatch.setattr("bot.chat.context.ACTIVITY_DELAY_S", 60)
    await farmer.send_photo()
    assert shown() == []
    monkeypatch.setattr("bot.chat.context.ACTIVITY_DELAY_S", 0.01)
    telegram.stalls["getFile"] = asyncio.Event()
    farmer.post_photo()
    await until(shown)
    telegram.stalls["getFile"].set()
    await bot.settle()
    assert len(farmer.inbox) == 2
