"""A verdict, and the rule that reaches one."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

import numpy as np

from core.heads import Thresholds
from core.labels import crop_of
from core.linear import Floats

CANDIDATES = 3


class Kind(StrEnum):
    DIAGNOSIS = "diagnosis"
    UNKNOWN = "unknown"
    ERROR = "error"


class Reason(StrEnum):
    """Why a verdict is unknown."""

    NOT_A_PLANT = "not-a-plant"
    UNFAMILIAR = "unfamiliar"
    UNSURE = "unsure"
    POOR_PHOTO = "poor-photo"


@dataclass(frozen=True)
class Candidate:
    label: str
    confidence: float


@dataclass(frozen=True)
class Verdict:
    kind: Kind
    model: str
    reason: str | None = None  # a `Reason`, or an error's cause
    candidates: tuple[Candidate, ...] = ()  # the best first
    novelty: float | None = None

    @property
    def label(self) -> str | None:
        return self.candidates[0].label if self.kind is Kind.DIAGNOSIS else None

    @property
    def confidence(self) -> float | None:
        return self.candidates[0].confidence if self.candidates else None

    def to_json(self, photo: str) -> dict[str, Any]:
        """The public shape, of `leafwise diagnose --json` and of the HTTP API."""
        return {
            "photo": photo,
            "verdict": self.kind.value,
            "label": self.label,
            "confidence": self.confidence,
            "reason": self.reason,
            "candidates": [vars(candidate) for candidate in self.candidates],
            "novelty": self.novelty,
            "model": self.model,
        }


@dataclass(frozen=True)
class Judge:
    model: str
    labels: Sequence[str]
    thresholds: Thresholds

    def decide(
        self, probabilities: Floats, novelty: float, plant: float, crop: str | None = None
    ) -> Verdict:
        """One photo's verdict. A known `crop` narrows the candidates, but opens no gate."""
        fitting = np.array(
            [crop is None or crop_of(label) in (crop, None) for label in self.labels]
        )
        share = probabilities[fitting].sum()
        ranked = sorted(np.flatnonzero(fitting).tolist(), key=lambda index: -probabilities[index])
        # When the photo looks like another crop, dividing by the small remainder would turn the
        # least bad label into a confident one.
        plausible = share >= 0.5
        scaled = probabilities / share if plausible else probabilities
        reason = None
        if plant < self.thresholds.plant:
            reason = Reason.NOT_A_PLANT
        elif novelty > self.thresholds.novelty or not plausible:
            reason = Reason.UNFAMILIAR
        elif not scaled[ranked[0]] >= self.thresholds.confidence:
            reason = Reason.UNSURE
        return Verdict(
            Kind.UNKNOWN if reason else Kind.DIAGNOSIS,
            self.model,
            reason,
            tuple(
                Candidate(self.labels[i], round(float(scaled[i]), 4)) for i in ranked[:CANDIDATES]
            ),
            round(float(novelty), 4),
        )
