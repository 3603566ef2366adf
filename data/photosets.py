"""Labelled photos on disk.

A set is a folder of class folders, either directly or under `train/` and `test/`. Its optional
`labels.csv`, with the columns `folder` and `label`, gives each class folder its label; otherwise
the folder's name does.
"""

import csv
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from core.errors import LeafwiseError
from core.labels import to_label
from core.photo import find_photos

TEST_FOLDERS = frozenset({"test", "testing"})
SPLIT_FOLDERS = TEST_FOLDERS | {"train", "training", "val", "valid", "validation"}


@dataclass(frozen=True)
class LabelledPhoto:
    path: Path
    label: str
    source: str  # the set's name
    test: bool


def find_sets(folder: Path) -> list[Path]:
    """The folder itself, or its subfolders when some of them are sets with a split."""
    if not folder.is_dir():
        raise LeafwiseError(f"{folder} is not a folder.")
    inner = _subfolders(folder)
    return inner if not _has_split(folder) and any(map(_has_split, inner)) else [folder]


def read_sets(folders: Iterable[Path]) -> list[LabelledPhoto]:
    return [photo for folder in folders for photo in _read_set(folder)]


def _read_set(folder: Path) -> list[LabelledPhoto]:
    listed = _listed_labels(folder / "labels.csv")
    source = folder.resolve().name
    parts = [folder]
    if _has_split(folder):
        parts = [part for part in _subfolders(folder) if part.name.lower() in SPLIT_FOLDERS]
    photos = []
    for part in parts:
        test = part != folder and part.name.lower() in TEST_FOLDERS
        for class_folder in _class_folders(part):
            paths = find_photos(class_folder)
            name = to_label(class_folder.relative_to(part).as_posix())
            label = name if listed is None else listed.get(name)
            if paths and not label:
                raise LeafwiseError(
                    f"{class_folder} has no label. Give it a row in {folder / 'labels.csv'}."
                )
            photos += [LabelledPhoto(path, label or "", source, test) for path in paths]
    if not photos:
        raise LeafwiseError(
            f"{folder} holds no labelled photos. Put each label's photos in a folder of their "
            f"own, such as {folder / 'tomato___late_blight'}."
        )
    return photos


def _class_folders(part: Path) -> list[Path]:
    """A folder with photos of its own is a class. One with only folders is `crop/condition`."""
    found = []
    for folder in _subfolders(part):
        has_photos = any(path.parent == folder for path in find_photos(folder))
        found += [folder] if has_photos else _subfolders(folder)
    return found


def _listed_labels(path: Path) -> dict[str, str] | None:
    if not path.exists():
        return None
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    except UnicodeDecodeError as error:
        raise LeafwiseError(f"{path} is not UTF-8. Save it as 'CSV UTF-8'.") from error
    for delimiter in ",;\t":  # spreadsheets choose by locale; the header tells which
        rows = [[cell.strip() for cell in row] for row in csv.reader(lines, delimiter=delimiter)]
        for number, row in enumerate(rows):
            header = [cell.lower() for cell in row]
            if "folder" in header and "label" in header:
                return _folder_labels(
                    path, [dict(zip(header, r, strict=False)) for r in rows[number + 1 :]]
                )
    raise LeafwiseError(f"{path} needs a header row with the columns 'folder' and 'label'.")


def _folder_labels(path: Path, rows: list[dict[str, str]]) -> dict[str, str]:
    labels: dict[str, str] = {}
    for row in rows:
        folder, label = to_label(row.get("folder", "")), to_label(row.get("label", ""))
        if folder and labels.setdefault(folder, label) != label:
            raise LeafwiseError(f"{path} gives the folder '{row['folder']}' two labels.")
    return labels


def _subfolders(folder: Path) -> list[Path]:
    return sorted(p for p in folder.iterdir() if p.is_dir() and not p.name.startswith((".", "__")))


def _has_split(folder: Path) -> bool:
    return any(part.name.lower() in SPLIT_FOLDERS for part in _subfolders(folder))
