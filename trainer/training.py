"""From labelled photos to a model folder."""

import logging
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from core.fitting import fit_heads
from core.heads import Evidence, Heads
from core.memory import Embeddings, Memory
from core.model import Credit, Description, save_model
from core.networks.encoder import pick_device
from core.networks.pair import build_encoders
from core.verdict import Judge, Verdict
from data.photosets import LabelledPhoto
from data.sources import SOURCES
from data.splits import make_split
from trainer.activations import Activations, key_of
from trainer.figures import Figures, known_figures
from trainer.loop import train_encoder
from trainer.recipes import Recipe

log = logging.getLogger(__name__)


def train(
    photos: Sequence[LabelledPhoto], recipe: Recipe, folder: Path, cache: Path, device: str = "auto"
) -> Description:
    """After a kill, the same call continues from what is in `cache`."""
    target = pick_device(device)
    log.info("Looking for copies among %d photos.", len(photos))
    split = make_split(photos)
    labels, examples = split.labels, split.training + split.validation
    log.info(
        "%d labels; %d photos train and %d validate.",
        len(labels),
        len(split.training),
        len(split.validation),
    )
    for why, count in split.dropped.items():
        log.info("Left out %d photos: %s.", count, why)

    convnext, vit = build_encoders(recipe.architecture)
    lessons = [(example.digest, example.photo.label) for example in split.training]
    embedded = []
    for title, encoder, schedule in (
        ("ConvNeXt", convnext, recipe.convnext),
        ("ViT", vit, recipe.vit),
    ):
        activations = Activations(encoder.to(target), recipe.architecture.side, cache)
        activations.fill(split.training, schedule.views, f"{title}: caching training photos")
        activations.fill(split.validation, 1, f"{title}: caching validation photos")
        key = key_of(activations.folder.name, recipe.architecture, schedule, lessons)
        train_encoder(
            activations, split.training, schedule, cache / "checkpoints" / f"{key}.pt", title
        )
        embedded.append(activations.embed(examples, f"{title}: embedding"))

    with torch.inference_mode():
        chunks = torch.tensor(embedded[1], device=target).split(256)
        plant = torch.cat([vit.plant_chance(chunk) for chunk in chunks]).cpu().numpy()
    counts = Counter(example.photo.source for example in examples)
    sources = sorted(counts)
    packed = Memory(
        Embeddings(embedded[0], embedded[1], plant),
        targets=np.array([labels.index(example.photo.label) for example in examples]),
        sources=np.array([sources.index(example.photo.source) for example in examples]),
        held_out=np.arange(len(examples)) >= len(split.training),
    ).pack()

    log.info("Fitting the heads and calibrating the thresholds.")
    memory = Memory.unpack(packed)  # as stored, so that a refit finds the same heads
    heads, evidence = fit_heads(memory, len(labels), recipe.gate)
    description = Description(
        recipe.name,
        recipe.architecture,
        labels,
        [_credit(source, counts[source]) for source in sources],
        _validation_figures(memory, heads, evidence, labels, sources),
    )
    save_model(
        folder, description, {"convnext": convnext.adapters(), "vit": vit.adapters()}, heads, packed
    )
    return description


def _credit(name: str, photos: int) -> Credit:
    if source := SOURCES.get(name):
        return Credit(name, photos, source.credit, source.licence, source.field)
    return Credit(name, photos, None, None, None)


def _validation_figures(
    memory: Memory, heads: Heads, evidence: Evidence, labels: list[str], sources: list[str]
) -> dict[str, Figures]:
    judge = Judge("", labels, heads.thresholds)
    probabilities = heads.calibration.probabilities(evidence)
    novelty = heads.calibration.novelty(evidence)
    answers: dict[str, list[tuple[str, Verdict]]] = {}
    for at, row in enumerate(np.flatnonzero(memory.held_out)):
        verdict = judge.decide(probabilities[at], novelty[at], memory.embeddings.plant[row])
        answers.setdefault(sources[memory.sources[row]], []).append(
            (labels[memory.targets[row]], verdict)
        )
    return {source: known_figures(answers[source]) for source in sorted(answers)}
