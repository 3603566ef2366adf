"""The promotion check: whether a candidate may replace the live model.

A model's held-out results say how it answered each photo that neither its encoders nor, by
cross-validation, its heads had learned from. Two models are compared on the photos that both have
results for. So a batch's own photos, whose labels are in question, never count in its favour.
"""

import json
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from scipy.stats import binom

from core.classifier.heads import Fit
from core.diagnosis.label_policy import LabelPolicy
from core.diagnosis.verdict import Verdict
from core.labels import condition_of, crop_of
from core.model.embeddings import Embeddings
from core.model.storage import FORMAT

SIGNIFICANCE = 0.05
MIN_SHARED = 20  # photos, for a comparison to mean anything
MIN_RECALL = 0.25  # of a new label's or a large batch's photos, cross-validated
CONTRADICTED, CONTRADICTED_SHARE = 3, 0.25  # of a batch's photos, both at least


class HeldOutResult(NamedTuple):
    """How a model answered one photo that it had not learned from."""

    label: str  # empty for a picture of no plant
    first: str
    diagnosed: bool
    # With its label left out of the heads, it got no other condition's name. Powdery mildew of
    # an unlisted crop that is called powdery mildew of another misleads no treatment.
    refused: bool
    # False for a taught photo, which enters its label's own test but not the pooled measures.
    pooled: bool = True


HeldOutResults = dict[int, HeldOutResult]  # by photo id
Pairs = list[tuple[HeldOutResult, HeldOutResult]]  # the earlier model's, then the candidate's


class Measure(NamedTuple):
    """One thing on which a candidate is compared with earlier models."""

    name: str
    passes: Callable[[HeldOutResult], bool]
    allowance: float  # the share of photos that may be lost
    of_plants: bool = True


ACCURACY = Measure("accuracy", lambda m: m.first == m.label, 0.01)
REFUSAL = Measure("refusing unknown labels", lambda m: m.refused, 0.01)
MEASURES = (
    ACCURACY,
    REFUSAL,
    # Or a model that answers "unknown" to everything would pass.
    Measure("right diagnoses", lambda m: m.diagnosed and m.first == m.label, 0.05),
    Measure("refusing what is no plant", lambda m: m.refused, 0.01, of_plants=False),
)


def held_out_results(fit: Fit, labels: list[str], negatives: Embeddings) -> HeldOutResults:
    """How the heads answer their out-of-sample photos, and generated pictures of no plant."""
    policy, results, outputs = LabelPolicy(), {}, fit.heads.classifier.outputs
    for index, prediction in enumerate(fit.heads.predict(negatives), 1):
        named = bool(prediction.verdict("", policy).label)
        results[-index] = HeldOutResult("", "", named, not named)
    for row, (listed, prediction) in enumerate(zip(fit.verdicts, fit.unlisted, strict=True)):
        unlisted = prediction.verdict("", policy)
        label, photo = labels[fit.rows.targets[row]], int(fit.rows.photo_ids[row])
        refused = condition_of(unlisted.label or label) == condition_of(label)
        if policy.offers(label) and (photo not in results or fit.rows.held_out[row]):
            # How sure the local head is of a lesson moves with the farmers' cases, for which no
            # batch is to blame. So a lesson is asked only which label it is closest to.
            pooled = bool(fit.rows.held_out[row])
            first = listed.candidates[0].label if pooled else outputs[fit.closest[row]]
            results[photo] = HeldOutResult(label, first, bool(listed.label), refused, pooled)
    return results


def dump_results(results: HeldOutResults, policy: LabelPolicy) -> str:
    return json.dumps({"format": FORMAT, "renames": policy.renames, "marks": results})


def load_results(text: str | None, policy: LabelPolicy) -> HeldOutResults:
    """Empty if they are not comparable: the heads' format or the labels' names have changed."""
    stored = json.loads(text or "{}")
    is_current = (stored.get("format"), stored.get("renames")) == (FORMAT, policy.renames)
    results = stored["marks"] if is_current else {}
    return {
        int(photo): HeldOutResult(*row)
        for photo, row in results.items()
        if row[0] not in policy.retired
    }


def rejection_reason(
    candidate: HeldOutResults,
    live: HeldOutResults,
    champions: dict[int, HeldOutResults],
    *,
    new_encoders: bool = False,
) -> str | None:
    """Why the candidate may not serve. `champions` are the best earlier models, by number.

    New encoders move every label's results by chance, so for them the labels' tests share one
    significance level (Bonferroni). A refit moves only the labels that its lessons touch.
    """
    pairs = _pairs(live, candidate)
    if (shared := sum(bool(old.label) for old, _ in pairs)) < min(MIN_SHARED, _plants(live)):
        return f"Only {shared} held-out photos are common to both models; {MIN_SHARED} are needed."
    for measure in MEASURES:
        if loss := _loss_beyond_allowance(measure, pairs):
            return f"It loses {loss} against the live model."
        # What the live model has lost already is not the candidate's doing.
        for number, results in champions.items() if _lost(measure, pairs)[0] > 0 else ():
            if loss := _loss_beyond_allowance(measure, _pairs(results, candidate)):
                return f"It loses {loss} against model {number}, the best so far."
    net = _net(pairs)
    level = SIGNIFICANCE / (len(net) if new_encoders and net else 1)
    regressed = _regressed_labels(pairs, level)
    for results in champions.values():
        since_best = _regressed_labels(_pairs(results, candidate), level)
        regressed |= {label: how for label, how in since_best.items() if net[label] > 0}
    return next((f"It drops on {label}: {how}." for label, how in regressed.items()), None)


def champions_after(
    number: int, candidate: HeldOutResults, champions: Sequence[tuple[int, HeldOutResults]]
) -> list[int]:
    """The best model so far at accuracy, and the best at refusal."""
    best = []
    for measure, (holder, results) in zip(
        (ACCURACY, REFUSAL), (champions[0], champions[-1]), strict=True
    ):
        lost, total = _lost(measure, _pairs(results, candidate))
        best.append(holder if lost > 0 and total >= MIN_SHARED else number)
    return best


def unlearnable(candidate: HeldOutResults, labels: Sequence[str]) -> dict[str, str]:
    """Which of these new labels fail cross-validation, and how."""
    failed = {}
    for label in labels:
        firsts = Counter(m.first for m in candidate.values() if m.label == label)
        if firsts[label] < MIN_RECALL * firsts.total():
            failed[label] = (
                f"Of its {firsts.total()} photos, {firsts[label]} were recognised from the others. "
                f"They are taken for {firsts.most_common(1)[0][0]} most often."
            )
    return failed


def inconsistency(candidate: HeldOutResults, batches: Sequence[Sequence[int]]) -> str | None:
    """For batches of photos. A large one fails if neither model nor lessons bear its labels out."""
    for photos in batches:
        judged = [candidate[photo] for photo in photos if photo in candidate]
        right = sum(map(ACCURACY.passes, judged))
        if len(judged) >= MIN_SHARED and right < MIN_RECALL * len(judged):
            return f"Of the batch's {len(judged)} photos, {right} were recognised from the others."
    return None


def contradiction(answers: Sequence[tuple[str, Verdict]]) -> str | None:
    """For a batch's labels, with the live model's verdicts.

    An honest correction changes the condition, and seldom a crop that the model was sure of.
    """
    count = sum(crop_of(verdict.label or label) != crop_of(label) for label, verdict in answers)
    if count >= max(CONTRADICTED, CONTRADICTED_SHARE * len(answers)):
        return (
            f"The live model is sure that {count} of its {len(answers)} photos are of other crops."
        )
    return None


def summary(candidate: HeldOutResults, live: HeldOutResults) -> str:
    pairs = [pair for pair in _pairs(live, candidate) if pair[1].label and pair[1].pooled]
    changes = (
        f"{measure.name} "
        + " → ".join(
            f"{sum(map(measure.passes, side)) / len(side):.1%}" for side in zip(*pairs, strict=True)
        )
        for measure in (ACCURACY, REFUSAL)
    )
    return f"On {len(pairs)} held-out photos: {', '.join(changes)}."


def _plants(results: HeldOutResults) -> int:
    return sum(bool(m.label) for m in results.values())


def _pairs(old: HeldOutResults, new: HeldOutResults) -> Pairs:
    return [
        (old[photo], m) for photo, m in new.items() if photo in old and old[photo].label == m.label
    ]


def _lost(measure: Measure, pairs: Pairs) -> tuple[int, int]:
    counted = [p for p in pairs if p[1].pooled and bool(p[1].label) == measure.of_plants]
    return sum(measure.passes(old) - measure.passes(new) for old, new in counted), len(counted)


def _loss_beyond_allowance(measure: Measure, pairs: Pairs) -> str | None:
    """One photo is always allowed, though it is more than a point of a small library."""
    lost, total = _lost(measure, pairs)
    if lost <= max(1, measure.allowance * total):
        return None
    return f"{100 * lost / total:.1f} points of {measure.name} ({lost} of {total} photos)"


def _change(old: HeldOutResult, new: HeldOutResult) -> int:
    """1 for a photo that is lost, and -1 for one that is gained.

    A lesson is lost only if it gets a wrong name. One that has become uncertain has often just met
    its first rival, such as a second leaf spot, and the model is the safer for knowing both.
    """
    change = ACCURACY.passes(old) - ACCURACY.passes(new)
    return change if new.pooled or new.diagnosed else min(change, 0)


def _net(pairs: Pairs) -> Counter[str]:
    lost = Counter[str]()
    for old, new in pairs:
        lost[old.label] += _change(old, new)
    return lost


def _regressed_labels(pairs: Pairs, level: float) -> dict[str, str]:
    """Labels that lose significantly, by McNemar's exact test."""
    changed = Counter(old.label for old, new in pairs if _change(old, new))
    sizes = Counter(old.label for old, _ in pairs)
    return {
        label: f"{net} fewer of its {sizes[label]} held-out photos are right"
        for label, net in _net(pairs).items()
        if net > 0 and binom.cdf((changed[label] - net) // 2, changed[label], 0.5) <= level
    }
