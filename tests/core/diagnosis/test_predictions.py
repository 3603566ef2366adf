"""Halves of a label, albums and poor photos."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageFilter

from core.diagnosis.album import pool
from core.diagnosis.label_policy import LabelPolicy
from core.diagnosis.prediction import Prediction
from core.diagnosis.verdict import UnknownReason
from core.photo.decode import to_pixels
from core.photo.quality import quality_issue

LABELS = ["tomato/late-blight", "tomato/healthy", "potato/late-blight", "potato/healthy"]
LEAF = Image.fromarray(np.random.default_rng(0).integers(0, 255, (60, 80, 3), np.uint8)).resize(
    (640, 480), Image.Resampling.NEAREST
)


def seen(*shares, gate=None):
    return Prediction(dict(zip(LABELS, shares, strict=True)), 0.1, 0.7, gate)


@pytest.mark.parametrize(
    ("shares", "halves"),
    [
        ((0.5, 0.45, 0.05, 0), ("tomato", None)),
        ((0.5, 0.05, 0.45, 0), (None, "late-blight")),
        ((0.05, 0.5, 0, 0.45), (None, None)),
    ],
)
def test_an_unsure_verdict_names_the_half_that_is_sure(shares, halves):
    verdict = seen(*shares).verdict("m", LabelPolicy())
    assert (verdict.reason, verdict.sure_crop, verdict.sure_condition) == ("unsure", *halves)


def test_the_answer_to_which_crop_is_taken():
    torn = seen(0.65, 0.1, 0.13, 0.02)
    assert torn.verdict("m", LabelPolicy()).sure_condition == "late-blight"
    assert torn.verdict("m", LabelPolicy(), "potato").label == "potato/late-blight"


def test_photos_that_agree_are_pooled_and_a_sick_leaf_is_not_outvoted():
    sure, doubtful, well = seen(0.95, 0.05, 0, 0), seen(0.6, 0.4, 0, 0), seen(0.02, 0.98, 0, 0)
    assert pool([sure, doubtful, sure]).verdict("m", LabelPolicy()).label == LABELS[0]
    assert pool([well, well, sure]) is None
    assert pool([well, well, doubtful]) is None
    assert pool([well, well, seen(0, 1, 0, 0, gate=UnknownReason.UNFAMILIAR)]) is None


def test_an_album_lifts_no_labels_bar():
    sick, well = seen(0.75, 0.01, 0.24, 0), seen(0.02, 0.98, 0, 0)
    no_potato = replace(sick, blocked_labels=(LABELS[2],))
    assert pool([no_potato, sick]).verdict("m", LabelPolicy(), "potato").reason == "unfamiliar"
    assert pool([well, well, replace(well, blocked_labels=(LABELS[1],))]) is None


def test_two_photos_under_their_own_thresholds_are_not_pooled_in_either_order():
    local = Prediction({"tomato/rot": 0.45, "tomato/spot": 0.2}, 0.1, 0.5)
    other = Prediction({"tomato/rot": 0.7, "tomato/spot": 0.1}, 0.1, 0.75)
    assert pool([local, other]) is None and pool([other, local]) is None


def test_an_unknown_is_no_evidence_of_one_plant():
    sure, unfamiliar = seen(0.95, 0.05, 0, 0), seen(0.9, 0.1, 0, 0, gate=UnknownReason.UNFAMILIAR)
    assert pool([unfamiliar, unfamiliar]) is None
    assert pool([sure, sure, unfamiliar]) is None
    assert pool([seen(0.6, 0.4, 0, 0), seen(0.6, 0, 0.4, 0)]) is None


def test_pooling_keeps_the_probability_of_an_unlisted_condition():
    sure = seen(1, 0, 0, 0)
    assert pool([sure, seen(0.6, 0, 0, 0)]).probabilities[LABELS[0]] == pytest.approx(0.8, 1e-4)
    assert pool([sure, seen(0.35, 0, 0, 0)]) is None
    assert pool([sure, sure, sure, seen(0.2, 0, 0, 0)]) is None


@given(st.floats(0.71, 0.9), st.floats(0, 0.1), st.integers(2, 10))
def test_copies_of_a_photo_add_no_confidence(best, other, copies):
    pooled = pool([seen(best, other, 0, 0)] * copies)
    np.testing.assert_allclose(list(pooled.probabilities.values()), [best, other, 0, 0], atol=1e-6)


@pytest.mark.parametrize(
    ("picture", "defect"),
    [
        (LEAF, None),
        (LEAF.resize((48, 36)), "tiny"),
        (LEAF.point(lambda value: value * 0.1), "dark"),
        (LEAF.filter(ImageFilter.GaussianBlur(25)).point(lambda v: 8 * v - 880), "blurred"),
    ],
)
def test_poor_photos(picture, defect):
    assert quality_issue(picture.size, to_pixels(picture, 224)) == defect
