import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image, ImageCms

from bot.diagnosis.decoder_process import decode_and_encode
from core.photo.decode import PhotoError, decode
from core.photo.plain_jpeg import without_metadata
from tests.support.pictures import HEALTHY, picture

PICTURE, SECRET = picture(HEALTHY, size=(320, 240)), b"Kisumu farm"
SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
ONLY_NAMED_SRGB = SRGB.replace(b"rXYZ", b"____").replace(b"gXYZ", b"rXYZ").replace(b"____", b"gXYZ")


def saved(image=PICTURE, kind="JPEG", orientation=1, **options):
    exif, file = Image.Exif(), io.BytesIO()
    exif[ExifTags.Base.Orientation], exif[ExifTags.Base.Artist] = orientation, SECRET.decode()
    image.save(file, kind, exif=exif, comment=SECRET, xmp=SECRET, **options)
    return file.getvalue()


def kept(content):
    return decode_and_encode(content, 8, lambda *_: None)


@pytest.mark.parametrize(
    "content",
    [
        saved(),
        saved(progressive=True),
        saved(restart_marker_rows=1, subsampling=0),
        saved(icc_profile=SRGB),
        saved() + SECRET + saved(),
        saved(kind="MPO", save_all=True, append_images=[PICTURE]),
    ],
    ids=["baseline", "progressive", "restarts", "sRGB", "trailer", "multi-picture"],
)
def test_an_ordinary_jpeg_keeps_its_pixels_and_nothing_else(content):
    plain = kept(content)
    assert SECRET in content and SECRET not in plain and plain.count(b"\xff\xd8") == 1
    assert [name for name, _ in Image.open(io.BytesIO(plain)).applist] == ["APP0"]
    assert np.array_equal(decode(plain), decode(content))


@pytest.mark.parametrize(
    "content",
    [
        saved(orientation=3),
        saved(PICTURE.resize((2400, 1800))),
        saved(PICTURE.convert("CMYK")),
        saved(keep_rgb=True),
        saved(icc_profile=ONLY_NAMED_SRGB),
        saved()[:-2],
        saved(kind="WEBP"),
    ],
    ids=["turned", "large", "CMYK", "RGB", "profile", "cut off", "WebP"],
)
def test_any_other_file_is_encoded_again(content):
    shown = decode(content)
    assert without_metadata(content, shown.size) is None and SECRET not in kept(content)
    assert np.abs(np.asarray(decode(kept(content)), int) - shown).mean() < 3


@pytest.mark.filterwarnings("ignore::UserWarning")  # of the damaged EXIF
@given(st.integers(2, 900), st.integers(0, 255))
def test_what_is_kept_of_a_damaged_file_shows_the_same(place, value):
    content = bytearray(saved(progressive=True))
    content[place] = value
    try:
        shown = decode(bytes(content))
    except PhotoError:
        return
    plain = without_metadata(bytes(content), shown.size)
    assert plain is None or np.array_equal(decode(plain), shown)
