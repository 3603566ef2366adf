"""Refuses a training run that would fill the disk, which the service may share."""

import shutil
from pathlib import Path

from core.errors import LeafwiseError

BYTES_A_PIXEL = 10  # of cached activations, for one view of a photo
VIEWS = 3  # of each photo
SPARE_BYTES = 500_000_000  # for checkpoints, the model and the service


def check_disk_space(photos: int, side: int, cache: Path) -> None:
    """What an interrupted run has cached already counts towards the need."""
    cached = sum(path.stat().st_size for path in cache.glob("activations/**/*.npy"))
    needed = max(0, photos * VIEWS * side**2 * BYTES_A_PIXEL - cached) + SPARE_BYTES
    free = shutil.disk_usage(cache if cache.exists() else cache.parent).free
    if free < needed:
        raise LeafwiseError(
            f"Training on {photos:,} photos needs about {needed / 1e9:.1f} GB in {cache}, where "
            f"{free / 1e9:.1f} GB are free. Make room on that disk, or train on fewer photos."
        )
