"""The patches of a photo that decided its verdict, and the picture that shows them."""

from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageDraw

from core.arrays import Floats

MARKED_FROM = 0.5  # of the way from the median patch's saliency to the highest
SHOWN_SIDE_PX = 800
DIMMED, OUTLINE, OUTLINE_PX = 0.4, (255, 221, 0), 4


@dataclass(frozen=True)
class Highlight:
    """The marked cells of a square grid over the photo. None are marked if no one part decided."""

    grid: int = 1  # cells a side
    cells: tuple[int, ...] = ()  # counted row by row

    @classmethod
    def of(cls, saliency: Floats) -> "Highlight":
        excess = saliency - np.median(saliency)
        marked = np.flatnonzero(excess > MARKED_FROM * excess.max())
        return cls(len(saliency), tuple(marked.tolist()))

    def boxes(self, size: tuple[int, int]) -> list[tuple[int, int, int, int]]:
        """Each marked cell's left, top, right and bottom in a picture of this size."""
        xs, ys = (np.linspace(0, length, self.grid + 1, dtype=int).tolist() for length in size)
        places = (divmod(cell, self.grid) for cell in self.cells)
        return [(xs[column], ys[row], xs[column + 1], ys[row + 1]) for row, column in places]

    def draw(self, picture: Image.Image) -> Image.Image:
        """The marked cells stay as they are, in an outline, and the rest is dimmed."""
        scale = SHOWN_SIDE_PX / max(picture.size)
        size = (round(picture.width * scale) or 1, round(picture.height * scale) or 1)
        shown = picture.resize(size, Image.Resampling.BILINEAR)
        result, boxes = shown.point(lambda value: value * DIMMED), self.boxes(size)
        for box in boxes:
            widened = np.add(box, (-OUTLINE_PX, -OUTLINE_PX, OUTLINE_PX - 1, OUTLINE_PX - 1))
            ImageDraw.Draw(result).rectangle(widened.tolist(), OUTLINE)
        for box in boxes:
            result.paste(shown.crop(box), box)
        return result
