"""A frozen ViT with deep visual prompts (VPT, Jia et al. 2022) in its last blocks, or in all."""

from collections.abc import Sequence

import torch
from timm.data.imagenet_info import ImageNetInfo, infer_imagenet_subset
from torch import Tensor, nn

from core.model.architecture import PLANT_SYNSETS, Backbone
from core.networks.encoder import PatchEncoder

PROMPT_RANGE = 0.0625  # prompts start uniform in ± this, as in Dong et al. 2024
PROMPT_DROPOUT = 0.1


class PromptedViT(PatchEncoder):
    """A ViT encoder with trained prompts. Its embedding is the class token and the mean patch."""

    plants: Tensor

    def __init__(
        self,
        backbone: Backbone,
        prompts: int,
        side: int,
        subjects: Sequence[tuple[str, str]] = PLANT_SYNSETS,
    ) -> None:
        super().__init__(backbone, img_size=side)
        shape = (backbone.tuned_blocks, prompts, self.net.embed_dim)
        self.prompts = nn.Parameter(torch.empty(shape).uniform_(-PROMPT_RANGE, PROMPT_RANGE))
        self.dropout = nn.Dropout(PROMPT_DROPOUT)
        synsets = ImageNetInfo(infer_imagenet_subset(self.net) or "").label_names()
        plants = [
            index
            for index, synset in enumerate(synsets)
            if any(first <= synset <= last for first, last in subjects)
        ]
        # A list would be copied to a GPU at every pass, which a CUDA graph cannot record.
        self.register_buffer("plants", torch.tensor(plants), persistent=False)

    def trunk(self, pixels: Tensor) -> Tensor:
        return self.frozen_blocks(self.tokenise(pixels))

    def tokenise(self, pixels: Tensor) -> Tensor:
        """(batch, 1 + patches, width): the class token, then each patch with its position."""
        tokens: Tensor = self.net._pos_embed(self.net.patch_embed(self.standardise(pixels)))
        return tokens

    def frozen_blocks(self, tokens: Tensor) -> Tensor:
        return self.blocks(tokens, slice(-len(self.prompts)))

    def features(self, activation: Tensor) -> tuple[Tensor, Tensor]:
        return self.read(self.blocks(activation, slice(-len(self.prompts), None)))

    def blocks(self, tokens: Tensor, span: slice) -> Tensor:
        """Runs some of the blocks in turn, each with its prompts if it has any."""
        prompts = [None] * (len(self.net.blocks) - len(self.prompts)) + [*self.prompts]
        for block, own in zip(self.net.blocks[span], prompts[span], strict=True):
            tokens = block(tokens) if own is None else self.prompted(block, own, tokens)
        return tokens

    def read(self, tokens: Tensor) -> tuple[Tensor, Tensor]:
        """The embeddings and the patches, from the last block's tokens."""
        token, patches = self.net.norm(tokens[:, 0]), self.net.norm(tokens[:, 1:])
        return torch.cat([token, patches.mean(dim=1)], dim=1), patches

    def insert(self, prompts: Tensor, tokens: Tensor) -> Tensor:
        fresh = self.dropout(prompts.expand(len(tokens), -1, -1))
        return torch.cat([tokens[:, :1], fresh, tokens[:, 1:]], dim=1)

    def prompted(self, block: nn.Module, prompts: Tensor, tokens: Tensor) -> Tensor:
        """The block's output without its prompts, since the next block has its own."""
        output = block(self.insert(prompts, tokens))
        return torch.cat([output[:, :1], output[:, 1 + len(prompts) :]], dim=1)

    def plant_chance(self, embeddings: Tensor) -> Tensor:
        """The plant score: the probability that the ImageNet head gives to all `subjects`."""
        logits: Tensor = self.net.head(embeddings[:, : self.net.embed_dim])
        return logits.softmax(dim=1).index_select(1, self.plants).sum(dim=1)
