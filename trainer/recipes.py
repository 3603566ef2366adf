"""Recipes are data for the one training loop."""

from dataclasses import dataclass, field

from core.architecture import Architecture, Backbone
from core.fitting import GateTargets
from core.weights import PublicWeights

# Tuning on ImageNet-1k makes a network forget plants, so both stop at ImageNet-21k.
CONVNEXT_TINY = PublicWeights(
    "timm/convnext_tiny.fb_in22k",
    "342f2588bb2ea79d793d0712c9be16ec6ae0149a",
    "2b40f8d53b566a8c08c0c75f93ff5ac6fa33bd213afb27ee40766af7ffe5943b",
    megabytes=178,
)
VIT_BASE = PublicWeights(
    "timm/vit_base_patch16_224.augreg_in21k",
    "bb70896cd6bffdd579c3d4f7284f39d0c4ab46c3",
    "2d31bb5597c720912f8ea5e4f1de73909a6911798d78ae5d1b9d63a955fed049",
    megabytes=410,
)


@dataclass(frozen=True)
class Schedule:
    """How one encoder trains."""

    loss: str
    epochs: int
    rate: float  # AdamW's peak, for the encoder's parameters
    head_rate: float  # the same for the loss's class weights
    views: int = 1  # of each photo in the cache: the plain one, then random augmentations
    kept_tokens: float = 1.0  # share of a ViT's patches that a training step sees
    batch: int = 32


@dataclass(frozen=True)
class Recipe:
    name: str
    architecture: Architecture
    convnext: Schedule
    vit: Schedule
    gate: GateTargets = field(default_factory=GateTargets)


CPU = Recipe(
    "cpu",
    Architecture(
        side=224,
        convnext=Backbone("convnext_tiny.fb_in22k", CONVNEXT_TINY, tuned_blocks=6),
        rank=32,
        vit=Backbone("vit_base_patch16_224.augreg_in21k", VIT_BASE, tuned_blocks=3),
        prompts=10,
    ),
    convnext=Schedule("sphereface", epochs=5, rate=2e-3, head_rate=5e-4, views=3),
    # Half the patches halve the cost, and are the only augmentation that one cached view allows.
    vit=Schedule("softmax", epochs=3, rate=3e-2, head_rate=5e-3, kept_tokens=0.5),
)

SMOKE = Recipe(
    "smoke",
    Architecture(
        side=32,
        convnext=Backbone("test_convnext", None, tuned_blocks=3),
        rank=2,
        vit=Backbone("test_vit", None, tuned_blocks=2),
        prompts=2,
    ),
    convnext=Schedule("sphereface", epochs=2, rate=2e-3, head_rate=5e-4, views=2),
    vit=Schedule("softmax", epochs=2, rate=3e-2, head_rate=5e-3, kept_tokens=0.5),
)

RECIPES = {recipe.name: recipe for recipe in (CPU, SMOKE)}
