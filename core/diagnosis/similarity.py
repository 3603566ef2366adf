"""The space in which photos are compared with each other: short vectors, by cosine similarity."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from safetensors import numpy as safetensors

from core.arrays import Floats, unit
from core.classifier.prototypes import WIDTH
from core.diagnosis.prediction import PhotoEmbedding
from core.model.embeddings import Embeddings
from core.model.storage import Model

THRESHOLD_PHOTOS = 800  # of the model's bank, from which the threshold is found
FALSE_MATCHES = 0.02  # the largest share of pairs with different labels that may count as alike
TRUE_MATCHES = 0.9  # the share of pairs with one label that is enough


@dataclass(frozen=True)
class SimilaritySpace:
    """A model's whitened embeddings, shortened by feature hashing.

    Vectors of models with the same `fingerprint` can be compared, since a refit does not move the
    whitening. Vectors of other encoders cannot.
    """

    model: Model

    @property
    def fingerprint(self) -> str:
        return self.model.fingerprint

    @cached_property
    def threshold(self) -> float:
        """The similarity above which two photos count as alike.

        Few pairs in the model's bank reach it that share a source but not a label. Where labels
        lie far apart, it is no lower than most pairs of one label need.
        """
        stored = self.model.stored_bank
        held_out = stored.held_out
        order = np.random.default_rng(0).permutation(len(held_out))
        bank = stored[order[np.argsort(~held_out[order], kind="stable")][:THRESHOLD_PHOTOS]]
        vectors = self.vectors(bank.embeddings)
        similarities, same_source = vectors @ vectors.T, bank.sources == bank.sources[:, None]
        differ = bank.targets != bank.targets[:, None]
        rivals = differ & same_source if (differ & same_source).any() else differ
        return max(
            float(np.quantile(similarities[rivals], 1 - FALSE_MATCHES)),
            float(np.quantile(similarities[~differ & same_source], 1 - TRUE_MATCHES)),
        )

    def vectors(self, embeddings: Embeddings) -> Floats:
        """(photos, WIDTH), each of length one."""
        return self.model.heads.prototypes.vectors(embeddings)

    def pack(self, embeddings: Embeddings) -> list[PhotoEmbedding]:
        """Each photo's vector at a byte a number, and its embeddings at two."""
        vectors = self.vectors(embeddings)
        scaled = 127 * vectors / np.abs(vectors).max(axis=1, keepdims=True).clip(1e-12)
        halves = {name: values.astype(np.float16) for name, values in vars(embeddings).items()}
        return [
            PhotoEmbedding(
                self.fingerprint,
                vector.tobytes(),
                safetensors.save({name: values[row : row + 1] for name, values in halves.items()}),
            )
            for row, vector in enumerate(scaled.round().astype(np.int8))
        ]


def unpack_vectors(packed: bytes) -> Floats:
    """(photos, WIDTH), each of length one, from packed vectors laid end to end."""
    return unit(np.frombuffer(packed, np.int8).reshape(-1, WIDTH).astype(np.float32))


def unpack_embeddings(tensors: bytes) -> Embeddings:
    return Embeddings(**{k: v.astype(np.float32) for k, v in safetensors.load(tensors).items()})


def clusters(vectors: Floats, threshold: float) -> list[list[int]]:
    """Groups of like rows, the largest first. Each begins with a row that all its others are like.

    The row with the most like rows takes them, and so on with the rest, so no chain of small steps
    joins unlike photos. Time and memory grow with the square of the rows.
    """
    alike = (vectors @ vectors.T >= threshold) | np.eye(len(vectors), dtype=bool)
    counts, left, groups = alike.sum(axis=1), np.ones(len(vectors), dtype=bool), []
    while left.any():
        centre = int(np.where(left, counts, 0).argmax())
        members = np.flatnonzero(alike[centre] & left)
        groups.append([centre, *members[members != centre].tolist()])
        left[members] = False
        counts -= alike[members].sum(axis=0)
    return groups
