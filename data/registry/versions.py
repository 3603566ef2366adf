"""The model registry: the versions learned from one base model, and which of them is live."""

import json
import shutil
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from sqlite_utils import Database

from core.errors import LeafwiseError
from core.model.storage import Model, checksum_of, load_model
from data.db.connection import get_state, insert, scalar, select, set_state, transaction, update
from data.home import SHIPPED_MODEL, Home
from data.library import lessons
from data.library.lessons import Lesson
from data.registry import pruning

COLUMNS = """id, created_at, origin AS base_checksum, parent_id, own AS trained_locally, encoders,
    status, note, folder, champions"""


@dataclass(frozen=True)
class ModelVersion:
    """One model in the registry. `data/db/schema.sql` describes its fields, under `models`."""

    id: int
    created_at: float
    base_checksum: str
    parent_id: int | None
    trained_locally: bool
    encoders: str
    status: str
    note: str
    folder: str | None
    champions: list[int]


@dataclass(frozen=True)
class RollbackPlan:
    """A change of the live model, with the lessons that it sets aside."""

    target: ModelVersion
    live: ModelVersion
    dropped: list[Lesson]


class ModelRegistry:
    """Records, activates, rolls back and prunes the versions of one base model.

    The base model is the one that LEAFWISE_MODEL names. Each has its own versions, so changing
    that setting and changing it back loses nothing.
    """

    def __init__(self, db: Database, home: Home, base: str) -> None:
        self.db, self.home, self.base_dir = db, home, home.find_model(base)
        if self.base_dir.parent == home.learned:
            raise LeafwiseError(
                f"{base} may be pruned at any time. Choose it with `leafwise models use`."
            )
        by_name = self.base_dir == SHIPPED_MODEL or self.base_dir.parent == home.models
        self.base_name = self.base_dir.name if by_name else str(self.base_dir.resolve())

    def live(self) -> ModelVersion | None:
        """The version that serves. None while the base model serves with no version recorded."""
        version = self.get(get_state(self.db, f"live:{self.base_name}", 0))
        return version if version and self.is_available(version) else None

    def live_folder(self) -> Path:
        live = self.live()
        return self.folder_of(live) if live else self.base_dir

    def load_live(self) -> Model:
        """Loads the model that serves. The service and every command find it this way."""
        folder = self.live_folder()
        try:
            return load_model(folder)
        except LeafwiseError:
            if folder == self.live_folder():
                raise
            return self.load_live()  # another process has just replaced it

    def folder_of(self, version: ModelVersion) -> Path:
        return self.home.learned / version.folder if version.folder else self.base_dir

    def is_available(self, version: ModelVersion) -> bool:
        if version.parent_id is None:
            return version.base_checksum == checksum_of(self.base_dir)
        return version.folder is not None

    def status_of(self, version: ModelVersion) -> str:
        status = (
            "live" if version == self.live() else version.status.replace("promoted", "replaced")
        )
        return status if self.is_available(version) else f"{status}, pruned"

    def is_behind(self) -> bool:
        """Whether a refit is due: after an upgrade, or for lessons that the live model lacks."""
        if (live := self.live()) and self.has_new_base(live):
            return True
        sql = """SELECT 1 FROM lessons JOIN batches ON batches.id = batch_id
            WHERE held IS NULL AND NOT fresh AND kind != 'folder'
            AND lessons.id NOT IN (SELECT coalesce(lesson_id, 0) FROM learned WHERE model_id = ?)"""
        return bool(scalar(self.db, sql, live and live.id))

    def get(self, number: int) -> ModelVersion | None:
        return next(iter(self._select("id = ?", number)), None)

    def history(self, limit: int) -> list[ModelVersion]:
        return self._select("1 ORDER BY id DESC LIMIT ?", limit)

    def stale(self) -> list[ModelVersion]:
        """Versions that hold what has since been undone, deleted or retired; the live one first."""
        where = "id IN (SELECT model_id FROM learned WHERE lesson_id IS NULL) ORDER BY id != ?"
        return self._select(where, get_state(self.db, f"live:{self.base_name}", 0))

    def learned(self, version: ModelVersion | None) -> set[int]:
        sql = "SELECT lesson_id FROM learned WHERE model_id = ? AND lesson_id IS NOT NULL"
        return {row[0] for row in self.db.execute(sql, (version and version.id,))}

    def held_out_results(self, number: int) -> str | None:
        """The version's result on each held-out photo, as JSON. None once it is pruned."""
        results: str | None = scalar(self.db, "SELECT marks FROM models WHERE id = ?", number)
        return results

    def add(self, **columns: object) -> int:
        return insert(self.db, "models", created_at=time.time(), root=self.base_name, **columns)

    def set_contents(
        self,
        number: int,
        folder: str,
        results: str,
        taken: Iterable[int],
        cases: Sequence[int] = (),
    ) -> None:
        """Records what a version holds. A lesson or a case deleted meanwhile makes it stale."""
        update(self.db, "models", number, folder=folder, marks=results)
        self.db.execute("DELETE FROM learned WHERE model_id = ?", (number,))
        self.db.conn.executemany(
            """INSERT INTO learned VALUES (?, (SELECT id FROM lessons WHERE id = ?
                AND label NOT IN (SELECT label FROM labels WHERE retired)))""",
            [(number, lesson) for lesson in taken],
        )
        self.db.execute(
            """INSERT INTO learned SELECT ?, NULL FROM json_each(?)
            WHERE value NOT IN (SELECT id FROM cases) LIMIT 1""",
            (number, json.dumps(cases)),
        )

    def activate(self, number: int, champions: Iterable[int]) -> None:
        update(self.db, "models", number, status="promoted", champions=json.dumps([*champions]))
        set_state(self.db, f"live:{self.base_name}", number)

    def plan_switch(self, number: int | None = None) -> RollbackPlan:
        """What `switch` would do. It changes nothing."""
        live = self.live()
        target = self._predecessor(live) if number is None else self.get(min(number, 2**62))
        if not live or not target or not self.is_available(target):
            missing = "no earlier model" if number is None else f"no model {number}"
            raise LeafwiseError(f"There is {missing} to go back to.")
        if target == live:
            raise LeafwiseError(f"Model {live.id} is serving already.")
        kept = self.learned(target)
        related = self._with_related_lessons(self.learned(live) - kept)
        return RollbackPlan(target, live, [lesson for lesson in related if lesson.id not in kept])

    def before_last_teaching(self) -> ModelVersion | None:
        """The kept model that served when the last teaching began, which may span many refits."""
        starts, version = pruning.teaching_starts(self.db), self.live()
        while starts and version and version.parent_id and version.created_at > starts[0]:
            version = self._predecessor(version)
        return version if starts and version != self.live() else None

    def switch(self, number: int | None = None) -> RollbackPlan:
        """Makes that version live, or the one before. Lessons that it lacks are set aside."""
        with transaction(self.db):
            plan = self.plan_switch(number)
            target, live = plan.target, plan.live
            reason = f"An admin rolled back model {live.id}."
            dropped = [lesson.id for lesson in plan.dropped]
            lessons.set_aside(self.db, dropped, reason, rolled_back=True)
            self.db.execute(
                """UPDATE lessons SET held = NULL
                WHERE id IN (SELECT lesson_id FROM learned WHERE model_id = ?)""",
                (target.id,),
            )
            self._mark_rolled_back(live, target)
            # An admin who chooses a refused model accepts its losses.
            self.activate(target.id, target.champions or [target.id])
            if target.base_checksum != checksum_of(self.base_dir):
                self.decline_base()
        return plan

    def abandon_live(self) -> None:
        """Steps back from a damaged live version. Its lessons stay, to be learned again."""
        if live := self.live():
            update(self.db, "models", live.id, status="rolled-back", note=f"{live.note} Damaged.")
            if target := self._predecessor(live):
                self.activate(target.id, target.champions or [target.id])
            else:
                set_state(self.db, f"live:{self.base_name}", 0)

    def has_new_base(self, live: ModelVersion) -> bool:
        """Whether the base model has changed since `live` came from it, as after an upgrade."""
        declined = get_state(self.db, f"declined:{self.base_name}", None)
        return checksum_of(self.base_dir) not in (live.base_checksum, declined)

    def decline_base(self) -> None:
        set_state(self.db, f"declined:{self.base_name}", checksum_of(self.base_dir))

    def drop(self, number: int) -> None:
        """Marks a version for removal. Its folder goes at the next `prune`."""
        update(self.db, "models", number, folder=None)
        self.db.execute("DELETE FROM learned WHERE model_id = ?", (number,))

    def prune(self) -> None:
        """Deletes old versions' folders. Call it under the refit lock, so none is being written."""
        with transaction(self.db):
            for version in self._expired():
                self.drop(version.id)
            kept = "folder IS NOT NULL OR parent_id IS NULL"
            self.db.execute(
                f"""UPDATE models SET marks = NULL WHERE marks IS NOT NULL AND NOT ({kept})
                AND id NOT IN (SELECT value FROM models, json_each(champions) WHERE {kept})"""
            )
            names = {row[0] for row in self.db.execute("SELECT folder FROM models")}
        for folder in self.home.learned.glob("*"):
            if folder.name not in names:
                shutil.rmtree(folder)

    def _expired(self) -> list[ModelVersion]:
        live, stored = self.live(), self._select("folder IS NOT NULL ORDER BY id DESC")
        served = {v.id: v.created_at for v in stored if v.status == "promoted"}
        moments = pruning.moments_to_keep(self.db, time.time())
        needed = {pruning.serving_at(served, moment) for moment in moments}
        expired = []
        for status in ("promoted", "refused", "rolled-back"):
            newest = pruning.KEPT_NEWEST if status == "promoted" else pruning.KEPT_REJECTED
            expired += [v for v in stored if v.status == status and v != live][newest:]
        return [version for version in expired if version.id not in needed]

    def _mark_rolled_back(self, live: ModelVersion, target: ModelVersion) -> None:
        """The models between the two as well, or they would be kept in place of good ones."""
        sql = """UPDATE models SET status = 'rolled-back'
            WHERE root = ?1 AND status = 'promoted' AND (id = ?2 OR id BETWEEN ?3 + 1 AND ?2)"""
        self.db.execute(sql, (self.base_name, live.id, target.id))

    def _with_related_lessons(self, numbers: set[int]) -> list[Lesson]:
        """Adds their batches' other lessons and their duplicates, which would replace them."""
        everything = [
            lesson for lesson in lessons.all_lessons(self.db) if not lesson.set_aside_reason
        ]
        chosen = [lesson for lesson in everything if lesson.id in numbers]
        keys = {key for x in chosen for key in ((x.batch_id, x.label), x.duplicate_id)}
        return [x for x in everything if keys & {(x.batch_id, x.label), x.duplicate_id}]

    def _predecessor(self, version: ModelVersion | None) -> ModelVersion | None:
        while version and (version := self.get(version.parent_id or 0)):
            if self.is_available(version):
                return version
        return None

    def _select(self, where: str, *values: object) -> list[ModelVersion]:
        sql = f"SELECT {COLUMNS} FROM models WHERE root = ? AND {where}"
        return [
            ModelVersion(**row | {"champions": json.loads(row["champions"])})
            for row in select(self.db, sql, self.base_name, *values)
        ]
