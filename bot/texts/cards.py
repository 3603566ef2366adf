"""What an expert is shown of a case. It never says who sent it."""

import time
from datetime import UTC, datetime

from bot.texts import counted, duration, name, percent, quote, verbatim
from bot.texts.answers import ranked
from core.verdict import Kind
from data.cases import Case
from data.catalogue import readable
from data.followups import Followup
from data.queue import Backlog
from data.reviews import Finding, Outcome, Review

OUTCOMES = {
    Outcome.NOT_A_PLANT: "Not a plant",
    Outcome.BAD_PHOTO: "Bad photo",
    Outcome.CANT_TELL: "Can't tell",
}
CAPTION = 300  # characters of a farmer's caption that fit on a card; a longer one goes before it
HISTORY = 12  # newest reviews that fit in a message


def finding_name(finding: Finding) -> str:
    """Plain text."""
    return readable(finding.label) if finding.label else OUTCOMES[finding.outcome]


def card(case: Case, standing: Review | None) -> str:
    """Fits a photo's caption, which holds 1,024 characters."""
    verdict = case.verdict
    lines = [f"<b>Case {case.id}</b>, sent {duration(time.time() - case.created_at)} ago"]
    if case.asked:
        lines.append("The farmer asks for an expert.")
    if case.feedback:
        lines.append(f"The farmer says that the answer is {case.feedback}.")
    if case.caption:
        lines.append(f"Caption: {verbatim(case.caption, CAPTION)}")
    if verdict.kind is Kind.DIAGNOSIS:
        best, *others = verdict.candidates
        lines += [f"\nBot: <b>{name(best.label)}</b> ({percent(best.confidence)})", ranked(others)]
    else:
        lines += [f"\nBot: <b>{verdict.kind}</b> ({verdict.reason})", ranked(verdict.candidates)]
    if standing and standing.finding:
        lines.append(f"\nExpert: <b>{quote(finding_name(standing.finding), 100)}</b>")
    return "\n".join(lines)


def followup(case: Case, item: Followup) -> str:
    who = "an expert asked" if item.kind == "question" else "the farmer added"
    words = verbatim(item.text, 950 if item.file else 4000) if item.text else ""
    return f"Case {case.id}, {who}: {words or f'this {item.kind}'}"


def history(case: Case, reviews: list[Review]) -> str:
    lines = [f"<b>Reviews of case {case.id}</b>"]
    if len(reviews) > HISTORY:
        lines.append(f"The newest {HISTORY} of {len(reviews)}:")
    by_id = {review.id: review for review in reviews}
    for review in reviews[-HISTORY:]:
        finding = review.finding or by_id[review.undoes or 0].finding
        what = ("" if review.finding else "undid ") + (finding_name(finding) if finding else "")
        when = f"{datetime.fromtimestamp(review.created_at, UTC):%Y-%m-%d %H:%M} UTC"
        note = f" ({quote(review.note, 150)})" if review.note else ""
        lines.append(f"{when}, {quote(review.reviewer.name, 40)}: {quote(what, 100)}{note}")
    return "\n".join(lines)


def backlog(waiting: Backlog) -> str:
    if waiting.oldest is None:
        return "No case is waiting."
    farmers = f", {waiting.from_farmers:,} at a farmer's request" if waiting.from_farmers else ""
    age = duration(time.time() - waiting.oldest)
    return f"{counted(waiting.cases, 'case')} waiting{farmers}. The oldest has waited {age}."
