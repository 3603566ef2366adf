"""Puts one of ONNX Runtime's own operators into a graph that PyTorch is tracing."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor


def operator(
    name: str, inputs: Sequence[Tensor | None], shape: Sequence[int], **attributes: int
) -> Tensor:
    """While tracing, the result is only zeros of the right `shape`."""
    sizes = [int(size) for size in shape]

    class Operator(torch.autograd.Function):
        """The tracer calls `symbolic` to write the node."""

        @staticmethod
        def forward(context: Any, *given: Tensor | None) -> Tensor:
            return torch.zeros(sizes)

        @staticmethod
        def symbolic(graph: Any, *given: Any) -> Any:
            left_out = graph.op("prim::Constant")
            left_out.setType(torch.OptionalType.ofTensor())
            values = [left_out if value is None else value for value in given]
            integers = {f"{key}_i": value for key, value in attributes.items()}
            result = graph.op(f"com.microsoft::{name}", *values, **integers)
            return result.setType(given[0].type().with_sizes(sizes))

    result: Tensor = Operator.apply(*inputs)
    return result
