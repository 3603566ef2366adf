"""Heads and thresholds from a memory alone, in seconds."""

from dataclasses import dataclass

import numpy as np

from core.heads import Calibration, Evidence, Heads, LinearHead, Scorer, Thresholds
from core.linear import Floats, Indices, fit_linear, unit
from core.memory import Memory
from core.ood.calibration import confidence_threshold, fit_temperature

FOLDS = 3
MIN_GROUP = 50  # validation photos, for a source to set a threshold of its own
PLANTS_KEPT = 0.995  # share of validation photos above the threshold for "not a plant"


@dataclass(frozen=True)
class GateTargets:
    """What the thresholds must achieve on validation photos: in all, and in each large source.

    Pooled alone, easy laboratory photos would hide the mistakes on field photos.
    """

    score: str = "energy"  # one of core.ood.scores.SCORES
    familiar: float = 0.85  # share of known photos that pass the novelty gate
    precision: float = 0.90  # share of diagnoses that are right


def fit_heads(memory: Memory, classes: int, targets: GateTargets) -> tuple[Heads, Evidence]:
    """The heads, and their cross-validated evidence on the validation photos.

    The heads learn from every photo in the memory. Calibration therefore scores each validation
    photo with heads that were fitted without it.
    """
    held_out = np.flatnonzero(memory.held_out)
    evidence = Evidence(np.empty((len(held_out), classes)), np.empty((len(held_out), 2)))
    everything = np.arange(len(memory.targets))
    for fold in range(min(FOLDS, len(held_out))):
        rows = held_out[fold::FOLDS]
        scorer = _fit_scorer(memory, np.delete(everything, rows), classes, targets.score)
        part = scorer.evidence(memory.embeddings[rows])
        evidence.logits[fold::FOLDS], evidence.signals[fold::FOLDS] = part.logits, part.signals

    weights = 1 / evidence.signals.std(axis=0).clip(1e-9)
    temperature = fit_temperature(evidence.logits, memory.targets[held_out])
    calibration = Calibration(temperature, weights, np.sort(evidence.signals @ weights))
    thresholds = _thresholds(memory, calibration, evidence, targets)
    scorer = _fit_scorer(memory, everything, classes, targets.score)
    return Heads(scorer, calibration, thresholds), evidence


def _fit_scorer(memory: Memory, rows: Indices, classes: int, score: str) -> Scorer:
    def fit(embeddings: Floats) -> LinearHead:
        centre = embeddings.mean(axis=0)
        return LinearHead(
            centre, fit_linear(unit(embeddings - centre), memory.targets[rows], classes)
        )

    known = memory.embeddings[rows]
    return Scorer(fit(known.convnext), fit(known.vit), known, score)


def _thresholds(
    memory: Memory, calibration: Calibration, evidence: Evidence, targets: GateTargets
) -> Thresholds:
    sources, plant = memory.sources[memory.held_out], memory.embeddings.plant[memory.held_out]
    groups = [sources == s for s in np.unique(sources) if (sources == s).sum() >= MIN_GROUP]
    groups.append(np.ones(len(sources), dtype=bool))

    novelty, probabilities = calibration.novelty(evidence), calibration.probabilities(evidence)
    min_plant = float(np.quantile(plant, 1 - PLANTS_KEPT))
    max_novelty = max(float(np.quantile(novelty[group], targets.familiar)) for group in groups)
    passed = (plant >= min_plant) & (novelty <= max_novelty)
    confidence = probabilities.max(axis=1)
    right = probabilities.argmax(axis=1) == memory.targets[memory.held_out]
    min_confidence = max(
        confidence_threshold(confidence[group & passed], right[group & passed], targets.precision)
        for group in groups
    )
    return Thresholds(min_plant, max_novelty, min_confidence)
