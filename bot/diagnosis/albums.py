"""Combines the results of an album's photos into one result for each plant."""

from collections.abc import Sequence
from dataclasses import replace

from core.diagnosis.album import is_usable, pool
from core.diagnosis.label_policy import LabelPolicy
from data.cases.store import DiagnosisResult


def combine(results: Sequence[DiagnosisResult], label_policy: LabelPolicy) -> list[DiagnosisResult]:
    """Pool the photos of one plant into one result, which comes first. The rest are unchanged."""
    usable = [(e, e.prediction) for e in results if e.prediction and is_usable(e.prediction)]
    if len(usable) < 2 or len({result.crop for result, _ in usable}) > 1:
        return list(results)
    first, pooled = usable[0][0], pool([seen for _, seen in usable])
    if not pooled and {result.verdict.label for result, _ in usable} == {first.verdict.label or ""}:
        # They differed on the crop alone, and the farmer has named it.
        pooled = min(usable, key=lambda pair: pair[0].verdict.confidence or 0)[1]
    if not pooled:
        return list(results)
    verdict = pooled.verdict(first.verdict.model, label_policy, first.crop)
    if not (label := verdict.label):
        return list(results)
    # The photo that experts label and "Why?" explains.
    clearest, its_own = max(usable, key=lambda u: u[1].scores(label_policy, first.crop)[label])
    joined = [result for result, _ in usable]
    together = replace(
        clearest,
        verdict=verdict,
        prediction=replace(pooled, highlight=its_own.highlight, embedding=its_own.embedding),
        positions=tuple(place for result in joined for place in result.positions),
        other_photos=tuple(
            result.photo for result in joined if result.photo and result is not clearest
        ),
    )
    return [together, *(result for result in results if result not in joined)]
