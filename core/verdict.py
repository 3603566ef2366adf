"""A verdict, and the rule that reaches one."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from core.heads import Thresholds
from core.labels import condition_of, crop_of
from core.linear import Floats

CANDIDATES = 3
PLAUSIBLE_CROP = 0.2  # the least probability at which a photo may be of the crop that is claimed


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
        scores = dict(zip(self.labels, probabilities.tolist(), strict=True))
        plausible = True
        if crop:
            fitting = [label for label in scores if crop_of(label) in (crop, None)]
            plausible = sum(scores[label] for label in fitting) >= PLAUSIBLE_CROP
            # The crop settles which plant it is, and nothing about the condition. Dividing by its
            # share instead would make the only label of a crop certain.
            conditions: defaultdict[str, float] = defaultdict(float)
            for label, score in scores.items():
                conditions[condition_of(label)] += score
            scores = {label: conditions[condition_of(label)] for label in fitting}
        ranked = sorted(scores, key=lambda label: -scores[label])[:CANDIDATES]
        reason = None
        if plant < self.thresholds.plant:
            reason = Reason.NOT_A_PLANT
        elif novelty > self.thresholds.novelty or not plausible:
            reason = Reason.UNFAMILIAR
        elif not scores[ranked[0]] >= self.thresholds.confidence:
            reason = Reason.UNSURE
        return Verdict(
            Kind.UNKNOWN if reason else Kind.DIAGNOSIS,
            self.model,
            reason,
            tuple(Candidate(label, round(scores[label], 4)) for label in ranked),
            round(float(novelty), 4),
        )
