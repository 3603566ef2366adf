"""Embeddings, and the bank of labelled embeddings that a model carries."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from core.arrays import Floats, Indices

Tensors = dict[str, NDArray[Any]]

QUANTISED = ("convnext", "vit", "logits")


def photo_id(sha256: str) -> int:
    """The first 64 bits of a file's digest."""
    return int(sha256[:16], 16)


@dataclass(frozen=True)
class Embeddings:
    """The encoders' outputs for some photos, a row for each."""

    convnext: Floats
    vit: Floats
    plant: Floats  # the chance of a plant or a pest, by the ViT's own ImageNet-21k head
    # See `core.networks.greenness`. It is 1 for a photo that was embedded without it.
    green: Floats = field(default_factory=lambda: np.zeros(0, np.float32))
    # (photos, patch heads, outputs), the ViT's last. Empty for encoders with no patch head.
    logits: Floats = field(default_factory=lambda: np.zeros(0, np.float32))

    def __post_init__(self) -> None:
        if not self.green.size:
            object.__setattr__(self, "green", np.ones(len(self), np.float32))
        if not self.logits.size:
            object.__setattr__(self, "logits", np.zeros((len(self), 0, 0), np.float32))

    def __len__(self) -> int:
        return len(self.plant)

    def __getitem__(self, rows: Indices | NDArray[np.bool_] | slice) -> "Embeddings":
        return Embeddings(*(vars(self)[f.name][rows] for f in fields(Embeddings)))

    @classmethod
    def empty(cls) -> "Embeddings":
        return cls(np.zeros((0, 0), np.float32), np.zeros((0, 0), np.float32), np.zeros(0))

    @classmethod
    def join(cls, parts: Sequence["Embeddings"]) -> "Embeddings":
        parts = [part for part in parts if len(part)] or parts
        return cls(*(np.concatenate([vars(part)[f.name] for part in parts]) for f in fields(cls)))


@dataclass(frozen=True, kw_only=True)
class EncoderOutputs(Embeddings):
    """Embeddings fresh from an engine, with what the encoders made of each patch.

    That part is large, so nothing stores it, and a selection of rows leaves it out.
    """

    tokens: Floats  # (photos, patches, width), the ViT's
    scores: tuple[Floats, ...] = ()  # (photos, patches, conditions) for each patch head

    @classmethod
    def of(cls, passes: Sequence[Mapping[str, Floats]]) -> "EncoderOutputs":
        """From the named arrays that `DualEncoder` gave in each of an engine's passes."""
        arrays = {name: np.concatenate([one[name] for one in passes]) for name in passes[0]}
        heads = [name for name in ("convnext", "vit") if f"{name}_logits" in arrays]
        scores = tuple(arrays.pop(f"{name}_scores") for name in heads)
        if heads:
            arrays["logits"] = np.stack([arrays.pop(f"{name}_logits") for name in heads], axis=1)
        return cls(**arrays, scores=scores)


@dataclass(frozen=True)
class EmbeddingBank:
    """Labelled embeddings: all that is needed to fit the heads again, without the photos."""

    embeddings: Embeddings
    targets: Indices  # into the model's labels
    sources: Indices  # into the model's sources
    held_out: NDArray[np.bool_]  # validation photos: the encoders never trained on these
    photo_ids: NDArray[np.uint64]  # so that evaluation can leave these photos out
    taught: NDArray[np.bool_]  # lessons: the heads learn from them, and no model folder keeps them
    groups: NDArray[np.uint64]  # lessons that cross-validation leaves out together share a number

    @classmethod
    def trained(
        cls,
        embeddings: Embeddings,
        targets: Indices,
        sources: Indices,
        held_out: NDArray[np.bool_],
        photo_ids: NDArray[np.uint64],
    ) -> "EmbeddingBank":
        """A bank as training leaves it, with no lessons."""
        taught = np.zeros_like(held_out)
        return cls(embeddings, targets, sources, held_out, photo_ids, taught, photo_ids)

    def __getitem__(self, rows: Indices | NDArray[np.bool_]) -> "EmbeddingBank":
        return EmbeddingBank(*(values[rows] for values in vars(self).values()))

    def __add__(self, other: "EmbeddingBank") -> "EmbeddingBank":
        _, *columns = zip(vars(self).values(), vars(other).values(), strict=True)
        embeddings = Embeddings.join([self.embeddings, other.embeddings])
        return EmbeddingBank(embeddings, *map(np.concatenate, columns))

    def pack(self) -> Tensors:
        """The bank as a model stores it: quantised, and without its lessons.

        Validation photos set thresholds, and get 8 bits a number. Training photos only enter means
        and covariances, in which rounding errors average out, and get 4.
        """
        kept = ~self.taught
        tensors: Tensors = {
            "plant": self.embeddings.plant[kept].astype(np.float32),
            "green": self.embeddings.green[kept].astype(np.float32),
            "targets": self.targets[kept].astype(np.int32),
            "sources": self.sources[kept].astype(np.int32),
            "held_out": self.held_out[kept],
            "photo_ids": self.photo_ids[kept],
        }
        for name in QUANTISED:
            for part, rows, bits in _parts(self.held_out, kept):
                codes, scale = _quantise(vars(self.embeddings)[name][rows], bits)
                tensors |= {f"{name}.{part}": codes, f"{name}.{part}.scale": scale}
        return tensors

    @classmethod
    def unpack(cls, tensors: Tensors) -> "EmbeddingBank":
        held_out, arrays = tensors["held_out"], {}
        for name in QUANTISED:
            shape = tensors[f"{name}.validation.scale"].shape[1:]
            arrays[name] = np.empty((len(held_out), *shape), np.float32)
            for part, rows, bits in _parts(held_out, np.ones_like(held_out)):
                codes, scale = tensors[f"{name}.{part}"], tensors[f"{name}.{part}.scale"]
                arrays[name][rows] = _dequantise(codes, scale, bits)
        embeddings = Embeddings(plant=tensors["plant"], green=tensors["green"], **arrays)
        targets, sources, photo_ids = (tensors[k] for k in ("targets", "sources", "photo_ids"))
        return cls.trained(embeddings, targets, sources, held_out, photo_ids)


def _parts(
    held_out: NDArray[np.bool_], kept: NDArray[np.bool_]
) -> list[tuple[str, NDArray[np.bool_], int]]:
    return [("validation", held_out & kept, 8), ("training", ~held_out & kept, 4)]


def _quantise(values: Floats, bits: int) -> tuple[NDArray[np.uint8], Floats]:
    """Each column in equal steps between its extremes. Two 4-bit columns share a byte."""
    extremes = values if len(values) else np.zeros((1, *values.shape[1:]), np.float32)
    low, step = extremes.min(axis=0), np.ptp(extremes, axis=0).clip(1e-6) / (2**bits - 1)
    codes = ((values - low) / step).round().astype(np.uint8).reshape(len(values), low.size)
    if bits == 4:
        codes = np.pad(codes, [(0, 0), (0, low.size % 2)])
        codes = codes[:, ::2] << 4 | codes[:, 1::2]
    return codes.astype(np.uint8), np.stack([low, step]).astype(np.float32)


def _dequantise(codes: NDArray[np.uint8], scale: Floats, bits: int) -> Floats:
    low, step = scale
    if bits == 4:
        pairs = np.stack([codes >> 4, codes & 15], axis=2)
        codes = pairs.reshape(len(codes), 2 * codes.shape[1])[:, : low.size]
    values: Floats = step * codes.reshape(len(codes), *low.shape)
    values += low
    return values
