"""A model on disk: an immutable folder of safetensors and JSON."""

import hashlib
import json
import tempfile
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter
from safetensors import numpy as safetensors

from core.architecture import Architecture
from core.errors import LeafwiseError
from core.files import write_atomically
from core.heads import Calibration, Heads, LinearHead, Scorer, Thresholds
from core.memory import Memory, Tensors

FORMAT = 1
MANIFEST = "model.json"
PARTS = ("convnext", "vit", "heads", "memory")  # each is PART.safetensors


@dataclass(frozen=True)
class Credit:
    """A set of photos that a model learned from."""

    name: str
    photos: int
    credit: str | None  # None: the operator's own photos, of which nothing more is known
    licence: str | None
    field: bool | None


@dataclass(frozen=True)
class Description:
    recipe: str
    architecture: Architecture
    labels: list[str]
    sources: list[Credit]
    figures: dict[str, dict[str, Any]]  # on the validation photos, by source


@dataclass(frozen=True)
class Model:
    name: str  # its folder's
    checksum: str  # tells apart two models of one name, such as two releases' `default`
    description: Description
    adapters: dict[str, Tensors]  # by encoder
    heads: Heads
    memory: Memory

    @property
    def labels(self) -> list[str]:
        return self.description.labels

    @cached_property
    def laboratory_labels(self) -> set[str]:
        """Labels that it learned only from picked leaves on a plain background."""
        elsewhere = [i for i, s in enumerate(self.description.sources) if s.field is not False]
        pairs = zip(self.memory.targets, self.memory.sources, strict=True)
        return set(self.labels) - {self.labels[t] for t, source in pairs if source in elsewhere}


def save_model(
    folder: Path,
    description: Description,
    adapters: dict[str, Tensors],
    heads: Heads,
    memory: Tensors,
) -> None:
    """The folder appears whole or not at all."""
    scorer, calibration = heads.scorer, heads.calibration
    tensors: Tensors = {
        "signal_weights": calibration.signal_weights,
        "reference": calibration.reference,
    }
    for name, head in (("convnext", scorer.convnext), ("vit", scorer.vit)):
        tensors |= {f"{name}.centre": head.centre, f"{name}.weight": head.weight}
    parts = {**adapters, "heads": tensors, "memory": memory}
    files = {part: safetensors.save(parts[part]) for part in PARTS}
    manifest = {
        "format": FORMAT,
        **TypeAdapter(Description).dump_python(description),
        "score": scorer.score,
        "temperature": calibration.temperature,
        "thresholds": vars(heads.thresholds),
        "sha256": {part: hashlib.sha256(content).hexdigest() for part, content in files.items()},
    }
    folder.parent.mkdir(parents=True, exist_ok=True)
    draft = Path(tempfile.mkdtemp(dir=folder.parent, prefix=".draft-"))
    for part, content in files.items():
        write_atomically(draft / f"{part}.safetensors", content)
    write_atomically(draft / MANIFEST, json.dumps(manifest, indent=1).encode() + b"\n")
    draft.rename(folder)


def load_model(folder: Path) -> Model:
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        if manifest["format"] > FORMAT:
            raise LeafwiseError(
                f"The model in {folder} has format {manifest['format']}, from a newer Leafwise; "
                f"this one reads format {FORMAT}. Upgrade Leafwise."
            )
        return _assemble(folder, manifest)
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise LeafwiseError(
            f"The model in {folder} is damaged ({error}). Restore it, or train it again."
        ) from error


def _assemble(folder: Path, manifest: dict[str, Any]) -> Model:
    parts = {}
    for part in PARTS:
        content = (folder / f"{part}.safetensors").read_bytes()
        if hashlib.sha256(content).hexdigest() != manifest["sha256"][part]:
            raise ValueError(f"{part}.safetensors does not match its checksum")
        parts[part] = safetensors.load(content)
    memory, tensors = Memory.unpack(parts.pop("memory")), parts.pop("heads")
    convnext, vit = (
        LinearHead(tensors[f"{name}.centre"], tensors[f"{name}.weight"])
        for name in ("convnext", "vit")
    )
    heads = Heads(
        Scorer(convnext, vit, memory.embeddings, manifest["score"]),
        Calibration(manifest["temperature"], tensors["signal_weights"], tensors["reference"]),
        Thresholds(**manifest["thresholds"]),
    )
    checksum = hashlib.sha256(json.dumps(manifest, sort_keys=True).encode()).hexdigest()[:12]
    description = TypeAdapter(Description).validate_python(manifest)
    return Model(folder.resolve().name, checksum, description, parts, heads, memory)
