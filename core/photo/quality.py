"""The quality check: whether a photo is too small, dark or blurred to show a symptom."""

from enum import StrEnum

import numpy as np

from core.photo.decode import Pixels

DARKEST = 50  # of 255, for the brightest hundredth
SOFTEST = 0.07  # of the contrast, for the sharpest hundredth


class QualityIssue(StrEnum):
    """What makes a photo too poor to diagnose."""

    TINY = "tiny"
    DARK = "dark"
    BLURRED = "blurred"


def quality_issue(size: tuple[int, int], pixels: Pixels) -> QualityIssue | None:
    """Judged on what the networks see, and on its best part: a soft background is no defect."""
    if min(size) < len(pixels) // 4:
        return QualityIssue.TINY
    planes = np.moveaxis(pixels, 2, 0).astype(np.int16, order="C")  # ten times as quick to reduce
    if np.quantile(planes.max(axis=0), 0.99) < DARKEST:
        return QualityIssue.DARK
    grey = planes.sum(axis=0, dtype=np.int16)
    laplacian = np.diff(grey, 2, axis=0)[:, 1:-1] + np.diff(grey, 2, axis=1)[1:-1]
    contrast = np.ptp(np.quantile(grey, [0.01, 0.99]))
    return (
        QualityIssue.BLURRED if np.quantile(np.abs(laplacian), 0.99) < SOFTEST * contrast else None
    )
