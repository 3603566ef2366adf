"""What lessons do to the shipped model, on real photos: `python -m benchmarks.teaching PHOTOS`.

PHOTOS are folders of the training sets, the check sets, cotton and mango. Each trial is a fresh
installation. Only the embeddings are shared between trials, through a cache file.
"""

import argparse
import time
from collections import defaultdict
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np

from benchmarks.embeddings import SHIPPED, remembering
from benchmarks.season import arrive, installation, local_sets, review, sample, sample_each
from core.diagnosis.label_policy import LabelPolicy
from core.labels import crop_of
from data.datasets.folders import find_sets
from data.datasets.manifest import is_public
from data.library import lessons
from leafwise.tables import MEASURES, print_table
from trainer.evaluation import half_of
from trainer.learning.retraining import refit

DRAWS = 3
TRIALS = ["new_source", "new_disease", "new_crops", "corrections"]


def teach(updater, photos):
    """Whether none was set aside, and the refit's seconds."""
    batch = lessons.open_batch(updater.db, "teach", None, "benchmark")
    for photo in photos:
        kept = lessons.keep_photo(updater.home, photo.path.read_bytes(), bytes)  # as it is cached
        lessons.teach(updater.db, batch, kept, photo.label)
    start = time.monotonic()
    refit(updater)
    held = [
        x.set_aside_reason
        for x in lessons.all_lessons(updater.db)
        if x.set_aside_reason and x.batch_id == batch
    ]
    if held:
        print(f"Set aside {len(held)} of {len(photos)}: {held[0]}", flush=True)
    return not held, time.monotonic() - start


def draw(photos, shots, seed):
    """Each label's taught photos, and all the others."""
    rng, groups = np.random.default_rng(seed), []
    for label in sorted({photo.label for photo in photos}):
        mine = [photo for photo in photos if photo.label == label and not photo.test]
        groups.append([mine[i] for i in rng.permutation(len(mine))[:shots]])
    taught = {photo for group in groups for photo in group}
    return groups, [photo for photo in photos if photo not in taught]


def percent(values):
    return [f"{100 * value:.1f}" for value in values]


def new_crop(engine, photos, old):
    results, before = [], engine.scores(SHIPPED, old)[0]
    for seed in range(DRAWS):
        groups, others = draw(photos, 8, seed)
        with installation(engine) as updater:
            promoted, seconds = teach(updater, [photo for group in groups for photo in group])
            model = updater.registry.load_live()
        renamed = ~np.isin(engine.answers(model, old)[0], SHIPPED.labels)
        results.append(
            [
                *engine.scores(model, others),
                engine.scores(model, [photo for photo in others if photo.test])[0],
                before - engine.scores(model, old)[0],
                renamed.mean(),
                promoted,
                seconds,
            ]
        )
    *shares, promoted, seconds = np.mean(results, axis=0)
    return [*percent(shares), f"{promoted * DRAWS:.0f} of {DRAWS}", f"{seconds:.1f}"]


def new_crops(engine, sets, old):
    rows = [[name, *new_crop(engine, sets[name], old)] for name in ("cotton", "mango")]
    header = ["Top-1", "Diagnosed", "Right", "Top-1, test/", "Old labels lose", "Get a new label"]
    print_table(["Taught", *header, "Promoted", "Refit, s"], rows)


def corrections(engine, sets, old):
    """Half of the test photos play farmers' photos, and the other half measure the result."""
    rng = np.random.default_rng(0)
    shuffled = [old[i] for i in rng.permutation(len(old))]
    sent, measured = shuffled[::2], shuffled[1::2]
    first, spoke = engine.answers(SHIPPED, sent)
    missed = [p for p, f, s in zip(sent, first, spoke, strict=True) if f != p.label or not s]
    field = [photo for photo in sent if photo.source == "plantdoc"]

    def relabelled(photos, alike):
        return [
            replace(p, label=str(rng.choice(wrong)))
            for p in photos
            if (wrong := [x for x in SHIPPED.labels if x != p.label and alike(x, p.label)])
        ]

    blight = [replace(photo, label="tomato/late-blight") for photo in field]
    trials = {
        "Nothing": [],
        "Honest corrections": [missed[at : at + 10] for at in range(0, len(missed), 10)],
        "Random labels": [relabelled(field[:60], lambda a, b: True)],
        "Wrong conditions of the right crop": [
            relabelled(field, lambda a, b: crop_of(a) == crop_of(b))
        ],
        "One label for everything": [blight],
        "One label for every tomato": [
            [b for b, p in zip(blight, field, strict=True) if crop_of(p.label) == "tomato"]
        ],
        "Random labels, one at a time": [
            [photo] for photo in relabelled(field[:20], lambda a, b: True)
        ],
    }
    rows = []
    for name, batches in trials.items():
        with installation(engine) as updater:
            promoted = sum(teach(updater, batch)[0] for batch in batches)
            model = updater.registry.load_live()
        hard = [photo for photo in measured if photo.source == "plantdoc"]
        scores = [*engine.scores(model, measured), *engine.scores(model, hard)]
        rows.append(
            [name, str(sum(map(len, batches))), f"{promoted} of {len(batches)}", *percent(scores)]
        )
    columns = ["Top-1", "Diagnosed", "Right"]
    print_table(
        ["Lessons", "Photos", "Promoted", *columns, *(f"PlantDoc {c}" for c in columns)], rows
    )


def learned(engine, arriving, chosen, options, seed):
    """The model once the `chosen` among the arriving cases are reviewed, or taught with none."""
    with installation(engine) as updater:
        if options.no_cases:
            teach(updater, chosen)
        else:
            review(updater, arrive(updater, arriving, seed), set(chosen))
            print(*(line for line in refit(updater) if "Set aside" in line), end="", flush=True)
        return updater.registry.load_live()


def print_means(header, rows):
    """`rows` holds each draw's shares, by name."""
    means = {name: np.mean(draws, axis=0) for name, draws in rows.items()}
    means["Mean"] = np.mean(list(means.values()), axis=0)
    print_table(header, [[name, *percent(shares)] for name, shares in means.items()])


def new_source(engine, sets, options):
    """Twenty photos of each of a source's labels, and what they do to the other sources."""
    checks = [p for each in sets.values() for p in half_of(each, options.half) if is_check(p)]
    listed, limits = LabelPolicy().offered(SHIPPED.labels), list(MEASURES)[:4]
    rows = defaultdict(list)
    for name, arriving, measured in local_sets(sets, options.half):
        labels = sorted({photo.label for photo in arriving})
        others = [p for p in checks if crop_of(p.label) != crop_of(labels[0])]
        first = engine.measures(SHIPPED, measured, labels)["named_right"]
        before = engine.measures(SHIPPED, others, listed)
        for seed in range(options.draws):
            model = learned(engine, arriving, sample_each(arriving, 20, seed), options, seed)
            here = engine.measures(model, measured, labels)
            after = engine.measures(model, others, listed)
            shares = [here[key] for key in ("named_right", "named_wrong", "sick_called_healthy")]
            changes = [after[key] - before[key] for key in ["top1", *limits]]
            rows[name].append([first, *shares, *changes])
    header = ["Source", "Right before", "Right", "Wrong", "Sick called healthy", "Others: top-1"]
    print_means([*header, *map(MEASURES.get, limits)], rows)


def new_disease(engine, sets, options):
    """Eight photos of one unlisted disease of a listed crop, and no other lesson."""
    rows, crops = defaultdict(list), set(map(crop_of, SHIPPED.labels))
    for _, arriving, measured in local_sets(sets, options.half):
        unlisted = sorted({photo.label for photo in arriving} - set(SHIPPED.labels))
        for label, seed in product(unlisted, range(options.draws)):
            if crop_of(label) in crops and len(chosen := sample(arriving, label, 8, seed)) == 8:
                model = learned(engine, arriving, chosen, options, seed)
                first, spoke = engine.answers(model, measured)
                named = spoke & (first == label)
                own = np.array([photo.label == label for photo in measured])
                rows[label].append([named[own].mean(), named[~own].mean()])
    print_means(["Taught", "Named right", "The crop's other photos given it"], rows)


def is_check(photo):
    return not is_public(photo.source_info) and photo.source not in (
        "cotton",
        "mango",
        "not_plants",
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, nargs="+")
    parser.add_argument("--only", nargs="+", choices=TRIALS, default=TRIALS)
    parser.add_argument("--half", choices=["choose", "report"], default="report")
    parser.add_argument("--draws", type=int, default=DRAWS, help="For the first two trials.")
    parser.add_argument("--no-cases", action="store_true", help="There too: teach, with no cases.")
    parser.add_argument("--cache", type=Path, help="A file that keeps the embeddings between runs.")
    options = parser.parse_args()
    found = {s.source.name: s.photos for s in find_sets(options.photos)}
    tests = [p for photos in found.values() for p in photos if p.test and is_public(p.source_info)]
    with remembering(options.cache) as shared:
        for name in options.only:
            globals()[name](shared, found, options if name in TRIALS[:2] else tests)
