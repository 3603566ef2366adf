"""The hyperparameters of one network's training."""

import math
from dataclasses import dataclass, replace
from typing import Literal

SIAMESE = {"contrastive": 2, "triplet": 3, "quadruplet": 4}  # photos in each tuple
COSINE = ("sphereface", "cosface", "arcface")
SIMILARITY_LOSSES = (*SIAMESE, *COSINE)
MAX_EPOCHS = 8  # that `min_steps` may ask for


@dataclass(frozen=True)
class TrainConfig:
    """All that the training loop needs to know about one run."""

    loss: str
    epochs: int
    rate: float  # the peak, for the encoder's parameters
    head_rate: float  # the same for the loss's class weights
    min_steps: int = 0  # a small set gets more epochs, up to MAX_EPOCHS, to reach this many steps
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

    def sized_for(self, examples: int) -> "TrainConfig":
        """With the epochs that so many examples need."""
        needed = math.ceil(self.min_steps / math.ceil(examples / self.batch))
        return replace(self, epochs=max(self.epochs, min(needed, MAX_EPOCHS)))
