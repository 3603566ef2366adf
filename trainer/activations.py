"""A frozen trunk's output for each photo, computed once and kept on disk."""

import hashlib
import io
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from core.doctor import BATCH
from core.files import write_atomically
from core.networks.encoder import Encoder
from core.photo import Pixels, decode, read, to_pixels
from core.progress import track
from data.splits import Example
from trainer.augment import augment

VERSION = 1  # raise it when decoding, augmentation or a trunk changes what is computed


def key_of(*parts: object) -> str:
    """A short name for whatever `parts` determine."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def save_array(path: Path, array: NDArray[np.floating]) -> None:
    buffer = io.BytesIO()
    np.save(buffer, array)
    write_atomically(path, buffer.getvalue())


class Activations:
    """One file for each photo and view, named by content, so any run reuses and resumes them."""

    def __init__(self, encoder: Encoder, side: int, cache: Path) -> None:
        self.encoder, self.side = encoder, side
        self.device = encoder.mean.device
        self.folder = cache / "activations" / key_of(VERSION, encoder.backbone, side)

    @torch.inference_mode()
    def fill(self, examples: Sequence[Example], views: int, title: str) -> None:
        wanted = [(example, view) for view in range(views) for example in examples]
        missing = [pair for pair in wanted if not self._path(*pair).exists()]
        done = len(wanted) - len(missing)
        for at in track(range(len(missing)), title, done=done):
            if at % BATCH == 0:
                chunk = missing[at : at + BATCH]
                pixels = torch.tensor(np.stack([self._pixels(*pair) for pair in chunk]))
                output = self.encoder.trunk(pixels.to(self.device)).half().cpu().numpy()
                for pair, activation in zip(chunk, output, strict=True):
                    save_array(self._path(*pair), activation)

    def load(self, examples: Sequence[Example], views: Sequence[int]) -> torch.Tensor:
        stored = [np.load(self._path(*pair)) for pair in zip(examples, views, strict=True)]
        return torch.from_numpy(np.stack(stored)).to(self.device).float()

    @torch.inference_mode()
    def embed(self, examples: Sequence[Example], title: str) -> NDArray[np.float32]:
        """The plain view's embeddings, under the encoder's present weights."""
        self.encoder.eval()
        parts = []
        for at in track(range(len(examples)), title):
            if at % BATCH == 0:
                chunk = examples[at : at + BATCH]
                parts.append(self.encoder.top(self.load(chunk, [0] * len(chunk))).cpu().numpy())
        return np.concatenate(parts)

    def _pixels(self, example: Example, view: int) -> Pixels:
        picture = decode(read(example.photo.path))
        if view:
            picture = augment(picture, np.random.default_rng([int(example.digest, 16), view]))
        return to_pixels(picture, self.side)

    def _path(self, example: Example, view: int) -> Path:
        return self.folder / example.digest[:2] / f"{example.digest}-{view}.npy"
