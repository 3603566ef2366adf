"""Any convolutional backbone of the first study, from timm or torchvision, tuned whole or in its
last blocks.
"""

from collections.abc import Iterator
from typing import Any, Self

import torch
from timm.models.convnext import ConvNeXt, ConvNeXtStage
from torch import Tensor, nn
from torchvision.models.regnet import AnyStage

from core.model.architecture import Backbone, Normalisation
from core.networks.encoder import Encoder

HEADS = frozenset({"global_pool", "avgpool", "head", "classifier"})  # where the features end
CONTAINERS = (nn.Sequential, ConvNeXtStage, AnyStage)


class Pool(nn.Module):
    """Averages over the given dimensions."""

    def __init__(self, *dimensions: int) -> None:
        super().__init__()
        self.dimensions = dimensions

    def forward(self, x: Tensor) -> Tensor:
        return x.mean(self.dimensions, keepdim=True)


class CNNEncoder(Encoder):
    """A convolutional encoder whose last blocks are tuned in full.

    With no tuned block the trunk is the whole network. With all of them, it is empty.
    """

    def __init__(
        self, backbone: Backbone, embedding: int | None, normalisation: Normalisation | None
    ) -> None:
        super().__init__(backbone, normalisation)
        layers = [*_features(self.net), Pool(2, 3), *_last_norm(self.net), nn.Flatten()]
        blocks = [at for at, layer in enumerate(layers) if _is_block(layer)]
        if isinstance(self.net, ConvNeXt):
            # Only the mean is read, and it commutes with the last linear layer: half the work.
            layers[blocks[-1]].get_submodule("mlp").drop1 = Pool(1, 2)
        tuned = backbone.tuned_blocks
        cut = 0 if tuned >= len(blocks) else blocks[-tuned] if tuned else len(layers)
        self.net = nn.Sequential(*layers).eval()
        self._cut = cut
        self.net[cut:].requires_grad_(True)
        self.project: nn.Module = nn.Identity()
        if embedding:
            with torch.no_grad():
                width = self.net(torch.zeros(1, 3, 96, 96)).shape[1]
            self.project = nn.Linear(width, embedding)

    def trunk(self, pixels: Tensor) -> Tensor:
        if not self._cut:
            return pixels
        x: Tensor = self.net[: self._cut](self.standardise(pixels))
        # Channels last, as it lies in memory. A negative axis would be exported wrongly.
        return x.movedim(1, x.ndim - 1)

    def top(self, activation: Tensor) -> Tensor:
        last = activation.ndim - 1
        x = activation.movedim(last, 1) if self._cut else self.standardise(activation)
        embedding: Tensor = self.project(self.net[self._cut :](x))
        return embedding

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        self.net[: self._cut].eval()
        return self

    @property
    def trunk_key(self) -> tuple[object, ...]:
        return ("cnn", self.backbone, self.normalisation) if self._cut else ("pixels",)

    def trained_state(self) -> dict[str, Tensor]:
        """Batch normalisation's running statistics change with the weights."""
        statistics = self.net[self._cut :].named_buffers("net")
        return super().trained_state() | {k: v for k, v in statistics if v.is_floating_point()}


def _features(net: nn.Module) -> Iterator[nn.Module]:
    """Every one of these networks lists its layers in the order in which it runs them."""
    for name, child in net.named_children():
        if name in HEADS:
            return
        if type(child) in CONTAINERS:
            yield from _features(child)
        elif name != "AuxLogits":
            yield child


def _last_norm(net: Any) -> list[nn.Module]:
    """A ConvNeXt normalises after pooling, within what its library calls the head."""
    head = getattr(net, "head", None) or getattr(net, "classifier", nn.Identity())
    return [layer for layer in head.children() if isinstance(layer, nn.LayerNorm)]


def _is_block(layer: nn.Module) -> bool:
    return sum(isinstance(part, nn.Conv2d | nn.Linear) for part in layer.modules()) > 1
