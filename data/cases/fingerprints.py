"""Finds the case that a picture is a copy of, by perceptual hashes of the cases' photos.

The hashes are a cache. A search first makes those that are missing, so the first reads every photo.
"""

import contextlib
import io
from pathlib import Path

from PIL import Image
from sqlite_utils import Database

from data.datasets.duplicates import THUMBNAIL_PX, exact_pairs, fingerprint, stacked
from data.db.connection import transaction
from data.home import Home

STORED_AT_ONCE, COMPARED_AT_ONCE = 200, 8192  # fingerprints
PHOTOS = """(SELECT id AS case_id, photo AS file FROM cases WHERE photo IS NOT NULL
    UNION ALL SELECT case_id, file FROM followups WHERE kind = 'photo')"""


def case_showing(db: Database, home: Home, jpeg: bytes) -> int | None:
    """The newest case with this photo, even resized or turned. Call it outside the event loop."""
    _add_missing(db, home)
    offered, found = stacked([_fingerprint(io.BytesIO(jpeg))]), list[int]()
    cursor = db.execute("SELECT case_id, fingerprint FROM case_fingerprints")
    while rows := cursor.fetchmany(COMPARED_AT_ONCE):
        pairs = exact_pairs(offered, stacked(row[1] for row in rows))
        found += [rows[at][0] for at in pairs[:, 1]]
    return max(found, default=None)


def _add_missing(db: Database, home: Home) -> None:
    missing = db.execute(
        f"""SELECT case_id, file FROM {PHOTOS} AS kept WHERE NOT EXISTS (
            SELECT 1 FROM case_fingerprints WHERE case_id = kept.case_id AND file = kept.file)"""
    ).fetchall()
    # A case may be erased or expire between the reading of its photo and this.
    sql = f"""INSERT OR IGNORE INTO case_fingerprints
        SELECT case_id, file, ?3 FROM {PHOTOS} WHERE case_id = ?1 AND file = ?2"""
    for start in range(0, len(missing), STORED_AT_ONCE):
        made = []
        for case, file in missing[start : start + STORED_AT_ONCE]:
            with contextlib.suppress(OSError):
                made.append((case, file, _fingerprint(home.root / file)))
        with transaction(db):
            db.conn.executemany(sql, made)


def _fingerprint(jpeg: Path | io.BytesIO) -> bytes:
    with Image.open(jpeg) as picture:
        picture.draft("L", (THUMBNAIL_PX, THUMBNAIL_PX))
        return fingerprint(picture)
