"""Updates, kept from before Telegram is told of their arrival until they are handled."""

import asyncio
import json
import logging
import time
from collections.abc import Callable
from typing import Any, Protocol

from sqlite_utils import Database

from bot.transport.client import backoff, is_outage
from bot.transport.lanes import Lanes
from data.database import Row, select, transaction, update

log = logging.getLogger(__name__)

WIDTH = 16  # chats at once; each may hold a 20 MB download
MAX_STRIKES = 6  # a kill counts against every update in hand, so one or two prove nothing
MAX_DELAYS = 60  # about an hour
KEEP = 3 * 86400  # seconds that ids are remembered; Telegram repeats an update for one day

Raw = dict[str, Any]
Effect = Callable[[], object]  # an update's writes; they commit together with its "done"


class Handler(Protocol):
    async def prepare(self, raw: Raw) -> Effect:
        """Do the slow part, which may be repeated, and write nothing to the database."""

    def give_up(self, raw: Raw, chat_id: int, error: Exception | None) -> None:
        """Tell the sender that the update is set aside."""


class Inbox:
    def __init__(self, db: Database, handler: Handler) -> None:
        self._db, self._handler = db, handler
        self._lanes = Lanes(self._heads, self._handle, WIDTH)

    def store(self, updates: list[Raw]) -> None:
        """Once this returns they are on disk. One that is there already is ignored."""
        if not updates:
            return
        with transaction(self._db):
            for raw in updates:
                self._db.execute(
                    "INSERT OR IGNORE INTO inbox (update_id, chat_id, body, received_at) "
                    "VALUES (?, ?, ?, ?)",
                    (raw["update_id"], _chat_of(raw), json.dumps(raw), time.time()),
                )
        self._lanes.wake()

    async def run(self) -> None:
        await self._lanes.run()

    def prune(self) -> None:
        sql = "DELETE FROM inbox WHERE state != 'waiting' AND received_at < ?"
        self._db.execute(sql, (time.time() - KEEP,))

    def _heads(self) -> list[Row]:
        return select(
            self._db,
            """SELECT * FROM inbox WHERE id IN (
                SELECT min(id) FROM inbox WHERE state = 'waiting' AND due_at <= ? GROUP BY chat_id
            ) ORDER BY id LIMIT ?""",
            time.time(),
            2 * WIDTH,
        )

    async def _handle(self, row: Row) -> None:
        if row["strikes"] >= MAX_STRIKES:
            self._set_aside(row, None)
            return
        self._mark(row, strikes=row["strikes"] + 1)  # first, or a crash would never be counted
        try:
            effect = await self._handler.prepare(json.loads(row["body"]))
            with transaction(self._db):
                effect()
                self._mark(row, state="done", body=None)
        except asyncio.CancelledError:  # a clean stop is no fault of the update
            self._mark(row, strikes=row["strikes"])
            raise
        except Exception as error:
            self._put_off(row, error)

    def _put_off(self, row: Row, error: Exception) -> None:
        outage = is_outage(error)
        log.warning("Update %d failed: %r", row["update_id"], error, exc_info=not outage)
        strikes, delays = row["strikes"] + (not outage), row["delays"] + outage
        if strikes >= MAX_STRIKES or delays >= MAX_DELAYS:
            self._set_aside(row, error)
        else:
            due_at = time.time() + backoff(strikes + delays - 1, error)
            self._mark(row, strikes=strikes, delays=delays, due_at=due_at)

    def _set_aside(self, row: Row, error: Exception | None) -> None:
        log.error("Setting update %d aside: it keeps failing.", row["update_id"])
        with transaction(self._db):
            self._handler.give_up(json.loads(row["body"]), row["chat_id"], error)
            self._mark(row, state="failed")

    def _mark(self, row: Row, **values: object) -> None:
        update(self._db, "inbox", row["id"], **values)


def _chat_of(raw: Raw) -> int:
    """Read without the library, which may be unable to parse this update. 0 if it names none."""
    match raw:
        case {"message": {"chat": {"id": int(chat)}}} | {
            "callback_query": {"from": {"id": int(chat)}}
        }:
            return chat
    return 0
