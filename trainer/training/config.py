"""The hyperparameters of one network's training."""

from dataclasses import dataclass
from typing import Literal

SIAMESE = {"contrastive": 2, "triplet": 3, "quadruplet": 4}  # photos in each tuple
COSINE = ("sphereface", "cosface", "arcface")
SIMILARITY_LOSSES = (*SIAMESE, *COSINE)


@dataclass(frozen=True)
class TrainConfig:
    """All that the training loop needs to know about one run."""

    loss: str
    epochs: int
    rate: float  # the peak, for the encoder's parameters
    head_rate: float  # the same for the loss's class weights
    views: int = 1  # 1: the plain photos. More: so many augmented views of each, in every epoch
    kept_tokens: float = 1.0  # share of a ViT's patches that a training step sees
    batch: int = 32
    optimiser: Literal["adamw", "adam", "sgd"] = "adamw"  # SGD has momentum 0.9
    decay: float = 0.01
    warm_up: float | None = 0.05  # share of the run, then a cosine. None: a constant rate
    micro_batch: int = 8  # anchors a pass, or more if a GPU has room; gradients add up to the batch
    partners_in_batch: bool = False  # so that a tuple costs no more than its anchor
    crops: bool = False  # a new crop and flip at every step, in place of cached views
    mixed_precision: bool = False  # where the hardware has it
    seed: int = 0

    @property
    def members(self) -> int:
        return SIAMESE.get(self.loss, 1)
