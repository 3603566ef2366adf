"""What handlers work with: the running bot, and the update being handled."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from sqlite_utils import Database
from telegram import Bot, Message

from bot.diagnosis.service import DiagnosisService
from bot.texts import findings
from bot.texts.format import Passage, pages
from bot.texts.i18n import N_, Language, Languages
from bot.transport.client import try_once
from bot.transport.outbox import Buttons, Outbox, keyboard
from core.diagnosis.diagnoser import Diagnoser
from core.errors import LeafwiseError, TranslatableError
from data.cases.retention import KEEP_DAYS
from data.cases.reviews import Reviewer, usual_wait_s
from data.cases.store import Case, Origin, case_of_bot_message, get_case
from data.home import Home
from data.labels.advice import ENGLISH
from data.labels.store import label_numbered
from data.messages.outbox import Lane
from data.registry.versions import ModelRegistry
from data.users.language import languages_of
from data.users.rate_limit import PHOTOS_PER_HOUR
from data.users.roles import People, Role

OUTDATED = N_("That button no longer works.")
ACTIVITY_DELAY_S = 0.2


@dataclass(frozen=True)
class BotConfig:
    """The operator's settings for the Telegram bot."""

    admins: frozenset[int]
    answer_hours: float  # after which a waiting farmer hears that nobody has answered
    digest_hours: float  # at least, between two digests
    crons: Mapping[str, str] = field(default_factory=dict)  # by the kind of job
    photos_per_hour: int = PHOTOS_PER_HOUR
    keep_days: float = KEEP_DAYS
    languages: Languages = field(default_factory=Languages)


@dataclass
class BotContext:
    """The running bot's shared services. Handlers reach it as `ctx.app`."""

    registry: ModelRegistry
    bot: Bot
    outbox: Outbox
    diagnosis_service: DiagnosisService
    config: BotConfig
    _best_effort_calls: set[asyncio.Task[None]] = field(default_factory=set)

    @property
    def db(self) -> Database:
        return self.registry.db

    @property
    def home(self) -> Home:
        return self.registry.home

    @property
    def diagnoser(self) -> Diagnoser:
        return self.diagnosis_service.diagnoser

    @property
    def people(self) -> People:
        return People(self.db, self.config.admins)

    @property
    def promised_wait_s(self) -> float | None:
        return self.people.promised_wait_s(self.config.answer_hours)

    def language_of(self, user: int | None, telegram: str | None = None) -> Language:
        """The user's chosen language, or else their current or last known Telegram setting."""
        chosen, noted = languages_of(self.db, user)
        return self.config.languages.select(self.db, chosen, telegram or noted)

    @property
    def english(self) -> Language:
        """For reports, which are not translated."""
        return self.config.languages.select(self.db, ENGLISH)

    def link(self, code: str) -> str:
        """A link that opens the bot's chat with `/start CODE`."""
        return f"https://t.me/{self.bot.username}?start={code}"

    def tell(
        self,
        to: Origin,
        words: str | Sequence[Passage],
        markup: dict[str, Any] | None = None,
        case: int | None = None,
        *,
        sender: int | None = None,
        lane: Lane = Lane.ANSWER,
    ) -> None:
        """Queue plain text of any length, split into messages. The buttons go on the last.

        `sender` is told if it cannot be delivered. A message to many people takes `Lane.BULK`.
        """
        *earlier, last = pages([Passage(words)] if isinstance(words, str) else words)
        for page in earlier:
            self.outbox.say(to, page, None, case, lane=lane)
        self.outbox.say(to, last, markup, case, sender=sender, lane=lane)

    def send_best_effort(self, method: str, **parameters: Any) -> None:
        """A call that nothing waits for and that is not retried, such as "typing…"."""
        task = asyncio.create_task(try_once(self.bot, method, **parameters))
        self._best_effort_calls.add(task)
        task.add_done_callback(self._best_effort_calls.discard)


@dataclass(frozen=True)
class Footer:
    """Passages and buttons to add at the end of an answer."""

    passages: Sequence[Passage]
    buttons: Buttons


@dataclass
class UpdateContext:
    """One message or button press: who sent it, where, and how to answer it."""

    app: BotContext
    origin: Origin  # of the message, or of the one that carries the pressed button
    name: str
    private: bool
    message: Message | None = None  # None for a button
    telegram_language: str | None = None
    query: str | None = None  # a pressed button's id, until it is acknowledged
    args: str = ""  # what follows a command
    toast: str | None = None  # the short notice that answers a button
    footer: Footer | None = None  # for the next `tell`

    @property
    def db(self) -> Database:
        return self.app.db

    @property
    def user(self) -> int:
        if self.origin.user_id is None:
            raise TranslatableError("Telegram hides who you are here. Write to me directly.")
        return self.origin.user_id

    @property
    def role(self) -> Role:
        """Read anew each time, so that a removal takes effect at once."""
        return self.app.people.role_of(self.origin.user_id)

    @property
    def lang(self) -> Language:
        return self.app.language_of(self.origin.user_id, self.telegram_language)

    @property
    def reviewer(self) -> Reviewer:
        return Reviewer(self.user, self.name)

    @property
    def chat(self) -> Origin:
        """The same chat, as the address of a message that quotes nothing."""
        return Origin(self.origin.chat_id, thread_id=self.origin.thread_id)

    def reply(
        self, text: str, markup: dict[str, Any] | None = None, case: int | None = None
    ) -> None:
        """Queue one message of HTML in reply. `tell` takes plain text."""
        self.app.outbox.say(self.origin, text, markup, case)

    def tell(
        self,
        words: str | Sequence[Passage],
        markup: dict[str, Any] | None = None,
        case: int | None = None,
    ) -> None:
        if footer := self.footer:
            self.footer = None
            words = [*([Passage(words)] if isinstance(words, str) else words), *footer.passages]
            rows = (markup or {}).get("inline_keyboard", [])
            markup = {"inline_keyboard": [*rows, *keyboard(footer.buttons)["inline_keyboard"]]}
        self.app.tell(self.origin, words, markup, case)

    def acknowledge(self, toast: str | None) -> None:
        """Stop the button's spinner. Telegram allows that once, and only for some seconds."""
        if self.query:
            answer = {"callback_query_id": self.query, "text": toast and toast[:200]}
            self.app.send_best_effort("answerCallbackQuery", **answer)
        self.query = None

    def show_activity(self, action: str) -> None:
        """Show "typing…" or the like, unless the update is handled before anyone would miss it."""
        where = {"chat_id": self.origin.chat_id, "message_thread_id": self.origin.thread_id}
        send = partial(self.app.send_best_effort, "sendChatAction", action=action, **where)
        timer = asyncio.get_running_loop().call_later(ACTIVITY_DELAY_S, send)
        if handling := asyncio.current_task():
            handling.add_done_callback(lambda _: timer.cancel())

    def quoted_case(self) -> int | None:
        """The case of the bot's message that this one replies to."""
        quoted = self.message and self.message.reply_to_message
        return case_of_bot_message(self.db, self.chat.chat_id, quoted.id) if quoted else None

    def own_case(self, number: int) -> Case:
        """The case, if this user sent it. One sent anonymously in a group is the group's."""
        try:
            case = get_case(self.db, number)
        except LeafwiseError:
            case = None
        if not case or not case.has_content:
            raise TranslatableError("I no longer have that photo. Please send it again.")
        sent, here = case.origin, self.origin.chat_id
        is_theirs = sent and sent.user_id == self.user and (self.private or sent.chat_id == here)
        if not is_theirs and not (sent and (sent.chat_id, sent.user_id) == (here, None)):
            raise TranslatableError("Only the person who sent that photo can do this.")
        return case

    def numbered_label(self, number: int) -> str:
        """The label that a button's data names by its number."""
        if label := label_numbered(self.db, number):
            return label
        raise TranslatableError(OUTDATED)

    def expected_wait(self) -> str:
        """A sentence on how long this farmer may expect to wait for an expert."""
        return findings.wait(self.app.promised_wait_s, usual_wait_s(self.db), self.lang)
