"""An engine runs the two encoders: pixels to embeddings. This one is PyTorch in float32."""

import torch

from core.memory import Embeddings
from core.model import Model
from core.networks.encoder import pick_device
from core.networks.pair import build_encoders
from core.photo import Pixels


class EagerEngine:
    def __init__(self, model: Model, device: str = "auto") -> None:
        self.device = pick_device(device)
        self.convnext, self.vit = build_encoders(model.description.architecture)
        self.convnext.load_adapters(model.adapters["convnext"])
        self.vit.load_adapters(model.adapters["vit"])
        self.convnext.merge()
        self.convnext.to(self.device)
        self.vit.to(self.device)

    @torch.inference_mode()
    def embed(self, pixels: Pixels) -> Embeddings:
        """`pixels` is (photos, side, side, 3)."""
        batch = torch.tensor(pixels, device=self.device)
        vit = self.vit(batch)
        outputs = (self.convnext(batch), vit, self.vit.plant_chance(vit))
        return Embeddings(*(output.cpu().numpy() for output in outputs))
