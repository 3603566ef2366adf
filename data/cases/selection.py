"""Chooses the waiting case that an expert sees next. Call within a transaction."""

import time

import numpy as np
from sqlite_utils import Database

from core.diagnosis.similarity import SimilaritySpace, clusters
from data.cases import review_queue, similar
from data.cases.embeddings import vectors_of
from data.cases.review_queue import Priority
from data.cases.search import CaseFilter
from data.cases.store import Case, get_case
from data.db.connection import get_state, scalar, set_state

COMPARED = 600  # the newest waiting cases, among which one that stands for many is sought
SPOT_CHECK_EVERY = 5  # findings, at most, so that such cases cannot starve the spot checks


def set_filter(db: Database, expert: int, wanted: CaseFilter) -> None:
    """Limit the expert's next cases to a crop, a condition or a label."""
    set_state(db, f"review-filter:{expert}", [wanted.crop, wanted.condition, wanted.label])


def filter_of(db: Database, expert: int) -> CaseFilter:
    return CaseFilter(*get_state(db, f"review-filter:{expert}", []))


def take_next(db: Database, expert: int, space: SimilaritySpace) -> Case | None:
    """Hand the expert the most useful case that passes their filter, and that nobody else holds.

    Farmers' requests come first, then colleagues' requests for a second opinion, then the case
    that stands for the most waiting ones, and then the oldest.
    """
    wanted = filter_of(db, expert)
    where, values = wanted.where(db)

    def free(test: str, order: str, limit: int = 1, index: str = "queue_order") -> list[int]:
        rows = db.execute(
            f"""SELECT case_id FROM queue INDEXED BY {index}
            CROSS JOIN {wanted.table} ON cases.id = case_id
            WHERE paused_until <= ?1 AND (claimed_until <= ?1 OR expert_id = ?2) AND NOT EXISTS (
                SELECT 1 FROM skips
                WHERE skips.case_id = queue.case_id AND skips.expert_id = ?2 AND until > ?1
            ) AND {test} AND {where} ORDER BY {order} LIMIT ?""",
            (time.time(), expert, *values, limit),
        )
        return [number for (number,) in rows]

    def doubtful() -> list[int]:
        doubt = f"priority = {Priority.DOUBT:d}"
        if not (newest := free(doubt, "since DESC", COMPARED)):
            return []
        found = _representative(db, space, newest)
        if found and _is_spot_check_due(db):
            return free(f"{doubt} AND spot_check", "since") or found
        return found or free(doubt, "since")

    numbers = (
        free(f"priority = {Priority.FARMER:d}", "since")
        or free("second_opinion_for IS NOT NULL", "since", index="queue_second_opinions")
        or doubtful()
        or free(f"priority = {Priority.LITTLE:d}", "since")
    )
    if not numbers:
        return None
    review_queue.claim(db, numbers[0], expert)
    return get_case(db, numbers[0])


def _representative(db: Database, space: SimilaritySpace, waiting: list[int]) -> list[int]:
    """The centre of the largest group of like cases, among those unlike any reviewed case.

    One that is like a reviewed case would teach the model little that is new.
    """
    numbers, vectors = vectors_of(
        db, space.fingerprint, reversed(waiting)
    )  # a tie goes to the oldest
    if len(numbers) < 2:
        return []
    _, reviewed = vectors_of(db, space.fingerprint, similar.lately_reviewed(db, COMPARED))
    rows = np.flatnonzero(~(vectors @ reviewed.T >= space.threshold).any(axis=1))
    groups = clusters(vectors[rows], space.threshold)
    return [numbers[rows[group[0]]] for group in groups[:1] if len(group) > 1]


def _is_spot_check_due(db: Database) -> bool:
    """Whether the last few findings were all on other cases. Reviews in bulk count as one."""
    sql = """SELECT count(*) = ?1 AND NOT max(spot_check) FROM (
        SELECT spot_check FROM reviews CROSS JOIN cases ON cases.id = case_id
        WHERE undoes IS NULL AND coalesce(bulk_id, reviews.id) = reviews.id
        ORDER BY reviews.id DESC LIMIT ?1)"""
    return bool(scalar(db, sql, SPOT_CHECK_EVERY - 1))
