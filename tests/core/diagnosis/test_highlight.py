"""Which patches a verdict marks, and the picture that shows them."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image

from core.classifier.patch_classes import PatchClasses
from core.diagnosis.highlight import Highlight
from core.diagnosis.label_policy import LabelPolicy
from core.diagnosis.prediction import Prediction
from core.diagnosis.saliency import Saliency
from core.engines.embedding import PreparedPhoto
from tests.support.colour_model import outputs_of
from tests.support.pictures import HEALTHY, SICK

BLIGHT = "tomato/late-blight"


def leaf(spot=SICK):
    pixels = np.full((1, 32, 32, 3), HEALTHY, np.uint8)
    pixels[0, 8:16, 24:] = spot
    return pixels


def test_the_marked_part_stays_bright():
    picture = Image.new("RGB", (400, 200), (60, 160, 60))
    picture.paste((200, 60, 20), (300, 50, 400, 100))
    shown = Highlight(4, (7,)).draw(picture)
    assert shown.getpixel((700, 150)) == (200, 60, 20)
    assert shown.getpixel((598, 150)) == (255, 221, 0)
    assert shown.getpixel((100, 100)) == (24, 64, 24)


@given(arrays(np.float32, (5, 5), elements=st.integers(-50, 50)))
def test_the_most_salient_cells_are_marked_and_never_over_half(saliency):
    cells = list(Highlight.of(saliency).cells)
    assert len(cells) <= 12 and bool(cells) == (saliency.max() > np.median(saliency))
    assert not cells or saliency.ravel()[cells].min() > np.delete(saliency, cells).max()


def test_a_label_without_patch_scores_is_marked_by_its_prototype(diagnoser):
    pixels = leaf()
    [sick] = diagnoser.predict([PreparedPhoto(pixels[0], None)], outputs_of(pixels, [SICK]))
    [healthy] = diagnoser.predict([PreparedPhoto(pixels[0], None)], outputs_of(pixels, [HEALTHY]))
    assert (sick.highlight, healthy.highlight) == (Highlight(4, (7,)), Highlight())


def test_patch_scores_of_both_grids_mark_a_label_even_after_a_rename(diagnoser):
    classes = ["bean/rust", "tomato/healthy", "tomato/old-name"]
    labels = [*classes[:2], BLIGHT]
    config = replace(diagnoser.model.config, patch_classes=classes, patch_labels=labels)
    coarse, fine = np.zeros((1, 4, 3), "f"), np.zeros((1, 16, 3), "f")
    column = list(PatchClasses(classes).conditions).index("old-name")
    coarse[0, 2, column], fine[0, 13, column], fine[0, 0, column - 1] = 2, 5, 50
    outputs = replace(outputs_of(leaf(), [SICK]), scores=(coarse, fine))
    saliency = Saliency(replace(diagnoser.model, config=config))
    assert saliency.highlight(outputs, 0, BLIGHT) == Highlight(4, (13,))


def test_the_highlight_follows_the_condition_that_a_named_crop_would_give():
    shares = {"bean/rust": 0.4, BLIGHT: 0.35, "potato/late-blight": 0.25}
    assert Prediction(shares, 0, 0.5).leading_label(LabelPolicy()) == BLIGHT


def test_the_highlight_follows_labels_that_an_admin_has_merged():
    shares = {"bean/rust": 0.3, "bean/a": 0.28, "bean/b": 0.21, "bean/c": 0.21}
    merged = LabelPolicy({"bean/a": "bean/c", "bean/b": "bean/c"})
    assert Prediction(shares, 0, 0.5).leading_label(merged) == "bean/a"


@pytest.mark.parametrize("column", [0, 1])
def test_a_merged_label_is_marked_by_either_of_its_conditions(diagnoser, column):
    classes = {"patch_classes": ["tomato/a", "tomato/b"], "patch_labels": [BLIGHT, BLIGHT]}
    model = replace(diagnoser.model, config=replace(diagnoser.model.config, **classes))
    scores = np.zeros((1, 16, 2), "f")
    scores[0, 13, column], scores[0, 2, 1 - column] = 5, 1
    outputs = replace(outputs_of(leaf(), [SICK]), scores=(scores,))
    assert Saliency(model).highlight(outputs, 0, BLIGHT) == Highlight(4, (13,))
