"""The training pipeline: from labelled photos to a model folder."""

import logging
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from safetensors import numpy as safetensors

from core.devices import pick_device
from core.engines.eager import EagerEngine
from core.engines.embedding import Engine, embed_photos
from core.files import cache_key, write_atomically
from core.labels import is_healthy
from core.model.embeddings import EmbeddingBank, Embeddings, photo_id
from core.model.storage import EncoderBundle, ModelConfig, save_model
from core.networks.dual_encoder import build_encoders
from core.networks.encoder import Encoder
from core.ood.calibration import NEVER
from core.photo.decode import PhotoError
from core.progress import track
from data.datasets.folders import LabelledPhoto
from data.datasets.manifest import is_public
from data.datasets.splits import Example, Split, make_split
from trainer.metrics import validation_metrics
from trainer.training.activation_cache import ActivationCache, load_picture
from trainer.training.config import TrainConfig
from trainer.training.loop import train_encoder
from trainer.training.recipes import Recipe
from trainer.training.views import ViewCache, class_of, draw_views

log = logging.getLogger(__name__)

PARITY_PHOTOS = 32  # embedded by the eager engine, to check a fast one against
CHUNK_PHOTOS = 256  # embedded between two writes to the cache


def train(
    photos: Sequence[LabelledPhoto],
    recipe: Recipe,
    folder: Path,
    cache: Path,
    device: str,
    open_engine: Callable[[EncoderBundle], Engine] = EagerEngine,
) -> ModelConfig:
    """Split the photos, and make a model. After a kill, the same call continues from `cache`."""
    pick_device(device)  # if there is none such, fail now
    return train_split(make_split(photos), recipe, folder, cache, device, open_engine)


def train_split(
    split: Split,
    recipe: Recipe,
    folder: Path,
    cache: Path,
    device: str,
    open_engine: Callable[[EncoderBundle], Engine],
) -> ModelConfig:
    """Train both encoders, embed every photo with the engine that serves, and fit the heads."""
    _log_counts(split)
    examples = [class_of(example) for example in split.training + split.validation]
    labels, sources = sorted({example.photo.label for example in examples}), split.sources
    config = ModelConfig(recipe.name, recipe.architecture, labels, [*sources.values()], {})
    classes = patch_classes(split, recipe)
    config = replace(config, settings=recipe.settings, patch_classes=classes, patch_labels=classes)

    adapters = {}
    for name, encoder in zip(
        ("convnext", "vit"), build_encoders(recipe.architecture, config.patch_classes), strict=True
    ):
        fit_encoder(
            encoder.to(pick_device(device)), getattr(recipe, name), split, recipe, cache, name
        )
        adapters[name] = encoder.adapters()

    def bank_of(rows: Sequence[int], embeddings: Embeddings) -> EmbeddingBank:
        return EmbeddingBank.trained(
            embeddings,
            targets=np.array([labels.index(examples[row].photo.label) for row in rows]),
            sources=np.array([[*sources].index(examples[row].source) for row in rows]),
            held_out=np.array(rows) >= len(split.training),
            photo_ids=np.array([photo_id(examples[row].digest) for row in rows], np.uint64),
        )

    side, rows = recipe.architecture.side, range(len(examples))
    few = rows[:: max(1, len(rows) // PARITY_PHOTOS)]
    bundle = EncoderBundle(config, adapters, bank_of([], Embeddings.empty()))
    sample = _embed(EagerEngine(bundle, device), side, [examples[row] for row in few])
    engine = open_engine(replace(bundle, stored_bank=bank_of(few, sample)))
    embeddings = embed_examples(engine, bundle, examples, cache)

    log.info("Fitting the heads and calibrating the thresholds.")
    packed = bank_of(rows, embeddings).pack()
    fit = config.fit(EmbeddingBank.unpack(packed))  # as stored, so a refit finds the same heads
    config = replace(config, figures=validation_metrics(fit, labels, [*sources]))
    if fit.heads.gate.thresholds.confidence == NEVER:
        log.warning(
            "This model will answer unknown to everything. At no confidence is it right %g%% of "
            "the time on most sets' validation photos. Check the labels, or add photos.",
            100 * recipe.settings.precision,
        )
    save_model(folder, config, adapters, fit.heads, packed)
    return config


def patch_classes(split: Split, recipe: Recipe) -> list[str]:
    """The classes that the patch heads learn: the labels of the views that they train on."""
    examples = _training_examples(split, recipe.vit) if recipe.patch_heads else []
    return sorted({example.photo.label for example in examples})


def fit_encoder(
    encoder: Encoder, config: TrainConfig, split: Split, recipe: Recipe, cache: Path, name: str
) -> None:
    """Train one encoder in place, continuing from its checkpoint in `cache`."""
    examples, title = _training_examples(split, config), {"vit": "ViT"}.get(name, "ConvNeXt")
    config = recipe.sized_for(config, len(examples))
    activations = (ViewCache if config.views > 1 else ActivationCache)(
        encoder, recipe.architecture.side, cache, mixed=config.mixed_precision
    )
    activations.fill(examples, f"{title}: caching")
    photos = [(example.digest, example.photo.label) for example in examples]
    key = cache_key(activations.folder.name, recipe.architecture, config, photos)
    train_encoder(activations, examples, config, cache / "checkpoints" / f"{key}.pt", title)


def embed_examples(
    engine: Engine, model: EncoderBundle, examples: Sequence[Example], cache: Path
) -> Embeddings:
    """The examples' embeddings, which are kept in `cache` a chunk at a time."""
    parts, side = [], model.config.architecture.side
    for start in track(range(0, len(examples), CHUNK_PHOTOS), "Embedding", "chunk"):
        chunk = examples[start : start + CHUNK_PHOTOS]
        key = cache_key(model.fingerprint, type(engine).__name__, [x.digest for x in chunk])
        file = cache / "embeddings" / f"{key}.safetensors"
        if not file.exists():
            write_atomically(file, safetensors.save(vars(_embed(engine, side, chunk))))
        parts.append(Embeddings(**safetensors.load_file(file)))
    return Embeddings.join(parts)


def _embed(engine: Engine, side: int, examples: Sequence[Example]) -> Embeddings:
    rows = []
    for result in embed_photos(engine, side, examples, load_picture):
        if isinstance(result, PhotoError):
            raise result
        rows.append(result[1])
    return Embeddings.join(rows)


def _training_examples(split: Split, config: TrainConfig) -> Sequence[Example]:
    if config.views == 1:
        return [class_of(example) for example in split.training]
    plain = {name for name, source in split.sources.items() if source.background == "plain"}
    scenes = [example for example in split.training if _is_scene(example.photo)]
    return draw_views(split.training, config.views, plain, scenes)


def _is_scene(photo: LabelledPhoto) -> bool:
    """A background must show no disease. It must be public too: the cache outlives a deletion."""
    source = photo.source_info
    return source.background == "field" and is_healthy(photo.label) and is_public(source)


def _log_counts(split: Split) -> None:
    counts = Counter(example.photo.label for example in split.training + split.validation)
    listed = ", ".join(f"{label} ({counts[label]})" for label in split.labels)
    log.info("%d labels: %s.", len(split.labels), listed)
    log.info("%d photos train and %d validate.", len(split.training), len(split.validation))
    for why, count in split.dropped.items():
        log.info("Left out %d photos: %s.", count, why)
