"""The reference engine."""

import torch

from core.devices import pick_device
from core.engines.embedding import EngineInfo
from core.model.embeddings import Embeddings, EncoderOutputs
from core.model.storage import EncoderBundle
from core.networks.dual_encoder import DualEncoder
from core.photo.decode import Pixels


class EagerEngine:
    """Runs the encoders in plain PyTorch, in float32."""

    batch = 4  # more overflow a CPU's cache and run slower

    def __init__(self, model: EncoderBundle, device: str = "auto") -> None:
        self.device = pick_device(device)
        self.info = EngineInfo("eager", str(self.device))
        self.pair = DualEncoder(model).to(self.device)

    @torch.inference_mode()
    def embed(self, pixels: Pixels) -> Embeddings:
        outputs = self.pair(torch.tensor(pixels, device=self.device))
        return EncoderOutputs.of([{name: values.cpu().numpy() for name, values in outputs.items()}])
