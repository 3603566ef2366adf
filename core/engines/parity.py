"""The parity check: whether a fast engine computes what the eager one does.

An installation may have no photos, so this draws its own pictures.
"""

import numpy as np
from PIL import Image, ImageDraw

from core.classifier.prototypes import views_of
from core.engines.embedding import Engine
from core.model.embeddings import Embeddings
from core.model.storage import EncoderBundle
from core.photo.decode import Pixels

TOLERANCE = 0.2  # of the remembered photos' distance from their mean, in each view
CALIBRATING, CHECKED = range(4), range(4, 8)  # seeds


class ParityError(Exception):
    """A fast engine's embeddings differ too much from the eager engine's."""


def samples(side: int, seeds: range) -> Pixels:
    """Overlapping green and brown blots of every size, which have a photo's statistics."""
    pictures = []
    for seed in seeds:
        rng = np.random.default_rng(seed)
        picture = Image.new("RGB", (2 * side, 2 * side), tuple(rng.integers(0, 256, 3).tolist()))
        draw = ImageDraw.Draw(picture)
        for radius in np.sort(side * rng.uniform(0.1, 1, 60 * (1 + seed % 4) ** 2) ** 4 / 2)[::-1]:
            centre, radii = rng.uniform(0, 2 * side, 2), radius * rng.uniform(0.4, 1, 2)
            colour = rng.uniform((40, 90, 20), (190, 210, 110)) * rng.uniform(0.3, 1.2)
            draw.ellipse([*(centre - radii), *(centre + radii)], tuple(colour.astype(int).tolist()))
        pictures.append(np.asarray(picture.reduce(2)))
    return np.stack(pictures)


def agrees(fast: Engine, eager: Embeddings, model: EncoderBundle) -> bool:
    """`eager` holds the reference's embeddings of the `CHECKED` samples."""
    ours = fast.embed(samples(model.config.architecture.side, CHECKED))
    views = zip(*map(views_of, (ours, eager, model.bank.embeddings)), strict=True)
    return all(
        np.linalg.norm(a - b, axis=1).mean() <= TOLERANCE * np.linalg.norm(known.std(axis=0))
        for a, b, known in views
    )
