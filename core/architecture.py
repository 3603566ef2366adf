"""What the two encoders are, as data: enough to build them again from a model's JSON."""

from dataclasses import dataclass

from core.weights import PublicWeights


@dataclass(frozen=True)
class Backbone:
    name: str  # a timm architecture and its tag
    weights: PublicWeights | None  # None: seeded random weights, for tests alone
    tuned_blocks: int  # counted from the end; everything before them is the frozen trunk


@dataclass(frozen=True)
class Architecture:
    side: int  # of the square that a photo is squashed to, in pixels
    convnext: Backbone
    rank: int  # of the updates to the ConvNeXt's linear layers
    vit: Backbone
    prompts: int  # in each tuned block of the ViT

    @property
    def pretrained(self) -> bool:
        return None not in (self.convnext.weights, self.vit.weights)
