"""A model's embedding bank as its file holds it, which is unpacked only as far as it is needed."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray
from safetensors import numpy as safetensors

from core.arrays import Indices
from core.model.embeddings import EmbeddingBank, Tensors


@dataclass(frozen=True)
class PackedBank:
    """The saved tensors of `EmbeddingBank.pack`. As floats they take about seven times the room."""

    content: bytes = field(repr=False)

    @property
    def held_out(self) -> NDArray[np.bool_]:
        return safetensors.load(self.content)["held_out"]

    def unpack(self) -> EmbeddingBank:
        return EmbeddingBank.unpack(safetensors.load(self.content))

    def __getitem__(self, rows: Indices) -> EmbeddingBank:
        """The same as `unpack()[rows]`, without unpacking the other rows."""
        tensors = safetensors.load(self.content)
        held_out = tensors["held_out"]
        # The codes of validation and of training photos are stored apart, each in the bank's order.
        places = {
            part: (np.cumsum(is_in) - 1)[rows[is_in[rows]]]
            for part, is_in in (("validation", held_out), ("training", ~held_out))
        }
        chosen: Tensors = {}
        for name, values in tensors.items():
            kind = name.rpartition(".")[2]
            chosen[name] = values if kind == "scale" else values[places.get(kind, rows)]
        return EmbeddingBank.unpack(chosen)
