"""Splits a message into plain words, and matches them against word lists."""

import re
from functools import cached_property

from data.labels.names import unaccented

MAX_CHARS = 4096  # of a message; Telegram's own limit
CLAUSE_END = re.compile(r"[,.;:!?¿\n]")


def words_of(text: str) -> tuple[str, ...]:
    """The words in lower case, with no accents or apostrophes. An @mention is no word."""
    plain = unaccented(re.sub(r"@\w+|['’`]", "", text[:MAX_CHARS]).casefold())
    return tuple(re.findall(r"[^\W_]+", plain))


class WordList:
    """Words and phrases, separated by spaces. `text in word_list` says whether any occurs.

    In an entry, `*` stands for any letters, `_` for a space, and `~` for a space with up to two
    other words. `(a|b)` is a choice, and `?` makes what precedes it optional. Accents are ignored.
    """

    def __init__(self, *lines: str) -> None:
        self.lines = lines

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        """Compiled at first use, since most commands read no farmer's words."""
        entries = "|".join(unaccented(" ".join(self.lines)).split())
        pattern = entries.replace("*", r"\w*").replace("_", " ").replace("~", r"(?: \w+){0,2} ")
        return re.compile(rf"\b(?:{pattern})\b")

    def __contains__(self, words: str) -> bool:
        """`words` are those of `words_of`, joined by spaces."""
        return bool(self._pattern.search(words))

    def __or__(self, other: "WordList") -> "WordList":
        return WordList(*self.lines, *other.lines)

    def precedes(self, other: "WordList", words: str) -> bool:
        """Whether one of these is followed, within three words, by one of the other's."""
        rests = (words[found.end() :].split(maxsplit=3) for found in self._pattern.finditer(words))
        return any(" ".join(rest[:3]) in other for rest in rests)

    def before(self, words: str) -> str:
        """The words before the first of these. Empty if there is none."""
        found = self._pattern.search(words)
        return words[: found.start()].strip() if found else ""

    def after(self, words: str) -> str:
        """The words after the first of these. Empty if there is none."""
        found = self._pattern.search(words)
        return words[found.end() :].strip() if found else ""

    def removed_from(self, words: str) -> str:
        return " ".join(self._pattern.sub(" ", words).split())
