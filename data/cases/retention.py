"""Deleting cases and lessons. The rows go in a transaction; `sweep` then removes the files."""

import time
from pathlib import Path

from sqlite_utils import Database

from core.errors import LeafwiseError
from data.cases import recent_texts, unrecorded
from data.cases.followups import followups_of
from data.cases.review_queue import Priority
from data.cases.scrub import request_vacuum, truncate_log
from data.cases.store import Origin, get_case
from data.db.connection import insert, scalar, select, transaction, update
from data.home import Home
from data.library.lessons import StoredPhoto
from data.messages import inbox, outbox

KEEP_DAYS = 90  # a growing season
QUEUED_FACTOR = 2  # how many times as long a case is kept while it waits for an expert
RECORD_DELAY_S = 1800  # from storing a photo to recording its case, at most: a slow album
UNTOLD_LIFE_S = 7 * 86400  # for a farmer to be told of an expiry, while the bot is off


def delete_case(db: Database, number: int) -> None:
    """With its reviews and follow-ups, and the lesson that it gave.

    The models made since it came may have learned lessons against it, so they become stale.
    """
    stale = """INSERT INTO learned SELECT models.id, NULL FROM cases, models
        WHERE cases.id = ? AND photo IS NOT NULL
        AND folder IS NOT NULL AND models.created_at >= cases.created_at"""
    with transaction(db):
        db.execute(stale, (number,))
        _discard_files(db, number)
        db.execute("DELETE FROM cases WHERE id = ?", (number,))
        request_vacuum(db)


def forget(db: Database, user: int) -> int:
    """Erase all that a user has sent, and count their cases. Their role and any block stay."""
    with transaction(db):
        rows = select(db, "SELECT id FROM cases WHERE user_id = ?", user)
        for row in rows:
            delete_case(db, row["id"])
        db.execute("DELETE FROM recent_texts WHERE user_id = ?", (user,))
        db.execute("DELETE FROM speakers WHERE id = ?", (user,))
        db.execute("DELETE FROM farmers WHERE id = ?", (user,))
        db.execute("DELETE FROM expired WHERE user_id = ?", (user,))
        outbox.forget(db, user)
        inbox.forget(db, user)
        request_vacuum(db)
    return len(rows)


def expire(db: Database, days: float, limit: int) -> int:
    """Strip up to `limit` old, unreviewed cases of their photos and senders, and count them.

    The verdict stays, for statistics. A queued case is kept longer, unless it is at the back of
    the queue, where photos of no plant lie. `take_expired` gives those whose farmers waited.
    """
    sql = """SELECT id FROM cases WHERE created_at < ?1 - ?2 AND review_id IS NULL
        AND coalesce(photo, chat_id, caption) IS NOT NULL AND (created_at < ?1 - ?2 * ?3
            OR id NOT IN (SELECT case_id FROM queue WHERE priority < ?4)) LIMIT ?5"""
    awaited = """INSERT INTO expired SELECT id, ?, chat_id, user_id, thread_id, message_id
        FROM cases JOIN queue ON case_id = id
        WHERE id = ? AND priority = ? AND chat_id IS NOT NULL"""
    personal = "photo caption user_id chat_id thread_id message_id album impression"
    tables = """queue followups case_links case_messages outbox recent_texts expert_notes
        case_fingerprints"""
    now = time.time()
    with transaction(db):
        db.execute("DELETE FROM expired WHERE at < ?", (now - UNTOLD_LIFE_S,))
        if recent_texts.expire(db):
            request_vacuum(db, within_s=86400)
        rows = select(db, sql, now, 86400 * days, QUEUED_FACTOR, Priority.LITTLE, limit)
        for row in rows:
            request_vacuum(db, within_s=86400)  # cases expire every hour
            db.execute(awaited, (now, row["id"], Priority.FARMER))
            _discard_files(db, row["id"])
            update(db, "cases", row["id"], **dict.fromkeys(personal.split()))
            for table in tables.split():
                db.execute(f"DELETE FROM {table} WHERE case_id = ?", (row["id"],))
    return len(rows)


def has_expired(db: Database) -> bool:
    return bool(scalar(db, "SELECT 1 FROM expired"))


def take_expired(db: Database) -> list[tuple[int, Origin]]:
    """The cases that expired while their farmers waited for an expert. Each comes once."""
    sql = "DELETE FROM expired RETURNING case_id, chat_id, user_id, thread_id, message_id"
    return [(row.pop("case_id"), Origin(**row)) for row in select(db, sql)]


def discard_unrecorded(db: Database, home: Home, sender: int | None = None) -> None:
    """Offers `sweep` the files whose cases should be recorded by now, or all of one sender's."""
    notes, now = unrecorded.notes(home), time.time()
    if sender:
        due = {note for note in notes if note.sender == sender}
    else:
        due = {note for note in notes if abs(now - note.at) > RECORD_DELAY_S}
    awaited = {note.file for note in notes - due}  # someone else has just sent the same
    for note in due:
        is_recorded = scalar(db, "SELECT 1 FROM cases WHERE photo = ?", note.file)
        if not is_recorded and note.file not in awaited:
            _discard(db, StoredPhoto.of_case(note.file))
        unrecorded.remove_note(home, note)


def expire_strays(db: Database, home: Home, days: float) -> None:
    """Finds the files that have neither a case nor a note, such as those of release 0.1.0.

    It offers `sweep` the old files of one folder, the next each hour. Those from before the first
    case stay: they may be a lost database's.
    """
    now, first = time.time(), scalar(db, "SELECT min(created_at) FROM cases")
    with transaction(db):
        for path in home.root.glob(f"photos/{int(now / 3600) % 256:02x}/*"):
            if first and first < path.stat().st_mtime < now - 86400 * days:
                _discard(db, StoredPhoto.of_case(path.relative_to(home.root).as_posix()))


def delete_batch(db: Database, batch: int, *, held_only: bool = False) -> int:
    """Take a batch's photos out of the library, and count them. Cases and reviews stay."""
    where = "batch_id = ?" + (" AND held IS NOT NULL" if held_only else "")
    with transaction(db):
        rows = select(db, f"DELETE FROM lessons WHERE {where} RETURNING digest, file", batch)
        if not rows:
            raise LeafwiseError(f"Batch {batch} has no such photos.")
        db.execute("UPDATE batches SET open_until = 0 WHERE id = ?", (batch,))
        for row in rows:
            _discard(db, StoredPhoto(**row))
    return len(rows)


def sweep(db: Database, home: Home) -> None:
    """Remove the discarded files that nothing else uses, and all that was computed from them."""
    if not scalar(db, "SELECT 1 FROM discarded"):
        return
    with transaction(db):
        if home.is_running("backup"):  # it may still need them; a later sweep removes them
            return
        again = []
        for row in select(
            db,
            """SELECT * FROM discarded WHERE file NOT IN (
                SELECT photo FROM cases WHERE photo IN (SELECT file FROM discarded)
                UNION ALL SELECT file FROM followups WHERE file IS NOT NULL
                UNION ALL SELECT file FROM lessons WHERE file IN (SELECT file FROM discarded))""",
        ):
            if _is_sent_again(home.root / row["file"], row["at"]):
                again.append(row)
                continue
            digest = row["digest"]
            cached = home.cache.glob(f"activations/*/{digest[:2]}/{digest}*")
            for path in (home.root / row["file"], *cached, *home.cache.glob("embeddings/*")):
                path.unlink(missing_ok=True)
            if not scalar(db, "SELECT 1 FROM lessons WHERE digest = ?", digest):
                for table in ("pictures", "embeddings"):
                    db.execute(f"DELETE FROM {table} WHERE digest = ?", (digest,))
        db.execute("DELETE FROM discarded")
        for row in again:
            insert(db, "discarded", **row)
    if not db.conn.in_transaction:
        truncate_log(db)


def _is_sent_again(file: Path, discarded_at: float) -> bool:
    """Whether a discarded file has just been stored anew, for a case that is not yet recorded."""
    now, stored_at = time.time(), file.stat().st_mtime if file.exists() else 0
    is_from_the_future = stored_at > now + 60  # it was stored before the clock was set back
    return stored_at > max(discarded_at, now - RECORD_DELAY_S) and not is_from_the_future


def _discard_files(db: Database, number: int) -> None:
    case = get_case(db, number)
    for file in filter(None, [case.photo, *(item.file for item in followups_of(db, case))]):
        _discard(db, StoredPhoto.of_case(file))


def _discard(db: Database, photo: StoredPhoto) -> None:
    sql = "INSERT OR REPLACE INTO discarded VALUES (?, ?, ?)"
    db.execute(sql, (photo.file, photo.digest, time.time()))
