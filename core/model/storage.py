"""A model on disk: an immutable folder of safetensors and JSON."""

import contextlib
import hashlib
import json
import tempfile
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Final, Literal

import numpy as np
from pydantic import TypeAdapter, model_validator
from safetensors import numpy as safetensors

from core.classifier.classifier import Classifier
from core.classifier.heads import Fit, Heads, Predictor, fit_heads
from core.classifier.local_head import LocalCases, LocalHead
from core.classifier.prototypes import Prototypes, WhitenedSpace
from core.classifier.settings import HeadSettings
from core.diagnosis.label_policy import LabelPolicy
from core.errors import LeafwiseError
from core.files import write_atomically
from core.model import format2
from core.model.architecture import Architecture
from core.model.embeddings import EmbeddingBank, Tensors
from core.model.packed_bank import PackedBank
from core.ood.gate import Gate, Thresholds

FORMAT = 3
MANIFEST = "model.json"
PARTS = ("convnext", "vit", "heads", "memory")  # each is PART.safetensors
GATE_TENSORS = ("reference", "min_condition", "min_green")
FIELD_PHOTOS = 6  # of a label, before it counts as known in the field
NOT_STATED: Final = "not stated"

Background = Literal["field", "plain", "mixed", "not stated"]


@dataclass(frozen=True)
class SourceInfo:
    """A set of photos that a model learns from, and the terms that follow them into it."""

    name: str
    photos: int = 0  # that the model holds
    credit: str | None = None
    licence: str = NOT_STATED
    background: Background = NOT_STATED  # plain: picked leaves, laid on paper or a bench
    shareable: bool = True  # whether it may train a model that is passed on

    def renamed(self, name: str) -> "SourceInfo":
        return replace(self, name=name)

    @model_validator(mode="before")
    @classmethod
    def _from_format_2(cls, stored: Any) -> Any:
        """It had `field` in place of `background`, and null for a licence that is not stated."""
        if not isinstance(stored, dict) or "field" not in stored:
            return stored
        background = {True: "field", False: "plain", None: NOT_STATED}[stored["field"]]
        return stored | {"background": background, "licence": stored["licence"] or NOT_STATED}


@dataclass(frozen=True)
class ModelConfig:
    """What `model.json` says of a model: its recipe, networks, labels and sources."""

    recipe: str
    architecture: Architecture
    labels: list[str]
    sources: list[SourceInfo]
    figures: dict[str, dict[str, Any]]  # on the validation photos, by source
    settings: HeadSettings = field(default_factory=HeadSettings)
    patch_classes: list[str] = field(default_factory=list)  # that the patch heads trained on
    patch_labels: list[str] = field(default_factory=list)  # what each of those stands for now

    def fit(self, bank: EmbeddingBank, cases: LocalCases | None = None) -> Fit:
        classes = self.patch_classes, self.patch_labels
        return fit_heads(bank, self.labels, self.settings, *classes, cases)


@dataclass(frozen=True)
class EncoderBundle:
    """A model without its heads, which is all that an engine needs."""

    config: ModelConfig
    adapters: dict[str, Tensors]  # by encoder
    stored_bank: EmbeddingBank | PackedBank

    @cached_property
    def bank(self) -> EmbeddingBank:
        """The whole bank, for learning. It is large, so serving takes rows of `stored_bank`."""
        stored = self.stored_bank
        return stored.unpack() if isinstance(stored, PackedBank) else stored

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the encoders. Two models that share it give the same embeddings."""
        made = self.config.architecture
        digest = hashlib.sha256(f"{made.side} {made.convnext.name} {made.vit.name}".encode())
        digest.update("".join(f" {side}" for side in made.served_sides or ()).encode())
        for _, tensors in sorted(self.adapters.items()):
            for _, tensor in sorted(tensors.items()):
                digest.update(tensor.tobytes())
        return digest.hexdigest()[:12]


@dataclass(frozen=True)
class Model(EncoderBundle):
    """A whole model, loaded from its folder."""

    heads: Predictor
    name: str  # its folder's
    checksum: str  # tells apart two models of one name, such as two releases' `default`

    @property
    def labels(self) -> list[str]:
        return self.config.labels

    @cached_property
    def field_labels(self) -> set[str]:
        """Labels that it learned from more than picked leaves on a plain background.

        Answers tell the farmer so. The gate does not depend on it.
        """
        known = self.heads.prototypes
        plain = np.array([source.background == "plain" for source in self.config.sources])
        picked = plain[known.sources]
        in_field = np.bincount(known.targets, known.counts * ~picked)
        only_picked = {t for t in known.targets[picked] if in_field[t] < FIELD_PHOTOS}
        return set(self.labels) - {self.labels[target] for target in only_picked}


def save_model(
    folder: Path,
    config: ModelConfig,
    adapters: dict[str, Tensors],
    heads: Heads,
    bank: Tensors,
) -> None:
    """The folder appears whole or not at all."""
    known = heads.prototypes
    tensors: Tensors = {name: vars(heads.gate)[name] for name in GATE_TENSORS}
    tensors |= {name: values for name, values in vars(known).items() if name != "views"}
    for index, view in enumerate(known.views):
        tensors |= {f"{index}.{name}": values for name, values in vars(view).items()}
    tensors |= {f"local.{name}": x for name, x in vars(heads.classifier.local_head).items()}
    parts = {**adapters, "heads": tensors, "memory": bank}
    files = {part: safetensors.save(parts[part]) for part in PARTS}
    manifest = {
        "format": FORMAT,
        **TypeAdapter(ModelConfig).dump_python(config),
        "temperature": heads.classifier.temperature,
        "thresholds": vars(heads.gate.thresholds),
        "sha256": {part: hashlib.sha256(content).hexdigest() for part, content in files.items()},
    }
    folder.parent.mkdir(parents=True, exist_ok=True)
    draft = Path(tempfile.mkdtemp(dir=folder.parent, prefix=".draft-"))
    for part, content in files.items():
        write_atomically(draft / f"{part}.safetensors", content)
    write_atomically(draft / MANIFEST, json.dumps(manifest, indent=1).encode() + b"\n")
    draft.rename(folder)


class DamagedModelError(LeafwiseError):
    """A model's files are missing or changed. A model of a newer format is not damaged."""


def check_format(folder: Path) -> None:
    with contextlib.suppress(OSError, ValueError, KeyError, TypeError):  # `load_model` reports it
        if (number := json.loads((folder / MANIFEST).read_bytes())["format"]) > FORMAT:
            raise LeafwiseError(
                f"The model in {folder} has format {number}, from a newer Leafwise; "
                f"this one reads format {FORMAT}. Upgrade Leafwise."
            )


def load_model(folder: Path) -> Model:
    check_format(folder)
    try:
        return _assemble(folder, json.loads((folder / MANIFEST).read_bytes()))
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise DamagedModelError(
            f"The model in {folder} is damaged ({error}). Restore it, or train it again."
        ) from error


def _assemble(folder: Path, manifest: dict[str, Any]) -> Model:
    files = {part: (folder / f"{part}.safetensors").read_bytes() for part in PARTS}
    for part, content in files.items():
        if hashlib.sha256(content).hexdigest() != manifest["sha256"][part]:
            raise ValueError(f"{part}.safetensors does not match its checksum")
    memory, tensors = files.pop("memory"), safetensors.load(files.pop("heads"))
    adapters = {part: safetensors.load(content) for part, content in files.items()}
    config = TypeAdapter(ModelConfig).validate_python(manifest)
    bank: EmbeddingBank | PackedBank
    heads: Predictor
    if manifest["format"] == 2:
        config = replace(config, settings=HeadSettings(manifest["gate"]["score"]))
        bank = format2.read_bank(safetensors.load(memory))
        heads = format2.Format2Heads.read(tensors, manifest)
    else:
        bank, heads = PackedBank(memory), _read_heads(tensors, config, manifest)
    return Model(config, adapters, bank, heads, folder.resolve().name, checksum_of(folder))


def _read_heads(tensors: Tensors, config: ModelConfig, manifest: dict[str, Any]) -> Heads:
    views = [
        WhitenedSpace(**{f.name: tensors[f"{index}.{f.name}"] for f in fields(WhitenedSpace)})
        for index in range(sum(name.endswith(".centre") for name in tensors))
    ]
    columns = {f.name: tensors[f.name] for f in fields(Prototypes) if f.name != "views"}
    local = {k.removeprefix("local."): v for k, v in tensors.items() if k.startswith("local.")}
    classifier = Classifier(
        config.labels,
        config.patch_classes,
        config.patch_labels,
        Prototypes(views, **columns),
        LocalHead(**local) if local else LocalHead.silent(columns["taught"].sum()),
        config.settings,
        manifest["temperature"],
    )
    thresholds = TypeAdapter(Thresholds).validate_python(manifest["thresholds"])
    return Heads(classifier, Gate(thresholds, *map(tensors.__getitem__, GATE_TENSORS)))


def labels_of(folder: Path) -> list[str]:
    """The labels that a model can give, without loading it. None for a damaged one."""
    with contextlib.suppress(OSError, ValueError, KeyError):
        return LabelPolicy().offered(json.loads((folder / MANIFEST).read_bytes())["labels"])
    return []


def checksum_of(folder: Path) -> str:
    """The manifest holds the other files' checksums."""
    return hashlib.sha256((folder / MANIFEST).read_bytes()).hexdigest()[:12]
