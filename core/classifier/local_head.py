"""The local head: a ridge regression that learns the lessons against the farmers' other photos.

Photos of one label also teach the look of their district and cameras. Farmers' cases share that
look and need no label to show it. So they serve as weak negatives, which is positive-unlabelled
learning, and a taught label is named only on a photo that stands out from them as its lessons do.
"""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from core.arrays import Floats, Indices
from core.classifier.prototypes import WIDTH, Prototypes
from core.labels import crop_of
from core.model.embeddings import EmbeddingBank

LABEL_WEIGHT = 20.0  # of a label's lessons together, against a ridge penalty of one
BACKGROUND_WEIGHT = 36.0  # of the photos that look like the lessons together, lessons included
TRAINED_WEIGHT = 36.0  # of the crop's training photos together
FULL_PHOTOS = 6  # fewer photos than this get only their share of either weight
NEAR = 0.5  # of the lessons' own similarity to their mean, for a case to look like them
UNTICKED_QUANTILE = 0.9  # of the outputs for the cases that experts held a label back from


@dataclass(frozen=True)
class LocalCases:
    """Farmers' cases, reviewed or not, as `Prototypes.vectors` gives them."""

    vectors: Floats = field(default_factory=lambda: np.zeros((0, WIDTH), np.float32))
    # Of those that are lessons too, so that they count once. It is 0 for the others.
    photo_ids: NDArray[np.uint64] = field(default_factory=lambda: np.zeros(0, np.uint64))
    unticked: dict[str, list[int]] = field(default_factory=dict)  # rows known not to have the label


@dataclass(frozen=True)
class LocalHead:
    """A row for each taught prototype. Those of one crop and source form a block."""

    weights: Floats  # (taught prototypes, WIDTH)
    blocks: Indices
    levels: Floats  # the output at which the label is as likely as none of its block's
    min_confidence: Floats  # the block's own confidence threshold; 0 where it has none

    @classmethod
    def silent(cls, count: int) -> "LocalHead":
        """One that names nothing."""
        weights = np.zeros((count, WIDTH), np.float32)
        return cls(weights, np.arange(count), np.ones(count), np.zeros(count))

    def outputs(self, vectors: Floats) -> Floats:
        """(photos, taught prototypes): near 0 for a photo that does not stand out."""
        return vectors @ self.weights.T


@dataclass(frozen=True)
class LocalFit:
    """A fitted local head, with what the fit found out."""

    head: LocalHead
    outputs: Floats  # for the lessons, each from a fit of its block without its group
    lesson_blocks: Indices
    cases: Indices  # for each taught prototype: the cases that look like its block's lessons


def fit_local_head(
    prototypes: Prototypes,
    bank: EmbeddingBank,
    labels: list[str],
    background: LocalCases,
    level: float,
) -> LocalFit:
    """One regression for each block, from the photos' vectors to their labels."""
    lessons = bank[bank.taught]
    targets, sources = prototypes.targets[prototypes.taught], prototypes.sources[prototypes.taught]
    crops = np.unique([crop_of(label) or "" for label in labels], return_inverse=True)[1]
    blocks = np.unique(crops[targets] + len(labels) * sources, return_inverse=True)[1]
    is_own = (lessons.targets[:, None] == targets) & (lessons.sources[:, None] == sources)
    lesson_blocks, vectors = is_own @ blocks, prototypes.vectors(lessons.embeddings)

    weights, cases = np.zeros((len(targets), WIDTH), np.float32), np.zeros(len(targets), int)
    left_out = []
    for block in np.unique(blocks):
        rows, columns = lesson_blocks == block, blocks == block
        mine, truth = vectors[rows], is_own[rows][:, columns].astype(np.float32)
        means = truth.T @ mine / truth.sum(axis=0)[:, None]
        near = (background.vectors @ means.T > NEAR * np.square(means).sum(axis=1)).any(axis=1)
        cases[columns] = near.sum()
        others = background.vectors[near & ~np.isin(background.photo_ids, lessons.photo_ids[rows])]
        of_crop = crops[bank.targets] == crops[targets[columns][0]]
        trained = prototypes.vectors(bank.embeddings[of_crop & ~bank.taught & ~bank.held_out])
        weights[columns], outputs = _regress(mine, truth, lessons.groups[rows], others, trained)
        left_out.append((np.ix_(rows, columns), outputs))
    # Sheets pick cases that look alike, so lessons from them flatter a label. The unticked cases
    # are its hardest negatives. Once one is a lesson itself, the regression has taken it in.
    levels, is_lesson = (
        np.full(len(targets), level),
        np.isin(background.photo_ids, lessons.photo_ids),
    )
    for at, target in enumerate(targets):
        odd = [row for row in background.unticked.get(labels[target], ()) if not is_lesson[row]]
        if len(odd) > 1:
            reached = np.quantile(background.vectors[odd] @ weights[at], UNTICKED_QUANTILE)
            levels[at] = max(level, reached)
    head = LocalHead(weights, blocks, levels, np.zeros(len(targets)))
    outputs = head.outputs(vectors)
    for cells, values in left_out:
        outputs[cells] = values
    return LocalFit(head, outputs, lesson_blocks, cases)


def _regress(
    lessons: Floats, truth: Floats, groups: NDArray[np.uint64], others: Floats, trained: Floats
) -> tuple[Floats, Floats]:
    """The weights, and each lesson's outputs with its group left out, in closed form.

    Each lesson counts as 1 for its label and 0 for the rest. Each photo, lesson or not, also counts
    a little as 0 for all labels. The totals are fixed, so the outputs do not drift with the counts.
    The crop's `trained` photos count as 0 too, which leaves photos like them to the patch heads.
    """
    as_lesson = truth @ (LABEL_WEIGHT / truth.sum(axis=0).clip(FULL_PHOTOS))
    as_background = BACKGROUND_WEIGHT / max(len(lessons) + len(others), 2 * FULL_PHOTOS)
    weighted, pulls = lessons * (as_lesson + as_background)[:, None], truth * as_lesson[:, None]
    scatter = lessons.T @ weighted + as_background * others.T @ others
    scatter += TRAINED_WEIGHT / max(len(trained), 1) * trained.T @ trained
    solved = lessons @ np.linalg.inv(scatter + np.eye(WIDTH, dtype=np.float32))
    weights = pulls.T @ solved
    outputs = lessons @ weights.T
    for group in np.unique(groups):
        rows = np.flatnonzero(groups == group)
        without_pull = outputs[rows] - solved[rows] @ lessons[rows].T @ pulls[rows]
        leverage = solved[rows] @ weighted[rows].T
        outputs[rows] = np.linalg.solve(np.eye(len(rows)) - leverage, without_pull)
    return weights, outputs
