"""The page's own words, for its template and its scripts."""

from bot.api import uploads
from bot.texts.i18n import Language

NUMBER = "#"  # where a script puts a case's number


def page_words(lang: Language) -> dict[str, object]:
    return {**_intake(lang), **_case(lang), **_waits(lang), "errors": _errors(lang)}


def _intake(lang: Language) -> dict[str, str]:
    return {
        "invite": lang(
            "Show me a sick leaf or fruit, and I will say what I see, or that I don't know."
        ),
        "take": lang("Take a photo"),
        "choose": lang("Choose photos"),
        "drop": lang("Or drop them here. Several of one plant get one answer."),
        "crop": lang("Crop"),
        "area": lang("Your area"),
        "not_given": lang("Not given"),
        "kept": lang("Photos are kept, and experts may see them."),
        "covered": lang("What I cover"),
        "untrained": lang("This model is untrained: its answers mean nothing."),
        "no_script": lang("This page needs JavaScript."),
        "languages": lang("Language"),
        "no_photo": lang("Ask without a photo"),
        "your_question": lang("Your question"),
        "my_cases": lang("My cases"),
        "remembered": lang("Only this browser remembers them. A case's link opens it anywhere."),
        "older": lang("Older cases"),
    }


def _case(lang: Language) -> dict[str, str]:
    return {
        "case": lang("Case {case}", case=NUMBER),
        "your_photo": lang("Your photo"),
        "signs": lang("Signs"),
        "steps": lang("What to do"),
        "compare": lang("Pictures to compare with"),
        "why": lang(
            "The bright parts weighed most. If they show soil, a hand or the background instead "
            "of the plant's signs, trust my answer less."
        ),
        "no_part": lang("No one part of the photo decided it."),
        "revised": lang("I have revised the answer above."),
        "ask": lang("Ask an expert"),
        "question": lang("Your question, if you have one"),
        "more": lang("Write to the expert"),
        "send": lang("Send"),
        "sent": lang("Sent."),
        "you": lang("You"),
        "expert": lang("Expert"),
        "listen": lang("Play the voice message"),
        "waiting": lang("Waiting for an expert"),
        "answered": lang("An expert has answered"),
        "erase": lang("Erase"),
        "erase_warning": lang("Erase case {case}, with its photos and answers?", case=NUMBER),
        "gone": lang("Case {case} has been erased, or is not yours.", case=NUMBER),
    }


def _waits(lang: Language) -> dict[str, str]:
    return {
        "wait": lang("One moment…"),
        "sending": lang("Sending…"),
        "looking": lang("Looking. This takes a few seconds."),
        "retry": lang("Try again"),
        "key": lang("API key"),
        "key_needed": lang("This server needs an API key. Its operator can make one."),
        "wrong_key": lang("That key is wrong, or no longer works. Enter another."),
        "go": lang("Continue"),
    }


def _errors(lang: Language) -> dict[str, str]:
    """By HTTP status, or by the name that the scripts give to a failure."""
    busy = lang("The server is busy. Please try again in a minute.")
    slow = lang("The server took too long to answer. Please try again.")
    return {
        "offline": lang("I can't reach the server. Please try again."),
        "timeout": slow,
        "too_many_photos": lang("Choose {count} photos at most.", count=uploads.MAX_PHOTOS),
        "403": lang("This server does not answer from here. Ask its operator for an API key."),
        "408": slow,
        "409": lang("This case no longer allows that."),
        "413": lang("That is too much to send at once. Choose fewer or smaller photos."),
        "429": busy,
        "503": busy,
        "other": lang("Something went wrong. Please try again."),
    }
