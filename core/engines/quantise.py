"""Linear layers in eight bits, for ONNX Runtime."""

from collections.abc import Collection

import torch
from torch import Tensor, nn

from core.engines.onnx_operator import operator

SMOOTHINGS = (0.0, 0.25, 0.5, 0.75)  # shares of a channel's range that may move into its weights
QUIETEST = 0.02  # of the loudest channel: one that is silent on the samples may wake on a photo
MOST_ERROR = 0.1  # of the spread of a layer's outputs; beyond it the layer stays in float32
WORTH_A_PASS = 0.04  # the error up to which a layer spares the pass that smoothing its input takes
TRIED_OUTPUTS = 64  # of a layer, on which each smoothing is tried


class QuantisedLinear(nn.Module):
    """A linear layer with 8-bit weights, whose input is quantised photo by photo.

    A few channels have far larger inputs than the rest, and would leave those no precision. So
    each is first divided by a factor that its weights are multiplied by (Xiao et al. 2023).
    """

    factors: Tensor | None
    weight: Tensor
    scales: Tensor

    def __init__(
        self, weight: Tensor, bias: Tensor | None, factors: Tensor | None, bits: int
    ) -> None:
        super().__init__()
        weight = weight.clone() if factors is None else weight * factors
        scales = _peaks(weight, 1).clamp(min=1e-12) / (2 ** (bits - 1) - 1)
        codes = weight.div_(scales[:, None]).round_().to(torch.int8)
        self.register_buffer("factors", factors)
        self.register_buffer("weight", codes.T.contiguous())
        self.register_buffer("scales", scales)
        self.bias = bias

    def forward(self, x: Tensor) -> Tensor:
        x = x if self.factors is None else x * (1 / self.factors)
        inputs = (x, self.weight, self.scales, None, self.bias)
        return operator("DynamicQuantizeMatMul", inputs, (*x.shape[:-1], len(self.scales)))

    def imitate(self, x: Tensor) -> Tensor:
        """What the runtime computes, but for the bias."""
        x = x if self.factors is None else x / self.factors
        step = (x.max().clamp(min=0) - x.min().clamp(max=0)) / 255 + 1e-12
        return (x / step).round() * step @ (self.weight * self.scales)


@torch.no_grad()
def quantise(
    network: nn.Module, samples: Tensor, bits: int, folded: Collection[nn.Module] = ()
) -> dict[nn.Module, QuantisedLinear]:
    """Each linear layer's 8-bit replacement. Smoothing costs nothing in the `folded` layers.

    All samples but the last measure the input ranges. The last chooses each layer's smoothing.
    """
    chosen: dict[nn.Module, QuantisedLinear] = {}

    def choose(layer: nn.Linear, inputs: tuple[Tensor]) -> None:
        peaks, x = _peaks(inputs[0][:-1].flatten(0, -2), 0), inputs[0][-1:].flatten(0, -2)
        peaks = peaks.clamp(min=max(peaks.median(), QUIETEST * peaks.max()) + 1e-9)
        weights = _peaks(layer.weight, 0) + 1e-6
        options = [peaks**share / weights ** (1 - share) if share else None for share in SMOOTHINGS]
        tried = layer.weight[:: max(1, layer.out_features // TRIED_OUTPUTS)]
        errors = [_error(QuantisedLinear(tried, None, one, bits), tried, x) for one in options]
        is_plain = layer not in folded and errors[0] <= WORTH_A_PASS
        if min(errors) <= MOST_ERROR:
            factors = options[0 if is_plain else errors.index(min(errors))]
            chosen[layer] = QuantisedLinear(layer.weight, layer.bias, factors, bits)

    layers = [layer for layer in network.modules() if isinstance(layer, nn.Linear)]
    hooks = [layer.register_forward_pre_hook(choose) for layer in layers]
    network(samples)
    for hook in hooks:
        hook.remove()
    return chosen


def _error(layer: QuantisedLinear, weight: Tensor, x: Tensor) -> float:
    """As a share of the spread of the true outputs."""
    true = x @ weight.T
    spread = (true - true.mean(0) * (len(true) > 1)).norm(dim=1).median()
    return float((layer.imitate(x) - true).norm(dim=1).mean() / spread)


def _peaks(values: Tensor, dimension: int) -> Tensor:
    return values.amax(dimension).maximum(-values.amin(dimension))
