"""The names of crops and conditions. They and their translations are model-written.

In `names/`, each cell holds a language's usual name, then others after `|`.
"""

import csv
import unicodedata
from collections.abc import Iterable
from functools import cache
from importlib.resources import files

from core.labels import condition_of, crop_of, slug

# Dropped when names are compared: "roya del frijol" is "frijol roya".
LINKING_WORDS = frozenset({"of", "on", "de", "del", "la", "el", "en", "на"})


def crop_names(crop: str) -> list[str]:
    """Every way to write it, the usual English name first."""
    return _table("crops").get(crop) or [crop.replace("-", " ").capitalize()]


def condition_names(condition: str) -> list[str]:
    return _table("conditions").get(condition) or [condition.replace("-", " ")]


def readable(label: str) -> str:
    """`tomato/late-blight` reads `Tomato: late blight`."""
    crop, condition = crop_of(label), condition_names(condition_of(label))[0]
    return f"{crop_names(crop)[0]}: {condition}" if crop else condition[0].upper() + condition[1:]


def crops_of(labels: Iterable[str]) -> list[str]:
    return sorted({crop for label in labels if (crop := crop_of(label))})


def crop_named(text: str) -> str:
    """The crop that someone typed, in any of its names. One that is not listed keeps its own."""
    return _named(text, "crops")


def condition_named(text: str) -> str:
    return _named(text, "conditions")


def spelling(text: str) -> str:
    """What stays of a name without its case, accents, spacing and linking words."""
    words = [word for word in slug(text).split("-") if word not in LINKING_WORDS]
    letters = unicodedata.normalize("NFD", "".join(words))
    return "".join(letter for letter in letters if not "\u0300" <= letter <= "\u036f")


def _named(text: str, table: str) -> str:
    typed = spelling(text)
    return next(
        (k for k, names in _table(table).items() if typed in map(spelling, names)), slug(text)
    )


@cache
def _table(name: str) -> dict[str, list[str]]:
    lines = (files("data") / "names" / f"{name}.csv").read_text(encoding="utf-8").splitlines()
    return {key: "|".join(cells).split("|") for key, *cells in csv.reader(lines[1:])}
