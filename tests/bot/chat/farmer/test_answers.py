"""What a farmer sends, and what comes back."""

import html
import io
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image

from bot.texts import answers
from bot.texts.format import quote
from tests.support import pictures
from tests.support.colour_model import outputs_of
from tests.support.people import until
from tests.support.pictures import encoded, jpeg, picture
from tests.support.telegram import BOT, MAX_FILE

GROUP = -100500


async def test_a_photo_gets_a_named_diagnosis_and_becomes_a_case(bot, farmer):
    reply = await farmer.send_photo(caption="north field")

    assert reply.text.startswith("Tomato: late blight\nVery likely")
    assert "Remove sick plants today" in reply.text and "%" not in reply.text
    assert len(reply.text) < 500
    assert reply.text.endswith("Case 1")
    assert reply.reply_to == farmer.last_sent["message_id"]
    [case] = bot.rows("cases")
    assert (case["id"], case["verdict"], case["label"]) == (1, "diagnosis", "tomato/late-blight")
    assert (case["caption"], case["model"], case["model_checksum"]) == (
        "north field",
        "colours",
        bot.diagnoser.model.checksum,
    )
    assert Image.open(bot.home.root / case["photo"]).size == (96, 72)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (jpeg(pictures.GREY), "Try one leaf"),
        (jpeg(pictures.UNFAMILIAR), "unlike the photos"),
    ],
    ids=["not-a-plant", "unfamiliar"],
)
async def test_unknown_gives_its_reason_and_diagnoses_nothing(farmer, content, words):
    reply = await farmer.send_photo(content)
    assert reply.text.startswith("Unknown\n")
    assert words in reply.text and "What to do" not in reply.buttons
    assert "blight" not in reply.text.partition("Possibilities only, not a diagnosis")[0]


@pytest.mark.parametrize(
    ("content", "words"),
    [(jpeg(size=(12, 6)), "too small"), (jpeg((30, 6, 6), size=(64, 64)), "too dark")],
    ids=["tiny", "dark"],
)
async def test_a_poor_photo_gets_its_defect_whatever_the_crop(farmer, content, words):
    reply = await farmer.send_photo(content, caption="tomato")
    assert words in reply.text.partition("\n")[0] and "blight" not in reply.text


async def test_buttons_open_the_advice_and_say_who_wrote_it(farmer):
    answer = await farmer.send_photo()
    signs, steps = [(await farmer.tap(answer, name)).text for name in ("Signs", "What to do")]
    assert "Phytophthora infestans" in signs and "Early blight: dry, ringed" in signs
    assert "It is urgent." in steps and "Prevention" in steps
    assert all("not reviewed by an agronomist" in text for text in (signs, steps))


async def test_why_highlights_the_part_that_decided(bot, farmer, monkeypatch):
    def by_the_corner(pixels):
        is_spotted = pixels[:, :7, :7, 0].mean(axis=(1, 2)) > 125
        colours = [pictures.SICK if spot else pictures.HEALTHY for spot in is_spotted]
        return outputs_of(pixels, colours)

    monkeypatch.setattr(bot.diagnoser.engine, "embed", by_the_corner)
    photo = picture((100, 160, 100), size=(96, 96))
    photo.paste((255, 40, 0), (0, 0, 24, 24))
    answer = await farmer.send_photo(encoded(photo, "PNG"))
    shown = await farmer.tap(answer, "Why?")
    assert "late blight" in shown.text
    highlighted = Image.open(io.BytesIO(shown.upload))
    assert highlighted.getpixel((90, 90))[0] > 240 and max(highlighted.getpixel((700, 700))) < 90

    (bot.home.root / bot.rows("cases")[0]["photo"]).unlink()
    assert "no longer show" in (await farmer.tap(answer, "Why?")).text


async def test_a_file_is_known_by_its_bytes_and_stored_upright_without_metadata(bot, farmer):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation], exif[ExifTags.Base.Make] = 6, "SecretPhone"
    exif[ExifTags.IFD.GPSInfo] = {ExifTags.GPS.GPSLatitude: (1.0, 2.0, 3.0)}
    content = encoded(picture(), exif=exif, comment="SecretFarm", xmp=b"<x>SecretPlace</x>")

    reply = await farmer.send_file(content, "application/octet-stream")

    assert reply.text.startswith("Tomato: late blight")
    stored = (bot.home.root / bot.rows("cases")[0]["photo"]).read_bytes()
    assert b"Secret" not in stored
    image = Image.open(io.BytesIO(stored))
    assert image.size == (72, 96) and not image.getexif()


@pytest.mark.parametrize(
    ("make", "reason", "words"),
    [
        (bytes, "empty-file", "empty"),
        (lambda: jpeg()[:-300], "damaged-file", "cut off"),
        (lambda: b"hello", "not-an-image", "can't open"),
        (lambda: bytes(MAX_FILE + 1), "too-large", "too large"),
    ],
)
async def test_a_bad_file_gets_its_cause(bot, farmer, make, reason, words):
    reply = await farmer.send_file(make())
    assert words in reply.text and not reply.buttons
    assert [(c["verdict"], c["reason"], c["photo"]) for c in bot.rows("cases")] == [
        ("error", reason, None)
    ]


async def test_anything_else_gets_one_line_and_no_case(bot, farmer, telegram):
    file = telegram.new_file(jpeg())
    size = {"width": 9, "height": 9}
    sticker = file | size | {"type": "regular", "is_animated": False, "is_video": False}
    for content in (
        {"location": {"latitude": 1.5, "longitude": 2.5}},
        {"animation": file | size | {"duration": 1}, "document": file},
        {"sticker": sticker | {"set_name": "cats"}},
    ):
        assert (await farmer.send(**content)).text == answers.HINT
    assert "can't open" in (await farmer.send_file(b"%PDF-1.7", "application/pdf")).text
    assert len(farmer.inbox) == 4 and bot.rows("cases") == []
    assert all(row["body"] is None for row in bot.rows("inbox"))  # the location is not kept

    assert (await farmer.send(sticker=sticker)).text.startswith("Tomato")  # a .webp of their own


async def test_start_and_help_say_what_is_kept(farmer):
    for command in ("/start", "/help", "/HELP@leafwise_test_bot"):
        text = (await farmer.say(command)).text
        assert "are kept" in text and "Experts may see" in text and "after 90 days" in text
        assert "/crops" in text and "/review" not in text


async def test_in_a_group_it_answers_only_when_addressed(bot, telegram):
    member = bot.person(5, GROUP)
    assert await member.send_photo() is None
    assert await member.say("/help@other_bot") is None
    assert bot.rows("cases") == []

    topic = {"message_thread_id": 7, "is_topic_message": True}
    reply = await member.send_photo(caption=f"@{BOT['username']} what is it?", **topic)
    assert reply.text.startswith("Tomato")
    await member.press(reply, "Signs")
    assert [p["message_thread_id"] for m, p, _ in telegram.calls if m == "sendMessage"] == [7, 7]
    assert (await member.send_photo(reply_to=reply)).text.endswith("Case 2")
    await member.send_photo(caption=f"@{BOT['username']}", media_group_id="3")
    assert (await member.send_photo(media_group_id="3")).text.endswith("Case 4")

    assert await member.say("tomato") is None
    assert await member.send_album([jpeg(), jpeg(seed=1)]) is None
    album = await member.send_album([jpeg(), jpeg(seed=1)], [None, f"@{BOT['username']}"])
    assert album.text.endswith("From 2 photos · Case 5")


async def test_in_a_group_one_may_point_at_ones_own_photo_only(bot):
    member, other = bot.person(5, GROUP), bot.person(6, GROUP)
    await member.send_photo()
    call = {"text": f"@{BOT['username']}", "reply_to_message": member.last_sent}
    assert (await other.send(**call)).text.startswith(answers.GROUP_HINT)
    assert (await member.send(**call)).text.startswith("Tomato")


async def test_inference_does_not_hold_up_other_chats(bot, farmer, monkeypatch):
    entered, release, embed = threading.Event(), threading.Event(), bot.diagnoser.engine.embed

    def stuck(pixels):
        entered.set()
        release.wait(30)
        return embed(pixels)

    monkeypatch.setattr(bot.diagnoser.engine, "embed", stuck)
    farmer.post_photo()
    await until(entered.is_set)
    other = bot.person(6)
    other.post(text="/help")
    await until(lambda: other.inbox)
    assert farmer.inbox == []
    release.set()
    await bot.settle()
    assert farmer.last.text.startswith("Tomato")


@given(st.text('a<>&"😀ё\n', max_size=60), st.integers(2, 40))
def test_quoted_text_fits_and_holds_no_markup(text, limit):
    quoted = quote(text, limit)
    shown = html.unescape(quoted)
    assert "<" not in quoted and len(shown.encode("utf-16-le")) <= 2 * limit
    assert text.startswith(shown.removesuffix("…"))
