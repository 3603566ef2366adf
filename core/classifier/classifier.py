"""The classifier: from embeddings to label probabilities and the scores that the gate tests."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from core.arrays import Floats, Indices, group_maxima, logsumexp, softmax
from core.classifier.local_head import LocalHead
from core.classifier.patch_classes import PatchClasses
from core.classifier.prototypes import VIT_VIEWS, Prototypes
from core.classifier.settings import HeadSettings
from core.labels import condition_of
from core.model.embeddings import Embeddings
from core.ood.scores import SCORES


@dataclass(frozen=True)
class Scores:
    """The classifier's outputs, a row for each photo."""

    probabilities: Floats  # (photos, outputs)
    condition: Floats  # (photos, outputs): the probability of each one's condition, on any crop
    supported: NDArray[np.bool_]  # (photos, outputs): a prototype of the label counts for the photo
    taught_share: Floats  # of the probability, which comes from the local head
    local_confidence: Floats  # the local head's own threshold for the photo; 0 if it has none
    closest: Indices  # the likeliest output, if a photo like the lessons must have a taught label
    novelty: Floats  # the ViT's novelty score; higher is less familiar
    plant: Floats
    green: Floats

    def __getitem__(self, rows: Indices | NDArray[np.bool_]) -> "Scores":
        return Scores(*(values[rows] for values in vars(self).values()))


@dataclass(frozen=True)
class Classifier:
    """The patch heads name what the encoders trained on, and the local head what was taught since.

    The local head speaks as far as a photo is nearer to taught prototypes than to trained ones. It
    may also find none of its labels. All the probability that it leaves goes to the patch heads.
    So with no lessons they decide alone. With no patch heads, the trained prototypes stand in.
    """

    labels: Sequence[str]
    patch_classes: Sequence[str]  # as the patch heads were trained on them; none without such heads
    patch_labels: Sequence[str]  # what each of those stands for now
    prototypes: Prototypes
    local_head: LocalHead
    settings: HeadSettings
    temperature: float = 1.0  # of the patch heads, or of the prototypes where there are none

    @cached_property
    def outputs(self) -> list[str]:
        """The labels, then the classes that are no label, such as `tomato/unlisted`."""
        return list(dict.fromkeys([*self.labels, *self.patch_labels]))

    def scores(
        self,
        embeddings: Embeddings,
        similarity: Floats,
        local: Floats | None = None,
        without: Indices | None = None,
    ) -> Scores:
        """`similarity` is (views, photos, prototypes), and `local` the local head's outputs.

        With no `local`, the lessons have no say. `without` names a label for each photo, to score
        it as if that had never been learned.
        """
        known, scale, count = self.prototypes, self.settings.scale, len(self.outputs)
        if without is not None:
            similarity = np.where(known.targets == without[:, None], -1, similarity)
        mean = similarity.mean(axis=0)
        shortfall, nearest = (known.min_similarity - mean).clip(0), self.trained_logits(mean)
        trained, condition = self.without_lessons(embeddings, nearest, without)

        if local is None:
            taught = forced = np.zeros((len(mean), known.taught.sum()))
        else:
            local = local - self.settings.slope * shortfall[:, known.taught]
            if without is not None:
                local = np.where(known.targets[known.taught] == without[:, None], -1, local)
            taught, forced = self._local_shares(local, scale * mean[:, known.taught], nearest)
        share, labels = taught.sum(axis=1), np.eye(count)[known.targets[known.taught]]
        rest = 1 - share[:, None]
        # A photo that the local head does not name must be familiar without the lessons.
        counted = ~known.taught | (share[:, None] > 0.5)
        vit = np.where(counted, similarity[VIT_VIEWS].mean(axis=0), -1)
        logits = scale * group_maxima(vit, known.targets, len(self.labels), -1)
        return Scores(
            probabilities=rest * trained + taught @ labels,
            condition=rest * condition + taught @ (labels @ self.same_condition),
            supported=group_maxima(-shortfall, known.targets, count, -1) == 0,
            taught_share=share,
            local_confidence=taught @ self.local_head.min_confidence / share.clip(1e-12),
            closest=((1 - forced.sum(axis=1)[:, None]) * trained + forced @ labels).argmax(axis=1),
            novelty=SCORES[self.settings.score](logits),
            plant=embeddings.plant,
            green=embeddings.green,
        )

    def trained_logits(self, similarity: Floats) -> Floats:
        """(photos, outputs), from the mean similarity to each one's nearest trained prototype."""
        known, settings = self.prototypes, self.settings
        lowered = similarity - settings.slope * (known.min_similarity - similarity).clip(0)
        columns, targets = lowered[:, ~known.taught], known.targets[~known.taught]
        return settings.scale * group_maxima(columns, targets, len(self.outputs), -np.inf)

    def without_lessons(
        self, embeddings: Embeddings, trained_logits: Floats, without: Indices | None = None
    ) -> tuple[Floats, Floats]:
        """Each output's probability and its condition's, as if nothing had been taught."""
        if self.patch_classes:
            return self._patch_heads(embeddings, without)
        probabilities = softmax(trained_logits / self.temperature)
        return probabilities, probabilities @ self.same_condition

    def _local_shares(self, local: Floats, near: Floats, rivals: Floats) -> tuple[Floats, Floats]:
        """Each taught prototype's probability, and the same if "none of them" were no answer.

        `near` and `rivals` are the scaled similarities to the taught and the trained prototypes.
        """
        blocks = self.local_head.blocks
        same_block = np.array(blocks == blocks[:, None], np.float64)
        of_block = softmax(np.column_stack([logsumexp(rivals), near]))[:, 1:] @ same_block
        plain, odds = (
            np.exp((self.settings.local_scale * outputs).clip(-100, 100), dtype=np.float64)
            for outputs in (local, local - self.local_head.levels)
        )
        return of_block * odds / (odds @ same_block + 1), of_block * plain / (plain @ same_block)

    def _patch_heads(
        self, embeddings: Embeddings, without: Indices | None
    ) -> tuple[Floats, Floats]:
        """Each output's probability and its condition's, from the patch heads' mean logits."""
        classes, outputs = self._classes, self._class_outputs
        parts = embeddings.logits.mean(axis=1, dtype=np.float64) / self.temperature
        crops, conditions, _ = map(softmax, np.split(parts, np.cumsum(classes.sizes[:2]), axis=1))
        logits = parts @ classes.summing_matrix
        if without is not None:
            logits[outputs == without[:, None]] = -np.inf
        joint = softmax(logits)
        # Rust on a wheat leaf favours maize, only because maize has a rust label.
        # So a crop's classes together get no more than the crop's own probability.
        of_crop = joint @ np.eye(classes.sizes[0])[classes.crop]
        joint *= np.minimum(1, crops / of_crop.clip(1e-12))[:, classes.crop]
        merging = outputs[:, None] == np.arange(len(self.outputs))
        of_output = np.eye(classes.sizes[1])[classes.condition].T @ merging > 0
        return joint @ merging, conditions @ of_output

    @cached_property
    def same_condition(self) -> Floats:
        """(outputs, outputs): 1 where two share their condition."""
        conditions = np.array([condition_of(name) for name in self.outputs])
        return np.array(conditions == conditions[:, None], np.float64)

    @cached_property
    def _classes(self) -> PatchClasses:
        return PatchClasses(self.patch_classes)

    @cached_property
    def _class_outputs(self) -> Indices:
        return np.array([self.outputs.index(label) for label in self.patch_labels])
