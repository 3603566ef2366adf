"""`leafwise train`: build a whole model from photo sets or the library."""

import tempfile
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, echo

from core.errors import LeafwiseError
from leafwise.commands.options import DeviceOption
from leafwise.commands.photo_sets import (
    PrivateOption,
    SetOptions,
    read_given,
    report_sets,
    unpacked,
    with_set_options,
)

if TYPE_CHECKING:
    from core.model.storage import ModelConfig
    from data.datasets.folders import LabelledPhoto


@with_set_options
def train(
    set_options: SetOptions,
    folders: Annotated[
        list[Path] | None, Argument(help="Photo sets: folders or ZIPs. Default: the library.")
    ] = None,
    recipe: Annotated[
        str, Option(help="cpu, paper for a GPU, or smoke to test the plumbing.")
    ] = "cpu",
    out: Annotated[
        Path | None, Option(help="The new model's folder. Default: under LEAFWISE_HOME/models.")
    ] = None,
    private: PrivateOption = False,
    study: Annotated[
        list[Path] | None, Option(help="Use the winner of the study in this folder.")
    ] = None,
    backbone: Annotated[str | None, Option(help="Any of the losses study's.")] = None,
    loss: Annotated[str | None, Option(help="Any of the losses study's.")] = None,
    score: Annotated[str | None, Option(help="Any logit score of the unknowns study.")] = None,
    weights: Annotated[
        Path | None, Option(help="A folder of public weights.", exists=True, file_okay=False)
    ] = None,
    device: DeviceOption = None,
) -> None:
    """Make a model from folders of labelled photos.

    After an interruption, the same command continues where it stopped.

    Example: leafwise train photos/ --recipe cpu
    """
    from core.devices import with_cpu_fallback
    from data.home import Home
    from leafwise.settings import load_settings
    from leafwise.tables import print_known
    from leafwise.wiring import library_photos, open_engine, place_as_in_library
    from trainer.training.disk_space import check_disk_space
    from trainer.training.overrides import choose_recipe

    settings = load_settings()
    home = Home(settings.home)
    chosen = choose_recipe(
        recipe, backbone=backbone, loss=loss, score=score, weights=weights, studies=study or ()
    )
    out = out or home.models / f"{recipe}-{datetime.now(UTC):%Y%m%d-%H%M%S}"
    if out.exists():
        raise LeafwiseError(f"{out} already exists, and a model is never overwritten.")
    home.create()
    out.parent.mkdir(parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=out.parent).close()  # if it cannot be written, fail now
    with home.only_one("train"), unpacked(folders or []) as found:
        report_sets(sets := read_given(found, set_options))
        for photo_set in sets:
            photo_set.check_learnable(private_use=private)
        photos = [p for s in sets for p in s.photos] if folders else library_photos(settings)
        photos = place_as_in_library(settings, photos if private else _shareable(photos))

        check_disk_space(len(photos), chosen.architecture.side, home.cache)

        from trainer.training import pipeline

        def train_on(name: str) -> "ModelConfig":
            engines = partial(open_engine, device=name, kind=settings.engine)
            return pipeline.train(photos, chosen, out, home.cache, name, engines)

        made, _ = with_cpu_fallback(device or settings.device, train_on)
    print_known("Validation photos", made.figures)
    if not made.architecture.pretrained:
        echo(f"The {recipe} recipe uses untrained weights: this model's verdicts mean nothing.")
    if limited := [source.name for source in made.sources if not source.shareable]:
        echo(f"Do not pass this model on: it has learned from {', '.join(limited)}.")
    echo(f"Saved the model in {out}. To serve it, set LEAFWISE_MODEL={out.absolute()}")


def _shareable(photos: Sequence["LabelledPhoto"]) -> list["LabelledPhoto"]:
    for name in sorted({photo.source for photo in photos if not photo.source_info.shareable}):
        echo(
            f"Leaving out {name}: it may not train a model that is passed on. "
            "If this model will stay with you, add --private.",
            err=True,
        )
    return [photo for photo in photos if photo.source_info.shareable]
