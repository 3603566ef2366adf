"""Applies command-line overrides and the studies' winners to a training recipe."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from core.classifier.settings import HeadSettings
from core.errors import LeafwiseError, one_of
from core.model.architecture import Architecture
from core.ood.scores import SCORES
from trainer.studies.manifest import Manifest, Winner
from trainer.training.backbone_recipes import BACKBONE_RECIPES
from trainer.training.config import SIMILARITY_LOSSES
from trainer.training.recipes import RECIPES, SMOKE, Recipe


def choose_recipe(
    name: str,
    *,
    backbone: str | None = None,
    loss: str | None = None,
    score: str | None = None,
    weights: Path | None = None,
    studies: Sequence[Path] = (),
) -> Recipe:
    """Build a recipe. An explicit backbone, loss or score overrides a study's winner.

    A named backbone is built and tuned as in study 1 under the same recipe. Public weights are
    copied from the folder `weights` into the cache, where serving finds them too.
    """
    recipe = RECIPES[one_of(RECIPES, name, "recipe")]
    architecture, settings = recipe.architecture, recipe.settings
    normalisation = architecture.normalisation
    for winner in [_winner(folder, recipe) for folder in studies]:
        backbone, loss = backbone or winner.backbone, loss or winner.loss
        score, normalisation = score or winner.score, winner.normalisation or normalisation
    if score:
        settings = replace(settings, score=one_of(SCORES, score, "score"))
    if loss:
        architecture = replace(architecture, loss=one_of(SIMILARITY_LOSSES, loss, "loss"))
    if backbone:
        tuning = BACKBONE_RECIPES[name]
        network = tuning.networks[one_of(tuning.networks, backbone, "backbone")]
        architecture = replace(
            architecture,
            convnext=network.backbone(tuning.tuned_blocks),
            rank=0,
            embedding=tuning.embedding,
            normalisation=normalisation,
            served_sides=None,  # they were measured with the recipe's own network only
        )
    for public in (architecture.convnext.weights, architecture.vit.weights):
        if weights and public:
            public.adopt(weights)
    return recipe_for(name, architecture, settings)


def recipe_for(name: str, architecture: Architecture, settings: HeadSettings) -> Recipe:
    """The recipe that makes such a model, so that retraining keeps what was chosen."""
    recipe, tuning = RECIPES[name], BACKBONE_RECIPES[name]
    config = replace(recipe.convnext, loss=architecture.loss or recipe.convnext.loss)
    if not architecture.rank:
        families = {network.name: family for family, network in tuning.networks.items()}
        family = families.get(architecture.convnext.name, "")
        config = tuning.embedding_config(family, config.loss)
    return replace(recipe, architecture=architecture, convnext=config, settings=settings)


def _winner(folder: Path, recipe: Recipe) -> Winner:
    manifest = Manifest.read(folder)
    if manifest.winner is None:
        raise LeafwiseError(f"The study in {folder} has no winner yet. Run it to its end.")
    if manifest.recipe == SMOKE.name != recipe.name:
        raise LeafwiseError(f"The study in {folder} was a smoke test: its winner means nothing.")
    return manifest.winner
