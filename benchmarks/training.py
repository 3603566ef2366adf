"""The `cpu` recipe against a plain loop: `python -m benchmarks.training PHOTO_SET`.

The plain loop takes the same steps on the same views, but runs each whole network on every patch,
in float32.
"""

import argparse
import tempfile
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
import torch

from core.networks.dual_encoder import build_encoders
from data.datasets.folders import read_sets
from data.datasets.splits import Split, make_split
from leafwise.tables import print_table
from trainer.training import pipeline
from trainer.training.recipes import CPU
from trainer.training.views import ViewCache


class Uncached(ViewCache):
    """Runs the frozen layers again at every step."""

    def fill(self, examples, title):
        pass

    @torch.no_grad()
    def load(self, examples):
        return self.encoder.trunk(torch.tensor(np.stack(list(map(self._pixels, examples)))))


def run(split, feed, mixed):
    """The seconds of training."""
    start = time.perf_counter()
    encoders = build_encoders(CPU.architecture, pipeline.patch_classes(split, CPU))
    for encoder, name in zip(encoders, ("convnext", "vit"), strict=True):
        config = replace(getattr(CPU, name), mixed_precision=mixed)
        with tempfile.TemporaryDirectory() as cache, patch.object(pipeline, "ViewCache", feed):
            pipeline.fit_encoder(
                encoder, config, split, replace(CPU, min_steps=0), Path(cache), name
            )
    return time.perf_counter() - start


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--labels", type=int, default=8)
    parser.add_argument("--each", type=int, default=12, help="Training photos of a label.")
    options = parser.parse_args()
    whole = make_split(read_sets([options.photos]))
    chosen, each = whole.labels[-options.labels :], options.each
    part = Split(
        [e for x in chosen for e in [e for e in whole.training if e.photo.label == x][:each]],
        [e for e in whole.validation if e.photo.label in chosen],
        Counter(),
    )
    results = {"Plain": run(part, Uncached, False), "Leafwise": run(part, ViewCache, True)}
    print_table(["", "Seconds"], [[name, f"{seconds:.0f}"] for name, seconds in results.items()])
