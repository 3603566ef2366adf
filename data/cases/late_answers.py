"""Unknown cases that a later model can name while they wait. Call within a transaction."""

from collections.abc import Iterable
from dataclasses import replace

from sqlite_utils import Database

from core.diagnosis.diagnoser import Diagnoser
from core.diagnosis.prediction import Prediction
from core.diagnosis.verdict import UnknownReason, Verdict, VerdictKind
from core.labels import HEALTHY, condition_of, crop_of
from data.cases import colleagues, embeddings, review_queue, reviews, store
from data.cases.followups import followups_of
from data.cases.review_queue import Priority
from data.cases.store import Case
from data.db.connection import insert, scalar, select
from data.labels.crop_detection import crops_mentioned


def reconsider(db: Database, number: int, prediction: Prediction, diagnoser: Diagnoser) -> None:
    """Store the case's new embedding, and its new verdict if that names a waiting unknown.

    A farmer's request stays in the queue, as does a new answer that is doubtful or is drawn as a
    spot check. A late answer that this model would not give goes back to the queue.
    """
    rows = select(db, "SELECT * FROM cases WHERE id = ? AND photo IS NOT NULL", number)
    if not rows or not prediction.embedding:  # it was deleted, or expired, meanwhile
        return
    case, model = Case.from_row(rows[0]), diagnoser.model
    verdict = prediction.verdict(model.name, diagnoser.label_policy, case.crop)
    if verdict.label and _may_answer(db, case, verdict.label):
        case = store.rediagnose(db, case, verdict, prediction, model.checksum)
        if not review_queue.is_urgent(db, case):
            review_queue.requeue(db, case)
        insert(db, "late_answers", case_id=number, told=not case.origin)
    elif is_late(db, case) and verdict.label != case.verdict.label:
        _doubt(db, case, verdict, prediction, diagnoser)
    embeddings.put(db, number, prediction.embedding, model.checksum)


def is_late(db: Database, case: Case) -> bool:
    """Whether the case's answer is a later model's, which no expert has checked."""
    sql = "SELECT NOT withdrawn FROM late_answers WHERE case_id = ?"
    return bool(case.verdict.label and not case.review_id and scalar(db, sql, case.id))


def is_withdrawn(db: Database, case: Case) -> bool:
    """Whether the case's late answer was taken back, and no expert has reviewed it since."""
    sql = "SELECT withdrawn FROM late_answers WHERE case_id = ?"
    return bool(not case.review_id and scalar(db, sql, case.id))


def rule_out(db: Database, numbers: Iterable[int], label: str) -> None:
    """Note that an expert has held this label back from these cases, so that no model sends it."""
    for number in numbers:
        db.execute("INSERT OR IGNORE INTO ruled_out VALUES (?, ?)", (number, label))


def ruled_out(db: Database, first_case: int) -> list[tuple[int, str]]:
    """Each case from that number on, with each label that an expert has held back from it."""
    sql = "SELECT case_id, label FROM ruled_out WHERE case_id >= ?"
    return list(db.execute(sql, (first_case,)))


def take_unsent(db: Database, limit: int) -> list[Case]:
    """Take some cases whose farmers have yet to hear of an answer or of its withdrawal."""
    sql = """UPDATE late_answers SET told = 1
        WHERE case_id IN (SELECT case_id FROM late_answers WHERE NOT told LIMIT ?)
        RETURNING case_id"""
    cases = [store.get_case(db, row["case_id"]) for row in select(db, sql, limit)]
    return [case for case in cases if is_late(db, case) or is_withdrawn(db, case)]


def has_unsent(db: Database) -> bool:
    return bool(select(db, "SELECT 1 FROM late_answers WHERE NOT told LIMIT 1"))


def _doubt(
    db: Database, case: Case, verdict: Verdict, prediction: Prediction, diagnoser: Diagnoser
) -> None:
    """Queue a late answer again. Withdraw it too, if its label is no longer even the likeliest."""
    label = case.verdict.label or ""
    if not diagnoser.label_policy.offers(label):  # an admin's choice, which casts no doubt on it
        return
    if not review_queue.is_waiting(db, case):
        review_queue.set_priority(db, case, Priority.DOUBT)
    if [candidate.label for candidate in verdict.candidates[:1]] != [label]:
        reason = verdict.reason or UnknownReason.UNSURE
        unknown = replace(verdict, kind=VerdictKind.UNKNOWN, reason=reason)
        store.rediagnose(db, case, unknown, prediction, diagnoser.model.checksum)
        db.execute("DELETE FROM late_answers WHERE case_id = ? AND NOT told", (case.id,))
        sql = "UPDATE late_answers SET withdrawn = 1, told = ? WHERE case_id = ?"
        db.execute(sql, (not case.origin, case.id))


def _may_answer(db: Database, case: Case, label: str) -> bool:
    """One photo cannot speak for several, nor call a worried farmer's plant healthy."""
    if case.verdict.kind is not VerdictKind.UNKNOWN or case.verdict.defect:
        return False
    followups = followups_of(db, case)
    said = [case.caption, *(item.text for item in followups if item.kind == "text")]
    has_spoken = bool(case.caption or case.asked or followups)
    return (
        review_queue.is_waiting(db, case)
        and not _is_left_to_experts(db, case, label)
        and all(item.kind in ("text", "voice") for item in followups)  # no photo, no expert's words
        and not (has_spoken and condition_of(label) == HEALTHY)
        and (case.crop is not None or not _disputes(db, "\n".join(filter(None, said)), label))
    )


def _is_left_to_experts(db: Database, case: Case, label: str) -> bool:
    """An undone review counts too: the model may have learned the very label that was withdrawn.

    So does an earlier late answer, so that a wavering model cannot send one after another.
    """
    sql = f"SELECT 1 FROM ruled_out r WHERE case_id = ? AND {reviews.LABEL_NOW} = ?"
    return bool(
        review_queue.held_by_another(db, None, case)
        or review_queue.second_opinion_for(db, case)
        or reviews.history(db, case)
        or colleagues.notes_of(db, case.id)
        or scalar(db, sql, case.id, label)
        or scalar(db, "SELECT 1 FROM late_answers WHERE case_id = ?", case.id)
    )


def _disputes(db: Database, text: str, label: str) -> bool:
    """Whether the farmer's words rule out the label's crop, or speak only of other crops."""
    mentions, crop = crops_mentioned(db, text), crop_of(label)
    return crop in mentions.denied or bool(crop and mentions.named and crop not in mentions.named)
