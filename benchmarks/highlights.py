"""Whether highlights are faithful: `python -m benchmarks.highlights CHECK_SETS`.

Each photo that gets a disease's name is diagnosed again with its marked cells covered, and with as
many other cells covered. The cover has the photo's mean colour, so it adds no sign of its own.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.teaching import percent
from core.diagnosis.diagnoser import Diagnoser
from core.engines.embedding import PreparedPhoto
from core.engines.select import open_engine
from core.labels import is_healthy
from core.model.storage import load_model
from core.photo.decode import decode, read
from data.datasets.folders import read_sets
from data.home import SHIPPED_MODEL
from leafwise.tables import print_table
from trainer.evaluation import half_of


def covered(photo, highlight):
    pixels = photo.pixels.copy()
    for left, top, right, bottom in highlight.boxes(pixels.shape[:2]):
        pixels[top:bottom, left:right] = photo.pixels.mean(axis=(0, 1))
    return replace(photo, pixels=pixels)


def trial(diagnoser, photo, rng):
    """The marked share, then the label's probability: whole, without the marked, and the others."""
    [whole] = diagnoser.predict([photo])
    label, marked = whole.verdict("", diagnoser.label_policy).label, whole.highlight
    if not label or not marked.cells:
        return None
    others = np.setdiff1d(range(marked.grid**2), marked.cells)
    control = replace(marked, cells=tuple(rng.choice(others, len(marked.cells), replace=False)))
    seen = [whole, *diagnoser.predict([covered(photo, each) for each in (marked, control)])]
    return [len(marked.cells) / marked.grid**2, *(one.probabilities[label] for one in seen)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="+", type=Path)
    parser.add_argument("--half", choices=["choose", "report"], default="report")
    parser.add_argument("--model", type=Path, default=SHIPPED_MODEL)
    options, rng = parser.parse_args(), np.random.default_rng(0)
    model = load_model(options.model)
    engine, rows = open_engine(model), []
    photos = [
        PreparedPhoto.of(decode(read(photo.path)), model.config.architecture.side)
        for photo in half_of(read_sets(options.sets), options.half)
        if photo.label in model.labels and not is_healthy(photo.label)
    ]
    as_if_taught = replace(model.config, patch_classes=[], patch_labels=[])
    for name, config in (("Patch scores", model.config), ("A prototype", as_if_taught)):
        diagnoser = Diagnoser(replace(model, config=config), engine)
        shares = np.array([found for photo in photos if (found := trial(diagnoser, photo, rng))])
        means = [*shares.mean(axis=0), np.mean(shares[:, 2] < shares[:, 3])]
        rows.append([name, str(len(shares)), *percent(means)])
    header = ["Marked", "Probability", "Marked covered", "Others covered", "Marked cost more"]
    print_table(["From", "Photos", *header], rows, "In per cent")


if __name__ == "__main__":
    main()
