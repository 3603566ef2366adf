"""Each label's own thresholds, which follow from how much evidence there is for it."""

import numpy as np

from core.arrays import Floats, Indices
from core.classifier.classifier import Classifier
from core.classifier.prototypes import Prototypes
from core.classifier.settings import HeadSettings
from core.labels import crop_of, is_healthy
from core.model.embeddings import EmbeddingBank

TRAINED_PHOTOS = 16  # from this many, the encoders have learned a label well enough to be trusted
FEW_PHOTOS, MIN_FOR_FEW = 4, 0.8  # fewer give no quantile, so only near-copies match
EASING = 0.2
BACKGROUND_CASES = 30  # that look like the lessons, before they show what else the cameras see
GREEN_QUANTILE = 0.2  # of a healthy label's own photos may fail its minimum greenness
RIVAL_PHOTOS = 3  # of another label, before it counts as shown through the same camera


def fit_min_similarity(
    prototypes: Prototypes,
    bank: EmbeddingBank,
    own: Floats,
    labels: list[str],
    settings: HeadSettings,
    cases: Indices,
) -> Floats:
    """The minimum similarity of each prototype that rests on little evidence; -1 for the rest.

    Photos of one label from one camera teach the camera's look along with the disease. So such a
    prototype counts only for photos that are about as similar to it as its own, until the crop's
    other labels have photos from that source too. `own` is each photo's cross-validated similarity.
    A taught prototype needs no minimum once the local head has enough `cases` with that look.

    minimum = quantile(own) · (1 - EASING · share of the crop's other labels in this source)
    """
    crops = np.array([crop_of(labels[target]) or "" for target in prototypes.targets])
    trained = np.bincount(prototypes.targets, prototypes.counts * ~prototypes.taught)
    thin = trained[prototypes.targets] < TRAINED_PHOTOS
    thin[prototypes.taught] = cases < BACKGROUND_CASES
    minima = np.full(len(crops), -1.0)
    for at in np.flatnonzero(thin):
        target, source = prototypes.targets[at], prototypes.sources[at]
        rivals = (crops == crops[at]) & (prototypes.targets != target)
        enough = prototypes.counts >= min(RIVAL_PHOTOS, prototypes.counts[at])
        beside = set(prototypes.targets[rivals & enough & (prototypes.sources == source)])
        # A crop's only label has no rival whose photos it could take, so it gets the most easing.
        opposed = len(beside) / len(set(prototypes.targets[rivals])) if rivals.any() else 1
        mine = (bank.targets == target) & (bank.sources == source)
        values = own[mine & (bank.taught == prototypes.taught[at]) & ~np.isnan(own)]
        if opposed < 1 or not rivals.any():
            few = len(values) < FEW_PHOTOS
            level = MIN_FOR_FEW if few else np.quantile(values, settings.own_quantile)
            minima[at] = level * (1 - EASING * opposed)
    return minima


def fit_min_condition(classifier: Classifier) -> Floats:
    """For each output: min_condition / sqrt(its sources), or min_health if it is healthy."""
    known, settings, outputs = classifier.prototypes, classifier.settings, classifier.outputs
    counted = ~known.taught & (known.counts >= TRAINED_PHOTOS)
    sources = np.bincount(known.targets, counted, len(outputs)).clip(1)
    healthy = [is_healthy(name) for name in outputs]
    return np.where(healthy, settings.min_health, settings.min_condition / np.sqrt(sources))


def fit_min_green(classifier: Classifier, bank: EmbeddingBank) -> Floats:
    """For each output. Some healthy plants are not green, such as ripe cocoa pods."""
    minima = np.zeros(len(classifier.outputs))
    for target, label in enumerate(classifier.labels):
        if is_healthy(label):
            mine = bank.targets == target
            trained = mine & ~bank.taught  # lessons must not loosen it for every other farm
            green = bank.embeddings.green[trained if trained.any() else mine]
            own = np.quantile(green, GREEN_QUANTILE)
            minima[target] = min(classifier.settings.min_green, own)
    return minima
