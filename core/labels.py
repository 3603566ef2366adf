"""A label is `crop/condition`, or a bare condition where the data names no crop."""

import re
import unicodedata
from functools import lru_cache

HEALTHY = "healthy"
OTHER = "other"  # in place of a crop: a plant to refuse, such as a weed
UNLISTED = "unlisted"  # in place of a condition: unwell, in no way that has a label


def crop_of(label: str) -> str | None:
    crop, slash, _ = label.partition("/")
    return crop if slash else None


def condition_of(label: str) -> str:
    return label.rpartition("/")[2]


def is_other(label: str) -> bool:
    """Whether its photos are examples of plants to refuse. Such a label is never a diagnosis."""
    return crop_of(label) == OTHER


@lru_cache(maxsize=4096)  # a verdict asks it of every label
def is_nameless(label: str) -> bool:
    """Whether it is a class that a model can predict, but that is never a diagnosis."""
    return is_other(label) or condition_of(label) == UNLISTED


def is_healthy(label: str) -> bool:
    return condition_of(label) == HEALTHY


def slug(text: str) -> str:
    """`Late  Blight` and `late_blight` are both `late-blight`. Letters of any script stay."""
    folded = unicodedata.normalize("NFKC", text).casefold()
    kept = "".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in folded)
    return "-".join(kept.split())


def to_label(text: str) -> str:
    """The label that `Tomato / Late blight` or `Tomato___Late_blight` spells; empty if none."""
    parts = [slug(part) for part in re.split(r"/|___", text, maxsplit=1)]
    return "/".join(parts) if all(parts) else ""
