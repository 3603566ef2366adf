"""What a farmer sends back to an expert joins the case."""

import asyncio
from functools import partial

from telegram import Message

from bot.clinic import Turn
from bot.handlers.feedback import expedite, own_case
from bot.texts import answers
from bot.transport.files import download, picture_in
from bot.transport.inbox import Effect
from core.photo import PhotoError
from data import queue
from data.cases import Case, get_case, keep_file
from data.followups import Followup, add_followup, case_of_album, followups_of

UNSUPPORTED = "I can pass on a photo, text or a voice message. Please reply with one of those."


def case_to_join(turn: Turn, message: Message) -> Case | None:
    db, is_picture = turn.db, picture_in(message) is not None
    number = turn.quoted_case() or case_of_album(db, turn.origin, message.media_group_id)
    if number is None and not is_picture:  # a photo that quotes nothing may be of another plant
        number = queue.awaiting_answer(db, turn.origin)
    case = get_case(db, number) if number else None
    if not (case and case.origin) or case.origin.chat_id != turn.origin.chat_id:
        return None
    if case.origin.user_id != turn.origin.user_id:
        return None
    if any(item.kind == "question" for item in followups_of(db, case)):
        return case
    return case if not is_picture and queue.asked_at(db, case) else None  # words for the expert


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
    thread = followups_of(turn.db, case)
    if sent.photo in [item.file for item in thread]:
        turn.toast = f"It is already added to case {asked}."
    elif any(item.kind == "question" for item in thread):
        _join(turn, case, Followup("photo", turn.user, sent.caption, sent.photo))


def _join(turn: Turn, case: Case, item: Followup) -> None:
    acknowledged = case_of_album(turn.db, turn.origin, item.album) is not None
    add_followup(turn.db, case, item)
    wait = expedite(turn, case)
    if not acknowledged:
        turn.reply(f"Added to case {case.id}. {wait}", case=case.id)
