"""The durable inbox: each update is stored before it is confirmed, and kept until handled."""

import asyncio
import json
import logging
import time
from collections.abc import Callable
from typing import Any, Protocol, TypeGuard

from sqlite_utils import Database

from bot.metrics import SET_ASIDE
from bot.transport.client import backoff, is_outage
from bot.transport.downloads import FileNotServed
from bot.transport.workers import KeyedWorkers
from core.engines.embedding import EngineError
from data import jobs
from data.cases import unrecorded
from data.db.connection import Row, transaction
from data.db.integrity import is_storage_fault
from data.messages import inbox as stored
from data.messages.outbox import move_chat
from data.users.roles import PLACEHOLDERS

log = logging.getLogger(__name__)

CONCURRENCY = 16  # senders at once; each may hold a 20 MB download
ALBUM_COMPLETE_S = 2.5  # an album counts as complete after this long without a new photo
ALBUM_STRIKES = 3  # failures, after which an album's photos are handled one by one
MAX_STRIKES = 6  # tries that end in an error, after which an update is set aside
MAX_CRASHES = 4  # after the first, an update is retried in isolation, to be sure of the cause
MAX_DELAYS = 60  # tries that find Telegram unreachable: about an hour
WARN_DELAYS = 6  # tries in which the server has no file, after which the admins are told

Raw = dict[str, Any]
Effect = Callable[[], object]  # an update's writes; they commit together with its "done"


class Handler(Protocol):
    """What the inbox calls to handle an update, or to give one up."""

    def on_arrival(self, raw: Raw) -> None:
        """Do what cannot wait for its turn, in the transaction that stores the update."""

    async def prepare(self, raw: Raw) -> Effect:
        """Do the slow part, which may be repeated, and write nothing to the database."""

    async def prepare_album(self, raws: list[Raw]) -> Effect | None:
        """The same, for updates that commit together. None to get them one by one instead."""

    def give_up(self, raw: Raw, chat_id: int, error: Exception | None) -> None:
        """Tell the sender that the update is set aside."""


class Inbox:
    """Handles stored updates, each sender's in order, with retries after errors and crashes."""

    def __init__(self, db: Database, handler: Handler) -> None:
        self._db, self._handler = db, handler
        self._workers = KeyedWorkers(self._next_due, self._handle, CONCURRENCY)
        self._opened_at = time.monotonic()
        self._warned_of_files = False

    def store(self, updates: list[Raw]) -> None:
        """Writes updates to disk before it returns. One that is there already is ignored."""
        if not updates:
            return
        with transaction(self._db):
            for raw in updates:
                is_new = stored.add(self._db, raw["update_id"], *_address_of(raw), json.dumps(raw))
                if is_new and (moved := _migration_in(raw)):
                    move_chat(self._db, *moved)
                elif is_new:
                    self._handler.on_arrival(raw)
        self._workers.wake()

    async def run(self) -> None:
        """Handles updates for ever. Those in progress when the process died count a crash."""
        stored.count_crashes(self._db)
        await self._workers.run()

    def prune(self) -> None:
        stored.prune(self._db)

    def _next_due(self) -> list[Row]:
        # After a restart, Telegram may still hold the rest of an album.
        just_opened = time.monotonic() - self._opened_at < ALBUM_COMPLETE_S
        return stored.next_due(self._db, ALBUM_COMPLETE_S, just_opened, 2 * CONCURRENCY)

    async def _handle(self, row: Row) -> None:
        db = self._db
        if row["album"] and row["strikes"] + row["crashes"] >= ALBUM_STRIKES:
            self._split_album(row)
            return
        if row["crashes"] >= MAX_CRASHES:
            self._set_aside(row, None)
            return
        stored.take_in_hand(db, row)  # first, or a crash would never be counted
        unrecorded.SENDER.set(row["sender"])  # for this task alone
        try:
            rows = stored.with_album(db, row)
            raws = [json.loads(each["body"]) for each in rows]
            handler = self._handler
            effect = await (handler.prepare_album(raws) if raws[1:] else handler.prepare(raws[0]))
            if effect is None:
                self._split_album(row)
                return
            with transaction(db):
                effect()
                stored.finish(db, rows, "done")
        except asyncio.CancelledError:  # a clean stop is no fault of the update
            stored.mark(db, [row], in_hand=False)
            raise
        except Exception as error:
            if is_storage_fault(error):  # nor is a full disk, however long it lasts
                stored.mark(db, [row], in_hand=False)
                raise
            self._retry_later(row, error)

    def _retry_later(self, row: Row, error: Exception) -> None:
        db, outage = self._db, is_outage(error) or isinstance(error, EngineError)
        log.warning("Update %d failed: %r", row["update_id"], error, exc_info=not outage)
        strikes, delays = row["strikes"] + (not outage), row["delays"] + outage
        if isinstance(error, FileNotServed) and delays >= WARN_DELAYS and not self._warned_of_files:
            jobs.notify(db, None, f"Photos cannot be downloaded. {error}")
            self._warned_of_files = True
        if row["album"] and delays >= MAX_DELAYS // 2:
            self._split_album(row)
        elif strikes >= MAX_STRIKES or delays >= MAX_DELAYS:
            self._set_aside(row, error)
        else:
            # Never less than the doubling wait, or short 429s would use up the hour in a minute.
            wait_s = max(backoff(strikes + delays - 1), backoff(0, error))
            stored.mark(db, [row], strikes=strikes, delays=delays, in_hand=False, crashes=0)
            stored.mark(db, stored.with_album(db, row), due_at=time.time() + wait_s)

    def _set_aside(self, row: Row, error: Exception | None) -> None:
        log.error("Setting update %d aside: it keeps failing.", row["update_id"])
        with transaction(self._db):
            self._handler.give_up(json.loads(row["body"]), row["chat_id"], error)
            stored.finish(self._db, [row], "failed")
        SET_ASIDE.inc()

    def _split_album(self, row: Row) -> None:
        rows = stored.with_album(self._db, row)
        stored.mark(self._db, rows, album=None, strikes=0, crashes=0, in_hand=False, due_at=0)


def is_update(raw: object) -> TypeGuard[Raw]:
    """Whether it has an id, without which it can be neither stored nor confirmed."""
    return isinstance(raw, dict) and _is_id(raw.get("update_id"))


def _is_id(value: object) -> bool:
    return isinstance(value, int) and abs(value) < 2**63


def _address_of(raw: Raw) -> tuple[int, int, str | None]:
    """Its chat, sender and album, or 0. Read without the library, which may fail to parse it."""
    match raw:
        case {"message": {"chat": {"id": chat}} as message} if _is_id(chat):
            album = ascii(group) if (group := message.get("media_group_id")) else None
            match message:
                case {"from": {"id": user}} if _is_id(user) and user not in PLACEHOLDERS:
                    return chat, user, album
            return chat, chat, album
        case {"edited_message": message}:  # behind the message that it edits
            return *_address_of({"message": message})[:2], None
        case {"callback_query": {"from": {"id": user}}} if _is_id(user):
            return user, user, None
    return 0, 0, None


def _migration_in(raw: Raw) -> tuple[int, int] | None:
    """The old and new ids of a group that has become a supergroup. Both chats announce that."""
    match raw.get("message"):
        case {"chat": {"id": old}, "migrate_to_chat_id": new} | {
            "chat": {"id": new},
            "migrate_from_chat_id": old,
        } if _is_id(old) and _is_id(new):
            return old, new
    return None
