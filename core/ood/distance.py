"""Novelty as distance to remembered photos (Sun et al. 2022). Higher means unknown."""

import numpy as np

from core.linear import Floats


def neighbour_distance(x: Floats, remembered: Floats, neighbours: int) -> Floats:
    """Mean cosine distance to the nearest few. All rows have length one."""
    count = min(neighbours, len(remembered))
    distance: Floats = np.partition(1 - x @ remembered.T, count - 1)[:, :count].mean(axis=1)
    return distance
