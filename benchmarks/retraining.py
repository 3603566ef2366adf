"""The nightly job, for real: `python -m benchmarks.retraining --library SET... --local SET...`.

A fresh installation imports the library's sets and enables only these crops. Half of each local
set's groups arrive as farmers' cases and are reviewed. Then the nightly job runs with the default
settings. The other half of the local sets measures the model after each step, and decides nothing.
"""

import argparse
import time
from dataclasses import replace
from pathlib import Path

from benchmarks.embeddings import SHIPPED, remembering
from benchmarks.season import arrive, installation, review, sample_each
from benchmarks.teaching import percent
from core.diagnosis.diagnoser import Diagnoser
from core.labels import crop_of
from core.model.storage import load_model
from data.datasets.folders import find_sets
from data.labels.admin import choose_crops
from data.library.importing import import_sets
from leafwise.settings import Settings
from leafwise.tables import print_table
from trainer.evaluation import answer, half_of
from trainer.learning.retraining import refit, retrain
from trainer.measures import measures

SHOWN = {"top1": "Top-1", "named_right": "Named right", "named_wrong": "Named wrong"}


def measure(updater, model, tests):
    """A row for each set. The shipped model too is measured on all of the set's labels."""
    diagnoser = Diagnoser(model, updater.embedding_cache.engine(model), updater.policy)
    for name, photos in tests.items():
        predictions = diagnoser.predict_files(photo.path for photo in photos)
        answers = [answer(*pair, updater.policy) for pair in zip(photos, predictions, strict=True)]
        found = measures(answers, {photo.label for photo in photos})
        yield [name, str(len(photos)), *percent(found[key]["share"] for key in SHOWN)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--library", nargs="+", type=Path, required=True, help="public sets")
    parser.add_argument("--local", nargs="+", type=Path, required=True, help="farmers' photos")
    parser.add_argument("--photos", type=int, default=50, help="at most, of a label in a set")
    parser.add_argument("--cache", type=Path, help="a file that keeps embeddings between runs")
    options = parser.parse_args()
    library = [
        replace(found, photos=sample_each([p for p in found.photos if not p.test], options.photos))
        for found in find_sets(options.library)
    ]
    local = {found.source.name: found.photos for found in find_sets(options.local)}
    tests = {name: half_of(photos, "report") for name, photos in local.items()}
    cases = [p for x in local.values() for p in sample_each(half_of(x, "choose"), options.photos)]
    crops = {crop_of(p.label) for p in [*cases, *(p for found in library for p in found.photos)]}
    models = {"Shipped": SHIPPED}
    with remembering(options.cache) as engine, installation(engine) as updater:
        review(updater, arrive(updater, cases), set(cases))
        choose_crops(updater.db, crops, SHIPPED.labels)
        import_sets(updater.db, updater.home, library, "benchmark")
        print(*refit(updater), sep="\n", flush=True)
        models["Refitted"], start = updater.registry.load_live(), time.monotonic()
        print(*retrain(updater, Settings.model_fields["retrain_photos"].default, "auto"), sep="\n")
        print(f"The job took {time.monotonic() - start:.0f} s.", flush=True)
        newest = updater.registry.history(1)[0]
        name = "Retrained" if newest == updater.registry.live() else "Retrained, but refused"
        models[name] = load_model(updater.registry.folder_of(newest))
        rows = [[step, *row] for step, m in models.items() for row in measure(updater, m, tests)]
    print_table(["Model", "Set", "Photos", *SHOWN.values()], rows)


if __name__ == "__main__":
    main()
