"""Builds and checks the ONNX graphs. It runs as a child process, and reads the model from stdin."""

import pickle
import sys
from pathlib import Path

import torch

from core.engines import parity
from core.engines.cpu_features import safe_bits
from core.engines.eager import EagerEngine
from core.engines.onnx_cpu import CPUEngine
from core.engines.onnx_export import export
from core.model.storage import EncoderBundle


def build(model: EncoderBundle, folder: Path) -> None:
    """In eight bits if that agrees with eager, and else in float32."""
    side = model.config.architecture.side
    samples = torch.tensor(parity.samples(side, parity.CALIBRATING))
    for bits in (safe_bits(), None):
        eager = EagerEngine(model, "cpu")
        expected = eager.embed(parity.samples(side, parity.CHECKED))
        export(eager.pair, samples, bits, folder)
        if parity.agrees(CPUEngine(folder), expected, model):
            return
    sys.exit("its embeddings differ from the eager engine's")


if __name__ == "__main__":
    build(pickle.load(sys.stdin.buffer), Path(sys.argv[1]))
