"""Telegram's updates, from when they arrive until they are handled or set aside."""

import time

from sqlite_utils import Database

from data.cases.store import Origin
from data.db.connection import Row, scalar, select, transaction, unsynced, update

KEEP_IDS_S = 3 * 86400  # Telegram repeats an update for one day
ERASED = "body = NULL, sender = 0, chat_id = 0, album = NULL"  # leaves only the update's id


def add(
    db: Database, update_id: int, chat_id: int, sender: int, album: str | None, body: str
) -> bool:
    """Stores an update. Returns false, and changes nothing, if it is there already."""
    sql = """INSERT OR IGNORE INTO inbox (update_id, chat_id, sender, album, body, received_at)
        VALUES (?, ?, ?, ?, ?, ?)"""
    return bool(db.execute(sql, (update_id, chat_id, sender, album, body, time.time())).rowcount)


def next_due(db: Database, album_quiet_s: float, hold_albums: bool, limit: int) -> list[Row]:
    """Each sender's next update that is due.

    Telegram marks no album's end, so an album waits until its photos stop arriving, and its
    sender's later updates wait behind it. A text waits for a delayed photo before it, since it
    may name that photo's crop. A command does not wait.
    """
    return select(
        db,
        """SELECT *, sender AS key, crashes > 0 AS alone FROM inbox head WHERE id IN (
            SELECT min(id) FROM inbox next WHERE state = 'waiting' AND due_at <= ?1 AND NOT (
                EXISTS (
                    SELECT 1 FROM inbox WHERE state = 'waiting' AND sender = next.sender
                    AND id < next.id AND delays AND due_at > ?1
                ) AND json_valid(body)
                AND coalesce(json_extract(body, '$.message.text'), '/') NOT LIKE '/%'
            ) GROUP BY sender
        ) AND (album IS NULL OR NOT ?2 AND NOT EXISTS (
            SELECT 1 FROM inbox WHERE state = 'waiting' AND sender = head.sender
            AND album = head.album AND abs(?1 - received_at) < ?3
        )) ORDER BY id LIMIT ?4""",
        time.time(),
        hold_albums,
        album_quiet_s,
        limit,
    )


def with_album(db: Database, row: Row) -> list[Row]:
    """The waiting updates of its album, or it alone."""
    sql = """SELECT id, body FROM inbox WHERE state = 'waiting' AND sender = ? AND album = ?
        AND chat_id = ? ORDER BY id"""
    return select(db, sql, row["sender"], row["album"], row["chat_id"]) or [row]


def mark(db: Database, rows: list[Row], **columns: object) -> None:
    with transaction(db):
        for row in rows:
            update(db, "inbox", row["id"], **columns)


def take_in_hand(db: Database, row: Row) -> None:
    """So that a crash is counted against it. A power cut is no update's fault, and may undo it."""
    with unsynced(db):
        mark(db, [row], in_hand=True)


def finish(db: Database, rows: list[Row], state: str) -> None:
    """Marks updates `done` or `failed`, and erases what they held."""
    for row in rows:
        db.execute(f"UPDATE inbox SET state = ?, {ERASED} WHERE id = ?", (state, row["id"]))


def count_crashes(db: Database) -> None:
    """Counts a crash against each update that was being handled when the process died."""
    sql = "UPDATE inbox SET crashes = crashes + 1, in_hand = 0 WHERE state = 'waiting' AND in_hand"
    db.execute(sql)


def forget(db: Database, sender: int) -> None:
    """Erases a sender's updates, but for those not yet tried: they came after the request."""
    sql = f"""UPDATE inbox SET state = 'done', {ERASED}
        WHERE sender = ? AND (state = 'failed' OR due_at > 0)"""
    db.execute(sql, (sender,))


def prune(db: Database) -> None:
    sql = "DELETE FROM inbox WHERE state != 'waiting' AND received_at < ?"
    db.execute(sql, (time.time() - KEEP_IDS_S,))


def forward_follows(db: Database, after: Origin, sent_by: float) -> bool:
    """Whether the sender's next message is forwarded, and dated no later than `sent_by`."""
    sql = """SELECT json_extract(body, '$.message.forward_origin') IS NOT NULL
            AND json_extract(body, '$.message.text') IS NULL
            AND json_extract(body, '$.message.date') <= ?
        FROM inbox WHERE state = 'waiting' AND sender = ? AND chat_id = ? AND json_valid(body)
        AND json_extract(body, '$.message.message_id') > ? ORDER BY id LIMIT 1"""
    sender = after.user_id or after.chat_id
    return bool(scalar(db, sql, sent_by, sender, after.chat_id, after.message_id))
