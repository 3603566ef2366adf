"""The encoders as ONNX graphs for one photo, with fused attention and 8-bit linear layers."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from timm.layers.attention import Attention
from timm.models.convnext import ConvNeXtBlock
from timm.models.vision_transformer import Block
from torch import Tensor, nn

from core.engines.onnx_cpu import STAGES
from core.engines.onnx_operator import operator
from core.engines.quantise import QuantisedLinear, quantise
from core.networks.dual_encoder import DualEncoder

OPSET = 20  # the first with GELU


class FusedAttention(nn.Module):
    """A timm attention layer that exports as ONNX Runtime's fused operator."""

    def __init__(self, attention: Attention) -> None:
        super().__init__()
        self.qkv, self.proj, self.heads = attention.qkv, attention.proj, attention.num_heads

    def forward(self, x: Tensor, **_: object) -> Tensor:
        inputs = self.qkv(x).split(int(x.shape[-1]), dim=-1)
        attended = operator("MultiHeadAttention", inputs, x.shape, num_heads=self.heads)
        output: Tensor = self.proj(attended)
        return output


class Stage(nn.Module):
    """One of a `DualEncoder`'s stages, as a module that can be exported."""

    def __init__(self, pair: DualEncoder, name: str) -> None:
        super().__init__()
        self.pair, self.forward = pair, getattr(pair, f"{name}_stage")


@torch.no_grad()
def export(pair: DualEncoder, samples: Tensor, bits: int | None, folder: Path) -> None:
    """Write each stage's graph into `folder`. This modifies `pair` in place.

    With no `bits`, the weights stay in float32.
    """
    if bits:
        _swap(pair, _in_eight_bits(pair, samples, bits))
    _swap(pair, {m: FusedAttention(m) for m in pair.modules() if isinstance(m, Attention)})
    arrays = {"pixels": samples[:1]}
    for name, given in STAGES.items():
        stage = Stage(pair, name).eval()
        outputs = stage(arrays[given])
        torch.onnx.export(
            stage,
            (arrays[given],),
            folder / f"{name}.onnx",
            input_names=[given],
            output_names=list(outputs),
            opset_version=OPSET,
            dynamo=False,  # tracing is much quicker, and the first start waits for it
        )
        arrays |= outputs


def _in_eight_bits(
    pair: DualEncoder, samples: Tensor, bits: int
) -> dict[nn.Module, QuantisedLinear]:
    """Scalings fold into a neighbour's weights where they can, which spares a pass each."""
    norm_before: dict[Any, Any] = {}
    for block in pair.modules():
        if isinstance(block, Block):
            norm_before |= {block.attn.qkv: block.norm1, block.mlp.fc1: block.norm2}
        elif isinstance(block, ConvNeXtBlock) and not block.use_conv_mlp:
            norm_before[block.mlp.fc1] = block.norm
            if block.gamma is not None:
                for values in block.mlp.fc2.parameters():
                    values.movedim(0, -1).mul_(block.gamma)
                block.gamma = None
    layers = quantise(pair, samples, bits, folded=norm_before)
    for linear, layer in layers.items():
        if (norm := norm_before.get(linear)) and layer.factors is not None:
            norm.weight /= layer.factors
            norm.bias /= layer.factors
            layer.factors = None
    return layers


def _swap(root: nn.Module, replacements: Mapping[nn.Module, nn.Module]) -> None:
    for parent in list(root.modules()):
        for name, child in parent.named_children():
            setattr(parent, name, replacements.get(child, child))
