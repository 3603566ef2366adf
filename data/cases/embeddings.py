"""Each case's stored vector and embeddings. They are a cache: the photo can give them again."""

import json
import time
from collections.abc import Iterable

from sqlite_utils import Database

from core.arrays import Floats
from core.diagnosis.prediction import PhotoEmbedding
from core.diagnosis.similarity import unpack_vectors
from data.db.connection import scalar

RECENT_S = 30 * 24 * 3600  # an older case is embedded again only if it waits or was reviewed


def put(db: Database, number: int, embedding: PhotoEmbedding, model_checksum: str) -> None:
    """Store a case's vector. An unknown or a late answer keeps its whole embeddings too."""
    db.execute(
        """INSERT OR REPLACE INTO case_vectors
        SELECT id, ?, ? FROM cases WHERE id = ? AND photo IS NOT NULL""",
        (embedding.fingerprint, embedding.vector, number),
    )
    db.execute("DELETE FROM case_embeddings WHERE case_id = ?", (number,))
    db.execute(
        """INSERT INTO case_embeddings SELECT id, ?, ? FROM cases
        WHERE id = ? AND photo IS NOT NULL AND review_id IS NULL
        AND (verdict = 'unknown' OR id IN (SELECT case_id FROM late_answers))""",
        (model_checksum, embedding.tensors, number),
    )


def vectors_of(db: Database, encoders: str, numbers: Iterable[int]) -> tuple[list[int], Floats]:
    """Those of the cases that have a vector from these encoders, in order, and their vectors."""
    rows = db.execute(
        """SELECT case_id, vector FROM json_each(?) CROSS JOIN case_vectors ON case_id = value
        WHERE encoders = ? ORDER BY key""",
        (json.dumps(list(numbers)), encoders),
    ).fetchall()
    return [row[0] for row in rows], unpack_vectors(b"".join(row[1] for row in rows))


def newest_vectors(
    db: Database, encoders: str, before: float, limit: int
) -> tuple[list[int], Floats]:
    """The newest cases that came `before` that time and have a vector, and their vectors."""
    rows = db.execute(
        """SELECT case_id, vector FROM case_vectors CROSS JOIN cases ON id = case_id
        WHERE encoders = ? AND created_at <= ? ORDER BY case_id DESC LIMIT ?""",
        (encoders, before, limit),
    ).fetchall()
    return [row[0] for row in rows], unpack_vectors(b"".join(row[1] for row in rows))


def last_case(db: Database) -> int:
    return scalar(db, "SELECT max(id) FROM cases") or 0


def missing(db: Database, encoders: str, numbers: range, limit: int) -> dict[int, str]:
    """The photos of the newest of these cases that the encoders have yet to embed."""
    rows = db.execute(
        """SELECT id, photo FROM cases LEFT JOIN queue ON queue.case_id = id
        WHERE id >= ? AND id < ? AND photo IS NOT NULL
        AND (created_at > ? OR review_id IS NOT NULL OR queue.case_id IS NOT NULL) AND (
            NOT EXISTS (SELECT 1 FROM case_vectors v WHERE v.case_id = id AND encoders = ?)
            OR verdict = 'unknown' AND review_id IS NULL AND queue.case_id IS NOT NULL
            AND NOT EXISTS (SELECT 1 FROM case_embeddings e WHERE e.case_id = id)
        ) ORDER BY id DESC LIMIT ?""",
        (numbers.start, numbers.stop, time.time() - RECENT_S, encoders, limit),
    )
    return dict(rows.fetchall())


def untried(
    db: Database, encoders: str, model_checksum: str, numbers: range, limit: int
) -> dict[int, bytes]:
    """The embeddings that the model has yet to try, of waiting unknowns and of late answers."""
    rows = db.execute(
        """SELECT case_id, tensors FROM case_embeddings e CROSS JOIN case_vectors USING (case_id)
        WHERE e.case_id >= ? AND e.case_id < ? AND tried_by != ? AND encoders = ? AND (
            EXISTS (SELECT 1 FROM queue q WHERE q.case_id = e.case_id)
            OR EXISTS (SELECT 1 FROM late_answers l WHERE l.case_id = e.case_id)
        ) ORDER BY e.case_id DESC LIMIT ?""",
        (numbers.start, numbers.stop, model_checksum, encoders, limit),
    )
    return dict(rows.fetchall())
