import asyncio

import pytest
from telegram.error import NetworkError, TimedOut

from bot.transport.client import is_outage, make_bot
from tests.support.telegram import TOKEN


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
