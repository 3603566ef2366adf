"""Renames, merges and retires labels, and enables crops. Changes apply at once, with no refit."""

import json
from collections.abc import Iterable
from typing import NamedTuple

from sqlite_utils import Database

from core.diagnosis.label_policy import LabelPolicy
from core.errors import LeafwiseError
from core.labels import crop_of
from data.db.connection import get_state, scalar, select, set_state, transaction
from data.labels.local_names import LocalNames
from data.labels.names import crops_of
from data.labels.store import all_labels, existing_label, spell_new_label


class LabelMove(NamedTuple):
    """A rename or a merge, with the number of cases that followed."""

    old: str
    new: str
    cases: int


def load_label_policy(db: Database) -> LabelPolicy:
    rows = db.execute("SELECT label, successor FROM labels WHERE retired OR successor IS NOT NULL")
    changed: dict[str, str | None] = dict(rows.fetchall())
    return LabelPolicy(
        {label: successor for label, successor in changed.items() if successor},
        frozenset(label for label, successor in changed.items() if not successor),
        frozenset(get_state(db, "crops", [])),
    )


def choose_crops(
    db: Database, names: Iterable[str], model_labels: Iterable[str]
) -> tuple[list[str], list[str]]:
    """Enable `all` crops, or those named in any language. With no names, nothing changes.

    Returns the enabled crops (none stands for all), and those of them that the model lacks.
    """
    typed = [name.strip() for name in names if name.strip()]
    known, local = crops_of(all_labels(db)), LocalNames.of(db)
    if [name.lower() for name in typed] == ["all"]:
        set_state(db, "crops", [])
    elif typed:
        crops = {local.crop_named(name) for name in typed}
        if strange := [
            n for n in typed if local.crop_named(n) not in known and not local.is_crop(n)
        ]:
            raise LeafwiseError(
                f"'{strange[0]}' is no crop that I know, so nothing is changed. Separate crops "
                f"with commas. These have labels: {', '.join(known)}."
            )
        if crops.isdisjoint(known):
            raise LeafwiseError("None of those has a label yet, so every answer would be unknown.")
        set_state(db, "crops", sorted(crops))
    policy = load_label_policy(db)
    covered = crops_of(policy.offered(model_labels))
    return sorted(policy.crops), sorted(set(policy.crops or known) - set(covered))


def rename(db: Database, old: str, new: str) -> LabelMove:
    with transaction(db):
        label, name = existing_label(db, old), spell_new_label(db, new, bare=not crop_of(old))
        if name in all_labels(db):
            raise LeafwiseError(f"{name} exists already. To make one label of the two, merge them.")
        earlier = scalar(db, "SELECT coalesce(successor, label) FROM labels WHERE label = ?", name)
        if earlier not in (None, label):  # models would not know which of the two it means
            raise LeafwiseError(f"{name} was another label's name. Choose a different one.")
        sql = "INSERT INTO labels (label) VALUES (?) ON CONFLICT DO UPDATE SET successor = NULL"
        db.execute(sql, (name,))
        return _move(db, label, name)


def merge(db: Database, old: str, into: str) -> LabelMove:
    with transaction(db):
        label, kept = existing_label(db, old), existing_label(db, into)
        if label == kept:
            raise LeafwiseError("Name two different labels.")
        return _move(db, label, kept)


def retire(db: Database, text: str) -> str:
    with transaction(db):
        label = existing_label(db, text)
        db.execute("UPDATE labels SET retired = 1 WHERE label = ?", (label,))
        sql = """UPDATE learned SET lesson_id = NULL
            WHERE lesson_id IN (SELECT id FROM lessons WHERE label = ?)"""
        db.execute(sql, (label,))
    return label


def _move(db: Database, old: str, new: str) -> LabelMove:
    """Move a label's cases and lessons to another. Reviews follow through `labels.successor`."""
    db.execute("UPDATE labels SET successor = ?2 WHERE ?1 IN (label, successor)", (old, new))
    for table in ("lessons", "batches"):
        db.execute(f"UPDATE {table} SET label = ?2 WHERE label = ?1", (old, new))
    rows = select(
        db,
        """UPDATE cases SET candidates = replace(candidates, ?2, ?3)
        WHERE finding_label = ?1 OR instr(candidates, ?2)
        RETURNING id, ?1 IN (label, finding_label) AS moves""",
        old,
        *(f": {json.dumps(label)}" for label in (old, new)),
    )
    moved = [row["id"] for row in rows if row["moves"]]  # only these need their counts updated
    db.execute(
        """UPDATE cases SET label = iif(label = ?1, ?2, label),
            finding_label = iif(finding_label = ?1, ?2, finding_label)
        WHERE id IN (SELECT value FROM json_each(?3))""",
        (old, new, json.dumps(moved)),
    )
    return LabelMove(old, new, len(moved))
