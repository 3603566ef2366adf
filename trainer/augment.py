"""Other photos that a farmer might have taken of the same plant."""

import io

import numpy as np
from PIL import Image, ImageEnhance


def augment(picture: Image.Image, rng: np.random.Generator) -> Image.Image:
    """Closer, turned, in other light, and recompressed. Hue barely moves: it is a symptom."""
    width, height = np.array(picture.size) * rng.uniform(0.65, 1.0, size=2)
    left, top = rng.uniform(0, picture.width - width), rng.uniform(0, picture.height - height)
    picture = picture.crop((int(left), int(top), int(left + width) + 1, int(top + height) + 1))
    if (turn := rng.integers(8)) < len(Image.Transpose):  # the eighth symmetry leaves it alone
        picture = picture.transpose(Image.Transpose(int(turn)))
    for enhancer in (ImageEnhance.Brightness, ImageEnhance.Contrast, ImageEnhance.Color):
        picture = enhancer(picture).enhance(rng.uniform(0.75, 1.25))
    cast = np.arange(256) * rng.uniform(0.93, 1.07, size=(3, 1))
    picture = picture.point(cast.clip(0, 255).astype(int).ravel().tolist())
    buffer = io.BytesIO()
    picture.save(buffer, "JPEG", quality=int(rng.integers(70, 100)))
    return Image.open(buffer)
