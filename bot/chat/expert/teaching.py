"""Teaching from Telegram: /teach and its photos, /unteach, and /lessons."""

import time
from functools import partial

from telegram import Message

from bot import use_cases
from bot.chat.context import UpdateContext
from bot.chat.expert.review_actions import read_in_thread
from bot.texts import answers
from bot.texts.format import counted, name, quote
from bot.texts.label_changes import label_counts
from bot.transport.downloads import download, picture_in
from bot.transport.inbox import Effect
from bot.transport.outbox import keyboard
from core.errors import LeafwiseError
from core.photo.decode import PhotoError
from data.cases.followups import followups_of
from data.cases.retention import delete_batch
from data.cases.store import album_cases
from data.db.connection import Row
from data.labels.store import check_new_label, find_label
from data.library import lessons, teaching
from data.library.lessons import StoredPhoto
from data.users.roles import Role

FIRST_PHOTO_S, NEXT_PHOTO_S = 600, 120  # seconds that a /teach without a photo waits for each
SHOWN = 10  # batches in a list, and photos of a batch


async def teach(ctx: UpdateContext) -> Effect:
    """Start a batch. In a caption, /teach takes that album; as text, the photos that follow."""
    message = ctx.message
    if not ctx.args or not message:
        raise LeafwiseError("Write /teach crop/condition, then send the photos as an album.")
    if not find_label(ctx.db, ctx.args):
        check_new_label(ctx.db, ctx.args)  # before a photo is stored
    photo = await _store_photo(ctx, message) if picture_in(message) else None

    def begin() -> None:
        db, album = ctx.db, message.media_group_id
        # The caption may be on any photo of an album, and those before it have become cases.
        cases = album_cases(db, ctx.origin.chat_id, album)
        files = [f for c in cases for f in (c.photo, *(i.file for i in followups_of(db, c)))]
        earlier = [StoredPhoto.of_case(file) for file in files if file and file.endswith(".jpg")]
        photos = [*earlier, photo] if photo else []
        label, batch = use_cases.teach(db, ctx.args, photos, ctx.reviewer)
        teaching.keep_open(db, batch, label, album, 0 if photo else time.time() + FIRST_PHOTO_S)
        ctx.reply(
            _learning(label)
            if photo
            else f"Send photos of <b>{name(label)}</b>: for a new label, eight different "
            "plants. Every photo counts until you send /done, or pause for two minutes."
        )

    return begin


def done(ctx: UpdateContext) -> None:
    ctx.reply("The lesson is closed. Your next photo gets a diagnosis.")


def unteach(ctx: UpdateContext) -> None:
    """Remove a batch. Without a number it only lists them, so a double tap cannot remove two."""
    if ctx.args.isdecimal() and len(ctx.args) < 19:
        _remove(ctx, int(ctx.args), held_only=False)
        return
    lines = [
        f"<code>/unteach {batch}</code> removes {counted(count, 'photo')} of {name(label)}"
        for batch, label, count in teaching.taught_by(ctx.db, ctx.user, SHOWN)
    ]
    ctx.reply("\n".join(lines) or "You have taught nothing. /undo takes back a review.")


def open_lesson(ctx: UpdateContext, message: Message) -> Row | None:
    """The lesson that this message's photo belongs to."""
    if ctx.role < Role.EXPERT or not ctx.private or not picture_in(message):
        return None
    return teaching.batch_taking(ctx.db, ctx.user, message.media_group_id)


async def receive(ctx: UpdateContext, message: Message, batch: Row) -> Effect:
    try:
        photo = await _store_photo(ctx, message)
    except LeafwiseError as error:
        return partial(ctx.reply, quote(str(error)))

    def add() -> None:
        album, label = message.media_group_id, batch["label"]
        lessons.teach(ctx.db, batch["id"], photo, label)
        until = batch["open_until"] and time.time() + NEXT_PHOTO_S
        teaching.keep_open(ctx.db, batch["id"], label, album, until)
        if not album or album != batch["album"]:
            ctx.reply(_learning(label))

    return add


async def list_lessons(ctx: UpdateContext) -> Effect:
    known = {*map(ctx.app.diagnoser.label_policy.name, ctx.app.diagnoser.model.labels)}
    waiting = await read_in_thread(ctx, partial(lessons.waiting_labels, known=known))
    return partial(_tell_lessons, ctx, waiting)


def _tell_lessons(ctx: UpdateContext, waiting: dict[str, int]) -> None:
    db = ctx.db
    lines = [f"{name(label)} needs {count} more." for label, count in sorted(waiting.items())]
    held = [batch for batch in lessons.batches(db) if batch["reason"]]
    if lines or not held:
        ctx.reply("\n".join(lines[:30]) or "No label waits for photos, and nothing is set aside.")
    for batch in reversed(held[:SHOWN]):
        number = batch["id"]
        buttons = [("Photos", "lessons"), ("Try again", "retry"), ("Discard", "discard")]
        labels = [row["label"] for row in teaching.set_aside_photos(db, number)]
        ctx.reply(
            f"<b>Batch {number}</b>, from {quote(batch['teacher'], 60)}, has "
            f"{counted(len(labels), 'photo')} set aside: {quote(label_counts(labels))}. "
            f"{quote(batch['reason'], 500)}",
            keyboard([[(text, f"{action}:{number}") for text, action in buttons]]),
        )


def show_batch(ctx: UpdateContext, batch: int) -> None:
    root = ctx.app.home.root
    rows = [r for r in teaching.set_aside_photos(ctx.db, batch) if (root / r["file"]).exists()]
    ctx.toast = f"{counted(len(rows), 'photo')} set aside."
    for row in rows[:: max(1, len(rows) // SHOWN)][:SHOWN]:
        file = ("lesson.jpg", (root / row["file"]).read_bytes())
        caption = name(row["label"]) + (f", case {row['case_id']}" if row["case_id"] else "")
        ctx.app.outbox.show(ctx.chat, "photo", file, caption, case=row["case_id"])


def retry(ctx: UpdateContext, batch: int) -> None:
    if ctx.role < Role.ADMIN and teaching.was_rolled_back(ctx.db, batch):
        raise LeafwiseError("An admin rolled this back, so only an admin can bring it back.")
    ctx.reply(lessons.retry(ctx.db, batch))


def discard(ctx: UpdateContext, batch: int) -> None:
    _remove(ctx, batch, held_only=True)


def _remove(ctx: UpdateContext, batch: int, *, held_only: bool) -> None:
    if not teaching.is_teacher(ctx.db, ctx.user, batch) and ctx.role < Role.ADMIN:
        raise LeafwiseError("Only its teacher or an admin can discard a batch.")
    count = delete_batch(ctx.db, batch, held_only=held_only)
    ctx.reply(f"Batch {batch}: {counted(count, 'photo')} discarded. Cases and reviews stay.")


async def _store_photo(ctx: UpdateContext, message: Message) -> StoredPhoto:
    picture = picture_in(message)
    assert picture is not None
    try:
        content = await download(ctx.app.bot, picture)
        return await ctx.app.diagnosis_service.store_lesson_photo(content)
    except PhotoError as error:
        raise LeafwiseError(ctx.lang(answers.ERRORS[error.failure])) from error


def _learning(label: str) -> str:
    return f"Taken as <b>{name(label)}</b>. I will tell you the result in about a minute."
