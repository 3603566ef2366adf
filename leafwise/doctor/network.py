"""Checks of the way to Telegram: the proxy, the token, and a file's download."""

import asyncio
import contextlib
import os
import socket
import urllib.request
from collections.abc import Awaitable, Callable, Sequence
from typing import TypeVar

import httpx
from dotenv import dotenv_values
from telegram import Bot, PhotoSize
from telegram.error import BadRequest, InvalidToken, TelegramError

from bot.transport.client import BAD_PROXY, TOKEN_REFUSED, make_bot
from bot.transport.downloads import FileNotServed, download
from core.errors import LeafwiseError
from leafwise.doctor.result import NoteError
from leafwise.env_file import ENCODING, ENV_FILE
from leafwise.settings import Settings

TIMEOUT_S = 15
PROXY_PORTS = {"http": 80, "https": 443, "socks5": 1080, "socks5h": 1080}  # the default ones

Result = TypeVar("Result")


class TelegramChecks:
    """Run in the order of their methods. One that needs a broken part leaves the blame to it."""

    def __init__(self, settings: Settings) -> None:
        self._settings, self._url = settings, settings.telegram_url
        self._token = settings.token.get_secret_value() if settings.token else ""
        self._proxy: str | None = None
        self._has_route = self._is_online = False

    def proxy(self) -> str:
        """Reads the environment as httpx does. No message quotes it: it may hold a password."""
        proxies = urllib.request.getproxies()
        scheme = next((each for each in (self._url.scheme, "all") if each in proxies), None)
        if not scheme or urllib.request.proxy_bypass(self._url.host or ""):
            self._has_route = True
            text = f"None is used for {self._url.host}."
            written = dotenv_values(ENV_FILE, encoding=ENCODING)
            for name in ("HTTPS_PROXY", "https_proxy", "ALL_PROXY", "all_proxy"):
                if written.get(name) and name not in os.environ:
                    raise NoteError(f"{text} Set {name} in the environment: .env cannot set it.")
            return text
        name, given = f"{scheme.upper()}_PROXY", proxies[scheme]
        try:
            url = httpx.Proxy(given if "://" in given else f"http://{given}").url
        except (ValueError, httpx.InvalidURL):
            raise LeafwiseError(BAD_PROXY) from None
        port = url.port or PROXY_PORTS[url.scheme]
        try:
            socket.create_connection((url.host, port), TIMEOUT_S).close()
        except (OSError, OverflowError, UnicodeError) as error:
            raise LeafwiseError(
                f"The proxy in {name} takes no connection ({type(error).__name__}). Check its "
                "address, and that it runs."
            ) from None
        self._proxy, self._has_route = name, True
        return f"{url.scheme}://{url.host}:{port}, from {name}, takes connections."

    def token(self) -> str:
        if not self._token:
            raise NoteError(
                "There is none, so the bot is off. Send /newbot to @BotFather, and put "
                "LEAFWISE_TOKEN=<the token> in .env."
            )
        if not self._has_route:
            raise NoteError("It is not checked, for want of a working proxy.")
        found = self._with_bot(self._identify)
        if ENV_FILE.exists() and ENV_FILE.stat().st_mode & 0o007:
            raise NoteError(f"{found} But other accounts can read .env. Run: chmod 600 .env")
        return found

    def download(self) -> str:
        if not self._is_online:
            raise NoteError("It is not checked, for want of a token that works.")
        return self._with_bot(self._download_a_photo)

    def _with_bot(self, work: Callable[[Bot], Awaitable[Result]]) -> Result:
        async def run() -> Result:
            bot = make_bot(self._token, str(self._url))
            try:
                async with asyncio.timeout(2 * TIMEOUT_S):
                    await bot.initialize()
                    return await work(bot)
            finally:  # which `async with bot` skips if the time runs out while it connects
                await bot.shutdown()

        try:
            return asyncio.run(run())
        except InvalidToken:
            raise LeafwiseError(TOKEN_REFUSED) from None
        except (TelegramError, TimeoutError) as error:  # whose text may quote the token
            advice = (
                f"Check the login in {self._proxy}, and that the proxy can reach that host."
                if self._proxy
                else "Check the connection and LEAFWISE_TELEGRAM_URL. Behind a proxy, set "
                "HTTPS_PROXY."
            )
            raise LeafwiseError(
                f"Cannot reach {self._url.host} ({type(error).__name__}). {advice}"
            ) from None

    async def _identify(self, bot: Bot) -> str:
        self._is_online = True
        hook = await bot.get_webhook_info() if self._settings.webhook_url else None
        if hook and hook.pending_update_count and hook.last_error_message:
            raise LeafwiseError(
                f"Telegram cannot deliver to the webhook: {hook.last_error_message}. Check that "
                "the service runs, and that your proxy passes LEAFWISE_WEBHOOK_URL on to it."
            )
        return f"Telegram knows it as @{bot.username}."

    async def _download_a_photo(self, bot: Bot) -> str:
        """A profile picture is the one file that a bot can get without sending a message."""
        photos: list[Sequence[PhotoSize]] = []
        for user in (bot.id, *sorted(self._settings.admins)):
            with contextlib.suppress(BadRequest):  # an admin who has yet to press Start
                photos += (await bot.get_user_profile_photos(user, limit=1)).photos
            if photos:
                break
        else:
            raise NoteError(
                "It is not checked, since neither the bot nor an admin has a profile picture to "
                "download. Send /setuserpic to @BotFather."
            )
        try:
            content = await download(bot, photos[0][0])
        except FileNotServed as error:
            raise LeafwiseError(f"No photo would be diagnosed. {error}") from None
        return f"A profile picture of {len(content):,} bytes arrived."
