"""What both encoders share: a frozen trunk, and a top with a few trained parameters."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

import numpy as np
import timm
import torch
from numpy.typing import NDArray
from safetensors.torch import load_file
from timm.data.constants import IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD
from timm.models.vision_transformer import checkpoint_filter_fn
from torch import Tensor, nn
from torchvision.models import Inception3, get_model

from core.classifier.patch_classes import PatchClasses
from core.errors import LeafwiseError
from core.model.architecture import TORCHVISION, Backbone, Normalisation
from core.networks.patch_head import PatchHead


class Trainable(nn.Module, ABC):
    """A module that the training loop can train."""

    def __init__(self) -> None:
        super().__init__()
        self.patch_head: PatchHead | None = None

    @abstractmethod
    def top(self, activation: Tensor) -> Tensor:
        """What the frozen layers gave, to (batch, width) embeddings."""

    def outputs(self, activation: Tensor) -> tuple[Tensor, Tensor | None]:
        """The embeddings, and the patch head's logits if there is a patch head."""
        return self.top(activation), None

    def trained_parameters(self) -> dict[str, nn.Parameter]:
        return {name: value for name, value in self.named_parameters() if value.requires_grad}

    def trained_state(self) -> dict[str, Tensor]:
        return dict(self.trained_parameters())


class Encoder(Trainable):
    """A network from pixels to an embedding: a frozen trunk, which training caches, and a top."""

    mean: Tensor
    std: Tensor

    def __init__(
        self, backbone: Backbone, normalisation: Normalisation | None = None, **options: int
    ) -> None:
        super().__init__()
        self.backbone = backbone
        self.net: Any = _frozen_network(backbone, options)
        self.normalisation = normalisation or _own_normalisation(self.net)
        for name, values in vars(self.normalisation).items():
            self.register_buffer(name, 255 * torch.tensor(values), persistent=False)

    @abstractmethod
    def trunk(self, pixels: Tensor) -> Tensor:
        """(batch, side, side, 3) bytes to the activation that enters the first tuned block."""

    @property
    def trunk_key(self) -> tuple[object, ...]:
        """Encoders with the same key compute the same trunk."""
        return (self.backbone,)

    def merge(self) -> None:
        """Make it cheaper to serve, after which it cannot be trained."""

    def forward(self, pixels: Tensor) -> Tensor:
        return self.top(self.trunk(pixels))

    def infer(self, pixels: Tensor) -> tuple[Tensor, Tensor | None]:
        """As it serves: the embeddings, and the patch tokens if it has any."""
        return self(pixels), None

    def standardise(self, pixels: Tensor) -> Tensor:
        return (pixels.permute(0, 3, 1, 2) - self.mean[:, None, None]) / self.std[:, None, None]

    def adapters(self) -> dict[str, NDArray[np.float32]]:
        """All that training changed, which is all that a model has to store."""
        trained = self.trained_state()
        return {name: value.detach().cpu().contiguous().numpy() for name, value in trained.items()}

    def load_adapters(self, adapters: Mapping[str, NDArray[np.float32]]) -> None:
        if adapters.keys() != self.trained_state().keys():
            raise LeafwiseError(f"The model's weights do not fit {self.backbone.name}.")
        self.load_state_dict({k: torch.tensor(v) for k, v in adapters.items()}, strict=False)


class PatchEncoder(Encoder):
    """An encoder whose last layer is a set of patch tokens, which a patch head can read."""

    @abstractmethod
    def features(self, activation: Tensor) -> tuple[Tensor, Tensor]:
        """The (batch, width) embeddings, and the (batch, patches, width) tokens."""

    def add_patch_head(self, classes: PatchClasses) -> None:
        self.patch_head = PatchHead(self.net.num_features, classes)

    def top(self, activation: Tensor) -> Tensor:
        return self.features(activation)[0]

    def infer(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        return self.features(self.trunk(pixels))

    def outputs(self, activation: Tensor) -> tuple[Tensor, Tensor | None]:
        if not self.patch_head:
            return super().outputs(activation)
        embeddings, tokens = self.features(activation)
        return embeddings, self.patch_head(tokens)


def _frozen_network(backbone: Backbone, options: dict[str, Any]) -> Any:
    if backbone.weights is None:
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(0)
            return _create(backbone.name, options).requires_grad_(False)
    path = backbone.weights.fetch()
    if backbone.name.startswith(TORCHVISION):
        net = _create(backbone.name, options)
        net.load_state_dict(torch.load(path, "cpu", weights_only=True))
    else:
        with torch.device("meta"):  # skips seconds of random initialisation
            net = _create(backbone.name, options)
        state = load_file(path)
        if "img_size" in options:  # resamples a ViT's positions, if the size is not its own
            state = checkpoint_filter_fn(state, net)
        net.load_state_dict(state, assign=True)
    return net.requires_grad_(False)


def _create(name: str, options: dict[str, Any]) -> Any:
    if not name.startswith(TORCHVISION):
        return timm.create_model(name, **options)
    name = name.removeprefix(TORCHVISION)
    return get_model(name, **({"init_weights": False} if name == "inception_v3" else {}))


def _own_normalisation(net: Any) -> Normalisation:
    if hasattr(net, "pretrained_cfg"):
        return Normalisation(net.pretrained_cfg["mean"], net.pretrained_cfg["std"])
    if isinstance(net, Inception3):  # torchvision takes ImageNet's, and converts it to this
        return Normalisation((0.5,) * 3, (0.5,) * 3)
    return Normalisation(IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD)
