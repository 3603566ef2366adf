"""A fresh installation to which a photo set comes as farmers' cases, for the learning trials."""

import contextlib
import random
import tempfile
from functools import cache
from pathlib import Path

import numpy as np

from benchmarks.embeddings import SHIPPED
from bot import use_cases
from core.diagnosis.diagnoser import Diagnoser
from core.engines.embedding import PreparedPhoto
from core.engines.select import open_engine
from core.labels import crop_of
from core.photo.decode import decode, read
from data.cases import reviews
from data.cases.reviews import Finding, FindingKind, Reviewer
from data.cases.store import DiagnosisResult, Origin, keep_file
from data.datasets.manifest import is_public
from data.db.connection import open_database, transaction
from data.home import Home
from data.labels.store import register_labels
from data.registry.versions import ModelRegistry
from trainer.evaluation import half_of
from trainer.learning.updater import ModelUpdater

EXPERT = Reviewer(1, "benchmark")


@contextlib.contextmanager
def installation(engine):
    def engine_for(model):
        return engine if model.fingerprint == SHIPPED.fingerprint else open_engine(model)

    with tempfile.TemporaryDirectory() as folder, open_database(home := Home(Path(folder))) as db:
        yield ModelUpdater(ModelRegistry(db, home, "default"), engine_for)


def local_sets(sets, half):
    """For each set that no model may train on: photos to teach from, and others to measure on.

    To choose settings, both come from the `choose` half. To report, the `report` half measures.
    """
    for name, photos in sets.items():
        crops = {crop_of(photo.label) for photo in photos}
        if not is_public(photos[0].source_info) and len(crops - {None, "other", "pest"}) == 1:
            first, second = half_of(photos, "choose"), half_of(photos, "report")
            if half == "choose":
                first, second = half_of(first, "choose"), half_of(first, "report")
            if name != "mango" and len({photo.label for photo in first}) > 1:
                yield name, first, second


def sample(photos, label, count, seed=0):
    mine = [photo for photo in photos if photo.label == label]
    return [mine[at] for at in np.random.default_rng(seed).permutation(len(mine))[:count]]


def sample_each(photos, count, seed=0):
    """Up to `count` photos of each label."""
    labels = sorted({photo.label for photo in photos})
    return [photo for label in labels for photo in sample(photos, label, count, seed)]


@cache
def _prepared(path):
    return PreparedPhoto.of(decode(read(path)), SHIPPED.config.architecture.side)


def verdicts(diagnoser, photos):
    """Each photo's verdict and prediction."""
    for prediction in diagnoser.predict([_prepared(photo.path) for photo in photos]):
        yield prediction.verdict(diagnoser.model.name, diagnoser.label_policy), prediction


def arrive(updater, photos, seed=0):
    """Send the photos in a random order, each group as one farmer. Returns them by case number.

    They are stored as they came, so that a refit finds their embeddings in the cache.
    """
    random.seed(seed)  # for the spot checks too
    photos, cases, farmers = random.sample(photos, len(photos)), {}, {}
    diagnoser = Diagnoser(SHIPPED, updater.embedding_cache.engine(SHIPPED))
    register_labels(updater.db, [*SHIPPED.labels, *(photo.label for photo in photos)])
    for photo, (verdict, prediction) in zip(photos, verdicts(diagnoser, photos), strict=True):
        file = keep_file(updater.home, read(photo.path), ".jpg")
        result = DiagnosisResult(verdict, SHIPPED.checksum, file, prediction)
        farmer = farmers.setdefault(photo.group or photo.path, 1000 + len(farmers))
        origin, policy = Origin(farmer, farmer), diagnoser.label_policy
        [case] = use_cases.submit_photos(updater.db, [result], policy, origin)
        cases[case.id] = photo
    return cases


def review(updater, cases, chosen):
    """Give the cases of the `chosen` photos their true labels."""
    with transaction(updater.db):
        for number, photo in cases.items():
            if photo in chosen:
                reviews.record(updater.db, number, EXPERT, Finding(FindingKind.LABEL, photo.label))
