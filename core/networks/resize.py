"""Shrinks the pixels for an encoder that serves at a smaller size than it trained at."""

import torch
from torch import Tensor, nn
from torch.nn import functional


class Resize(nn.Module):
    """Antialiased bicubic resizing as two matrix products, which every engine can run."""

    matrix: Tensor

    def __init__(self, before: int, after: int) -> None:
        super().__init__()
        identity = torch.eye(before)[None, None]
        matrix = functional.interpolate(identity, (after, before), mode="bicubic", antialias=True)
        self.register_buffer("matrix", matrix[0, 0], persistent=False)

    def forward(self, pixels: Tensor) -> Tensor:
        """(batch, before, before, 3) to (batch, after, after, 3)."""
        channels = pixels.permute(0, 3, 1, 2).to(self.matrix.dtype)
        return (self.matrix @ channels @ self.matrix.T).permute(0, 2, 3, 1)
