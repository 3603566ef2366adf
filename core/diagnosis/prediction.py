"""A photo's prediction, and the rules that turn it into a verdict, with or without a crop."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from core.diagnosis.highlight import Highlight
from core.diagnosis.label_policy import LabelPolicy
from core.diagnosis.verdict import Candidate, GateTest, UnknownReason, Verdict, VerdictKind
from core.labels import HEALTHY, condition_of, crop_of, is_healthy, is_nameless
from core.photo.quality import QualityIssue

CANDIDATES = 3
PLAUSIBLE_CROP = 0.2  # the least probability at which a photo may be of the crop that is claimed
POSSIBLE_CROP = 0.05  # the same, where the crop was all that was in doubt
SURE_CROP = 0.9  # the least at which an unsure verdict names the crop


@dataclass(frozen=True)
class PhotoEmbedding:
    """What the encoders made of one photo, packed for storage by `core.diagnosis.similarity`."""

    fingerprint: str  # of those encoders
    vector: bytes  # short, for comparing photos with each other
    tensors: bytes  # whole, for the heads of a later model


@dataclass(frozen=True)
class Prediction:
    """A photo's label probabilities and gate result, before anyone names its crop."""

    probabilities: dict[str, float]  # each label's probability
    novelty: float
    min_confidence: float  # the confidence that a diagnosis needs
    rejection: UnknownReason | None = None  # what stops the photo
    defect: QualityIssue | None = None
    blocked_labels: tuple[str, ...] = ()  # labels that the photo may not get; see `core.ood.gate`
    highlight: Highlight | None = field(default=None, compare=False)  # of `leading_label`
    embedding: PhotoEmbedding | None = field(default=None, compare=False, repr=False)

    def scores(self, policy: LabelPolicy, crop: str | None = None) -> dict[str, float]:
        """The confidence in each label that may be given, the best first."""
        everything = _summed(self.probabilities, policy.name)
        # What is out of scope keeps its probability, so that its photos get no other label's name.
        scores = {label: score for label, score in everything.items() if policy.offers(label)}
        if crop:
            # The crop settles which plant it is, and nothing about the condition. Dividing by the
            # crop's probability instead would make the only label of a crop certain.
            # Healthy and blocked labels are left out of the sum over crops.
            summable = {
                label: probability
                for label, probability in self.probabilities.items()
                if label not in self.blocked_labels and condition_of(policy.name(label)) != HEALTHY
            }
            conditions = _summed(_summed(summable, policy.name), condition_of)
            scores = {
                label: max(score, conditions.get(condition_of(label), 0))
                for label, score in scores.items()
                if crop_of(label) in (crop, None)
            }
        return dict(sorted(scores.items(), key=lambda pair: -pair[1]))

    def leading_label(self, policy: LabelPolicy) -> str:
        """The model's likeliest label of the likeliest condition, which any diagnosis has."""
        today = {label: condition_of(policy.name(label)) for label in self.probabilities}
        conditions = _summed(self.probabilities, today.__getitem__)
        return max(today, key=lambda label: (conditions[today[label]], self.probabilities[label]))

    def verdict(self, model: str, policy: LabelPolicy, crop: str | None = None) -> Verdict:
        """A known `crop` narrows the candidates, but opens no gate."""
        scores = self.scores(policy, crop)
        failed = self._failed_test(policy, scores, crop)
        is_unsure = failed is GateTest.CONFIDENCE
        reason = UnknownReason.UNSURE if is_unsure else UnknownReason.UNFAMILIAR
        sure_crop, sure_condition = (
            self._sure_parts(scores) if is_unsure and not crop else 2 * [None]
        )
        return Verdict(
            VerdictKind.UNKNOWN if failed else VerdictKind.DIAGNOSIS,
            model,
            (self.rejection or reason) if failed else None,
            tuple(Candidate(label, round(scores[label], 4)) for label in list(scores)[:CANDIDATES]),
            round(self.novelty, 4),
            self.defect,
            sure_crop,
            sure_condition,
            failed,
        )

    def _failed_test(
        self, policy: LabelPolicy, scores: dict[str, float], crop: str | None
    ) -> GateTest | None:
        """The first of the gate's tests that the photo fails."""
        if self.rejection:
            is_poor = self.rejection is UnknownReason.POOR_PHOTO
            return GateTest.QUALITY if is_poor else GateTest.NOVELTY
        everything = _summed(self.probabilities, policy.name)
        likeliest = max(everything, key=everything.__getitem__)
        if is_nameless(likeliest):
            return GateTest.UNLISTED
        if crop:
            asked = self.verdict("", policy).sure_condition
            answers = any(
                condition_of(label) == asked and everything[label] >= POSSIBLE_CROP
                for label in scores
            )
            plausible = answers or sum(everything[label] for label in scores) >= PLAUSIBLE_CROP
        else:
            plausible = likeliest in scores
        if not plausible:
            return GateTest.CROP
        best = next(iter(scores))
        merged = [label for label in self.probabilities if policy.name(label) == best]
        if max(merged, key=self.probabilities.__getitem__) in self.blocked_labels:
            return GateTest.HEALTH if is_healthy(best) else GateTest.EVIDENCE
        return None if scores[best] >= self.min_confidence else GateTest.CONFIDENCE

    def _sure_parts(self, scores: dict[str, float]) -> tuple[str | None, str | None]:
        """Never "healthy" without its crop: of some crops the model knows no disease."""
        best = next(iter(scores))
        crop, condition = crop_of(best), condition_of(best)
        if _summed(scores, lambda label: crop_of(label) or "").get(crop or "", 0) >= SURE_CROP:
            return crop, None
        is_sure = _summed(scores, condition_of)[condition] >= self.min_confidence
        return None, condition if is_sure and condition != HEALTHY else None


def _summed(probabilities: Mapping[str, float], group: Callable[[str], str]) -> dict[str, float]:
    sums: defaultdict[str, float] = defaultdict(float)
    for label, probability in probabilities.items():
        sums[group(label)] += probability
    return sums
