"""Keeps stored waits at their length when the wall clock is set back.

Deadlines are stored as wall-clock times, so that they outlast a restart. A clock that jumps
forward only ends a wait early, which does no harm.
"""

import logging
import time

from sqlite_utils import Database

from data.db.connection import get_state, set_state, transaction

log = logging.getLogger(__name__)

DEADLINES = {  # the columns that hold the end of a wait. Null or 0 means that there is none
    "inbox": ["due_at"],
    "outbox": ["due_at"],
    "queue": ["remind_at", "paused_until", "claimed_until"],
    "skips": ["until"],
    "allowances": ["until"],
    "batches": ["open_until"],
}
MIN_STEP_S = 2.0
RECORD_EVERY_S = 60.0  # the time is stored, to notice a step while the service is down
STATE = "clock"


class ClockWatcher:
    """Compares the wall clock with the monotonic one, and moves the deadlines back with it."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._recorded_at = get_state(db, STATE, 0)
        self._offset = self._recorded_at - time.monotonic()
        self.check()  # before anything stores a wait

    def check(self) -> None:
        now = time.time()
        offset = now - time.monotonic()
        back_s = self._offset - offset
        if back_s > MIN_STEP_S or now - self._recorded_at > RECORD_EVERY_S:
            with transaction(self._db):
                if back_s > MIN_STEP_S:
                    log.warning("The clock was set back by %.0f seconds.", back_s)
                    self._move_deadlines(back_s)
                set_state(self._db, STATE, now)
            self._recorded_at = now
        self._offset = offset

    def _move_deadlines(self, back_s: float) -> None:
        for table, columns in DEADLINES.items():
            for column in columns:
                sql = f"UPDATE {table} SET {column} = max(1, {column} - ?) WHERE {column} > 0"
                self._db.execute(sql, (back_s,))
