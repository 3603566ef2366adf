"""Telegram's flood limits: about 1 message a second a chat, 20 a minute a group, 30 a second."""

import asyncio
import time
from dataclasses import dataclass


@dataclass
class Rate:
    """A rate limit: one every `interval` seconds, with up to `burst` at once after a pause."""

    interval: float
    burst: int
    clear_at: float = 0.0

    def book(self, now: float) -> float:
        """Take the next turn. Returns the seconds until it comes."""
        self.clear_at = max(self.clear_at, now) + self.interval
        return max(0.0, self.clear_at - self.burst * self.interval - now)


def chat_rate(chat_id: int) -> Rate:
    return Rate(1.0, burst=3) if chat_id > 0 else Rate(3.5, burst=3)


def overall_rate() -> Rate:
    return Rate(1 / 27, burst=3)


def bulk_rate() -> Rate:
    return Rate(1 / 22, burst=1)  # at most, since it takes no turn that an answer has booked


class Pacer:
    """Delays each message until both its chat's limit and the overall limit allow it."""

    def __init__(self) -> None:
        self._overall = overall_rate()
        self._chats: dict[int, Rate] = {}
        self._bulk = bulk_rate()

    async def wait_for_spare(self, chat_id: int) -> None:
        """Waits until no other message has a turn booked, in this chat or overall, and books."""
        while True:
            rates = [self._bulk, self._overall, self._chats.get(chat_id, self._overall)]
            busy_s = max(rate.clear_at for rate in rates) - time.monotonic()
            if busy_s <= 0:
                break
            await asyncio.sleep(busy_s)
        self._bulk.book(time.monotonic())
        await self.wait(chat_id)

    def pause_bulk(self, seconds: float) -> None:
        self._bulk.clear_at = max(self._bulk.clear_at, time.monotonic() + seconds)

    async def wait(self, chat_id: int) -> None:
        now = time.monotonic()
        self._chats = {chat: rate for chat, rate in self._chats.items() if rate.clear_at > now}
        await asyncio.sleep(self._chats.setdefault(chat_id, chat_rate(chat_id)).book(now))
        await asyncio.sleep(self._overall.book(time.monotonic()))
