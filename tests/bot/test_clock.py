"""No wait grows longer when the wall clock is set back."""

import time

import pytest

from data.clock import DEADLINES, ClockWatcher
from data.db.connection import open_database
from data.users import rate_limit
from tests.support.people import until
from tests.support.telegram import flood


def set_clock(monkeypatch, hours):
    real = time.time
    monkeypatch.setattr(time, "time", lambda: real() + 3600 * hours)


async def test_a_chat_is_answered_when_the_clock_steps_back_after_a_429(
    bot, farmer, telegram, monkeypatch
):
    telegram.failures["sendMessage"] = [flood(1)]
    farmer.post_photo()
    await until(lambda: farmer.inbox or any(row["delays"] for row in bot.rows("outbox")))
    set_clock(monkeypatch, -3)
    await bot.settle()
    assert farmer.last.text.startswith("Tomato")


@pytest.mark.parametrize("restarts", [False, True])
def test_a_stored_wait_keeps_its_length(home, monkeypatch, restarts):
    with open_database(home) as db:
        watcher = ClockWatcher(db)
        rate_limit.spend(db, 5, 1)
        set_clock(monkeypatch, -3)
        for _ in range(2):
            watcher = ClockWatcher(db) if restarts else watcher
            watcher.check()
            assert rate_limit.wait_s(db, 5, 1) == pytest.approx(3600, abs=30)


def test_every_deadline_in_the_schema_is_moved(home):
    with open_database(home) as db:
        for table in db.tables:
            ends = ("until", "due_at", "remind_at")
            found = {column for column in table.columns_dict if column.endswith(ends)}
            assert found <= set(DEADLINES.get(table.name, [])), table.name
