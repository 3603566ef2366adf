"""The nearest-prototype classifier: each label's mean embedding in each source of photos.

Prototypes are found in closed form, so a refit takes seconds. A prototype's weight does not depend
on how many photos it has, so a label with eight can stand beside labels with hundreds.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from core.arrays import Floats, Indices, group_sums, unit
from core.model.embeddings import EmbeddingBank, Embeddings

DIRECTIONS = 128  # that each view shrinks
SHRINKAGE = 3.0  # added to each direction's variance, in mean variances
MAX_WEIGHT = 20.0  # of a photo of a scarce label, in the variances
WIDTH = 512  # of a vector. Shortening adds noise of about 1 / sqrt(WIDTH) to a similarity
VIT_VIEWS = slice(1, 3)


def views_of(embeddings: Embeddings) -> list[Floats]:
    """The ConvNeXt's embedding, the ViT's class token, and its mean patch token."""
    return [embeddings.convnext, *np.split(embeddings.vit, 2, axis=1)]


@dataclass(frozen=True)
class WhitenedSpace:
    """One view after partial whitening, with the prototypes in it.

    The directions in which photos of one label vary most, such as lighting and camera, are shrunk.
    """

    centre: Floats  # (width,)
    directions: Floats  # (width, count), orthonormal
    damping: Floats  # (count,): the share of each direction that is taken away
    means: Floats  # (prototypes, width), of length one

    def whiten(self, embeddings: Floats) -> Floats:
        """(photos, width), of length one."""
        return unit(self.damp(unit(embeddings - self.centre)))

    def damp(self, rows: Floats) -> Floats:
        """The linear part of whitening."""
        damped: Floats = rows - (rows @ self.directions * self.damping) @ self.directions.T
        return damped


@dataclass(frozen=True)
class Prototypes:
    """The prototypes, with what each stands for."""

    views: list[WhitenedSpace]
    targets: Indices  # each prototype's label
    sources: Indices
    counts: Indices  # of photos
    taught: NDArray[np.bool_]  # made from lessons, which the encoders never trained on
    min_similarity: Floats  # see `core.ood.label_thresholds`; -1 where there is none

    def similarity(self, embeddings: Embeddings) -> Floats:
        """Cosines: (views, photos, prototypes)."""
        pairs = zip(self.views, views_of(embeddings), strict=True)
        return np.stack([view.whiten(values) @ view.means.T for view, values in pairs])

    def vectors(self, embeddings: Embeddings) -> Floats:
        """(photos, WIDTH), each of length one: the whitened views, shortened by feature hashing."""
        pairs = zip(self.views, views_of(embeddings), strict=True)
        rows = np.hstack([view.whiten(values) for view, values in pairs])
        rows = np.pad(rows, ((0, 0), (0, -rows.shape[1] % WIDTH)))
        # RandomState's numbers are the same in every NumPy version, as stored vectors need.
        signs = np.random.RandomState(0).choice(np.array([-1, 1], np.float32), rows.shape[1])
        return unit((rows * signs).reshape(len(rows), len(signs) // WIDTH, WIDTH).sum(axis=1))


def fit_prototypes(bank: EmbeddingBank) -> tuple[Prototypes, Floats]:
    """The prototypes of a bank's training photos and lessons, and those photos' own similarity.

    The latter is (views, photos): the cosine of each photo to its own prototype without its group,
    which is leave-one-group-out cross-validation. It is NaN for a validation photo, which has no
    part in any prototype, and where a prototype has only one group.
    """
    rows = np.flatnonzero(~bank.held_out)
    columns = np.stack([bank.targets[rows], bank.sources[rows], bank.taught[rows]], axis=1)
    keys, members, counts = np.unique(columns, axis=0, return_inverse=True, return_counts=True)
    pairs = np.stack([members.astype(np.uint64), bank.groups[rows]], axis=1)
    _, groups, sizes = np.unique(pairs, axis=0, return_inverse=True, return_counts=True)
    targets, sources, taught = keys.T.copy()
    prototypes = Prototypes([], targets, sources, counts, taught > 0, -np.ones(len(keys)))

    all_views = views_of(bank.embeddings)
    own = np.full((len(all_views), len(bank.targets)), np.nan, np.float32)
    for values, similarity in zip(all_views, own, strict=True):
        space = _fit_whitening(values[rows], members, prototypes)
        white = space.whiten(values[rows])
        sums = group_sums(white, members)
        prototypes.views.append(replace(space, means=unit(sums)))
        others = unit(sums[members] - group_sums(white, groups)[groups])
        cosines = np.einsum("ij,ij->i", white, others)
        similarity[rows] = np.where(sizes[groups] < counts[members], cosines, np.nan)
    return prototypes, own


def _fit_whitening(values: Floats, members: Indices, prototypes: Prototypes) -> WhitenedSpace:
    """Shrinks direction i by 1 / sqrt(1 + variance_i / (SHRINKAGE · mean variance)).

    The variances are those within a prototype, plus those between the prototypes of one label: how
    a label differs between two sources is the cameras' doing. Lessons have no part in it, since
    they may be wrong, so the space stays the same from one refit to the next.
    """
    trained = ~prototypes.taught
    values, members = values[trained[members]], members[trained[members]]
    centre = values.mean(axis=0)
    spread = unit(values - centre)
    means = group_sums(spread, members, len(trained)) / prototypes.counts[:, None].astype("f4")
    targets = prototypes.targets[members]
    weights = np.minimum(
        len(values) / len(set(targets)) / np.bincount(targets)[targets], MAX_WEIGHT
    )
    spread -= means[members]
    spread *= np.sqrt(weights, dtype=np.float32)[:, None]
    scatter = spread.T @ spread
    mean_variance = np.trace(scatter) / len(scatter)

    alike = (prototypes.targets == prototypes.targets[:, None]) & trained & trained[:, None]
    first, second = np.nonzero(np.triu(alike, 1))
    shifts = means[first] - means[second]
    scatter += shifts.T @ shifts * np.float32(weights.sum() / max(len(shifts), 1))
    variances, directions = np.linalg.eigh(scatter)
    relative = variances[-DIRECTIONS:].clip(0) / (SHRINKAGE * mean_variance + 1e-12)
    damping = 1 - 1 / np.sqrt(1 + relative)
    return WhitenedSpace(centre, directions[:, -DIRECTIONS:].copy(), damping, means)
