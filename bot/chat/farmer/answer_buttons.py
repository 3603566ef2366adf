"""The buttons under an answer that show more: signs, steps, a comparison, and "Why?"."""

from dataclasses import replace

from bot.chat.context import UpdateContext
from bot.chat.farmer import rate_limit, replies
from bot.texts import advice, findings
from bot.texts.format import quote
from bot.transport.inbox import Effect
from bot.transport.outbox import keyboard
from core.diagnosis.shortlist import MAX_LABELS
from core.errors import LeafwiseError, TranslatableError
from data.cases import reviews
from data.cases.reviews import ReviewChange
from data.cases.store import note_opened, prediction_of
from data.library.references import reference_for


def signs(ctx: UpdateContext, number: int) -> None:
    label = ctx.numbered_label(number)
    show_reference(ctx, label)
    ctx.tell(advice.signs(label, ctx.lang))


def steps(ctx: UpdateContext, label: int) -> None:
    ctx.tell(advice.steps(ctx.numbered_label(label), ctx.lang))


def compare(ctx: UpdateContext, first: int, *others: int) -> None:
    labels = [ctx.numbered_label(number) for number in (first, *others)[:MAX_LABELS]]
    for label in labels:
        show_reference(ctx, label)
    ctx.tell(advice.comparison(labels, ctx.lang))


def show_reference(ctx: UpdateContext, label: str) -> bool:
    """Send the label's reference photo with its credit, and say whether it has one."""
    if reference := reference_for(ctx.db, ctx.app.home, label):
        caption = quote(advice.picture_caption(label, reference.credit, ctx.lang))
        ctx.app.outbox.show(ctx.origin, "photo", ("reference.jpg", reference.jpeg), caption)
    return reference is not None


def open_case(ctx: UpdateContext, number: int) -> None:
    """Show a case as it stands now: the expert's finding if there is one, or else the verdict."""
    lang, case = ctx.lang, ctx.own_case(number)
    note_opened(ctx.db, case)
    if case.origin and case.origin.chat_id == ctx.origin.chat_id:
        ctx = replace(ctx, origin=case.origin)
    if (review := reviews.current_review(ctx.db, case)) and review.finding:
        buttons = replies.advice_buttons(ctx.db, review.finding.label, lang)
        words = findings.review_message(ReviewChange(case, review, replaces=False), lang)
        ctx.tell(words, keyboard([buttons]), case.id)
    else:
        replies.answer(ctx, [case])


async def why(ctx: UpdateContext, number: int) -> Effect:
    lang, case = ctx.lang, ctx.own_case(number)
    label, app = case.verdict.label, ctx.app
    if not label or not case.photo:
        raise TranslatableError("That answer has been replaced.")
    if refusal := rate_limit.refusal(ctx):
        return refusal
    ctx.show_activity("upload_photo")
    try:
        picture = await app.diagnosis_service.explain(case, prediction_of(ctx.db, case))
    except LeafwiseError:
        picture, words = None, lang("I can no longer show what decided this answer.")
    else:
        words = (
            lang(
                "The bright parts weighed most for “{label}”. If they show soil, a hand or the "
                "background instead of the plant's signs, trust my answer less.",
                label=advice.diagnosis_name(label, lang),
            )
            if picture
            else lang("No one part of the photo decided it.")
        )

    def send() -> None:
        ctx.own_case(number)  # it may have been deleted meanwhile
        rate_limit.charge(ctx, 1)
        if picture:
            app.outbox.show(ctx.origin, "photo", ("why.jpg", picture), quote(words), case=number)
        else:
            ctx.tell(words, case=number)

    return send
