"""The one decoder, for training and serving: file bytes to an upright sRGB picture."""

import contextlib
import io
import os
from collections.abc import Iterator
from enum import StrEnum
from pathlib import Path

import numpy as np
import pillow_heif
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageCms, UnidentifiedImageError

from core.errors import LeafwiseError

# "JPEG" opens multi-picture files too. Of those, an animation or a stack, the first frame is read.
FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "HEIF", "BMP", "TIFF", "GIF")
SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jfif", ".mpo", ".png", ".webp", ".avif", ".heic", ".heif", ".hif"}
    | {".bmp", ".tif", ".tiff", ".gif"}
)
SYSTEM_FOLDERS = frozenset({"__MACOSX", "__pycache__", "@eaDir", "$RECYCLE.BIN", "lost+found"})
MAX_SIDE_PX = 65_500  # the most that a stored JPEG can have
MAX_BYTES = 100_000_000
MAX_JPEG_PIXELS = 260_000_000  # decoded at down to 1/8 scale, so a phone's 200 MP is cheap
MAX_OTHER_PIXELS = 70_000_000  # decoded whole
MAX_MISSING_SHARE = 0.01  # of the pixels of a JPEG that is cut off
MAX_MISSING_BYTES = 16  # at the end of any other file
JPEG_START, JPEG_SCAN, JPEG_END = b"\xff\xd8", b"\xff\xda", b"\xff\xd9"  # markers
# A large photo shrinks by a whole factor for as long as it keeps both of these.
KEPT_LONG_SIDE, KEPT_SHORT_SIDE = 1000, 448

TURNS = {  # what shows each EXIF orientation upright
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}

Pixels = NDArray[np.uint8]

pillow_heif.register_heif_opener()
Image.MAX_IMAGE_PIXELS = None  # Pillow's own limit refuses 200 MP; `decode` applies ours


class DecodeFailure(StrEnum):
    """Why a file gives no picture. These are the `reason` of an error verdict."""

    EMPTY = "empty-file"
    NOT_AN_IMAGE = "not-an-image"
    DAMAGED = "damaged-file"
    TOO_LARGE = "too-large"
    UNREADABLE = "unreadable-file"


class PhotoError(LeafwiseError):
    """A file that cannot be decoded as a photo, with the kind of failure."""

    def __init__(self, failure: DecodeFailure, message: str) -> None:
        super().__init__(message)
        self.failure = failure


def read(path: Path) -> bytes:
    """A file's bytes, or just enough of an oversized one for `decode` to refuse it."""
    try:
        with path.open("rb") as file:
            return file.read(MAX_BYTES + 1)
    except IsADirectoryError as error:
        raise PhotoError(DecodeFailure.UNREADABLE, "the folder holds no photos") from error
    except OSError as error:
        raise PhotoError(
            DecodeFailure.UNREADABLE, f"cannot read the file: {error.strerror}"
        ) from error


def decode(content: bytes) -> Image.Image:
    """The photo as a viewer shows it, in RGB, with no metadata. Raises `PhotoError`."""
    if not content:
        raise PhotoError(DecodeFailure.EMPTY, "the file is empty")
    if len(content) > MAX_BYTES:
        raise PhotoError(DecodeFailure.TOO_LARGE, f"the file is over {MAX_BYTES // 10**6} MB")
    try:
        image = _load_completed(content)
        profile = image.info.get("icc_profile")
        flat = _flatten(image)
        picture = _upright(to_srgb(flat.reduce(_reduction(flat)), profile), image)
    except PhotoError:
        raise
    except MemoryError as error:
        message = "the picture needs more memory than this machine has free"
        raise PhotoError(DecodeFailure.TOO_LARGE, message) from error
    except UnidentifiedImageError as error:
        message = "the file is not a JPEG, PNG, WebP, HEIC, AVIF, BMP, TIFF or GIF, or is cut off"
        raise PhotoError(DecodeFailure.NOT_AN_IMAGE, message) from error
    except Exception as error:  # each codec fails on a broken file with types of its own
        raise PhotoError(DecodeFailure.DAMAGED, "the file is cut off or damaged") from error
    picture.info = {}
    return picture


def to_pixels(picture: Image.Image, side: int) -> Pixels:
    """What the networks see: the whole picture squashed to (side, side, 3)."""
    return np.asarray(picture.resize((side, side), Image.Resampling.BICUBIC))


def to_jpeg(picture: Image.Image) -> bytes:
    """A decoded picture, for keeping. It has pixels only: no GPS position or other metadata."""
    buffer = io.BytesIO()
    picture.save(buffer, "JPEG", quality=92)
    return buffer.getvalue()


def find_photos(folder: Path) -> list[Path]:
    """Every photo below a folder, in order."""
    return [path for path in visible_files(folder) if is_photo(path)]


def is_photo(path: Path) -> bool:
    """Whether a file begins as a picture does, or is named as one and so is worth an error."""
    if path.suffix.lower() in SUFFIXES:
        return True
    if not path.is_file():  # a pipe would block
        return False
    try:
        Image.open(path, formats=FORMATS).close()  # reads the header only
    except Exception:  # each codec has types of its own
        return False
    return True


def visible_files(folder: Path) -> list[Path]:
    """Every file below a folder, in order, but hidden ones such as macOS's `._a.jpg`.

    Links to folders are followed, unless they lead back to a folder above.
    """

    def walk(here: Path, above: frozenset[Path]) -> Iterator[Path]:
        if (real := here.resolve()) in above:
            return
        for entry in sorted(os.scandir(here), key=lambda entry: entry.name):
            if entry.name.startswith(".") or entry.name in SYSTEM_FOLDERS:
                continue
            if entry.is_dir():
                yield from walk(here / entry.name, above | {real, *real.parents})
            else:
                yield here / entry.name

    return list(walk(folder, frozenset()))


def _load_completed(content: bytes) -> Image.Image:
    """Loads a file, even one that lacks its last few bytes, as viewers do."""
    try:
        return _load(content)
    except (PhotoError, MemoryError):
        raise
    except Exception:
        is_jpeg = content.startswith(JPEG_START)
        image = _load(content + (JPEG_END if is_jpeg else bytes(MAX_MISSING_BYTES)))
        if is_jpeg and not _is_whole_jpeg(image, content):
            raise
        return image


def _load(content: bytes) -> Image.Image:
    image = Image.open(io.BytesIO(content), formats=FORMATS)
    _check_size(image)
    factor = _reduction(image)
    image.draft(None, (image.width // factor, image.height // factor))
    image.load()
    return image


def _is_whole_jpeg(image: Image.Image, content: bytes) -> bool:
    """Whether next to nothing was cut off. The codec paints the blocks that it lacks mid-grey.

    A progressive file has no such gaps, so it must have reached a scan of its finest detail.
    """
    header = content[content.rindex(JPEG_SCAN) + 4 :][:12]  # channels, 2 bytes for each, then:
    _, last_coefficient, approximation = header[1 + 2 * header[0] :][:3]
    if last_coefficient != 63 or approximation & 0x0F:
        return False
    pixels = np.atleast_3d(np.asarray(image))
    return bool(((pixels >= 127) & (pixels <= 128)).all(axis=2).mean() <= MAX_MISSING_SHARE)


def _check_size(image: Image.Image) -> None:
    if max(image.size) > MAX_SIDE_PX:
        raise PhotoError(
            DecodeFailure.TOO_LARGE,
            f"the picture is {image.width} x {image.height} pixels; "
            f"the limit for a side is {MAX_SIDE_PX}",
        )
    limit = MAX_JPEG_PIXELS if image.format in ("JPEG", "MPO") else MAX_OTHER_PIXELS
    if image.width * image.height > limit:
        raise PhotoError(
            DecodeFailure.TOO_LARGE,
            f"the picture is {image.width} x {image.height} pixels; "
            f"the limit for {image.format} is {limit // 10**6} megapixels",
        )


def _reduction(image: Image.Image) -> int:
    return max(1, min(max(image.size) // KEPT_LONG_SIDE, min(image.size) // KEPT_SHORT_SIDE))


def _upright(picture: Image.Image, original: Image.Image) -> Image.Image:
    """Pillow's `exif_transpose` rewrites all the tags, and fails on any that a camera mistyped."""
    with contextlib.suppress(Exception):  # no orientation, or metadata that cannot be parsed
        return picture.transpose(TURNS[original.getexif()[ExifTags.Base.Orientation]])
    return picture


def _flatten(image: Image.Image) -> Image.Image:
    """Eight bits a channel, on white where it was transparent."""
    if image.mode.startswith("I"):  # 16-bit grey, which `convert` would clip to white
        return Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.has_transparency_data:
        white = Image.new("RGBA", image.size, "white")
        return Image.alpha_composite(white, image.convert("RGBA")).convert("RGB")
    return image if image.mode in ("RGB", "CMYK") else image.convert("RGB")


def to_srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    """Phones save in Display P3, whose greens look dull when read as sRGB."""
    if profile:
        with contextlib.suppress(ImageCms.PyCMSError):  # viewers ignore a broken profile too
            srgb = ImageCms.createProfile("sRGB")
            converted = ImageCms.profileToProfile(
                image, io.BytesIO(profile), srgb, outputMode="RGB"
            )
            image = converted or image
    return image.convert("RGB")
