"""The python-telegram-bot client, and what its errors mean."""

import asyncio
import itertools
import logging
import warnings
from datetime import timedelta
from typing import Any

import httpx
from telegram import Bot
from telegram.error import (
    BadRequest,
    InvalidToken,
    NetworkError,
    RetryAfter,
    TelegramError,
)

from bot.transport.connections import Connections
from core.errors import LeafwiseError

log = logging.getLogger(__name__)

TOKEN_REFUSED = "Telegram refused LEAFWISE_TOKEN. Ask @BotFather for the bot's token with /token."
BAD_PROXY = (
    "HTTPS_PROXY, HTTP_PROXY or ALL_PROXY is not the address of a proxy that Leafwise can use. "
    "Write it as http://HOST:PORT or socks5://HOST:PORT, with any USER:PASSWORD@ before the host."
)
MAX_BACKOFF_S = 60.0


def make_bot(token: str, url: str) -> Bot:
    """Makes the client. The outbox calls methods by name, so the warning against that is muted."""
    warnings.filterwarnings("ignore", message="Please use 'Bot.")
    warnings.filterwarnings("ignore", message=".*retry_after")
    logging.getLogger("telegram.request").setLevel(logging.CRITICAL)  # a traceback for each 502
    root = url.rstrip("/")
    try:  # httpx reads the proxy from the environment
        calls, polls = Connections(), Connections()
    except (ValueError, httpx.InvalidURL):  # whose text may quote the proxy's password
        raise LeafwiseError(BAD_PROXY) from None
    return Bot(token, f"{root}/bot", f"{root}/file/bot", request=calls, get_updates_request=polls)


async def connect(bot: Bot) -> None:
    """Initialises the client, retrying for as long as Telegram is out of reach."""
    for failures in itertools.count():
        try:
            await bot.initialize()
        except InvalidToken:
            raise LeafwiseError(TOKEN_REFUSED) from None  # the original quotes the token
        except TelegramError as error:
            log.warning("Cannot reach Telegram (%s). Trying again.", error)
            await asyncio.sleep(backoff(failures, error))
        else:
            return


async def try_once(bot: Bot, method: str, **parameters: Any) -> None:
    """Makes a call with no retry, for what is worthless a moment later, such as "typing…"."""
    try:
        async with asyncio.timeout(5):
            await bot.do_api_request(method, parameters)
    except (TelegramError, TimeoutError) as error:
        log.debug("%s failed: %s", method, error)


def is_outage(error: BaseException) -> bool:
    """Whether the error is transient. `BadRequest` is a `NetworkError` only by inheritance."""
    transient = isinstance(error, NetworkError | RetryAfter | TimeoutError)
    return transient and not isinstance(error, BadRequest)


def backoff(failures: int, error: BaseException | None = None) -> float:
    """Seconds to wait: what Telegram asks for, or else doubling from a half."""
    if isinstance(error, RetryAfter):
        asked = error.retry_after
        return asked.total_seconds() if isinstance(asked, timedelta) else float(asked)
    return min(MAX_BACKOFF_S, 0.5 * 2.0 ** min(failures, 20))
