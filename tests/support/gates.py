"""A gate over scores that a test states outright."""

import numpy as np

from core.classifier.classifier import Classifier, Scores
from core.labels import is_healthy
from core.ood.gate import Gate, Thresholds


def predict(probabilities, outputs, confidence=0.8, health=0.95, **changes):
    """Novelty may be 0.9, a disease needs a condition of 0.7, and "healthy" a greenness of 0.5."""
    classifier, healthy = Classifier(outputs, [], [], None, None, None), [*map(is_healthy, outputs)]
    minima = np.where(healthy, health, 0.7), np.where(healthy, 0.5, 0)
    gate = Gate(Thresholds(0.9, 0.1, confidence), np.array([0, 1]), *minima)
    row = {"probabilities": probabilities, "condition": probabilities @ classifier.same_condition}
    row |= {"local_confidence": 0, "closest": 0}
    row |= {"supported": [True], "taught_share": 0, "novelty": 0, "plant": 1, "green": 1} | changes
    return gate.predictions(Scores(**{k: np.array([v]) for k, v in row.items()}), classifier)[0]
