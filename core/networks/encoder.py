"""What both encoders share: a frozen trunk, and a top with a few trained parameters."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

import numpy as np
import timm
import torch
from numpy.typing import NDArray
from safetensors.torch import load_file
from torch import Tensor, nn

from core.architecture import Backbone
from core.errors import LeafwiseError


class Encoder(nn.Module, ABC):
    """Pixels to an embedding, in two halves so that training can cache the first."""

    mean: Tensor
    std: Tensor

    def __init__(self, backbone: Backbone, **options: int) -> None:
        super().__init__()
        self.backbone = backbone
        self.net: Any = _frozen_network(backbone, options)
        for name in ("mean", "std"):
            values = torch.tensor(self.net.pretrained_cfg[name])
            self.register_buffer(name, 255 * values, persistent=False)

    @abstractmethod
    def trunk(self, pixels: Tensor) -> Tensor:
        """(batch, side, side, 3) bytes to the activation that enters the first tuned block."""

    @abstractmethod
    def top(self, activation: Tensor) -> Tensor:
        """That activation to (batch, width) embeddings."""

    def forward(self, pixels: Tensor) -> Tensor:
        return self.top(self.trunk(pixels))

    def standardise(self, pixels: Tensor) -> Tensor:
        return ((pixels - self.mean) / self.std).permute(0, 3, 1, 2)

    def trained_parameters(self) -> dict[str, nn.Parameter]:
        return {name: value for name, value in self.named_parameters() if value.requires_grad}

    def adapters(self) -> dict[str, NDArray[np.float32]]:
        """All that training changed, which is all that a model has to store."""
        trained = self.trained_parameters()
        return {name: value.detach().cpu().contiguous().numpy() for name, value in trained.items()}

    def load_adapters(self, adapters: Mapping[str, NDArray[np.float32]]) -> None:
        if adapters.keys() != self.trained_parameters().keys():
            raise LeafwiseError(f"The model's weights do not fit {self.backbone.name}.")
        self.load_state_dict({k: torch.tensor(v) for k, v in adapters.items()}, strict=False)


def _frozen_network(backbone: Backbone, options: dict[str, Any]) -> Any:
    if backbone.weights is None:
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(0)
            net = timm.create_model(backbone.name, **options)
    else:
        path = backbone.weights.fetch()
        with torch.device("meta"):  # skips seconds of random initialisation
            net = timm.create_model(backbone.name, **options)
        net.load_state_dict(load_file(path), assign=True)
    return net.requires_grad_(False)


def pick_device(name: str) -> torch.device:
    """`auto` is CUDA when present, else the CPU."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    kind, _, index = name.partition(":")
    if name != "cpu" and not (kind == "cuda" and (index or "0").isdecimal()):
        raise LeafwiseError(f"'{name}' is not a device. Use auto, cpu, cuda or cuda:N.")
    if kind == "cuda" and int(index or 0) >= torch.cuda.device_count():
        raise LeafwiseError(f"PyTorch finds no GPU '{name}' on this machine. Use cpu or auto.")
    return torch.device(name)
