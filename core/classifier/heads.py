"""A model's heads, which are all that a refit changes, and how they are fitted in seconds."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol

import numpy as np

from core.arrays import Floats, Indices
from core.classifier.classifier import Classifier, Scores
from core.classifier.local_head import LocalCases, LocalHead, fit_local_head
from core.classifier.prototypes import Prototypes, fit_prototypes
from core.classifier.settings import HeadSettings
from core.diagnosis.label_policy import LabelPolicy
from core.diagnosis.prediction import Prediction
from core.diagnosis.verdict import Verdict
from core.model.embeddings import EmbeddingBank, Embeddings
from core.ood.calibration import across_sources, confidence_threshold, fit_temperature
from core.ood.gate import Gate, Thresholds
from core.ood.label_thresholds import fit_min_condition, fit_min_green, fit_min_similarity

LOCAL_PHOTOS = 20  # named in cross-validation, before a block sets its own confidence threshold


class Predictor(Protocol):
    """What serving needs of a model's heads, in any format."""

    @property
    def prototypes(self) -> Prototypes: ...

    def predict(self, embeddings: Embeddings) -> list[Prediction]: ...


@dataclass(frozen=True)
class Heads:
    """The classifier and the open-set gate."""

    classifier: Classifier
    gate: Gate

    @property
    def prototypes(self) -> Prototypes:
        return self.classifier.prototypes

    def predict(self, embeddings: Embeddings) -> list[Prediction]:
        if not len(embeddings):
            return []
        known, head = self.prototypes, self.classifier.local_head
        local = head.outputs(known.vectors(embeddings)) if known.taught.any() else None
        scores = self.classifier.scores(embeddings, known.similarity(embeddings), local)
        return self.gate.predictions(scores, self.classifier)


@dataclass(frozen=True)
class Fit:
    """Fitted heads, with out-of-sample predictions for the validation photos and the lessons."""

    heads: Heads
    rows: EmbeddingBank  # those photos
    predictions: list[Prediction]
    unlisted: list[Prediction]  # for the same photos, had their labels never been learned
    closest: Indices  # see `Scores`

    @cached_property
    def verdicts(self) -> list[Verdict]:
        """Of the `predictions`, with every label enabled and no crop named."""
        return [prediction.verdict("", LabelPolicy()) for prediction in self.predictions]


def fit_heads(
    bank: EmbeddingBank,
    labels: list[str],
    settings: HeadSettings,
    patch_classes: list[str],
    patch_labels: list[str],
    cases: LocalCases | None = None,
) -> Fit:
    """Fit the prototypes and the local head, then the temperature, then the thresholds."""
    prototypes, own = fit_prototypes(bank)
    cases = cases or LocalCases()
    local = fit_local_head(prototypes, bank, labels, cases, settings.local_level)
    minima = fit_min_similarity(prototypes, bank, own.mean(axis=0), labels, settings, local.cases)
    prototypes = replace(prototypes, min_similarity=minima)
    classifier = Classifier(labels, patch_classes, patch_labels, prototypes, local.head, settings)

    unseen = bank.held_out | bank.taught
    rows = bank[unseen]
    similarity = _cross_validated(prototypes, rows, own[:, unseen])
    # Lessons lean to hard cases and may be wrong, so they do not move what applies to all photos.
    validation = rows[rows.held_out]
    classifier = _with_temperature(classifier, validation, similarity[:, rows.held_out])
    gate = _fit_gate(classifier, bank, similarity[:, rows.held_out])

    outputs = local.head.outputs(prototypes.vectors(rows.embeddings))
    if len((lessons := rows[rows.taught]).targets):
        outputs[rows.taught] = local.outputs
        scores = classifier.scores(lessons.embeddings, similarity[:, rows.taught], local.outputs)
        head = _with_thresholds(local.head, scores, lessons.targets, local.lesson_blocks, settings)
        classifier = replace(classifier, local_head=head)

    scores = classifier.scores(rows.embeddings, similarity, outputs)
    unlisted = classifier.scores(rows.embeddings, similarity, outputs, without=rows.targets)
    predictions, refusals = (gate.predictions(each, classifier) for each in (scores, unlisted))
    return Fit(Heads(classifier, gate), rows, predictions, refusals, scores.closest)


def _cross_validated(prototypes: Prototypes, rows: EmbeddingBank, own: Floats) -> Floats:
    """(views, photos, prototypes), with each lesson's group left out of its own prototype."""
    is_own = (prototypes.targets == rows.targets[:, None]) & prototypes.taught
    is_own &= (prototypes.sources == rows.sources[:, None]) & rows.taught[:, None]
    left_out = np.nan_to_num(own, nan=-1)[:, :, None]
    return np.where(is_own, left_out, prototypes.similarity(rows.embeddings))


def _with_temperature(
    classifier: Classifier, validation: EmbeddingBank, similarity: Floats
) -> Classifier:
    logits = classifier.trained_logits(similarity.mean(axis=0))

    def of_source(mask: np.ndarray) -> float:
        given = validation.embeddings[mask], logits[mask]
        return fit_temperature(
            lambda t: replace(classifier, temperature=t).without_lessons(*given)[0],
            validation.targets[mask],
        )

    return replace(classifier, temperature=across_sources(validation.sources, of_source))


def _fit_gate(classifier: Classifier, bank: EmbeddingBank, similarity: Floats) -> Gate:
    settings, known, validation = classifier.settings, classifier.prototypes, bank[bank.held_out]
    # A farmer's photo is of no known source. So where a label has prototypes from other sources, a
    # validation photo's novelty is measured with its own source left out.
    same_source = known.sources == validation.sources[:, None]
    elsewhere = (known.targets == validation.targets[:, None]) & ~same_source & ~known.taught
    left_out = np.where(same_source & elsewhere.any(axis=1, keepdims=True), -1, similarity)
    reference = np.sort(classifier.scores(validation.embeddings, left_out).novelty)

    logits = classifier.trained_logits(similarity.mean(axis=0))
    probabilities = classifier.without_lessons(validation.embeddings, logits)[0]
    top, right = probabilities.max(axis=1), probabilities.argmax(axis=1) == validation.targets
    needed = across_sources(
        validation.sources,
        lambda mask: confidence_threshold(top[mask], right[mask], settings.precision),
    )
    confidence = max(needed, settings.min_confidence)
    thresholds = Thresholds(settings.familiar, settings.min_plant, confidence)
    return Gate(
        thresholds, reference, fit_min_condition(classifier), fit_min_green(classifier, bank)
    )


def _with_thresholds(
    head: LocalHead, lessons: Scores, targets: Indices, blocks: Indices, settings: HeadSettings
) -> LocalHead:
    """A block with enough lessons needs the confidence that proved right on them.

    That can only raise the gate's threshold, since no lesson shows a label that is yet untaught.
    """
    top = lessons.probabilities.max(axis=1)
    right, minima = lessons.probabilities.argmax(axis=1) == targets, np.zeros(len(head.blocks))
    for block in np.unique(head.blocks):
        if (named := (blocks == block) & (lessons.taught_share > 0.5)).sum() >= LOCAL_PHOTOS:
            needed = confidence_threshold(top[named], right[named], settings.precision)
            minima[head.blocks == block] = needed
    return replace(head, min_confidence=minima)
