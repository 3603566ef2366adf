"""Near-duplicate photos: one picture, resized, recompressed, mirrored or lightly retouched."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy.fft import dctn
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

THUMBNAIL, FREQUENCIES = 64, 16
ALIKE = 0.6  # of fingerprints: 1 for one picture, near 0 for unrelated ones
BLOCK = 1024


def fingerprint(picture: Image.Image) -> NDArray[np.int8]:
    """A perceptual hash: the signs of the lowest (16, 16) cosine frequencies.

    It is four times the usual length, since different leaves on one background share an outline.
    """
    grey = picture.convert("L").resize((THUMBNAIL, THUMBNAIL), Image.Resampling.BOX)
    frequencies = dctn(np.asarray(grey, dtype=np.float64))[:FREQUENCIES, :FREQUENCIES]
    signs: NDArray[np.int8] = np.sign(frequencies.round(3)).astype(np.int8)
    return signs


def duplicate_groups(fingerprints: NDArray[np.int8]) -> NDArray[np.int32]:
    """A number for each photo, which near-duplicates share."""
    count = len(fingerprints)
    plain = fingerprints.reshape(count, -1).astype(np.float32)
    # A mirror changes the sign of every other horizontal frequency.
    mirrored = plain * np.resize(np.array([1, -1], dtype=np.float32), plain.shape[1])
    pairs = []
    for start in range(0, count, BLOCK):
        block = plain[start : start + BLOCK]
        likeness = np.maximum(block @ plain.T, block @ mirrored.T) / plain.shape[1]
        pairs.append(np.argwhere(likeness >= ALIKE) + np.array([start, 0]))
    rows, columns = np.concatenate(pairs).T
    graph = coo_array((np.ones(len(rows)), (rows, columns)), shape=(count, count))
    groups: NDArray[np.int32] = connected_components(graph, directed=False)[1]
    return groups
