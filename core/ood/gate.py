"""The open-set gate: the tests that a photo must pass before it may be named.

A photo is stopped by the first of these that it fails, and its case records which:

    quality     It is not too small, dark or blurred (`core.photo.quality`).
    novelty     The ViT finds it no stranger than nearly all validation photos.
    unlisted    Its likeliest class is a label, and not a weed or an unlisted condition.
    crop        That label's crop is grown here, and is the one that the farmer named.
    evidence    The fewer photos and sources a label has, the more the photo must show: a
                similarity to the label's own photos, and a probability of its condition.
    health      "Healthy" needs a very high probability of health, and a green plant.
    confidence  The label's probability reaches the threshold.

The gate settles novelty, and which labels the evidence and health tests block. The rest depends on
the crop, which a farmer may name later, and runs in `core.diagnosis.prediction`.
"""

from dataclasses import dataclass

import numpy as np

from core.arrays import Floats
from core.classifier.classifier import Classifier, Scores
from core.diagnosis.prediction import Prediction
from core.diagnosis.verdict import UnknownReason
from core.labels import is_healthy


@dataclass(frozen=True)
class Thresholds:
    """The thresholds that all labels share. `core.classifier.heads` sets them."""

    novelty: float  # at most, as a share of the validation photos that look more familiar
    plant: float  # below this, a photo that fails the novelty test is "not a plant"
    confidence: float  # at least


@dataclass(frozen=True)
class Gate:
    """Applies the thresholds to the classifier's scores."""

    thresholds: Thresholds
    reference: Floats  # the validation photos' novelty scores, sorted
    min_condition: Floats  # for each output: the least probability of its condition
    min_green: Floats  # for each output: the least greenness; 0 unless it is healthy

    def predictions(self, scores: Scores, classifier: Classifier) -> list[Prediction]:
        limits, names = self.thresholds, np.array(classifier.outputs)
        novelty = np.interp(scores.novelty, self.reference, np.linspace(0, 1, len(self.reference)))
        is_local = scores.taught_share[:, None] > 0.5
        confidence = np.maximum(is_local * scores.local_confidence[:, None], limits.confidence)

        healthy = np.array([is_healthy(name) for name in names])
        # A disease that cannot reach the confidence threshold on any crop is left to that test.
        contends = scores.probabilities @ classifier.same_condition >= confidence
        unproven = (scores.condition < self.min_condition) & (healthy | (contends & ~is_local))
        blocked = unproven | ~scores.supported | (scores.green[:, None] < self.min_green)
        return [
            Prediction(
                dict(zip(classifier.outputs, scores.probabilities[row].tolist(), strict=True)),
                float(novelty[row]),
                float(confidence[row, 0]),
                self._rejection(novelty[row], scores.plant[row]),
                blocked_labels=tuple(names[blocked[row]].tolist()),
            )
            for row in range(len(novelty))
        ]

    def _rejection(self, novelty: float, plant: float) -> UnknownReason | None:
        if novelty <= self.thresholds.novelty:
            return None
        is_plant = plant >= self.thresholds.plant
        return UnknownReason.UNFAMILIAR if is_plant else UnknownReason.NOT_A_PLANT
