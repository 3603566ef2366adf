"""The buttons on a case's card. Their data is `NAME:CASE:VERSION[:…]`; `bot.commands` routes it."""

from bot.clinic import Turn
from bot.transport.outbox import Buttons
from core.labels import condition_of, crop_of
from data import queue
from data.cases import Case
from data.catalogue import condition_names, crop_names, readable
from data.database import scalar
from data.labels import all_labels

PAGE = 30  # choices; Telegram allows 100 buttons, and a phone shows fewer


def version_of(turn: Turn, case: Case) -> int:
    """Rises with each review and follow-up, so a second tap or an outdated card is noticed."""
    sql = """SELECT (SELECT count(*) FROM reviews WHERE case_id = ?1)
        + (SELECT count(*) FROM followups WHERE case_id = ?1)"""
    return int(scalar(turn.db, sql, case.id))


def card_buttons(turn: Turn, case: Case) -> Buttons:
    at, numbers = _address(turn, case), all_labels(turn.db)
    rows = [
        [
            (
                ("✓ Confirm " if label == case.verdict.label else "") + readable(label),
                f"label:{at}:{numbers[label]}",
            )
        ]
        for label in (candidate.label for candidate in case.verdict.candidates)
        if label in numbers
    ]
    rows.append([("Another label…", f"crops:{at}:0")])
    if case.origin:
        rows[-1].append(("Ask for a photo", f"more:{at}"))
    rows.append(
        [
            ("Not a plant", f"notplant:{at}"),
            ("Bad photo", f"badphoto:{at}"),
            ("Can't tell", f"canttell:{at}"),
        ]
    )
    if queue.holds(turn.db, turn.user, case):
        rows.append([("Skip", f"skip:{at}")])
    return rows


def crop_buttons(turn: Turn, case: Case, page: int) -> Buttons:
    """A crop is named by the number of one of its labels."""
    at = _address(turn, case)
    crops = {crop_of(label): number for label, number in all_labels(turn.db).items()}
    choices = [
        (crop_names(crop)[0] if crop else "No crop", f"crop:{at}:{n}:0")
        for crop, n in crops.items()
    ]
    return _paged(choices, 3, page, f"crops:{at}", f"back:{at}")


def condition_buttons(turn: Turn, case: Case, example: str, page: int) -> Buttons:
    """The conditions of the crop that the label `example` belongs to."""
    at, numbers = _address(turn, case), all_labels(turn.db)
    choices = [
        (condition_names(condition_of(label))[0], f"label:{at}:{number}")
        for label, number in numbers.items()
        if crop_of(label) == crop_of(example)
    ]
    return _paged(choices, 2, page, f"crop:{at}:{numbers[example]}", f"crops:{at}:0")


def _paged(choices: list[tuple[str, str]], across: int, page: int, here: str, back: str) -> Buttons:
    shown = sorted(choices, key=lambda choice: choice[0].casefold())[page * PAGE :]
    rows = [shown[at : at + across] for at in range(0, min(len(shown), PAGE), across)]
    rows.append([("‹ Back", f"{here}:{page - 1}" if page else back)])
    if len(shown) > PAGE:
        rows[-1].append(("More ›", f"{here}:{page + 1}"))
    return rows


def _address(turn: Turn, case: Case) -> str:
    return f"{case.id}:{version_of(turn, case)}"
