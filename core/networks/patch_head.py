"""A classifier that looks for each condition patch by patch, whatever the crop.

A pooled embedding learns the look of a source's photos, and single patches learn the lesion. This
is multiple-instance learning with top-k pooling (Durand et al. 2016).
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from core.classifier.patch_classes import PatchClasses
from core.labels import HEALTHY

HIDDEN = 256
TOP_SHARE = 1 / 32  # of the patches, whose scores make a condition's; at least two
CLASS_WEIGHT = 0.3  # slows the one term that is free to learn a source's look
DROPOUT = 0.1


class PatchHead(nn.Module):
    """(batch, patches, width) tokens to logits for each crop, condition and class.

    A condition's logit is the mean score of the patches that show it most. "Healthy" has a constant
    logit instead, since a sick leaf has healthy patches too: it wins only where no patch shows any
    condition. The crop's and the class's logits come from the attention-pooled patches.
    """

    is_sick: Tensor

    def __init__(self, width: int, classes: PatchClasses) -> None:
        super().__init__()
        self.classes = classes
        crops, conditions, names = classes.sizes
        self.hidden = nn.Linear(width, HIDDEN)
        self.patch = nn.Linear(HIDDEN, conditions + 1)  # the last is the attention's
        self.crop, self.own = nn.Linear(width, crops), nn.Linear(width, names)
        self.dropout = nn.Dropout(DROPOUT)
        for layer in (self.patch, self.crop, self.own):
            nn.init.zeros_(layer.weight)
        is_sick = torch.tensor(classes.conditions != HEALTHY, dtype=torch.float32)
        self.register_buffer("is_sick", is_sick, persistent=False)

    def forward(self, tokens: Tensor) -> Tensor:
        return self.read(tokens)[0]

    def read(self, tokens: Tensor) -> tuple[Tensor, Tensor]:
        """The logits, and the (batch, patches, conditions) scores behind them."""
        _, patches, width = map(int, tokens.shape)
        tokens = functional.layer_norm(tokens, (width,))
        scores = self.patch(
            functional.gelu(self.hidden(tokens))
        )  # (batch, patches, conditions + 1)
        count = min(max(2, round(TOP_SHARE * patches)), patches)
        conditions = scores[..., :-1].topk(count, dim=1).values.mean(dim=1) * self.is_sick
        pooled = self.dropout((scores[..., -1:].softmax(dim=1) * tokens).sum(dim=1))
        logits = torch.cat([self.crop(pooled), conditions, CLASS_WEIGHT * self.own(pooled)], dim=1)
        return logits, scores[..., :-1]
