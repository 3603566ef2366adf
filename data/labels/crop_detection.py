"""The crop that a farmer's words name: "my tomatoes", "на помидорах", "hojas de papa"."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from enum import Enum, auto
from functools import lru_cache
from itertools import product

from sqlite_utils import Database

from core.labels import slug
from data.labels.names import (
    LINKING_WORDS,
    crop_named,
    crop_names,
    crops_of,
    names_by_language,
    unaccented,
)
from data.labels.store import all_labels
from data.text.plant_talk import DESCRIBING, NAMING, TROUBLE, WELL, is_plant_talk
from data.text.words import CLAUSE_END, WordList

OTHER = "other"  # the crop of the "Other crop" button, which no model covers
MAX_NAME_WORDS = 3  # words in a name
# All without accents. A colour or an everyday word names a crop only alone, or marked as a plant.
EVERYDAY = frozenset(
    "orange naranja naranjas cafe cafes rose rosa rosas olive lime lima lemon limon cherry "  # noqa: SIM905
    "plum mustard mostaza chestnut castano vine te soy mora hop rubber chile "
    "салат лена таре".split()
)
OWNING = frozenset(
    "my our of is its mi mis nuestro nuestra nuestros nuestras de del el es".split()  # noqa: SIM905
)
PLANT = frozenset({"tree", "trees", "plant", "plants", "bush", "bushes", "grove"})
NEGATION = WordList("not isnt arent no не ни ni")
# These two are matched against the words that lead up to a crop's name.
DENYING = WordList(
    "(not|no|isnt|arent|nor|не|ни|ni)(_(an?|my|the|it|this|es|son|una?|mis?|на|se_trata_de))?$",
    "no_(es|son)_(una?|mi|el|la)$",
)
ELSEWHERE = WordList(
    "(next_to|close_to|near|beside|between|among|after|before|also|spread*(_to)?|infect)(_*){0,2}$",
    "(рядом|возле|около|между|после|тоже|также|перейд*|перейти|перекин*|заразит*)(_*){0,2}$",
    "(se|lo|la)(_le)?_(pas|peg)*(_*){1,2}$ (what|how)_about(_*)?$",
    "(junto|cerca|lado_del?|entre|despues|antes|tambien|contagi*|pasar*|extend*|propag*)(_*){0,2}$",
)
# A text that opens so asks about a crop, with or without a question mark: "and my beans".
ASKING = WordList("^(and|а|y|(can|could|should)(?!_(you|u)\\b))")
RUSSIAN_ENDINGS = "а я ы и е у ю ои еи ью ом ем ов ев ам ям ах ях ами ями".split()  # noqa: SIM905
# Words that only look like a crop: a mention, a father, and viruses named after one.
NO_CROP = re.compile(
    r"@\w+|\bpapás?\b|\b(?:tobacco|cucumber) mosaic|mosaico del \w+", re.IGNORECASE
)

Words = tuple[str, ...]
EditedNames = tuple[tuple[str, str], ...]  # a crop, and the experts' names for it


class Phrasing(Enum):
    """How a text speaks of the crops that it names."""

    NAME = auto()  # it only names them: "it's a tomato"
    DESCRIPTION = auto()  # it describes the plant: "spots on my tomatoes"
    OTHER = auto()


@dataclass(frozen=True)
class CropMentions:
    """The crops of a text that may be, or that it says are not, the one in the photo."""

    named: frozenset[str]
    denied: frozenset[str]
    phrasing: Phrasing

    @property
    def stated(self) -> str | None:
        """The crop that the text plainly gives as the photo's."""
        is_plain = len(self.named) == 1 and self.phrasing is not Phrasing.OTHER
        return next(iter(self.named)) if is_plain else None

    @property
    def alone(self) -> str | None:
        """That crop, if the text says nothing else."""
        return self.stated if self.phrasing is Phrasing.NAME else None


NO_MENTIONS = CropMentions(frozenset(), frozenset(), Phrasing.OTHER)


def crops_mentioned(db: Database, text: str | None) -> CropMentions:
    """Read a farmer's words for crops. One that they place elsewhere does not count."""
    return _mentions(text, *_vocabulary(db)) if text else NO_MENTIONS


@lru_cache(maxsize=32)  # one answer asks about its caption five times
def _mentions(text: str, labels: Words, edited: EditedNames) -> CropMentions:
    text, known = NO_CROP.sub(" ", text), _forms(labels, edited)
    is_one_word = len(_words(text)) == 1
    plain, doubtful, denied = set[str](), set[str](), set[str]()
    others, beside_crop = [], []  # the words that name no crop: all, and those of a crop's clause
    for words in map(_words, CLAUSE_END.split(text)):
        rest = list(words)
        for start, end, crop in _matches(words, known):
            is_everyday = end - start == 1 and words[start] in EVERYDAY
            before = " ".join(words[:start])
            if is_everyday and not is_one_word and not _is_marked(words, start):
                continue
            if before in DENYING:
                denied.add(crop)
            elif before not in ELSEWHERE:
                (doubtful if is_everyday else plain).add(crop)
            else:
                continue
            rest[start:end] = [""] * (end - start)
        others += rest
        beside_crop += rest if "" in rest else []
    if not (plain or doubtful or denied):
        return NO_MENTIONS
    phrasing = _phrasing(_joined(others), _joined(beside_crop), is_question="?" in text)
    if " ".join(_words(text)) in ASKING:
        phrasing = Phrasing.OTHER
    return CropMentions(frozenset(plain or doubtful), frozenset(denied), phrasing)


def crop_in(db: Database, text: str | None) -> str | None:
    """The crop that the text names, or None unless it is exactly one: a guess could mislead."""
    named = crops_mentioned(db, text).named
    return next(iter(named)) if len(named) == 1 else None


def without_crops(db: Database, text: str | None) -> str:
    """The text's other words. A colour that is also a crop stays."""
    words = list(_words(NO_CROP.sub(" ", text or "")))
    for start, end, _ in _matches(tuple(words), _known(db)):
        if len(words) == 1 or words[start] not in EVERYDAY or _is_marked(tuple(words), start):
            words[start:end] = [""] * (end - start)
    return _joined(words)


def misspelt_crop(db: Database, text: str) -> str | None:
    """The crop that a text of one word nearly names, as "tomatto" does."""
    word = NAMING.removed_from(" ".join(_words(text)))
    if len(word) < 5 or " " in word or word in TROUBLE or word in DESCRIBING:
        return None
    names = {" ".join(name): crop for name, crop in _known(db).items()}
    return next((names[name] for name in get_close_matches(word, names, 1, 0.82)), None)


def known_crops(db: Database) -> set[str]:
    return set(_known(db).values())


def parse_crop(text: str, db: Database | None = None) -> str:
    """The crop in a field meant for one. An unlisted name is kept, as a crop that is not covered.

    With a database, inflected forms and the experts' own names count too.
    """
    return (crop_in(db, text) if db else None) or crop_named(text)


def _known(db: Database) -> dict[Words, str]:
    return _forms(*_vocabulary(db))


def _vocabulary(db: Database) -> tuple[Words, EditedNames]:
    sql = "SELECT substr(entry, 6), text FROM wording WHERE entry LIKE 'crop:%' ORDER BY 1, 2"
    return tuple(all_labels(db)), tuple(db.execute(sql))


def _phrasing(others: str, beside_crop: str, *, is_question: bool) -> Phrasing:
    # "My beans are fine" may set them against the plant in the photo.
    if beside_crop in WELL and beside_crop not in TROUBLE and not is_question:
        return Phrasing.OTHER
    if not NAMING.removed_from(NEGATION.removed_from(others)):
        return Phrasing.OTHER if is_question else Phrasing.NAME
    return Phrasing.DESCRIPTION if is_plant_talk(beside_crop) else Phrasing.OTHER


def _joined(words: Iterable[str]) -> str:
    return " ".join(filter(None, words))


def _is_marked(words: Words, at: int) -> bool:
    """As in "my coffee" and "an orange tree", but not "orange spots" or "the leaf is orange"."""
    before, after = words[at - 1] if at else "", words[at + 1 : at + 2]
    is_colour = before in ("is", "es", "its") and (at > 2 or words[0] in ("leaf", "hoja"))
    return (before in OWNING and not is_colour) or not PLANT.isdisjoint(after)


def _matches(words: Words, known: dict[Words, str]) -> Iterator[tuple[int, int, str]]:
    """The longest name wins, so a sweet potato is no potato."""
    start = 0
    while start < len(words):
        ends = range(min(len(words), start + MAX_NAME_WORDS), start, -1)
        end = next((end for end in ends if words[start:end] in known), None)
        if end:
            yield start, end, known[words[start:end]]
        start = end or start + 1


@lru_cache(maxsize=2)
def _forms(labels: Words, edited: EditedNames) -> dict[Words, str]:
    crops = (*crops_of(labels), *names_by_language("crops"))
    names = [(crop, name) for crop in crops for name in crop_names(crop)]
    names += [(crop, name) for crop, cell in edited for name in cell.split("|")]
    exact = {_words(name): crop for crop, name in names if len(_words(name)) <= MAX_NAME_WORDS}
    inflected = {
        form: crop for words, crop in exact.items() for form in product(*map(_inflections, words))
    }
    return inflected | exact


def _inflections(word: str) -> set[str]:
    """A word's plural and case endings. A stemmer would take the Spanish "pero" for a pear."""
    if word in LINKING_WORDS or len(word) < 3:
        return {word}
    if "а" <= word[-1] <= "я":
        stem = word[:-1] if word[-1] in "аяыиоеь" else word
        return {word, *(stem + ending for ending in RUSSIAN_ENDINGS)}
    irregular = word[:-1] + {"y": "ies", "z": "ces"}.get(word[-1], word[-1])
    return {word, f"{word}s", f"{word}es", irregular}


def _words(text: str) -> Words:
    return tuple(filter(None, unaccented(slug(re.sub("['’]", "", text))).split("-")))
