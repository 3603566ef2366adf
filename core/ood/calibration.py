"""Temperatures and thresholds. Feed these only photos that nothing was trained on."""

import numpy as np
from numpy.typing import NDArray

from core.linear import Floats, Indices, log_softmax

MIN_CONFIDENCE = 0.5  # never name what is more likely wrong than right
NEVER = 1.01  # a confidence that no photo reaches


def fit_temperature(logits: Floats, targets: Indices) -> float:
    """The T at which softmax(z / T) gives the true labels their highest likelihood."""
    grid = np.geomspace(0.25, 8, 101)
    rows = np.arange(len(targets))
    return float(max(grid, key=lambda t: log_softmax(logits / t)[rows, targets].sum()))


def confidence_threshold(confidence: Floats, right: NDArray[np.bool_], precision: float) -> float:
    """The lowest confidence from which upwards at least `precision` of the answers are right."""
    order = np.argsort(-confidence, kind="stable")
    ranked = confidence[order]
    running = np.cumsum(right[order]) / np.arange(1, len(order) + 1)
    last_of_tie = np.diff(ranked, append=-1.0) < 0
    enough = np.flatnonzero((running >= precision) & last_of_tie)
    if not len(enough):
        return NEVER
    if enough[-1] == len(order) - 1:
        return MIN_CONFIDENCE
    return max(MIN_CONFIDENCE, float(ranked[enough[-1]]))


def calibration_error(confidence: Floats, right: NDArray[np.bool_], bins: int = 15) -> float:
    """Expected calibration error: the mean gap between confidence and accuracy, in equal bins."""
    index = np.minimum((confidence * bins).astype(int), bins - 1)
    return float(np.abs(np.bincount(index, confidence - right)).sum() / len(right))
