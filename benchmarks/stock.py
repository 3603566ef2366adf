"""The fixed baseline: whole ConvNeXt-Tiny and ViT-B/16 at 224 px, in each runtime as it comes."""

import importlib.util
import sys
import warnings

import timm
import torch
from safetensors.torch import load_file

from core.engines import parity
from core.photo.decode import decode, to_pixels
from trainer.training.recipes import CPU

SIDE_PX = 224


class Pair(torch.nn.Module):
    """Both networks on their public weights, with no classifier."""

    def __init__(self):
        super().__init__()
        self.networks = torch.nn.ModuleList()
        for backbone in (CPU.architecture.convnext, CPU.architecture.vit):
            network = timm.create_model(backbone.name)
            network.load_state_dict(load_file(backbone.weights.fetch()))
            network.reset_classifier(0)
            self.networks.append(network)
        self.eval().requires_grad_(False)

    @torch.inference_mode()
    def forward(self, x):
        return tuple(network(x) for network in self.networks)


def inputs(pixels):
    return pixels.transpose(2, 0, 1)[None].astype("float32", order="C") / 127.5 - 1


def file_inputs(content):
    """Through Leafwise's own decoder, so that only the networks differ."""
    return inputs(to_pixels(decode(content), SIDE_PX))


def runtimes(folder):
    """Functions from `inputs` to embeddings. Nothing checks that the 8-bit ones stay accurate."""
    pair, graph = Pair(), folder / "plain.onnx"
    samples = [inputs(pixels) for pixels in parity.samples(SIDE_PX, parity.CALIBRATING)]
    with warnings.catch_warnings(action="ignore"):
        example = (torch.tensor(samples[0]),)
        torch.onnx.export(pair, example, graph, input_names=["x"], opset_version=20, dynamo=False)
    found = {
        "timm, float32": lambda x: pair(torch.from_numpy(x)),
        "timm, bfloat16": torch.autocast("cpu")(lambda x: pair(torch.from_numpy(x))),
    }
    return found | _onnx_runtime(graph, samples) | _openvino(graph, samples)


def _onnx_runtime(graph, samples):
    import onnxruntime as ort  # `core.engines` has switched its telemetry off
    from onnxruntime import quantization

    class Reader(quantization.CalibrationDataReader):
        """Hands over the samples, once."""

        rest = iter([{"x": x} for x in samples])

        def get_next(self):
            return next(self.rest, None)

    dynamic, static = graph.with_stem("dynamic"), graph.with_stem("static")
    layers = {"op_types_to_quantize": ["MatMul"]}  # with the convolutions too, it is slower
    quantization.quantize_dynamic(graph, dynamic, **layers)
    unsigned = quantization.QuantType.QUInt8
    quantization.quantize_static(graph, static, Reader(), activation_type=unsigned, **layers)
    graphs = {"float32": graph, "dynamic 8-bit": dynamic, "static 8-bit": static}
    sessions = {name: ort.InferenceSession(path) for name, path in graphs.items()}
    return {
        f"ONNX Runtime, {name}": lambda x, session=session: session.run(None, {"x": x})
        for name, session in sessions.items()
    }


def _openvino(graph, samples):
    if not all(map(importlib.util.find_spec, ("openvino", "nncf"))):
        print("OpenVINO is skipped. Install it with: pip install -e '.[bench]'")
        return {}
    sys.modules["openvino_telemetry"] = None  # both then use a stub that sends nothing
    import nncf
    import openvino

    core, kind = openvino.Core(), nncf.ModelType.TRANSFORMER  # which is quicker than its default
    small = nncf.quantize(
        core.read_model(graph), nncf.Dataset(samples), subset_size=len(samples), model_type=kind
    )
    return {
        "OpenVINO, its defaults": core.compile_model(graph, "CPU"),
        "OpenVINO, 8-bit by NNCF": core.compile_model(small, "CPU"),
    }
