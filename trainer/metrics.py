"""Metrics of a model, computed from its verdicts on labelled photos."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from core.classifier.heads import Fit
from core.diagnosis.label_policy import LabelPolicy
from core.diagnosis.verdict import UnknownReason, Verdict, VerdictKind
from core.ood.calibration import calibration_error
from core.ood.metrics import auroc, fpr_at_95
from core.stats import Proportion

Metrics = dict[str, Any]


def known_metrics(answers: Sequence[tuple[str, Verdict]]) -> Metrics:
    """For (true label, verdict) pairs whose label the model has."""
    first = np.array([verdict.candidates[0].label == label for label, verdict in answers])
    top3 = [label in [c.label for c in verdict.candidates] for label, verdict in answers]
    spoke = np.array([verdict.kind is VerdictKind.DIAGNOSIS for _, verdict in answers])
    confidence = np.array([verdict.confidence for _, verdict in answers])
    return {
        "photos": len(answers),
        "top1": _share(first),
        "top3": _share(top3),
        "diagnosed": _share(spoke),
        "right_among_diagnosed": _share(first[spoke]),
        "calibration_error": round(calibration_error(confidence, first), 4),
    }


def validation_metrics(fit: Fit, labels: list[str], sources: list[str]) -> dict[str, Metrics]:
    """The out-of-sample metrics of each source's validation photos and lessons."""
    answers, policy = defaultdict(list), LabelPolicy()
    for target, source, seen in zip(fit.rows.targets, fit.rows.sources, fit.verdicts, strict=True):
        if policy.offers(labels[target]):
            answers[sources[source]].append((labels[target], seen))
    return {source: known_metrics(answers[source]) for source in sorted(answers)}


def unknown_metrics(verdicts: Sequence[Verdict], known: Sequence[Verdict]) -> Metrics:
    """For photos of what the model was never taught, against the `known` photos' verdicts."""
    scores = [np.array([verdict.novelty for verdict in side]) for side in (known, verdicts)]
    return {
        "photos": len(verdicts),
        "unknown": _share([verdict.kind is VerdictKind.UNKNOWN for verdict in verdicts]),
        "not_a_plant": _share(
            [verdict.reason == UnknownReason.NOT_A_PLANT for verdict in verdicts]
        ),
        "auroc": round(auroc(*scores), 4) if known else None,
        "fpr_at_95": round(fpr_at_95(*scores), 4) if known else None,
    }


def _share(outcomes: Sequence[bool] | np.ndarray) -> dict[str, int]:
    return vars(Proportion(int(np.sum(outcomes)), len(outcomes)))
