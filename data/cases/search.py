"""Selecting cases by crop, condition, label, words and date."""

from dataclasses import dataclass

from sqlite_utils import Database

from data.cases.store import MAX_NUMBER, Case
from data.db.connection import select

HAS_WORD = """(caption IS NOT NULL AND instr(casefold(caption), ?) OR cases.id IN (
    SELECT case_id FROM (SELECT case_id, text FROM followups UNION ALL
        SELECT case_id, note FROM reviews UNION ALL SELECT case_id, text FROM expert_notes)
    WHERE text IS NOT NULL AND instr(casefold(text), ?)))"""


@dataclass(frozen=True)
class CaseFilter:
    """Conditions that a case must all meet. The empty filter takes every case."""

    crop: str | None = None
    condition: str | None = None
    label: str | None = None
    words: tuple[str, ...] = ()  # each in its caption, its follow-ups or its notes
    since: float | None = None
    until: float | None = None

    @property
    def table(self) -> str:
        """`cases`, through an index that rules most of them out without reading their rows."""
        given = [name for name in ("label", "condition", "crop") if getattr(self, name)]
        return f"cases INDEXED BY cases_by_{given[0]}" if given else "cases"

    def where(self, db: Database) -> tuple[str, list[object]]:
        """A condition on the table `cases` for this connection, and its values."""
        tests = {
            "subject_crop = ?": self.crop,
            "subject_condition = ?": self.condition,
            "subject_label = ?": self.label,
            "cases.created_at >= ?": self.since,
            "cases.created_at < ?": self.until,
        }
        given = {test: value for test, value in tests.items() if value is not None}
        if self.words:  # SQLite's own functions know only ASCII's capitals
            db.conn.create_function("casefold", 1, lambda text: text and text.casefold())
        values = [*given.values(), *(word.casefold() for word in self.words for _ in range(2))]
        return " AND ".join(["1", *given, *[HAS_WORD] * len(self.words)]), list(values)


def search(db: Database, wanted: CaseFilter, limit: int, before: int | None = None) -> list[Case]:
    """Matching cases that still have a photo or words, the newest first."""
    where, values = wanted.where(db)
    sql = f"""SELECT * FROM {wanted.table} WHERE id < ?
        AND coalesce(photo, caption) IS NOT NULL AND {where} ORDER BY id DESC LIMIT ?"""
    return list(map(Case.from_row, select(db, sql, before or MAX_NUMBER, *values, limit)))
