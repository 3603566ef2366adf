"""The cases that wait for an expert, and which expert holds which. Call within a transaction."""

import time
from dataclasses import dataclass
from enum import IntEnum

from sqlite_utils import Database

from core.diagnosis.verdict import VerdictKind
from data.cases import embeddings
from data.cases.followups import Followup, add_followup, was_questioned
from data.cases.store import ApiCaller, Case, DiagnosisResult, Origin, add_case, get_case
from data.db.connection import scalar, select

LOW_CONFIDENCE = 0.9
CLAIM_S = 10 * 60  # seconds until an abandoned case goes to the next expert
SKIP_S = 24 * 3600  # seconds until a skipped case comes back to the same expert
PAUSE_S = 3 * 24 * 3600  # seconds that a case waits for the farmer's answer to a question


class Priority(IntEnum):
    """A case's rank in the review queue. The lowest number is reviewed first."""

    FARMER = 0  # a request, a dispute, or an answer to an expert's question
    DOUBT = 1  # unknowns and low confidence; also spot checks, so a backlog cannot starve them
    LITTLE = 2  # not a plant, a poor photo, or a doubt that the farmer calls right


@dataclass(frozen=True)
class Backlog:
    """The review queue's size, and when its oldest and newest cases began to wait."""

    cases: int
    from_farmers: int
    oldest: float | None
    newest: float | None


def priority_of(case: Case) -> Priority | None:
    """The priority that a case deserves, or None if no expert need see it."""
    verdict = case.verdict
    if verdict.kind is VerdictKind.ERROR:
        return None
    if case.asked or case.feedback == "wrong":
        return Priority.FARMER
    if case.spot_check:
        return Priority.DOUBT
    if verdict.kind is VerdictKind.DIAGNOSIS and (verdict.confidence or 0) >= LOW_CONFIDENCE:
        return None
    if case.feedback == "right" or not case.is_judgeable:
        return Priority.LITTLE
    return Priority.DOUBT


def create_case(
    db: Database,
    result: DiagnosisResult,
    sender: Origin | ApiCaller | None,
    caption: str | None,
    album: str | None = None,
) -> Case:
    """Store a new case, and queue it if it is of use to review."""
    case = get_case(db, add_case(db, result, sender, caption, album))
    if result.prediction and result.prediction.embedding:
        embeddings.put(db, case.id, result.prediction.embedding, result.model_checksum)
    author = case.origin.user_id if case.origin else None
    for file in result.other_photos:
        add_followup(db, case, Followup("photo", author, file=file, created_at=case.created_at))
    set_priority(db, case, priority_of(case))
    return case


def set_priority(db: Database, case: Case, priority: Priority | None) -> None:
    """Put a case in the queue, move it, or with None take it out."""
    if priority is None:
        db.execute("DELETE FROM queue WHERE case_id = ?", (case.id,))
        return
    sql = """INSERT INTO queue (case_id, priority, since) VALUES (?1, ?2, ?3)
        ON CONFLICT (case_id) DO UPDATE SET priority = ?2"""
    db.execute(sql, (case.id, priority, case.created_at))
    if priority is not Priority.FARMER:
        sql = "UPDATE queue SET asked_at = NULL, remind_at = NULL WHERE case_id = ?"
        db.execute(sql, (case.id,))


def requeue(db: Database, case: Case) -> None:
    """Work the case's priority out again, unless an expert is already involved."""
    is_taken = held_by_another(db, None, case) or second_opinion_for(db, case)
    if not (case.review_id or is_taken or was_questioned(db, case.id)):
        set_priority(db, case, priority_of(case))


def expedite(db: Database, case: Case, remind_after_s: float | None) -> None:
    """Move a case to the front, as one whose farmer waits. A repeat does not restart the wait."""
    now = time.time()
    set_priority(db, case, Priority.FARMER)
    sql = """UPDATE queue SET asked_at = ?1, since = ?1, remind_at = ?1 + ?2, paused_until = 0
        WHERE case_id = ?3 AND asked_at IS NULL"""
    db.execute(sql, (now, remind_after_s, case.id))


def pause(db: Database, case: Case) -> None:
    """Hold a case back from review until the farmer answers an expert's question, or time is up."""
    set_priority(db, case, Priority.FARMER)
    sql = """UPDATE queue SET paused_until = ?, asked_at = NULL, remind_at = NULL,
        expert_id = NULL, claimed_until = 0 WHERE case_id = ?"""
    db.execute(sql, (time.time() + PAUSE_S, case.id))


def in_conversation(db: Database, sender: Origin) -> list[int]:
    """This farmer's cases on which they or an expert lately began to wait, the latest first."""
    rows = select(
        db,
        """SELECT case_id, max(paused_until, coalesce(asked_at + ?1, 0)) AS until
        FROM cases CROSS JOIN queue ON cases.id = case_id
        WHERE priority = 0 AND until > ?2 AND chat_id = ?3 AND user_id = ?4 ORDER BY until DESC""",
        PAUSE_S,
        time.time(),
        sender.chat_id,
        sender.user_id,
    )
    return [row["case_id"] for row in rows]


def is_waiting(db: Database, case: Case) -> bool:
    return bool(scalar(db, "SELECT 1 FROM queue WHERE case_id = ?", case.id))


def is_urgent(db: Database, case: Case) -> bool:
    return bool(scalar(db, "SELECT priority = 0 FROM queue WHERE case_id = ?", case.id))


def asked_at(db: Database, case: Case) -> float | None:
    moment: float | None = scalar(db, "SELECT asked_at FROM queue WHERE case_id = ?", case.id)
    return moment


def request_second_opinion(db: Database, case: Case, expert: int) -> None:
    """Queue the case for the expert's colleagues. It comes back to the expert after a day."""
    if not is_waiting(db, case):
        set_priority(db, case, Priority.DOUBT)
    db.execute("UPDATE queue SET second_opinion_for = ? WHERE case_id = ?", (expert, case.id))
    skip(db, case, expert)


def second_opinion_for(db: Database, case: Case) -> int | None:
    """The expert who waits for a second opinion on the case."""
    sql = "SELECT second_opinion_for FROM queue WHERE case_id = ?"
    expert: int | None = scalar(db, sql, case.id)
    return expert


def last_request_at(db: Database) -> float:
    """When a farmer last began to wait for an expert, on a case that still waits; else 0."""
    return scalar(db, "SELECT max(asked_at) FROM queue WHERE priority = 0") or 0


def claim(db: Database, number: int, expert: int) -> None:
    """Reserve a case for an expert, who holds one at a time."""
    release(db, expert)
    sql = "UPDATE queue SET expert_id = ?, claimed_until = ? WHERE case_id = ?"
    db.execute(sql, (expert, time.time() + CLAIM_S, number))


def release(db: Database, expert: int) -> None:
    sql = "UPDATE queue SET expert_id = NULL, claimed_until = 0 WHERE expert_id = ?"
    db.execute(sql, (expert,))


def holds(db: Database, expert: int, case: Case) -> bool:
    """Whether the expert holds the case. An expired claim counts until another takes the case."""
    return bool(scalar(db, "SELECT expert_id = ? FROM queue WHERE case_id = ?", expert, case.id))


def held_by_another(db: Database, expert: int | None, case: Case) -> bool:
    sql = "SELECT expert_id IS NOT ? AND claimed_until > ? FROM queue WHERE case_id = ?"
    return bool(scalar(db, sql, expert, time.time(), case.id))


def is_reviewing(db: Database, expert: int) -> bool:
    sql = "SELECT claimed_until > ? FROM queue WHERE expert_id = ?"
    return bool(scalar(db, sql, time.time(), expert))


def skip(db: Database, case: Case, expert: int) -> None:
    release(db, expert)
    until = time.time() + SKIP_S
    db.execute("INSERT OR REPLACE INTO skips VALUES (?, ?, ?)", (case.id, expert, until))


def backlog(db: Database) -> Backlog:
    sql = """SELECT count(*), coalesce(sum(priority = 0), 0), min(since), max(since)
        FROM queue WHERE paused_until <= ?"""
    return Backlog(*db.execute(sql, (time.time(),)).fetchone())


def take_overdue(db: Database) -> list[Case]:
    """Cases whose farmers should now hear that nobody has answered. Each comes once."""
    sql = "UPDATE queue SET remind_at = NULL WHERE remind_at <= ? RETURNING case_id"
    return [get_case(db, row["case_id"]) for row in select(db, sql, time.time())]


def drop_sender(db: Database, user: int) -> None:
    sql = "DELETE FROM queue WHERE case_id IN (SELECT id FROM cases WHERE user_id = ?)"
    db.execute(sql, (user,))


def restore_sender(db: Database, user: int) -> None:
    for row in select(db, "SELECT * FROM cases WHERE user_id = ? AND review_id IS NULL", user):
        case = Case.from_row(row)
        set_priority(db, case, priority_of(case))
