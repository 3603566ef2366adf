"""Recipes are data for the one training loop."""

import math
from dataclasses import dataclass, field, replace

from core.classifier.settings import HeadSettings
from core.model.architecture import (
    PEST_SYNSETS,
    PLANT_SYNSETS,
    Architecture,
    Backbone,
    Normalisation,
)
from core.model.pretrained import PublicWeights
from trainer.training.backbones import PAPER_NETWORKS
from trainer.training.config import TrainConfig

MAX_EPOCHS = 8  # that `min_steps` may ask for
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
class Recipe:
    """An architecture, with the hyperparameters that train it and the heads' settings."""

    name: str
    architecture: Architecture
    convnext: TrainConfig
    vit: TrainConfig
    settings: HeadSettings = field(default_factory=HeadSettings)
    patch_heads: bool = True  # train each encoder through a patch head too
    min_steps: int = 0  # a small set gets more epochs, up to MAX_EPOCHS, to reach this many steps

    def sized_for(self, config: TrainConfig, examples: int) -> TrainConfig:
        """One encoder's `config`, with the epochs that so many examples need."""
        needed = math.ceil(self.min_steps / math.ceil(examples / config.batch))
        return replace(config, epochs=max(config.epochs, min(needed, MAX_EPOCHS)))


CPU = Recipe(
    "cpu",
    Architecture(
        side=224,
        convnext=Backbone("convnext_tiny.fb_in22k", CONVNEXT_TINY, tuned_blocks=9),
        rank=32,
        vit=Backbone("vit_base_patch16_224.augreg_in21k", VIT_BASE, tuned_blocks=3),
        prompts=10,
        subjects=PLANT_SYNSETS + PEST_SYNSETS,
        served_sides=(192, 160),
    ),
    convnext=TrainConfig(
        "sphereface", epochs=1, rate=2e-3, head_rate=5e-4, views=3, mixed_precision=True
    ),
    vit=TrainConfig("softmax", epochs=1, rate=3e-2, head_rate=5e-3, views=3, mixed_precision=True),
    min_steps=400,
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
    convnext=TrainConfig("sphereface", epochs=2, rate=2e-3, head_rate=5e-4, views=2, batch=4),
    vit=TrainConfig("softmax", epochs=2, rate=3e-2, head_rate=5e-3, views=2, batch=4),
)

# The first study's winner and the second's VPT. They need a GPU.
PAPER = Recipe(
    "paper",
    Architecture(
        side=224,
        convnext=PAPER_NETWORKS["convnext"].backbone(),
        rank=0,
        vit=replace(CPU.architecture.vit, tuned_blocks=12),
        prompts=10,
        subjects=CPU.architecture.subjects,
        embedding=1280,
        normalisation=Normalisation(
            (0.4467, 0.4889, 0.3267), (0.2299, 0.2224, 0.2289)
        ),  # DoctorP's
    ),
    # The embedding's optimiser is not published, so this is the one of the paper's classifiers.
    convnext=TrainConfig(
        "sphereface",
        epochs=30,
        rate=1e-4,
        head_rate=1e-4,
        optimiser="adam",
        decay=0.0,
        warm_up=None,
        mixed_precision=True,
    ),
    # The rate of its authors' README. Their other one, 2.5, is tried by `leafwise study unknowns`.
    vit=TrainConfig(
        "linear",
        epochs=100,
        rate=0.1,
        head_rate=0.1,
        batch=20,
        optimiser="sgd",
        decay=1e-3,
        warm_up=0.1,
        crops=True,
        mixed_precision=True,
    ),
    patch_heads=False,
)

RECIPES = {recipe.name: recipe for recipe in (PAPER, CPU, SMOKE)}
