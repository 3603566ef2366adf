"""The library. A lesson is a photo with its label, from a review, teaching or a folder."""

import json
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Literal

from sqlite_utils import Database

from core.errors import LeafwiseError
from core.files import write_atomically
from core.model.embeddings import photo_id
from core.model.storage import SourceInfo
from core.photo.decode import decode, to_jpeg
from data.datasets.folders import LabelledPhoto, Placement
from data.datasets.manifest import LOCAL
from data.datasets.splits import copies_of, digest_of
from data.db.connection import Row, insert, scalar, select, transaction
from data.home import Home
from data.library.sources import all_sources, withheld_sources

MIN_TAUGHT = 6  # different plants, before a new label is learned: fewer cannot be cross-validated

BatchKind = Literal["review", "teach", "folder"]


@dataclass(frozen=True)
class StoredPhoto:
    """A photo in the home."""

    digest: str  # of the file as it came
    file: str

    @classmethod
    def of_case(cls, photo: str) -> "StoredPhoto":
        return cls(PurePosixPath(photo).stem, photo)

    @classmethod
    def in_library(cls, digest: str) -> "StoredPhoto":
        return cls(digest, f"library/{digest[:2]}/{digest}.jpg")


@dataclass(frozen=True)
class Lesson:
    """A labelled photo of the library that has been given its split."""

    id: int
    batch_id: int
    digest: str
    file: str
    label: str
    case_id: int | None
    pending: bool  # no refit has looked at it yet
    set_aside_reason: str | None
    kind: BatchKind
    teacher_id: int | None
    duplicate_id: str  # these three are its `Placement`
    group_id: str
    split: str
    farmer_id: int | None  # who sent its case
    source_info: SourceInfo
    withheld: bool  # its source's terms keep it out of this installation's models

    @property
    def photo_id(self) -> int:
        return photo_id(self.digest)

    @property
    def source(self) -> str:
        return self.source_info.name

    @property
    def may_train(self) -> bool:
        """Whether a refit or retraining may use it, to fit or to validate."""
        return self.split != "test" and not self.withheld

    def as_photo(self, home: Home) -> LabelledPhoto:
        """As training, evaluation and the studies take it."""
        placement = Placement(self.digest, self.duplicate_id, self.group_id, self.split)
        path, test = home.root / self.file, self.split == "test"
        return LabelledPhoto(path, self.label, self.source_info, test, self.group_id, placement)


def keep_photo(
    home: Home, content: bytes, clean: Callable[[bytes], bytes] | None = None
) -> StoredPhoto:
    """Store a photo in the library, upright and without its metadata. Raises `PhotoError`."""
    photo = StoredPhoto.in_library(digest_of(content))
    if not (path := home.root / photo.file).exists():
        write_atomically(path, clean(content) if clean else to_jpeg(decode(content)))
    return photo


def open_batch(
    db: Database, kind: BatchKind, teacher_id: int | None, teacher: str, source: str = LOCAL
) -> int:
    row = {"kind": kind, "source": source, "teacher_id": teacher_id, "teacher": teacher}
    return insert(db, "batches", created_at=time.time(), **row)


def add_lesson(db: Database, batch: int, photo: StoredPhoto, label: str, **extra: object) -> None:
    row = {"batch_id": batch, "label": label, **vars(photo), **extra}
    insert(db, "lessons", created_at=time.time(), **row)


def teach(db: Database, batch: int, photo: StoredPhoto, label: str) -> None:
    """A photo taught again replaces a lesson that waits or is set aside, but no learned one."""
    taught = "digest = ? AND batch_id IN (SELECT id FROM batches WHERE kind = 'teach')"
    db.execute(
        f"""DELETE FROM lessons WHERE {taught} AND (held IS NOT NULL OR label != ?
        AND NOT EXISTS (SELECT 1 FROM learned WHERE lesson_id = lessons.id))""",
        (photo.digest, label),
    )
    if not scalar(db, f"SELECT 1 FROM lessons WHERE {taught} AND label = ?", photo.digest, label):
        add_lesson(db, batch, photo, label)


def follow_review(
    db: Database, case: int, label: str | None, teacher_id: int | None, teacher: str
) -> None:
    """Make a case's lesson say what its standing review says."""
    db.execute(
        "DELETE FROM lessons WHERE case_id = ? AND (label IS NOT ? OR held IS NOT NULL)",
        (case, label),
    )
    if label is None or scalar(db, "SELECT 1 FROM lessons WHERE case_id = ?", case):
        return
    batch = scalar(
        db,
        """SELECT batch_id FROM lessons JOIN batches ON batches.id = batch_id
        WHERE fresh AND kind = 'review' AND teacher_id IS ?""",
        teacher_id,
    ) or open_batch(db, "review", teacher_id, teacher)
    sql = "SELECT photo, chat_id || ':' || album FROM cases WHERE id = ?"
    photo, album = db.execute(sql, (case,)).fetchone()
    add_lesson(db, batch, StoredPhoto.of_case(photo), label, case_id=case, kin=album)


def all_lessons(db: Database) -> list[Lesson]:
    """The lessons that have a split, oldest first, less those of retired labels."""
    return _lessons(db, "1")


def waiting_labels(db: Database, known: Collection[str]) -> dict[str, int]:
    """`still_needed` for the whole library. It reads only those labels' lessons, with copies."""
    copies = """original IN (SELECT original FROM lessons CROSS JOIN pictures USING (digest)
        WHERE lessons.id IN (
            SELECT id FROM lessons WHERE label NOT IN (SELECT value FROM json_each(?))))"""
    return still_needed(usable(_lessons(db, copies, json.dumps(list(known)))), known)


def _lessons(db: Database, where: str, *values: object) -> list[Lesson]:
    sources, withheld = all_sources(db), withheld_sources(db)
    rows = db.execute(
        f"""SELECT source, lessons.id, batch_id, digest, file, lessons.label, case_id, fresh, held,
            kind, teacher_id, original, family, side,
            (SELECT user_id FROM cases WHERE cases.id = case_id)
        FROM lessons JOIN batches ON batches.id = batch_id JOIN pictures USING (digest)
        WHERE lessons.label NOT IN (SELECT label FROM labels WHERE retired) AND {where}
        ORDER BY lessons.id""",
        values,
    )
    lessons = []
    for source, *row in rows:
        row += [sources.get(source) or SourceInfo(source), source in withheld]
        lessons.append(Lesson(*row))
    return lessons


def conflicts(lessons: Iterable[Lesson]) -> list[list[Lesson]]:
    """Copies of one picture under different labels."""
    return [copies for copies in _copies(lessons) if len({c.label for c in copies}) > 1]


def usable(lessons: Iterable[Lesson], learned: Collection[int] = ()) -> list[Lesson]:
    """One copy of each picture. Of conflicting ones none, unless it is `learned` already."""
    chosen = []
    for copies in _copies(lessons):
        if trusted := [copy for copy in copies if copy.id in learned]:
            chosen.append(trusted[0])
        elif len({copy.label for copy in copies}) == 1 and copies[0].split != "none":
            chosen.append(min(copies, key=lambda copy: (copy.withheld, copy.kind == "folder")))
    return sorted(chosen, key=lambda lesson: lesson.id)


def still_needed(lessons: Iterable[Lesson], known: Collection[str]) -> dict[str, int]:
    """The labels outside `known` that must wait, and for how many more photos."""
    groups = defaultdict(set)
    for lesson in lessons:
        if lesson.label not in known and lesson.may_train:
            groups[lesson.label].add(lesson.group_id)
    return {label: MIN_TAUGHT - len(g) for label, g in groups.items() if len(g) < MIN_TAUGHT}


def newest_id(db: Database) -> int:
    """The id of the last lesson added, or 0."""
    return scalar(db, "SELECT max(id) FROM lessons") or 0


def newest_fresh(db: Database) -> Row | None:
    """Whether experts have given lessons that no refit has seen: `first` and `last`, as times."""
    [row] = select(
        db,
        """SELECT min(lessons.created_at) AS first, max(lessons.created_at) AS last,
        max(kind = 'teach') AS taught
        FROM lessons JOIN batches ON batches.id = batch_id WHERE fresh""",
    )
    return row if row["first"] else None


def mark_seen(db: Database, upto: int) -> None:
    db.execute("UPDATE lessons SET fresh = 0 WHERE fresh AND id <= ?", (upto,))


def set_aside(db: Database, lessons: Iterable[int], reason: str, rolled_back: bool = False) -> None:
    sql = "UPDATE lessons SET held = ?, rolled_back = ? WHERE id = ?"
    with transaction(db):
        db.conn.executemany(sql, [(reason, rolled_back, lesson) for lesson in lessons])


def batches(db: Database) -> list[Row]:
    """The newest first. Those of reviews are many, and are listed only when set aside."""
    return select(
        db,
        """SELECT batch_id AS id, kind, source, teacher, count(*) AS photos, max(held) AS reason
        FROM lessons JOIN batches ON batches.id = batch_id GROUP BY batch_id
        HAVING kind != 'review' OR reason IS NOT NULL ORDER BY batch_id DESC""",
    )


def retry(db: Database, batch: int) -> str:
    sql = """UPDATE lessons SET held = NULL, fresh = (
        SELECT kind != 'folder' FROM batches WHERE id = ?1)
        WHERE batch_id = ?1 AND held IS NOT NULL"""
    if not db.execute(sql, (batch,)).rowcount:
        raise LeafwiseError(f"Nothing of batch {batch} is set aside.")
    return f"Batch {batch} gets another try: at the next refit, or for a folder at retraining."


def _copies(lessons: Iterable[Lesson]) -> list[list[Lesson]]:
    active = (lesson for lesson in lessons if not lesson.set_aside_reason)
    return copies_of(active, lambda lesson: lesson.duplicate_id)
