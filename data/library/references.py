"""Reference photos, which farmers compare their plants with. A case's photo is never one."""

import contextlib
import re
from dataclasses import dataclass

from sqlite_utils import Database

from core.errors import LeafwiseError
from data.cases.fingerprints import case_showing
from data.db.connection import scalar
from data.home import Home
from data.library.sources import all_sources

MAX_CREDIT_CHARS = 200
# Those that let anyone show a photo with its credit. A remark in brackets may follow.
OPEN_LICENCE = re.compile(
    r"(CC[ -]BY(?:[ -]SA)?(?:[ -]\d\.\d)?|CC0(?:[ -]1\.0)?|MIT|public domain)(?: \(.*)?",
    re.IGNORECASE,
)
NAMES = "(SELECT label FROM labels WHERE ?1 IN (label, successor))"  # its earlier ones too


@dataclass(frozen=True)
class Reference:
    """A photo that shows a label. Its credit must be shown with it."""

    jpeg: bytes
    credit: str  # empty where an expert gave none


def reference_for(db: Database, home: Home, label: str) -> Reference | None:
    """The photo that an expert set, or else an openly licensed one from the library."""
    sql = f"SELECT jpeg, credit FROM reference_photos WHERE label IN {NAMES} ORDER BY label != ?1"
    chosen = db.execute(sql, (label,)).fetchone()
    return Reference(*chosen) if chosen else _from_library(db, home, label)


def set_reference(db: Database, label: str, reference: Reference) -> None:
    """Call `refuse_case_photo` first."""
    if len(reference.credit) > MAX_CREDIT_CHARS:
        raise LeafwiseError(f"A credit may have {MAX_CREDIT_CHARS} characters at most.")
    remove_reference(db, label)
    sql = "INSERT INTO reference_photos VALUES (?, ?, ?)"
    db.execute(sql, (label, reference.jpeg, reference.credit))


def remove_reference(db: Database, label: str) -> bool:
    """Remove the photo that an expert set, and say whether there was one."""
    return bool(
        db.execute(f"DELETE FROM reference_photos WHERE label IN {NAMES}", (label,)).rowcount
    )


def refuse_case_photo(db: Database, home: Home, jpeg: bytes) -> None:
    """Raise `LeafwiseError` if the photo is a copy of any case's, even a resized or turned one.

    It may read every case's photos, so call it outside the event loop.
    """
    if case := case_showing(db, home, jpeg):
        raise LeafwiseError(
            f"That is a photo of case {case}. A case's photo is private, so it can "
            "never be a reference. Send one that you took or may publish."
        )


def _from_library(db: Database, home: Home, label: str) -> Reference | None:
    """The label's first photo that may be shown. Photos taken in the field come first."""
    sources = all_sources(db).values()
    for source in sorted(sources, key=lambda each: each.background != "field"):
        licence = OPEN_LICENCE.fullmatch(source.licence)
        if not (licence and source.credit and source.shareable):
            continue
        sql = """SELECT file, original FROM batches CROSS JOIN lessons ON batches.id = batch_id
            CROSS JOIN pictures USING (digest)
            WHERE kind = 'folder' AND source = ? AND lessons.label = ? AND held IS NULL
            ORDER BY batches.id, lessons.id"""
        for file, original in db.execute(sql, (source.name, label)):
            if not _is_private_or_disputed(db, original, label):
                with contextlib.suppress(FileNotFoundError):
                    credit = f"{source.credit} ({licence[1]})"
                    return Reference((home.root / file).read_bytes(), credit)
    return None


def _is_private_or_disputed(db: Database, original: str, label: str) -> bool:
    """Whether a copy of the picture is a case's photo, or has another label."""
    sql = """SELECT 1 FROM pictures JOIN lessons USING (digest)
        WHERE original = ? AND (case_id IS NOT NULL OR label != ?)"""
    return bool(scalar(db, sql, original, label))
