"""From embeddings to class probabilities and novelty, in NumPy."""

from dataclasses import dataclass

import numpy as np

from core.linear import Floats, softmax, unit
from core.memory import Embeddings
from core.ood.distance import neighbour_distance
from core.ood.scores import SCORES

NEIGHBOURS = 3


@dataclass(frozen=True)
class LinearHead:
    centre: Floats  # (width,)
    weight: Floats  # (width, classes)

    def features(self, embeddings: Floats) -> Floats:
        return unit(embeddings - self.centre)

    def logits(self, embeddings: Floats) -> Floats:
        return self.features(embeddings) @ self.weight


@dataclass(frozen=True)
class Thresholds:
    """Set on validation photos. A diagnosis passes all three."""

    plant: float  # at least
    novelty: float  # at most
    confidence: float  # at least


@dataclass(frozen=True)
class Evidence:
    """The heads' raw outputs, before calibration."""

    logits: Floats  # (photos, classes), of both networks together
    signals: Floats  # (photos, 2): the ViT's logit score, the ConvNeXt's distance to the memory


class Scorer:
    def __init__(
        self, convnext: LinearHead, vit: LinearHead, memory: Embeddings, score: str
    ) -> None:
        self.convnext, self.vit, self.score = convnext, vit, score
        self._remembered = convnext.features(memory.convnext)

    def evidence(self, embeddings: Embeddings) -> Evidence:
        vit_logits = self.vit.logits(embeddings.vit)
        logits = (self.convnext.logits(embeddings.convnext) + vit_logits) / 2
        features = self.convnext.features(embeddings.convnext)
        distance = neighbour_distance(features, self._remembered, NEIGHBOURS)
        signals = np.stack([SCORES[self.score](vit_logits), distance], axis=1)
        return Evidence(logits.astype(np.float64), signals)


@dataclass(frozen=True)
class Calibration:
    temperature: float
    signal_weights: Floats  # (2,): they put the novelty signals on one scale
    reference: Floats  # the validation photos' weighted signals, sorted

    def probabilities(self, evidence: Evidence) -> Floats:
        return softmax(evidence.logits / self.temperature)

    def novelty(self, evidence: Evidence) -> Floats:
        """From 0 to 1: the share of validation photos that looked more familiar."""
        ranks = np.linspace(0, 1, len(self.reference))
        return np.interp(evidence.signals @ self.signal_weights, self.reference, ranks)


@dataclass(frozen=True)
class Heads:
    scorer: Scorer
    calibration: Calibration
    thresholds: Thresholds
