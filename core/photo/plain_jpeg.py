"""Takes the metadata out of a JPEG without encoding it again, which is quick and loses nothing."""

import contextlib
import io
import re
from collections.abc import Iterator
from itertools import product

import numpy as np
from PIL import ExifTags, Image

from core.photo.decode import JPEG_END, JPEG_START, to_srgb

JFIF = b"\xff\xe0\x00\x10JFIF\x00\x01\x01\x00\x00\x01\x00\x01\x00\x00"  # a header that says nothing
SCAN, COMMENT, ADOBE = 0xDA, 0xFE, 0xEE  # a marker's second byte
PICTURE = {0xC0, 0xC2, 0xC4, 0xDB, 0xDD, SCAN}  # a baseline or progressive frame, tables and scans
METADATA = {*range(0xE0, 0xF0), COMMENT} - {ADOBE}  # Adobe's segment changes the colours
END_OF_SCAN = re.compile(rb"\xff[^\x00\xd0-\xd7]")
MAX_SEGMENTS = 64  # a progressive file has about 25. Thousands of scans would be slow to decode
MAX_BYTES_PER_PIXEL = 1  # a larger file is worth encoding again
COLOURS = np.array(
    [[*product(range(0, 256, 51), repeat=3)]], np.uint8
)  # that a profile is tried on


def without_metadata(content: bytes, size: tuple[int, int]) -> bytes | None:
    """The coded picture alone, of a file that `decode` has turned into a picture of this size.

    None unless it is an ordinary colour JPEG that `decode` neither shrinks, turns nor recolours.
    """
    if content.startswith(JPEG_START) and len(content) <= MAX_BYTES_PER_PIXEL * size[0] * size[1]:
        with contextlib.suppress(Exception):  # each parser fails on odd data with types of its own
            if _is_shown_as_coded(content, size):
                return b"".join([JPEG_START, JFIF, *_picture_segments(content), JPEG_END])
    return None


def _is_shown_as_coded(content: bytes, size: tuple[int, int]) -> bool:
    header = Image.open(io.BytesIO(content), formats=["JPEG"])
    profile = header.info.get("icc_profile")
    return (
        header.size == size
        and [channel[0] for channel in vars(header)["layer"]] == [1, 2, 3]  # Y, Cb and Cr
        and header.getexif().get(ExifTags.Base.Orientation, 1) == 1
        and (not profile or _is_srgb(profile))
    )


def _is_srgb(profile: bytes) -> bool:
    """By what it does, but for rounding: a wide profile's name may begin with "sRGB" too."""
    converted = np.asarray(to_srgb(Image.fromarray(COLOURS), profile), int)
    return bool(np.abs(converted - COLOURS).mean() < 0.5)


def _picture_segments(content: bytes) -> Iterator[bytes]:
    """Stops at the picture's end, so it leaves out what phones append, such as a video."""
    start = len(JPEG_START)
    for _ in range(MAX_SEGMENTS):
        if content.startswith(JPEG_END, start):
            return
        marker = content[start + 1]
        if content[start] != 0xFF or marker not in PICTURE | METADATA:
            break
        end = start + 2 + int.from_bytes(content[start + 2 : start + 4])
        if marker == SCAN:
            if not (following := END_OF_SCAN.search(content, end)):
                break
            end = following.start()
        if marker in PICTURE:
            yield content[start:end]
        start = end
    raise ValueError("the JPEG is not an ordinary one")
