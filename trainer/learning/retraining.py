"""The two jobs: the quick refit after experts' work, and scheduled retraining."""

import shutil
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from core.devices import with_cpu_fallback
from core.diagnosis.diagnoser import Diagnoser
from core.model.storage import Model, SourceInfo, load_model
from core.stats import Proportion
from data import jobs
from data.cases.stats import labels_given_since
from data.datasets.splits import make_split
from data.db.connection import get_state, set_state
from data.library.lessons import MIN_TAUGHT, Lesson, newest_id, still_needed
from data.registry import stored_embeddings
from trainer.evaluation import POOLED, evaluate
from trainer.learning.promotion import MIN_SHARED
from trainer.learning.reports import follow_up
from trainer.learning.updater import ModelUpdater
from trainer.training.disk_space import check_disk_space
from trainer.training.overrides import recipe_for

MIN_TRAINING = 8  # photos of a label, for the encoders to train on it
LOST_SHARE = 0.05  # of the enabled labels, which new encoders may lose for want of photos
IN_USE_S = 30 * 24 * 3600  # since a farmer last got a label, for it to count as in use
NEW_SHARE = 0.1  # of the library that must be new, too
TEST_PHOTOS = 2000  # at most, in the evaluation
CACHE_LIFE_S = 30 * 24 * 3600  # seconds after the last training


def refit(updater: ModelUpdater, *, folders: bool = False) -> list[str]:
    """The lines of its result; none if nothing was new."""
    upto = newest_id(updater.db)
    unlearned = updater.unlearn().lines  # before any embedding
    upgrade = updater.adopt_new_base()
    outcome = updater.refit(folders=folders)
    lines = unlearned + upgrade.lines + follow_up(updater, outcome, upto)
    if not folders and (outcome.refused or outcome.new_labels or upgrade.promoted):
        jobs.notify(updater.db, None, "\n".join(lines))
    return lines


def retrain(updater: ModelUpdater, new_photos: int, device: str) -> list[str]:
    """`new_photos` is how many the encoders wait for."""
    registry = updater.registry
    lines = refit(updater, folders=True)

    key = f"training:{registry.base_name}"
    state = get_state(updater.db, key, {"done": 0})
    model, everything = registry.load_live(), updater.usable(registry.live())
    # A run that was stopped goes on with the same photos, or its checkpoints would not fit.
    upto = state.get("begun") or max((lesson.id for lesson in everything), default=0)
    lessons = [x for x in everything if x.id <= upto and x.may_train]
    if obstacle := _obstacle(updater, model, lessons, state["done"], new_photos):
        set_state(updater.db, key, {"done": state["done"]})
        lines += [f"The encoders were not trained: {obstacle}"] if lines else []
    else:
        set_state(updater.db, key, state | {"begun": upto})
        lines += _train(updater, model, lessons, device)
        set_state(updater.db, key, {"done": upto})
    if lines:
        lines += _evaluate(updater, [lesson for lesson in everything if lesson.split == "test"])
    _tidy(updater)
    return lines


def _obstacle(
    updater: ModelUpdater, model: Model, lessons: Sequence[Lesson], done: int, new_photos: int
) -> str | None:
    trainable = _trainable(lessons)
    # A label with too few photos to train on can still be taught to the new heads.
    kept = trainable | ({x.label for x in lessons} - still_needed(lessons, ()).keys())
    enabled = updater.policy.offered(model.labels)
    lacking = [label for label in enabled if label not in kept]
    # New encoders lose a label that has no photos. That is accepted for a few that nobody gets.
    in_use = labels_given_since(updater.db, time.time() - IN_USE_S)
    if len(lacking) > max(1, LOST_SHARE * len(enabled)) or in_use.intersection(lacking):
        return (
            f"that needs {MIN_TAUGHT} photos of each enabled label in the library, and "
            f"{len(lacking)} lack them, such as {lacking[0]}."
        )
    new = sum(lesson.id > done for lesson in lessons)
    needed = max(new_photos, round(NEW_SHARE * len(lessons)))
    if new < needed:
        return f"that needs {needed} new photos, and there are {new}."
    judged = updater.live_results()
    validating = [x for x in lessons if x.split == "validation" and x.label in trainable]
    if len(trainable) < 2 or sum(x.photo_id in judged for x in validating) < MIN_SHARED:
        return (
            f"judging them needs two labels, and {MIN_SHARED} validation photos that the live "
            "model's encoders cannot have trained on."
        )
    return None


def _trainable(lessons: Sequence[Lesson]) -> set[str]:
    sides = {(lesson.label, lesson.split) for lesson in lessons}
    return {
        label
        for label, count in Counter(lesson.label for lesson in lessons).items()
        if count >= MIN_TRAINING and {(label, "train"), (label, "validation")} <= sides
    }


def _train(updater: ModelUpdater, live: Model, lessons: Sequence[Lesson], device: str) -> list[str]:
    from trainer.training.pipeline import train_split  # torch

    home, trainable = updater.home, _trainable(lessons)
    split = make_split([x.as_photo(home) for x in lessons if x.label in trainable])
    made = live.config
    recipe = recipe_for(made.recipe, made.architecture, made.settings)
    folder = home.cache / "candidate"
    shutil.rmtree(folder, ignore_errors=True)
    with home.lock("train"):
        check_disk_space(len(split.training), made.architecture.side, home.cache)
        engine = updater.embedding_cache.engine
        _, fallback = with_cpu_fallback(
            device, lambda name: train_split(split, recipe, folder, home.cache, name, engine)
        )
    note = f"Trained the encoders on {len(split.training)} photos of {len(trainable)} labels."
    outcome = updater.try_encoders(load_model(folder), note)
    shutil.rmtree(folder)
    return [fallback, *outcome.lines] if fallback else outcome.lines


def _evaluate(updater: ModelUpdater, tests: Sequence[Lesson]) -> list[str]:
    """Report the live model's metrics on the library's test photos, which decide nothing."""
    model, policy = updater.registry.load_live(), updater.policy
    labels, seen = policy.offered(model.labels), set(model.bank.photo_ids.tolist())
    chosen = [x for x in tests if x.label in labels and x.photo_id not in seen]
    photos = [
        replace(x.as_photo(updater.home), source_info=SourceInfo(POOLED))
        for x in sorted(chosen, key=lambda x: x.digest)[:TEST_PHOTOS]
    ]
    if not photos:
        return []
    diagnoser = Diagnoser(model, updater.embedding_cache.engine(model), policy)
    if not (metrics := evaluate(diagnoser, photos)["known"].get(POOLED)):
        return []
    top1, diagnosed, right = (
        Proportion(**metrics[key]) for key in ("top1", "diagnosed", "right_among_diagnosed")
    )
    return [
        f"The live model on {metrics['photos']} test photos: top-1 {top1}, diagnosed {diagnosed}, "
        f"of those right {right}."
    ]


def _tidy(updater: ModelUpdater) -> None:
    """Drop the embeddings of encoders that are gone, and training's cache once it is stale."""
    db, home = updater.db, updater.home
    updater.embedding_cache.keep_only(
        [updater.registry.load_live().fingerprint, *stored_embeddings.encoders_in_use(db)]
    )
    checkpoints = [path.stat().st_mtime for path in home.cache.glob("*/*")]
    if (
        checkpoints
        and time.time() - max(checkpoints) > CACHE_LIFE_S
        and not home.is_running("train")
    ):
        shutil.rmtree(home.cache)
