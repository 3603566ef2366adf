"""What a farmer is told about experts."""

from bot.texts import duration, name, quote
from data.reviews import MAX_NOTE, News, Outcome

ANOTHER_PHOTO = "Please send another photo: closer, sharp, and of the underside of the leaf too."
QUEUED = "I have put case {} in the review queue."
ALREADY_QUEUED = "This case is already in the review queue."
ELSEWHERE = "If it is urgent, contact your local extension service."
OUTCOMES = {
    Outcome.NOT_A_PLANT: "They see no plant in it.",
    Outcome.BAD_PHOTO: "They can't judge from this photo. Reply here with a closer, sharper one.",
    Outcome.CANT_TELL: "They can't tell from a photo. Show the plant to your extension service.",
}


def news(change: News) -> str:
    case, review = change.case, change.review
    if review is None or review.finding is None:
        return (
            f"The expert has withdrawn their finding on case {case.id}. Please don't act on it. "
            "The case waits for a new review."
        )
    if change.replaces:
        lines = [
            f"<b>The finding on case {case.id} has changed.</b> This replaces the earlier one."
        ]
    else:
        lines = [f"An expert has looked at your photo (case {case.id})."]
    if label := review.finding.label:
        lines.append(f"Their finding: <b>{name(label)}</b>")
    else:
        lines.append(OUTCOMES[review.finding.outcome])
    if said := case.verdict.label:
        agrees = said == label
        lines.append(
            "That confirms my answer." if agrees else f"Please disregard my answer ({name(said)})."
        )
    if review.note:
        lines.append(f"\nTheir note: {quote(review.note, 2 * MAX_NOTE)}")
    return "\n".join(lines)


def wait(has_experts: bool, usual: float | None, promised: float) -> str:
    if not has_experts:
        return f"No expert is registered with this bot, so I can't promise an answer. {ELSEWHERE}"
    if usual is None:
        return f"Experts aim to answer within {duration(promised)}. I will write to you here."
    return f"Experts usually answer in about {duration(usual)}. I will write to you here."


def overdue(case: int) -> str:
    return f"Sorry: no expert has answered you on case {case} yet. It still waits. {ELSEWHERE}"


def question(case: int, text: str) -> str:
    return (
        f"An expert asks about your photo (case {case}):\n\n{quote(text, 2 * MAX_NOTE)}\n\n"
        "Reply to this message with a photo, text or a voice message."
    )
