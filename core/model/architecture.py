"""What the two encoders are, as data: enough to build them again from a model's JSON."""

from dataclasses import dataclass

from core.model.pretrained import Weights

TORCHVISION = "torchvision/"
ALL_BLOCKS = 1000  # more than any network has
# WordNet numbers its nouns by subject, so each of these is a span of ImageNet's classes.
PLANT_SYNSETS = (("n07705931", "n07775197"), ("n11529603", "n13240362"))  # produce; plants, fungi
PEST_SYNSETS = (("n01767661", "n01787835"), ("n02159955", "n02312912"))  # mites, spiders; insects


@dataclass(frozen=True)
class Backbone:
    """A pretrained network, and how many of its blocks are tuned."""

    name: str  # a timm architecture and its tag, or TORCHVISION and one of its own
    weights: Weights | None  # None: seeded random weights, for tests alone
    tuned_blocks: int  # counted from the end; everything before them is the frozen trunk


@dataclass(frozen=True)
class Normalisation:
    """The mean and standard deviation of red, green and blue, each from 0 to 1."""

    mean: tuple[float, ...]
    std: tuple[float, ...]


UNNORMALISED = Normalisation((0.0, 0.0, 0.0), (1.0, 1.0, 1.0))


@dataclass(frozen=True)
class Architecture:
    """The two encoders' networks, input size and adapters."""

    side: int  # of the square that a photo is squashed to, in pixels
    convnext: Backbone  # or, at rank 0, any convolutional network
    rank: int  # of the updates to the ConvNeXt's linear layers; 0 tunes its blocks whole
    vit: Backbone
    prompts: int  # in each tuned block of the ViT
    embedding: int | None = None  # at rank 0: the width of a linear layer after the backbone
    normalisation: Normalisation | None = None  # at rank 0; None: the public weights' own
    loss: str | None = None  # of the first network, for retraining; None: the recipe's own
    subjects: tuple[tuple[str, str], ...] = PLANT_SYNSETS  # what the plant score adds up
    served_sides: tuple[int, int] | None = None  # the ConvNeXt's and the ViT's; None: `side`

    @property
    def pretrained(self) -> bool:
        return None not in (self.convnext.weights, self.vit.weights)
