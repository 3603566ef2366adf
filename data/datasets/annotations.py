"""Labels that are given photo by photo: in tables, in YOLO's box files, or in file names."""

import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path, PurePosixPath

from core.errors import LeafwiseError
from core.labels import OTHER, crop_of, to_label
from data.datasets.class_names import (
    LEAVE_OUT,
    crop_in_name,
    is_class,
    is_name_list,
    is_number,
    label_of,
    numbered_classes,
    split_of,
)
from data.datasets.inventory import Assignment, Inventory, Reading
from data.datasets.label_tables import Annotation
from data.labels.names import crop_named, is_crop

Annotations = Mapping[PurePosixPath, Annotation]


def label_photos(
    reading: Reading,
    files: Inventory,
    annotations: Annotations,
    crop: str | None,
    classes: dict[str, str],
) -> Reading:
    """Fill `reading`: a photo with exactly one class gets its label."""
    given = {to_label(name): label for name, label in classes.items()}
    chosen = set(given.values())
    names = {name for annotation in annotations.values() for name in annotation.classes}
    numbered: dict[str, str] = {}
    if numbers := {name for name in names if is_number(name) and to_label(name) not in given}:
        file, numbered = numbered_classes(files, numbers)
        reading.used.add(file)
    if crops := sorted(name for name in names if is_crop(name) and to_label(name) not in given):
        raise LeafwiseError(
            f"The class '{crops[0]}' of {files.root} names a crop, but no condition. Choose "
            f"another --label-column, or give its label: --class '{crops[0]}=crop/condition'."
        )

    @cache
    def label(name: str, crop: str | None) -> str | None:
        written = numbered.get(name, name)
        own = given.get(to_label(name)) or given.get(to_label(written))
        return own or (label_of(written, crop) if is_class(written) else None)

    @cache
    def crop_at(folder: PurePosixPath) -> str | None:
        return next(filter(None, map(crop_in_name, reversed(folder.parts))), crop)

    for photo in files.photos:
        annotation = annotations.get(photo, Annotation(frozenset()))
        own_crop = crop_named(annotation.crop) if annotation.crop else crop_at(photo.parent)
        labels = {found for name in annotation.classes if (found := label(name, own_crop))}
        if len(labels) != 1:
            reading.skipped["several labels" if labels else "no label"].append(photo)
        elif LEAVE_OUT in labels:
            reading.skipped["its class is left out"].append(photo)
        elif annotation.crop and not labels <= chosen and _disagree(annotation.crop, *labels):
            reading.skipped["its crop is not clear"].append(photo)
        else:
            test = annotation.test or split_of(photo) == "test"
            reading.labelled[photo] = Assignment(labels.pop(), test, annotation.group)
    return reading


def _disagree(crop_cell: str, label: str) -> bool:
    """Whether the cell names several crops, or another than the label does."""
    if is_crop(crop_cell):
        return crop_of(label) not in (crop_named(crop_cell), OTHER, None)
    return sum(map(is_crop, re.split(r"[/,;+&]| and ", crop_cell))) > 1


def from_file_names(files: Inventory, pattern: str) -> Annotations:
    """The pattern's first group, matched in a file's name without its suffix, is the class."""
    try:
        matches = {photo: re.search(pattern, photo.stem) for photo in files.photos}
        return {photo: Annotation(frozenset({m[1] or ""})) for photo, m in matches.items() if m}
    except (re.error, IndexError) as error:
        message = f"The label pattern must be a regular expression with one group: {error}."
        raise LeafwiseError(message) from error


def from_yolo(files: Inventory) -> tuple[Annotations, set[PurePosixPath]]:
    """The classes of each photo's boxes, and the files read.

    `images/a.jpg` has `labels/a.txt`, or `images/a.txt` if the set has a list of class names.
    """
    texts = {str(path).lower(): path for path in files.others}
    beside = any(map(is_name_list, files.others))
    boxes = {
        photo: texts[name]
        for photo in files.photos
        for name in _box_files(photo, beside=beside)
        if name in texts
    }
    configs = [p for p in files.others if boxes and p.suffix.lower() in (".yaml", ".yml")]
    names = {path: found for path in configs if (found := _yolo_names(files.root / path))}
    annotations = {}
    for photo, path in boxes.items():
        above = [config for config in names if photo.is_relative_to(config.parent)] or list(names)
        nearest = [names[c] for c in above if len(c.parts) == max(len(a.parts) for a in above)]
        own = nearest[0] if nearest and nearest.count(nearest[0]) == len(nearest) else {}
        lines = (files.root / path).read_text(encoding="utf-8-sig", errors="replace").splitlines()
        numbers = {words[0] for words in map(str.split, lines) if words}
        if not all(map(str.isdigit, numbers)):
            raise LeafwiseError(
                f"{files.root / path} is no YOLO label file: a line must begin with a class number."
            )
        annotations[photo] = Annotation(frozenset(own.get(number, number) for number in numbers))
    return annotations, {*boxes.values(), *names}


def _box_files(photo: PurePosixPath, *, beside: bool) -> list[str]:
    """Where its boxes may be, in lower case."""
    own = str(photo.with_suffix(".txt")).lower()
    before, found, after = f"/{own}".rpartition("/images/")
    return [own] * beside + [f"{before}/labels/{after}"[1:]] * bool(found)


def _yolo_names(path: Path) -> dict[str, str]:
    import yaml  # here, since every command imports this module

    try:
        config = yaml.load(path.read_bytes(), yaml.BaseLoader)  # every value stays text
    except yaml.YAMLError as error:
        raise LeafwiseError(f"{path} is not valid YAML: {error}") from error
    names = config.get("names") if isinstance(config, dict) else None
    if isinstance(names, list):
        names = dict(enumerate(names))
    return {str(k): str(name) for k, name in names.items()} if isinstance(names, dict) else {}
