"""What a farmer sends back to an expert joins the case."""

import asyncio
from functools import partial

from telegram import Message

from bot.clinic import Turn
from bot.handlers.feedback import expedite, own_case
from bot.texts import answers, findings
from bot.transport.files import download, picture_in
from bot.transport.inbox import Effect
from bot.transport.outbox import keyboard
from core.photo import PhotoError
from data import queue, reviews
from data.cases import Case, get_case, keep_file
from data.database import update
from data.followups import Followup, add_followup, case_of_album, followups_of, was_questioned

UNSUPPORTED = "I can pass on a photo, text or a voice message. Please reply with one of those."


def case_to_join(turn: Turn, message: Message) -> Case | None:
    db, is_picture = turn.db, picture_in(message) is not None
    number = turn.quoted_case() or case_of_album(db, turn.origin, message.media_group_id)
    if number is None and (message.text or message.voice):  # a photo may be of another plant
        number = next(iter(queue.in_conversation(db, turn.origin)), None)
    case = get_case(db, number) if number else None
    sender = case and case.photo and case.origin and (case.origin.chat_id, case.origin.user_id)
    if not case or sender != (turn.origin.chat_id, turn.origin.user_id):
        return None
    return case if not is_picture or _wants_photo(turn, case) else None


def wanting_a_photo(turn: Turn) -> int | None:
    """The case that a photo which quotes nothing may be meant for."""
    open_cases = queue.in_conversation(turn.db, turn.origin)
    return next((number for number in open_cases if was_questioned(turn.db, number)), None)


async def receive(turn: Turn, message: Message, case: Case) -> Effect:
    clinic, author = turn.clinic, turn.origin.user_id
    try:
        if picture := picture_in(message):
            file = await clinic.examiner.keep(await download(clinic.bot, picture))
            item = Followup("photo", author, message.caption, file, message.media_group_id)
        elif message.voice:
            content = await download(clinic.bot, message.voice)
            file = await asyncio.to_thread(keep_file, clinic.home, content, ".ogg")
            item = Followup("voice", author, message.caption, file)
        elif message.text:
            item = Followup("text", author, message.text)
        else:
            return partial(turn.reply, UNSUPPORTED, case=case.id)
    except PhotoError as error:
        return partial(turn.reply, answers.ERRORS[error.flaw], case=case.id)
    return partial(_join, turn, case, item)


def attach(turn: Turn, new: int, asked: int) -> None:
    """The photo that an expert asked for came without a reply, and has a case of its own."""
    sent, case = own_case(turn, new), own_case(turn, asked)
    if sent.photo in [item.file for item in followups_of(turn.db, case)]:
        turn.toast = f"It is already added to case {asked}."
    elif _wants_photo(turn, case):
        _join(turn, case, Followup("photo", turn.user, sent.caption, sent.photo))
        if not sent.spot_check and not queue.is_urgent(turn.db, sent):  # one review serves both
            queue.place(turn.db, sent, None)


def pass_on(turn: Turn, number: int) -> None:
    """The farmer wants an answer to what they added."""
    case = own_case(turn, number)
    review, added = reviews.standing(turn.db, case), followups_of(turn.db, case)
    if queue.is_urgent(turn.db, case):
        turn.toast = findings.ALREADY_QUEUED
    elif not added or (review and review.created_at > added[-1].created_at):
        turn.toast = "An expert has seen it already."
    else:
        update(turn.db, "cases", number, asked=True)
        turn.reply(f"{findings.QUEUED.format(number)} {expedite(turn, case)}", case=number)


def _wants_photo(turn: Turn, case: Case) -> bool:
    return was_questioned(turn.db, case.id) or reviews.wants_photo(reviews.standing(turn.db, case))


def _join(turn: Turn, case: Case, item: Followup) -> None:
    acknowledged = case_of_album(turn.db, turn.origin, item.album) is not None
    add_followup(turn.db, case, item)
    if item.kind != "photo" and not queue.is_urgent(turn.db, case):  # it may only be thanks
        button = keyboard([[("Ask an expert", f"passon:{case.id}")]])
        turn.reply(
            f"Noted on case {case.id}. If you need an answer to it, press the button.",
            button,
            case.id,
        )
        return
    wait = expedite(turn, case)
    if not acknowledged:
        turn.reply(f"Added to case {case.id}. {wait}", case=case.id)
