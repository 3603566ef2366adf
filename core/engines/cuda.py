"""The fast engine on a GPU: half precision, channels last, and a CUDA graph for each batch size."""

import threading

import numpy as np
import torch
from torch import Tensor

from core.arrays import Floats
from core.engines import parity
from core.engines.embedding import EngineInfo
from core.model.embeddings import Embeddings, EncoderOutputs
from core.model.storage import EncoderBundle
from core.networks.dual_encoder import DualEncoder
from core.photo.decode import Pixels

SIZES = (32, 16, 8, 4, 2, 1)  # the largest first, so that the others fit in its memory
WARM_UPS = 3


class CUDAEngine:
    """Runs the encoders on a GPU by replaying CUDA graphs.

    It takes all its memory when it opens, so a training run beside it cannot starve a photo.
    """

    batch = SIZES[0]

    def __init__(self, model: EncoderBundle, device: torch.device) -> None:
        side = model.config.architecture.side
        self.device, self._lock = device, threading.Lock()
        self.info = EngineInfo("fast", str(device))
        self._pair = DualEncoder(model).to(device)
        samples = parity.samples(side, parity.CHECKED)
        with torch.inference_mode():
            outputs = self._pair(torch.tensor(samples, device=device))
        eager = EncoderOutputs.of([_on_host(outputs, len(samples))])
        self._pair.to(dtype=torch.float16, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._pixels = torch.zeros(self.batch, side, side, 3, dtype=torch.uint8, device=device)
        with torch.cuda.device(device), torch.no_grad():
            pool, stream = torch.cuda.graph_pool_handle(), torch.cuda.Stream()
            self._graphs = {size: self._capture(size, pool, stream) for size in SIZES}
        if not parity.agrees(self, eager, model):
            raise parity.ParityError("Half precision changes this model's embeddings.")

    def embed(self, pixels: Pixels) -> Embeddings:
        parts = np.split(pixels, range(self.batch, len(pixels), self.batch))
        return EncoderOutputs.of([self._replay(part) for part in parts])

    def _capture(
        self, size: int, pool: "torch.cuda._POOL_HANDLE", stream: torch.cuda.Stream
    ) -> tuple[torch.cuda.CUDAGraph, dict[str, Tensor]]:
        graph = torch.cuda.CUDAGraph()
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            for _ in range(WARM_UPS):
                self._pair(self._pixels[:size])
        stream.synchronize()
        # The engine of the model that this one replaces is still answering, in another thread.
        with torch.cuda.graph(graph, pool, stream, capture_error_mode="thread_local"):
            outputs = self._pair(self._pixels[:size])
        return graph, outputs

    def _replay(self, pixels: Pixels) -> dict[str, Floats]:
        graph, outputs = self._graphs[min(size for size in SIZES if size >= len(pixels))]
        with self._lock, torch.cuda.device(self.device):
            self._pixels[: len(pixels)].copy_(torch.tensor(pixels))
            graph.replay()
            return _on_host(outputs, len(pixels))


def _on_host(outputs: dict[str, Tensor], count: int) -> dict[str, Floats]:
    return {name: values[:count].cpu().float().numpy() for name, values in outputs.items()}
