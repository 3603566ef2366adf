"""The HTTP connections that python-telegram-bot sends its requests through."""

import asyncio
import urllib.request
from typing import Any

import aiohttp
import httpx
from telegram.error import NetworkError, TimedOut
from telegram.request import HTTPXRequest, RequestData

DEADLINE_S = 150.0  # for a whole request, besides any timeouts that its caller gives
CONNECT_TIMEOUT_S = 10.0
READ_TIMEOUT_S = 30.0  # long, since a reply that times out may have arrived, and is then sent twice
MAX_CONNECTIONS = 256


class Connections(HTTPXRequest):
    """Sends a request with aiohttp, which takes a fraction of the CPU time that httpx does.

    httpx takes what aiohttp cannot do: proxies, which may be SOCKS, and the write timeouts of
    uploads. It waits for ever on a silent SOCKS proxy, so every request has a deadline too.
    """

    def __init__(self) -> None:
        self._trusted = httpx.create_ssl_context()  # so that both trust the same certificates
        super().__init__(
            connection_pool_size=MAX_CONNECTIONS,
            read_timeout=READ_TIMEOUT_S,
            write_timeout=READ_TIMEOUT_S,
            connect_timeout=CONNECT_TIMEOUT_S,
            pool_timeout=CONNECT_TIMEOUT_S,
            httpx_kwargs={"verify": self._trusted},
        )
        self._has_proxy = bool(urllib.request.getproxies().keys() & {"http", "https", "all"})
        self._session: aiohttp.ClientSession | None = None

    def _open_session(self) -> aiohttp.ClientSession:
        """At the first request: the library never shuts down what it was stopped initialising."""
        self._session = self._session or aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(ssl=self._trusted, limit=MAX_CONNECTIONS),
            headers={"User-Agent": self.USER_AGENT},
            cookie_jar=aiohttp.DummyCookieJar(),
        )
        return self._session

    async def shutdown(self) -> None:
        await super().shutdown()  # first, so that no request opens another session
        session, self._session = self._session, None
        if session:
            await session.close()

    async def do_request(  # type: ignore[override]  # the library gives timeouts by name
        self, url: str, method: str, request_data: RequestData | None = None, **timeouts: Any
    ) -> tuple[int, bytes]:
        given = {name: value for name, value in timeouts.items() if isinstance(value, int | float)}
        try:
            async with asyncio.timeout(DEADLINE_S + sum(given.values())):
                is_upload = request_data and request_data.contains_files
                if self._has_proxy or is_upload or self._client.is_closed:  # which httpx refuses
                    return await super().do_request(url, method, request_data, **timeouts)
                limits = aiohttp.ClientTimeout(
                    connect=CONNECT_TIMEOUT_S,  # with the wait for DNS and for a free connection
                    sock_read=given.get("read_timeout", READ_TIMEOUT_S),
                )
                form = (request_data and request_data.json_parameters) or None
                async with self._open_session().request(
                    method, url, data=form, timeout=limits, allow_redirects=False
                ) as response:
                    return response.status, await response.read()
        except TimeoutError:
            raise TimedOut from None
        except aiohttp.ClientConnectorError as error:
            raise NetworkError(str(error)) from None
        except aiohttp.ClientError as error:  # whose text may quote the address, with the token
            raise NetworkError(type(error).__name__) from None
