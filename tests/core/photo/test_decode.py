import contextlib
import struct
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image, ImageCms

from core.photo.decode import DecodeFailure, PhotoError, decode, find_photos, to_jpeg, to_pixels
from tests.support.pictures import encoded, jpeg, picture
from tests.support.shared import SHARED, needs_shared

KINDS = ("JPEG", "PNG", "WEBP", "AVIF", "HEIF")
ORIGINAL = picture((90, 160, 60), size=(96, 64))
ORIGINAL.paste((200, 200, 160), (0, 0, 32, 16))  # a corner that shows any turn or mirror
FILES = {kind: encoded(ORIGINAL, kind, quality=95) for kind in KINDS}
# What a camera did to the upright picture, for each EXIF orientation.
STORED_AS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_90,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_270,
}


def gap(a, b):
    assert a.mode == "RGB" and a.size == b.size
    return np.abs(np.asarray(a, float) - np.asarray(b.convert("RGB"), float)).mean()


def flaw_of(content):
    with pytest.raises(PhotoError) as caught:
        decode(content)
    return caught.value.failure


@pytest.mark.parametrize(
    ("mode", "kind", "options"),
    [
        *[("RGB", kind, {"quality": 95}) for kind in KINDS],
        ("RGB", "JPEG", {"progressive": True, "quality": 95}),
        ("CMYK", "JPEG", {"quality": 95}),
        ("RGB", "MPO", {"save_all": True, "append_images": [picture()], "quality": 95}),
        ("RGBA", "PNG", {}),
    ],
)
def test_every_format_gives_the_same_picture(mode, kind, options):
    assert gap(decode(encoded(ORIGINAL.convert(mode), kind, **options)), ORIGINAL) < 3


def test_palette_and_sixteen_bits():
    palette = ORIGINAL.quantize()
    assert gap(decode(encoded(palette, "PNG")), palette.convert("RGB")) == 0
    grey = ORIGINAL.convert("L")
    deep = Image.fromarray(np.asarray(grey).astype(np.uint16) * 257)
    assert gap(decode(encoded(deep, "PNG")), grey) == 0


def test_what_is_transparent_is_white():
    for content in (
        encoded(Image.new("RGBA", (8, 8), (255, 0, 0, 0)), "PNG"),
        encoded(Image.new("LA", (8, 8), (0, 0)), "PNG"),
        encoded(Image.new("P", (8, 8), 0), "PNG", transparency=0),
    ):
        assert decode(content).getpixel((0, 0)) == (255, 255, 255)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("orientation", STORED_AS)
def test_every_orientation_comes_out_upright(kind, orientation):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    content = encoded(
        ORIGINAL.transpose(STORED_AS[orientation]), kind, exif=exif.tobytes(), quality=95
    )
    assert gap(decode(content), ORIGINAL) < 3


def test_flawed_metadata_does_not_cost_the_photo():
    tags = struct.pack("<HHHII", 2, 274, 3, 1, 6) + struct.pack("<HHI4sI", 282, 2, 3, b"72", 0)
    mistyped = b"Exif\0\0II*\0\x08\0\0\0" + tags  # the resolution is text
    turned = ORIGINAL.transpose(STORED_AS[6])
    assert gap(decode(encoded(turned, exif=mistyped, quality=95)), ORIGINAL) < 3
    assert gap(decode(encoded(ORIGINAL, "PNG", exif=b"nonsense")), ORIGINAL) == 0


def test_a_colour_profile_is_applied_and_a_broken_one_ignored():
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"....").replace(b"gXYZ", b"rXYZ").replace(b"....", b"gXYZ")
    red, green, blue = ORIGINAL.split()
    stored = Image.merge("RGB", (green, red, blue))
    assert gap(decode(encoded(stored, "PNG", icc_profile=swapped)), ORIGINAL) < 1
    assert gap(decode(encoded(ORIGINAL, "PNG", icc_profile=b"junk")), ORIGINAL) == 0


def test_200_megapixels_decode_at_reduced_scale():
    decoded = decode(encoded(Image.new("L", (16320, 12240), 90)))
    assert decoded.size == (1020, 765) and decoded.getpixel((9, 9)) == (90, 90, 90)


def test_oversized_files_are_refused_from_their_headers(monkeypatch):
    content = bytearray(jpeg())
    at = content.index(b"\xff\xc0") + 5
    content[at : at + 4] = struct.pack(">HH", 30000, 30000)
    assert flaw_of(bytes(content)) is DecodeFailure.TOO_LARGE
    assert flaw_of(encoded(Image.new("1", (9000, 9000)), "PNG")) is DecodeFailure.TOO_LARGE
    monkeypatch.setattr("core.photo.decode.MAX_BYTES", 100)
    assert flaw_of(jpeg()) is DecodeFailure.TOO_LARGE


def test_empty_and_foreign_files():
    assert flaw_of(b"") is DecodeFailure.EMPTY
    assert flaw_of(encoded(ORIGINAL, "PPM")) is DecodeFailure.NOT_AN_IMAGE


@given(st.sampled_from(KINDS), st.floats(0.01, 0.9))
def test_a_cut_off_file_is_never_half_a_picture(kind, share):
    content = FILES[kind]
    assert flaw_of(content[: int(share * len(content)) + 1]) in (
        DecodeFailure.DAMAGED,
        DecodeFailure.NOT_AN_IMAGE,
    )


@given(st.sampled_from(KINDS), st.integers(0, 400), st.binary(min_size=1, max_size=6))
def test_a_corrupted_file_gives_a_picture_or_a_photo_error(kind, at, junk):
    content = FILES[kind]
    with contextlib.suppress(PhotoError):
        assert to_pixels(decode(content[:at] + junk + content[at + len(junk) :]), 8).shape == (
            8,
            8,
            3,
        )


def test_finding_photos_skips_strays(tmp_path):
    for name in ("b/A.JPG", "a.heic", "._a.jpg", ".trash/c.jpg", "notes.txt"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert find_photos(tmp_path) == [tmp_path / "a.heic", tmp_path / "b/A.JPG"]


@needs_shared
def test_real_files_in_every_format_and_orientation():
    def small(path):
        return decode(path.read_bytes()).convert("L").resize((32, 32)).convert("RGB")

    leaves = [path for path in (SHARED / "formats").glob("*.*") if "alpha" not in path.name]
    turned = sorted((SHARED / "formats/orientation").glob("*.jpg"))
    assert (len(leaves), len(turned)) == (10, 8)
    for group in (leaves, turned):
        assert max(gap(small(path), small(group[0])) for path in group) < 4


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        *[(kind, {}) for kind in ("JPEG", "PNG", "WEBP", "HEIF", "BMP")],
        ("JPEG", {"progressive": True}),
        ("JPEG", {"restart_marker_rows": 1}),
    ],
)
def test_a_file_may_lack_its_last_bytes_but_not_its_second_half(kind, options):
    content = encoded(picture(size=(400, 320)), kind, **options)
    assert gap(decode(content[:-2]), decode(content)) < 0.5
    assert flaw_of(content[: len(content) // 2]) is DecodeFailure.DAMAGED


def test_absurd_proportions_are_refused_from_the_header_and_the_batch_goes_on(diagnoser, tmp_path):
    header = b"IHDR" + struct.pack(">IIBBBBB", 1, 69_000_000, 8, 0, 0, 0, 0)
    png = encoded(Image.new("L", (1, 1)), "PNG")
    (tmp_path / "a.png").write_bytes(
        png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:]
    )
    (tmp_path / "b.jpg").write_bytes(jpeg())
    (_, error), (verdict, _) = diagnoser.diagnose_files(find_photos(tmp_path))
    assert "1 x 69000000" in str(error) and error.failure is DecodeFailure.TOO_LARGE
    assert verdict.label


def test_a_lack_of_memory_is_not_called_damage(monkeypatch):
    def fail(image):
        raise MemoryError

    monkeypatch.setattr("core.photo.decode._flatten", fail)
    assert flaw_of(jpeg()) is DecodeFailure.TOO_LARGE


EVERY_KIND = [*FILES.values(), *(encoded(ORIGINAL, kind) for kind in ("BMP", "TIFF", "GIF"))]


@given(
    st.sampled_from(EVERY_KIND), st.integers(0, 200), st.binary(max_size=40), st.integers(0, 3000)
)
def test_any_bytes_give_a_picture_that_can_be_stored_or_a_photo_error(file, at, junk, resume_at):
    try:
        decoded = decode(file[:at] + junk + file[resume_at:])
    except PhotoError as error:
        assert error.failure is not DecodeFailure.UNREADABLE and str(error)
    else:
        assert decode(to_jpeg(decoded)).mode == "RGB"


@given(st.sampled_from([1, 2, 447, 1001, 65_500]), st.integers(1, 3), st.booleans())
def test_any_strip_within_the_limits_can_be_examined_and_stored(long, short, upright):
    size = (short, long) if upright else (long, short)
    decoded = decode(encoded(Image.new("L", size), "PNG"))
    assert to_pixels(decoded, 8).shape == (8, 8, 3) and decode(to_jpeg(decoded)).size == size
