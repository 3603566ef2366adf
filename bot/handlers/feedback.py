"""The buttons under an answer. They order the queue, and never label a photo."""

from bot.clinic import Turn
from bot.texts import findings
from core.errors import LeafwiseError
from data import queue, reviews
from data.cases import Case, get_case
from data.database import update
from data.followups import followups_of


def right(turn: Turn, number: int) -> None:
    own_case(turn, number)
    update(turn.db, "cases", number, feedback="right")
    case = get_case(turn.db, number)
    in_hand = queue.held_by_another(turn.db, None, case) or followups_of(turn.db, case)
    if not case.review_id and not in_hand:
        queue.place(turn.db, case, queue.priority_of(case))
    turn.toast = "Thank you."


def wrong(turn: Turn, number: int) -> None:
    _call_expert(turn, number, "Thank you. I have marked case {} for review.", feedback="wrong")


def ask_expert(turn: Turn, number: int) -> None:
    _call_expert(turn, number, findings.QUEUED, asked=True)


def own_case(turn: Turn, number: int) -> Case:
    """In a group, anyone can press a button. A case sent anonymously is the group's."""
    case = get_case(turn.db, number)
    origin = case.origin
    if not (
        origin
        and case.photo
        and origin.chat_id == turn.origin.chat_id
        and origin.user_id in (turn.user, None)
    ):
        raise LeafwiseError("Only the person who sent that photo can do this.")
    return case


def expedite(turn: Turn, case: Case) -> str:
    """Put the case first, and word how long the farmer may expect to wait."""
    has_experts = bool(turn.clinic.people.experts())
    promised = 3600 * turn.clinic.policy.answer_hours
    queue.expedite(turn.db, case, promised if has_experts else None)
    return findings.wait(has_experts, reviews.usual_wait(turn.db), promised)


def _call_expert(turn: Turn, number: int, opening: str, **change: object) -> None:
    case = own_case(turn, number)
    update(turn.db, "cases", number, **change)
    if case.review_id:
        turn.toast = "An expert has already answered. To ask more, reply to their message."
    elif queue.asked_at(turn.db, case):
        turn.toast = findings.ALREADY_QUEUED
    elif case.origin:
        text = f"{opening.format(number)} {expedite(turn, case)}"
        turn.clinic.outbox.say(case.origin, text, case=number)
